// The interface of a backend, which stores a run's tables and executes its queries.

import { AssayError } from "../../lib/errors.ts";
import type { ReadSpec, ScanCache, Table } from "../../model/table.ts";
import type { Plan, Rule } from "../../rules/plan.ts";
import type { NativeCells } from "../compile/sql/context.ts";
import type { Dialect } from "../compile/sql/dialect.ts";
import type { Views } from "../compile/sql/view.ts";
import type { ReportedRow, Scan, TableProgram } from "../compile/table-program.ts";

export type Row = unknown[];

/** A part's rows within its table. `firstLine` is the first row's line number, for rows that do not store one. */
export interface RowRange {
  firstRow: number;
  rowCount: number;
  firstLine: number;
  file: string | undefined;
}

export interface LoadOptions {
  spec: ReadSpec;
  native?: NativeCells | undefined;
  /** Projects the rows as they are read. Without it, all columns are stored. */
  scan?: Scan | undefined;
  /** For a nested table, the row ranges of its parent records. */
  records?: RowRange[] | undefined;
  /** The table comes from the library, so the results of queries that read only lookups can be cached. */
  isLookup?: boolean;
}

export interface OutcomeCounts {
  failed: number;
  skipped: number;
}

/** The data's row count and, by rule id, the counts of rows that did not pass. */
export interface RowCounts {
  rowCount: number;
  outcomeCounts: Map<string, OutcomeCounts>;
}

export interface ResultListener {
  /** Receives fetched rows, in order. */
  onRows(rows: ReportedRow[]): void;
  /** Called once the rows are in the DuckDB relation `program.result.name`, and `counts` is complete. */
  onRelation(): Promise<void>;
}

/** The type of each column, as DuckDB's `from_json` describes it. */
export type ColumnTypes = Record<string, unknown>;

export interface StagedRows {
  /** The texts of `row` must be well-formed. */
  add(row: object): void;
  /**
   * Runs a query once, and yields its `line` column in buffers of whole lines. `rows` selects the staged rows in order,
   * with `RUN`. Other runs may share the query, so it must keep runs apart and have `RUN` as its last column.
   */
  readLines(buildSql: (rows: string) => string): AsyncIterable<Buffer>;
}

export interface QueryBackend {
  readonly dialect: Dialect;
  /** It stores no scan: each query scans its input again, and may be shared with other runs. */
  readonly isInMemory: boolean;
  /** Reads a file of a directory through the scan cache, if there is one. Loading the result requires a `scan`. */
  readonly recall: ScanCache;
  /** Throws `source_refused` if the backend cannot run one of `rules`. */
  validateRules(rules: Rule[], views: Views): void;
  getNativeCells(plan: Plan, data: Table): NativeCells;
  /** Creates a relation with the columns of `frame.ts`. Its rows are numbered from 1. */
  load(name: string, table: Table, loadOptions: LoadOptions): Promise<RowRange[]>;
  /** Creates a relation from the rows of `sql`. `ruleId` names the rule that supplied the query. */
  materialize(name: string, sql: string, ruleId?: string): Promise<void>;
  /** A query that `isShared` may serve other runs at the same time. */
  batches(sql: string, isShared?: boolean): AsyncIterable<Row[]>;
  /** Converts a value of the `ROW` column to the row number that a finding reports. */
  getRowNumber(rowId: unknown): number;
  /** Adds the table's outcomes to `counts`, and passes its reported rows to one of the `listener`'s methods. */
  readResults(program: TableProgram, counts: RowCounts, listener: ResultListener): Promise<void>;
  /** Starts a relation in the local DuckDB, even if the data is elsewhere. */
  stageRows(columns: ColumnTypes): StagedRows;
}

const MESSAGE_BY_ERROR_CODE: Record<string, string> = {
  several: "A subquery for one value returned several.",
  overflow: "A figure over many rows overflows: it has more than 38 digits.",
};

/** Creates the error that a backend throws when it cannot evaluate a value that belongs to no single row. */
export const createEvaluationError = (errorCode: string): AssayError =>
  new AssayError("limit_reached", MESSAGE_BY_ERROR_CODE[errorCode] ?? "A rule could not be worked out.", { errorCode });

export const readUncached: ScanCache = (_content, _spec, read) => read();

export async function fetchAllRows(backend: QueryBackend, sql: string, isShared = false): Promise<Row[]> {
  const batches: Row[][] = [];
  for await (const batch of backend.batches(sql, isShared)) batches.push(batch);
  return batches.flat();
}

export const toNullableText = (value: unknown): string | null =>
  value === null || value === undefined ? null : String(value);

export function buildRowRanges(
  parts: { rowCount: number; firstLine?: number | undefined; file?: string | undefined }[],
): RowRange[] {
  let firstRow = 1;
  return parts.map(({ rowCount, firstLine = 2, file }) => {
    firstRow += rowCount;
    return { firstRow: firstRow - rowCount, rowCount, firstLine, file };
  });
}

/** Returns the last range that starts at or before `row`. It uses binary search, since there can be thousands. */
export function findRowRange(rowRanges: RowRange[], row: number): RowRange | undefined {
  let [low, high] = [0, rowRanges.length];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if ((rowRanges[middle] as RowRange).firstRow <= row) low = middle;
    else high = middle;
  }
  return rowRanges[low];
}

export const sumRowCounts = (rowRanges: RowRange[]): number =>
  rowRanges.reduce((sum, { rowCount }) => sum + rowCount, 0);

/** Thrown when a job that is small in bytes must still run in a child process. */
export class TooLargeForMemory extends Error {}
