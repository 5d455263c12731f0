import { didYouMean } from "../../lib/nearest-match.ts";
import type { Table } from "../../model/table.ts";
import { joinWords } from "../../rules/phrase.ts";
import type { Plan, TablePlan } from "../../rules/plan.ts";
import { buildRuleId } from "../../rules/rule-list.ts";
import { hasSensitiveColumns } from "../../rules/sensitivity.ts";
import type { CheckJob } from "../job.ts";

/** A table-level failure of a built-in rule. */
export interface TableDiagnostic {
  id: string;
  message: string;
  table: string;
  /** Rules that read these fields (with `all`, any of the table) are not run. If absent, they are inconclusive. */
  blocks?: number[] | "all";
  isWarning?: boolean;
  /** The error produces no anomaly, as when an optional column is absent. */
  isQuiet?: boolean;
  /** Rows of the source may be missing from the read. */
  isUnverified?: boolean;
}

/** The fields of side tables that rows are joined on. */
const listJoinKeyFields = ({ tables, rules }: Plan): number[] =>
  [...tables.flatMap(({ on }) => on), ...rules.flatMap(({ check }) => (check.kind === "matches" ? check.on : []))].map(
    ({ theirs }) => theirs,
  );

export function getColumnDiagnostics(
  { plan, coverage }: Pick<CheckJob, "plan" | "coverage">,
  { name: table, label, role, read }: TablePlan,
  { columns, header }: Table,
): TableDiagnostic[] {
  const tableName = role === "data" ? "The input" : `The table ${label}`;
  const unused = header.filter((_, index) => !columns.some(({ position }) => position === index));
  const asJson = /^\s*(?:\[\s*(?:$|\{)|\{\s*(?:$|"))/.test(header[0] ?? "")
    ? " It looks like JSON: send it as application/json, or set its format."
    : "";
  const asDelimited =
    header.length === 1 && /[,;|\t]/.test(header[0] as string)
      ? " Its header is one cell: if it has several columns, set input.delimiter."
      : "";
  const diagnostics: TableDiagnostic[] = [];
  const repeated: number[] = [];
  // A few JSON records may all omit a key by chance, but not a join key, and a whole table cannot omit every key.
  const isWholeTableUnmet =
    (role === "side" || (role === "data" && coverage === "full")) && columns.every(({ isUnmet }) => isUnmet);
  for (const [index, field] of plan.fields.entries()) {
    const column = field.table === table && "cell" in field.origin ? columns[field.origin.cell] : undefined;
    if (!column || field.isIdentityOnly) continue;
    const { presence, isUnmet } = column;
    const isSuspect = isUnmet && (isWholeTableUnmet || (role === "side" && listJoinKeyFields(plan).includes(index)));
    if (presence === "present" && !isSuspect) continue;
    const diagnostic = { id: buildRuleId(field.label, "present"), table, isQuiet: !field.expected };
    // In a file with no header, `header` holds cells.
    const typoHint =
      hasSensitiveColumns(plan) && columns.every((column) => column.presence !== "present")
        ? ""
        : didYouMean(field.name, unused);
    const path = "cell" in field.origin ? read.columns[field.origin.cell]?.path : undefined;
    const parent = header.find((name) => path?.toLowerCase().startsWith(`${name.toLowerCase()}.`));
    if (presence === "repeated") repeated.push(index);
    else if (presence === "absent" && parent !== undefined) {
      const message = `${tableName} has the column "${parent}", but the path "${path}" cannot be followed in it. Its cells must contain JSON; in Trino, select the field in a query.`;
      diagnostics.push({ ...diagnostic, message, blocks: [index], isQuiet: false });
    } else if (presence === "absent")
      diagnostics.push({
        ...diagnostic,
        message: `${tableName} has no column "${field.name}".${asJson || asDelimited || typoHint}`,
        blocks: [index],
      });
    else
      diagnostics.push({
        ...diagnostic,
        message: `No record has "${field.label}".${typoHint}`,
        isWarning: true,
        blocks: [],
      });
  }
  const names = joinWords(repeated.map((index) => `"${plan.fields[index]?.name}"`));
  const message = `${tableName} has more than one column called ${names}, so it is not clear which to read.`;
  return repeated.length > 0
    ? [...diagnostics, { id: `${label}.header`, table, message, blocks: repeated }]
    : diagnostics;
}

export function getEmptyTableDiagnostics(
  { name, label, role, allowEmpty }: TablePlan,
  rowCount: number,
): TableDiagnostic[] {
  const message = `${role === "data" ? "The input" : `The table ${label}`} has no rows.`;
  return rowCount > 0 || allowEmpty ? [] : [{ id: `${label}.empty`, table: name, message, blocks: "all" }];
}

/** A `where` that excludes every row of a table this large probably tests a value that the source no longer uses. */
const MIN_ROWS_FOR_EMPTY_SCOPE = 10;

/** For a full run in which `where` is true of none of the `rowCount` rows. */
export function getEmptyScopeDiagnostics({ name, label, allowEmpty }: TablePlan, rowCount: number): TableDiagnostic[] {
  if (allowEmpty || rowCount < MIN_ROWS_FOR_EMPTY_SCOPE) return [];
  const message = "The input has rows, but none meets the ruleset's `where`, so no row was checked.";
  return [{ id: `${label}.empty`, table: name, message, isWarning: true }];
}
