// Decodes a table's results into outcome counts and reported rows. Every backend's `readResults` uses it.
import { FAILED } from "../compile/outcome-builder.ts";
import { forEachOutcome, type ReportedRow, type TableProgram } from "../compile/table-program.ts";
import {
  fetchAllRows,
  type OutcomeCounts,
  type QueryBackend,
  type Row,
  type RowCounts,
  toNullableText,
} from "./query-backend.ts";

export const getOutcomeCounts = ({ outcomeCounts }: RowCounts, ruleId: string): OutcomeCounts =>
  outcomeCounts.getOrInsertComputed(ruleId, () => ({ failed: 0, skipped: 0 }));

/** `row` starts with the outcome words that `rowCount` rows share. */
export function countOutcomes({ words }: TableProgram, row: Row, rowCount: number, counts: RowCounts): void {
  for (const [index, programs] of words.entries()) {
    forEachOutcome(programs, Number(row[index]), ({ rule }, outcome) => {
      getOutcomeCounts(counts, rule.id)[outcome === FAILED ? "failed" : "skipped"] += rowCount;
    });
  }
}

/** The last parameter holds a result's `head`, `known_by` and `evidence` columns. */
export function parseReportedRow(row: unknown, [head, knownBy, evidence]: Row): ReportedRow {
  const entries = JSON.parse(`[${(evidence as string).slice(1)}]`);
  return [Number(row), JSON.parse(head as string), entries, toNullableText(knownBy)];
}

/** Sets the counts of a nested table's rules, which count records and not items. */
export async function countRecords(
  backend: QueryBackend,
  program: TableProgram,
  sql: string,
  counts: RowCounts,
): Promise<void> {
  const [recordCounts = []] = await fetchAllRows(backend, sql);
  for (const [index, { rule }] of program.words.flat().entries()) {
    const [failed, passed] = [Number(recordCounts[2 * index]), Number(recordCounts[2 * index + 1])];
    counts.outcomeCounts.set(rule.id, { failed, skipped: counts.rowCount - failed - passed });
  }
}
