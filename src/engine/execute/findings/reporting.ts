// Reads a table's results, in whichever form the backend has them, into the run's findings.
import type { QueryBackend, RowCounts, RowRange } from "../../backends/query-backend.ts";
import { parseReportedRow } from "../../backends/results.ts";
import type { TableProgram } from "../../compile/table-program.ts";
import type { BlockedSubjects } from "./blocked-subjects.ts";
import type { FindingTable } from "./finding-table.ts";
import { addResultFailures } from "./result-failures.ts";
import { addRowFailures } from "./row-failures.ts";

export interface Reporting extends RowCounts {
  backend: QueryBackend;
  findings: FindingTable;
  blockedSubjects: BlockedSubjects;
  /** The row ranges of the data table. */
  rowRanges: RowRange[];
}

async function reportResultRelation(table: TableProgram, reporting: Reporting): Promise<void> {
  const { backend, findings, blockedSubjects, rowRanges, outcomeCounts } = reporting;
  await blockedSubjects.addResult(table, backend);
  if (!table.view.views.plan.previousIdentities) {
    const failedRuleIds = new Set(outcomeCounts.keys().filter((ruleId) => outcomeCounts.get(ruleId)?.failed));
    return addResultFailures(table, failedRuleIds, reporting);
  }
  // Only the run after a change of key has previous identities, which is too rare to need a set-based form.
  const sql = `SELECT row_index, head, known_by, evidence FROM ${table.result.name} WHERE evidence <> '' ORDER BY row_index`;
  for await (const batch of backend.batches(sql)) {
    const rows = batch.map(([row, ...columns]) => parseReportedRow(row, columns));
    addRowFailures(table, rows, rowRanges, findings);
  }
}

export function reportTable(table: TableProgram, reporting: Reporting): Promise<void> {
  const { backend, findings, blockedSubjects, rowRanges } = reporting;
  return backend.readResults(table, reporting, {
    onRows(rows) {
      blockedSubjects.addRows(table, rows);
      addRowFailures(table, rows, rowRanges, findings);
    },
    onRelation: () => reportResultRelation(table, reporting),
  });
}
