// Faults of a read that succeeded, but may lack some of the source's rows.

import type { Table } from "../../model/table.ts";
import { joinWords } from "../../rules/phrase.ts";
import type { TablePlan } from "../../rules/plan.ts";
import type { TableDiagnostic } from "./table-diagnostics.ts";

const MAX_LISTED_WORKBOOKS = 5;
/** A table that is only appended to grows a little between two scans. */
const MAX_GROWTH_BETWEEN_SCANS = 1.01;

function describeOmittedSheets({ file, read, omitted }: NonNullable<Table["omittedSheets"]>[number]): string {
  const names = joinWords(omitted.map((name) => `"${name}"`));
  const sheets =
    omitted.length === 1
      ? `The sheet ${names} has the same header and was`
      : `The sheets ${names} have the same header and were`;
  return `Only the sheet "${read}"${file ? ` of "${file}"` : ""} was read. ${sheets} left out.`;
}

export function getIncompleteReadDiagnostics({ name, label, role }: TablePlan, table: Table): TableDiagnostic[] {
  const { omittedSheets = [], possibleTruncation } = table;
  const diagnostics: TableDiagnostic[] = [];
  // The data's own rows remain evidence. A rule that reads part of another table can pass wrongly.
  const scope = role === "data" ? { blocks: [] } : {};
  if (omittedSheets.length > 0) {
    const sentences = omittedSheets.slice(0, MAX_LISTED_WORKBOOKS).map(describeOmittedSheets);
    const otherCount = omittedSheets.length - sentences.length;
    if (otherCount > 0) sentences.push(`Sheets of ${otherCount} more of the workbooks were left out.`);
    const message = `${sentences.join(" ")} Set input.sheet to "*" to read them all, or to the name of one.`;
    diagnostics.push({ id: `${label}.sheets`, table: name, message, isWarning: true, isUnverified: true, ...scope });
  }
  if (possibleTruncation) {
    diagnostics.push({
      id: `${label}.shape`,
      table: name,
      message: `The server sent ${role === "data" ? "the input" : `the table ${label}`} with neither Content-Length nor chunked encoding, so it may be truncated.`,
      isQuiet: true,
      isUnverified: true,
      // A truncated last value, such as 1 for 100, can pass a rule that the whole value fails.
      ...(possibleTruncation === "between_records" && scope),
    });
  }
  return diagnostics;
}

/** The run's `unverified`. The two counts differ only in Trino, whose scans of a table share no snapshot. */
export function describeUnverifiedRead(
  diagnostics: TableDiagnostic[],
  firstRowCount: number,
  lastRowCount: number,
): string | undefined {
  const messages = diagnostics.filter(({ isUnverified }) => isUnverified).map(({ message }) => message);
  if (lastRowCount < firstRowCount || lastRowCount > firstRowCount * MAX_GROWTH_BETWEEN_SCANS) {
    messages.push(`The table changed from ${firstRowCount} to ${lastRowCount} rows during the run.`);
  }
  return messages.join(" ") || undefined;
}
