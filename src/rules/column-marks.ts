// A mark flags a physical input column as sensitive, so that it is masked under any ruleset and `mapping`.
import { foldName } from "../lib/fold-name.ts";
import { DATA } from "../model/outline.ts";
import type { ReadSpec, RequestedColumn } from "../model/table.ts";
import { hasOpenComparison } from "./comparison.ts";
import type { Field, Plan, TablePlan } from "./plan.ts";
import { isSensitive, propagateSensitivity } from "./sensitivity.ts";

const ANY_ITEM = "*";
const COMMON_DELIMITER = /^[,;|\t]$/;

export type Layout = Pick<ReadSpec, "format" | "delimiter" | "header" | "charset" | "widths" | "recordLength">;

export interface ColumnMark {
  /** Folded names; JSON path segments are joined by dots. Null if any column may contain the marked values. */
  names: string[] | null;
  /** For positional input: the 1-based start and the width, in characters if fixed-width and otherwise in cells. */
  range: [number, number] | null;
  /** How the ruleset that set the mark splits the input into cells. */
  layout: Layout;
}

/** A run's read options, which override those of its ruleset. */
export interface ReadOverrides extends Pick<Layout, "format" | "charset"> {
  mapping?: Record<string, string> | undefined;
}

const isPositional = ({ format, header }: Layout): boolean => format === "fixed" || header === false;
const getInputTable = ({ tables }: Plan, { table }: Field): string =>
  tables.some(({ name, role }) => name === table && role === "side") ? table : DATA;

export function getLayout(spec: ReadSpec, overrides: ReadOverrides = {}): Layout {
  const { format, delimiter, header, charset, widths, recordLength } = spec;
  return {
    format: overrides.format ?? format,
    delimiter,
    header,
    charset: overrides.charset ?? charset,
    widths,
    recordLength,
  };
}

/** Lists every input column name that can map to the requested column. */
function listInputNames({ name, aliases, path }: RequestedColumn, mapping: Record<string, string> = {}): string[] {
  const ownNames = [name, ...aliases].map(foldName);
  const mappedNames = Object.keys(mapping).filter((from) => ownNames.includes(foldName(mapping[from] as string)));
  return [...new Set([...ownNames, ...[...mappedNames, ...(path ? [path] : [])].map(foldName)])];
}

/** Returns undefined for a field that is not an input cell, such as a template part. */
function describeField(plan: Plan, field: Field, overrides: ReadOverrides): ColumnMark | undefined {
  if (!("cell" in field.origin)) return undefined;
  const { read, role } = plan.tables.find(({ name }) => name === field.table) as TablePlan;
  const declared = read.columns[field.origin.cell] as RequestedColumn;
  // A mark also covers the column's earlier names, which old versions and their stored findings use.
  const column = field.sensitive ? { ...declared, aliases: [...declared.aliases, ...field.renamedFrom] } : declared;
  if (role === "nested") {
    const dataRead = (plan.tables[0] as TablePlan).read;
    const prefix = `${foldName(dataRead.nested?.[field.table]?.each ?? "")}.${ANY_ITEM}.`;
    return { names: listInputNames(column).map((name) => prefix + name), range: null, layout: getLayout(dataRead) };
  }
  const layout = getLayout(read, overrides);
  const range: ColumnMark["range"] = layout.format === "fixed" ? (column.at ?? null) : [field.origin.cell + 1, 1];
  return { names: listInputNames(column, overrides.mapping), range: isPositional(layout) ? range : null, layout };
}

/** Lists the marks that the plan sets on the input of `table`. */
export function listMarks(plan: Plan, table: string, overrides: ReadOverrides = {}): ColumnMark[] {
  return plan.fields
    .filter((field) => field.sensitive && !field.sensitiveByOverlap && getInputTable(plan, field) === table)
    .flatMap((field) => describeField(plan, field, overrides) ?? []);
}

function pathsOverlap(left: string, right: string): boolean {
  const segments = right.split(".");
  return left
    .split(".")
    .every((segment, depth) => [segment, ANY_ITEM].includes(segments[depth] ?? segment) || segment === ANY_ITEM);
}

/** Whether `layout` splits a file so differently from the mark's that names and positions cannot be matched. */
function isUntraceable(mark: ColumnMark, layout: Layout): boolean {
  const { format, delimiter, charset, widths, recordLength } = mark.layout;
  const isWideCharset = (name = ""): boolean => /utf-?(?:16|32)|ucs|unicode/i.test(name);
  if (mark.names === null || isPositional(layout) !== isPositional(mark.layout)) return true;
  if (isWideCharset(layout.charset) && !isWideCharset(charset)) return true;
  if ((layout.widths === "bytes") !== (widths === "bytes") || layout.recordLength !== recordLength) return true;
  if (isPositional(layout)) return layout.format !== format || layout.delimiter !== delimiter;
  return layout.delimiter !== undefined && layout.delimiter !== delimiter && !COMMON_DELIMITER.test(layout.delimiter);
}

