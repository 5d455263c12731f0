// Conditions on rows that are reported once for their table, with a count, and not as one finding a row.
import { fetchAllRows, type QueryBackend } from "../backends/query-backend.ts";
import { ROW } from "../compile/sql/frame.ts";
import { buildIfSql } from "../compile/sql/sql-builder.ts";
import type { View } from "../compile/sql/view.ts";
import type { TableDiagnostic } from "./table-diagnostics.ts";

export interface RowTest extends Pick<TableDiagnostic, "id" | "isWarning" | "blocks"> {
  /** SQL that is true of an affected row. */
  test: string;
  /** Completes "Row 3 of the table t …". */
  messageSuffix: string;
}

/** Call it before `view`'s table is scanned, so that the scan keeps what `tests` read. The result runs the query. */
export function prepareRowTests(view: View, tests: RowTest[], backend: QueryBackend): () => Promise<TableDiagnostic[]> {
  if (tests.length === 0) return async () => [];
  const { isDistributed } = backend.dialect;
  const sql = view.frame.select(
    tests.flatMap(({ test }) =>
      ["count", "min"].map((name) => `${name}(${buildIfSql(test, isDistributed ? "1" : ROW)})`),
    ),
  );
  const { name: table, label, role } = view.table;
  const tableName = role === "data" ? "the input" : `the table ${label}`;
  return async () => {
    const [results = []] = await fetchAllRows(backend, sql);
    return tests.flatMap(({ id, messageSuffix, isWarning = false, blocks }, index) => {
      const [count, firstRow] = [Number(results[2 * index]), results[2 * index + 1]];
      const numbered = count === 1 ? `Row ${firstRow}` : `${count} rows, from row ${firstRow},`;
      const rows = isDistributed ? `${count} ${count === 1 ? "row" : "rows"}` : numbered;
      return count > 0
        ? [{ id, isWarning, ...(blocks && { blocks }), table, message: `${rows} of ${tableName} ${messageSuffix}.` }]
        : [];
    });
  };
}
