// Translates an output request into SQL columns and a row filter over a run's flagged rows.
import { duckdbDialect } from "../engine/backends/duckdb/dialect.ts";
import { cellColumn, RAW } from "../engine/compile/sql/frame.ts";
import {
  asVarchar,
  buildAndSql,
  buildCaseSql,
  buildIfSql,
  buildOrSql,
  filterTruthy,
} from "../engine/compile/sql/sql-builder.ts";
import type { InputColumn, Layout, NamedLayout, OutputSelection } from "../engine/execute/flagged/layout.ts";
import { REASON_SEPARATOR } from "../engine/execute/flagged/reasons.ts";
import { AssayError } from "../lib/errors.ts";
import { foldName } from "../lib/fold-name.ts";
import { didYouMean } from "../lib/nearest-match.ts";
import { type MetadataColumn, ORIGINAL_PREFIX, type OutputFormat, type OutputSettings } from "../rules/output-plan.ts";
import { DATE, INTEGER, type ValueType } from "../rules/value-type.ts";

export const extras = ["row", "as_of", "rules", "branches", "parts"] as const;

export interface OutputRequest {
  /** The name of one of the ruleset's `outputs`, which determines every option except `format` and `exact`. */
  name?: string | undefined;
  rows?: OutputSettings["rows"] | undefined;
  format?: OutputFormat | undefined;
  include?: (typeof extras)[number][] | undefined;
  fix?: boolean | undefined;
  /** Writes columns through their `output_template`. */
  templates?: boolean | undefined;
  exact?: boolean | undefined;
}

export interface Column {
  name: string;
  /** A SQL expression of type text. */
  sql: string;
  type?: ValueType | undefined;
  width?: number | null;
  /** The input's cell that it shows or replaces. */
  cell?: number;
  at?: InputColumn["at"];
}

/** A SQL condition under which the output cannot be written, and its error message. */
export interface OutputConstraint {
  test: string;
  problem: string;
}

export interface Selection {
  title: string;
  format: OutputFormat;
  exact: boolean;
  columns: Column[];
  where: string;
  /** Each constraint is tested on every row, so its `test` must include the row filter if it needs one. */
  misfits: OutputConstraint[];
}

type OutputOptions = Omit<NamedLayout, "save" | "name"> & { title: string; templates: boolean };

const { text } = duckdbDialect;
const UNTITLED = { name: null, width: null };
const createMarkPick = (mark: MetadataColumn): OutputSelection => ({ ...UNTITLED, form: "mark", mark });

function getFlaggedOptions(layout: Layout, request: OutputRequest): OutputOptions {
  const {
    rows = "all",
    format = "csv",
    include = [],
    fix = false,
    templates = false,
    exact = rows === "valid",
  } = request;
  const conflictingInput = fix && templates && layout.inputs.find((input) => input.fix && input.template);
  if (conflictingInput)
    throw new AssayError("invalid_request", `${conflictingInput.name} has a fix and an output template. Ask for one.`);
  const added = extras.filter((extra) => extra !== "parts" && include.includes(extra));
  const picks: OutputSelection[] = [
    { ...UNTITLED, form: "inputs" },
    ...(include.includes("parts") ? layout.parts : []),
    ...["status", "reasons", ...added].map((name) => createMarkPick(`_${name}` as MetadataColumn)),
  ];
  return { title: "The output", rows, format, fix, templates, exact, picks, where: null, obstacle: null };
}

function getNamedOptions({ named }: Layout, { name = "", format, exact, ...others }: OutputRequest): OutputOptions {
  const output = named.find((found) => found.name === name);
  const names = named.map((found) => found.name);
  if (!output) throw new AssayError("not_found", `The run has no output "${name}".${didYouMean(name, names)}`);
  const [fixedOption] = Object.entries(others).find(([, value]) => value !== undefined) ?? [];
  if (fixedOption) throw new AssayError("invalid_request", `The ruleset settles "${fixedOption}" for a named output.`);
  const title = `The output ${name}`;
  return { ...output, title, templates: false, format: format ?? output.format, exact: exact ?? output.exact };
}

/** A value that does not fit its column's template is written unchanged, and its row is flagged as invalid. */
function buildMarkColumns(
  layout: Layout,
  { templates }: OutputOptions,
): { isInvalid: string; columns: Record<MetadataColumn, Column> } {
  const misfits = layout.inputs.flatMap(({ name, template }) =>
    templates && template?.misfit ? [{ name, test: template.misfit }] : [],
  );
  const notes = misfits.map(({ name, test }) => buildIfSql(test, text(`${name} does not fit its output template.`)));
  const isInvalid = buildOrSql(["is_invalid", ...misfits.map(({ test }) => test)]);
  const reasons =
    notes.length > 0 ? `nullif(${duckdbDialect.joinTexts(REASON_SEPARATOR, ["reasons", ...notes])}, '')` : "reasons";
  const columns = {
    _status: { name: "_status", sql: buildCaseSql([[isInvalid, "'invalid'"]], "'valid'") },
    _reasons: { name: "_reasons", sql: reasons },
    _rules: { name: "_rules", sql: "rules" },
    _branches: { name: "_branches", sql: layout.branches },
    _as_of: { name: "_as_of", sql: text(layout.asOf), type: DATE },
    _row: { name: "_row", sql: asVarchar("row_index"), type: INTEGER },
    _record: { name: "_record", sql: RAW },
  };
  return { isInvalid, columns };
}