/** Whether the input column `name` can contain values of the marked column. */
function matchesMarkedName({ names, layout: markedLayout }: ColumnMark, name: string, layout: Layout): boolean {
  // Under another delimiter a whole record is one cell, named by the whole header.
  const mayBeRecord =
    /[,;|]/.test(name) ||
    (name.includes(" ") && (layout.format !== markedLayout.format || layout.delimiter !== markedLayout.delimiter));
  const unnumbered = name.replace(/(?: \(\d+\))+$/, "");
  return (names ?? []).some((marked) => pathsOverlap(unnumbered, marked) || (mayBeRecord && name.includes(marked)));
}

export function isMarked(column: ColumnMark, mark: ColumnMark): boolean {
  if (isUntraceable(mark, column.layout)) return true;
  const [ours, theirs] = [column.range, mark.range];
  if (ours && theirs) return ours[0] < theirs[0] + theirs[1] && theirs[0] < ours[0] + ours[1];
  return (column.names ?? []).some((name) => matchesMarkedName(mark, name, column.layout));
}

/** Lists the marked data columns that no field reads. They are read so that copies of their values can be masked. */
function listUnreadColumns({ read }: TablePlan, marks: ColumnMark[], overrides: ReadOverrides): RequestedColumn[] {
  if (isPositional(getLayout(read, overrides))) return [];
  const renamed = new Map(Object.entries(overrides.mapping ?? {}).map(([from, to]) => [foldName(from), foldName(to)]));
  const readNames = new Set(read.columns.flatMap((column) => listInputNames(column)));
  const names = marks.flatMap((mark) => mark.names ?? []).map((name) => renamed.get(name) ?? name);
  return [...new Set(names)]
    .filter((name) => !readNames.has(name) && !name.includes("."))
    .map((name) => ({ name, aliases: [] }));
}

/** Returns a copy of the plan in which the fields at `fieldIndexes` and their derivatives are sensitive. */
export function markFields(plan: Plan, fieldIndexes: number[]): Plan {
  const marked = {
    ...plan,
    fields: plan.fields.map((field, index) =>
      fieldIndexes.includes(index) ? { ...field, sensitive: true, sensitiveByOverlap: true } : { ...field },
    ),
    params: plan.params.map((param) => ({ ...param })),
  };
  propagateSensitivity(marked);
  // Owners are displayed unmasked, so a rule whose `owner_by` has become sensitive falls back to its `owner`.
  marked.rules = plan.rules.map((rule) => (isSensitive(marked, rule.ownerBy) ? { ...rule, ownerBy: null } : rule));
  return marked;
}

export interface InputMarks {
  marks: ColumnMark[];
  overrides: ReadOverrides;
}

/** A plan to whose comparisons a run adds fields retains its marks, by table name. */
type MarkedPlan = Plan & { inputMarks?: [string, InputMarks][] };

export const reapplyMarks = (plan: MarkedPlan): Plan => applyMarks(plan, new Map(plan.inputMarks));

/** `inputs` is keyed by table name. Returns `original` itself if it already masks every marked column. */
export function applyMarks(original: Plan, inputs: Map<string, InputMarks>): Plan {
  const plan: MarkedPlan = hasOpenComparison(original) ? { ...original, inputMarks: [...inputs] } : original;
  const fieldIndexes = plan.fields.flatMap((field, index) => {
    const input = inputs.get(getInputTable(plan, field));
    const column = input && !field.sensitive && describeField(plan, field, input.overrides);
    return column && input.marks.some((mark) => isMarked(column, mark)) ? [index] : [];
  });
  const [data, ...otherTables] = plan.tables as [TablePlan, ...TablePlan[]];
  const dataInput = inputs.get(DATA);
  const unread = dataInput ? listUnreadColumns(data, dataInput.marks, dataInput.overrides) : [];
  if (fieldIndexes.length === 0 && unread.length === 0) return plan;
  const read = { ...data.read, columns: [...data.read.columns, ...unread] };
  const sensitiveCells = unread.map((_, index) => data.read.columns.length + index);
  return { ...markFields(plan, fieldIndexes), tables: [{ ...data, read, sensitiveCells }, ...otherTables] };
}