function buildInputColumn(
  input: InputColumn,
  { fix, templates }: OutputOptions | Record<"fix" | "templates", false>,
  shouldTrim: boolean,
): Column {
  const { name, cell, at } = input;
  const raw = shouldTrim ? `nullif(${duckdbDialect.trimBlanks(cellColumn(cell))}, '')` : cellColumn(cell);
  if (fix && input.fix)
    return { name, cell, at, sql: buildCaseSql([[`${input.fix} IS NULL`, raw]], `nullif(${input.fix}, '')`) };
  return { name, cell, at, sql: templates && input.template ? `coalesce(${input.template.sql}, ${raw})` : raw };
}

function buildOriginalColumn(input: InputColumn, shouldTrim: boolean): Column {
  const column = buildInputColumn(input, { fix: false, templates: false }, shouldTrim);
  return { ...column, name: ORIGINAL_PREFIX + input.name, at: null };
}

function buildInputColumns(layout: Layout, options: OutputOptions, shouldTrim: boolean): Column[] {
  const isFixed = (input: InputColumn): boolean => options.fix && input.fix !== undefined;
  const inputs = layout.inputs.filter((input) => !input.isAbsent || isFixed(input));
  const originals = (input: InputColumn): Column[] => (isFixed(input) ? [buildOriginalColumn(input, shouldTrim)] : []);
  if (layout.lineCell === null || shouldTrim)
    return inputs.flatMap((input) => [buildInputColumn(input, options, shouldTrim), ...originals(input)]);
  const changed = inputs
    .map((input) => buildInputColumn(input, options, false))
    .filter(({ sql, cell = 0 }) => sql !== cellColumn(cell));
  return [...splitFixedLine(cellColumn(layout.lineCell), changed), ...inputs.flatMap(originals)];
}

/** Formats and databases compare names case-insensitively. On a collision, the input's column gets a suffix. */
function deduplicateNames(columns: Column[]): Column[] {
  const usedNames = new Set<string>();
  const distinct = new Map<Column, Column>();
  for (const column of columns.toSorted((a, b) => Number("cell" in a) - Number("cell" in b))) {
    let { name } = column;
    for (let copy = 2; usedNames.has(foldName(name)); copy += 1) name = `${column.name} (${copy})`;
    usedNames.add(foldName(name));
    distinct.set(column, { ...column, name });
  }
  return columns.map((column) => distinct.get(column) as Column);
}

export function buildSelection(layout: Layout, request: OutputRequest): Selection {
  const options = request.name === undefined ? getFlaggedOptions(layout, request) : getNamedOptions(layout, request);
  const { title, rows, format, exact, picks, obstacle } = options;
  if (obstacle) throw new AssayError("unwritable_output", `${title} cannot be written. ${obstacle}`);
  const { isInvalid, columns: marks } = buildMarkColumns(layout, options);
  const shouldTrim = layout.lineCell !== null && format !== "fixed";
  const columns = picks.flatMap((pick): Column[] => {
    if (pick.form === "inputs") return buildInputColumns(layout, options, shouldTrim);
    const applyTitle = (column: Column): Column[] => [{ ...column, name: pick.name ?? column.name, width: pick.width }];
    if (pick.form === "mark") return applyTitle(marks[pick.mark]);
    if (pick.form === "derived") return [pick];
    const input = layout.inputs.find(({ cell }) => cell === pick.cell) as InputColumn;
    return applyTitle(
      pick.form === "original" ? buildOriginalColumn(input, shouldTrim) : buildInputColumn(input, options, shouldTrim),
    );
  });
  const hasPick = (form: OutputSelection["form"], mark?: MetadataColumn): boolean =>
    picks.some((pick) => pick.form === form && (pick.form !== "mark" || pick.mark === mark));
  if (layout.hasUnreadable && rows !== "valid" && hasPick("inputs") && !hasPick("mark", "_record"))
    columns.push(marks._record);

  const rowFilter = { all: "true", valid: `NOT ${isInvalid}`, invalid: isInvalid }[rows];
  const where = buildAndSql(filterTruthy([rowFilter, options.where?.sql]));
  const misfits = picks.flatMap((pick) => {
    if (pick.form !== "derived" || !pick.misfit) return [];
    const problem = `${pick.name} ${pick.type ? "cannot be worked out" : "does not fit its template"}`;
    return [{ test: `${where} AND ${pick.misfit}`, problem }];
  });
  if (options.where?.misfit)
    misfits.push({ test: `${rowFilter} AND ${options.where.misfit}`, problem: "its `where` cannot be worked out" });
  return { title, format, exact, columns: deduplicateNames(columns), where, misfits };
}

/** Splits a fixed-width input line around the `changed` columns, which must be sorted by position. */
function splitFixedLine(line: string, changed: Column[]): Column[] {
  const pieces: Column[] = [];
  let next = 1;
  for (const column of changed) {
    const [start, width] = column.at ?? [next, 0];
    if (start > next) pieces.push({ name: "", sql: `substr(${line}, ${next}, ${start - next})`, width: start - next });
    if (column.at) pieces.push({ ...column, width });
    next = Math.max(next, start + width);
  }
  return [...pieces, { name: "", sql: `substr(${line}, ${next})` }, ...changed.filter(({ at }) => !at)];
}
