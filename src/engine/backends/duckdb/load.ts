// Scans a table's parts into one DuckDB table, in order.

import type { DuckDBVector } from "@duckdb/node-api";
import type { AssayError } from "../../../lib/errors.ts";
import type { Table } from "../../../model/table.ts";
import { buildRowRanges, fetchAllRows, type LoadOptions, type QueryBackend, type RowRange } from "../query-backend.ts";
import { createParquetScanError } from "./parquet.ts";
import { buildPartsSql, type FilePart, getLayoutKey, PART, type PartReadOptions } from "./parts.ts";

export type Database = QueryBackend & {
  run(sql: string): Promise<number>;
  runTogether(statements: string[]): Promise<void>;
  readVectors(sql: string): AsyncIterable<DuckDBVector[]>;
};

/** Adjacent parts with the same layout share a query, because planning one takes as long as scanning 50,000 rows. */
function groupPartsByLayout(
  table: Table,
  { records, native }: LoadOptions,
): { parts: FilePart[]; reading: PartReadOptions }[] {
  const batches: { parts: FilePart[]; reading: PartReadOptions; layout: string }[] = [];
  for (const [index, part] of table.parts.entries()) {
    if (part.kind === "memory" || part.kind === "known") throw new Error(`Cannot scan a part of kind '${part.kind}'.`);
    const recordsBefore = (records?.[index]?.firstRow ?? 1) - 1;
    const reading = { width: table.columns.length, recordsBefore, native, isNumbered: table.parts.length > 1 };
    const layout = getLayoutKey(part, reading);
    const last = batches.at(-1);
    if (last?.layout === layout) last.parts.push(part);
    else batches.push({ parts: [part], reading, layout });
  }
  return batches;
}

export async function loadParts(
  database: Database,
  target: string,
  table: Table,
  loadOptions: LoadOptions,
): Promise<RowRange[]> {
  const loaded: Parameters<typeof buildRowRanges>[0] = [];
  let rowsBefore = 0;

  async function countRowsByPart(parts: FilePart[], rowCount: number): Promise<Map<unknown, unknown>> {
    if (parts.length === 1) return new Map([[0, rowCount]]);
    const sql = `SELECT ${PART}, count(*) FROM ${target} WHERE rowid >= ${rowsBefore} GROUP BY ${PART}`;
    return new Map((await fetchAllRows(database, sql)) as [unknown, unknown][]);
  }

  /** Bisects a failed scan to find the file that caused it, and restages that file with the slower parser. */
  async function recoverFailedScan(parts: FilePart[], reading: PartReadOptions, error: AssayError): Promise<void> {
    const [part] = parts as [FilePart];
    if (error.code !== "internal" || part.kind === "staged") throw error;
    if (parts.length > 1) {
      await insertParts(parts.slice(0, parts.length >> 1), reading);
      return insertParts(parts.slice(parts.length >> 1), reading);
    }
    if (part.kind === "csv")
      return insertParts([{ ...((await part.restage()) as FilePart), file: part.file }], reading);
    throw await createParquetScanError(database, part);
  }

  async function insertParts(parts: FilePart[], reading: PartReadOptions): Promise<void> {
    const source = buildPartsSql(parts, reading);
    const rows = loadOptions.scan?.(source, reading.isNumbered ? [PART] : []) ?? source;
    const into = loaded.length === 0 ? `CREATE TABLE ${target} AS` : `INSERT INTO ${target} BY NAME`;
    const rowCount = await database.run(`${into} ${rows}`).catch((error: AssayError) => error);
    if (typeof rowCount !== "number") return recoverFailedScan(parts, reading, rowCount);
    const counts = await countRowsByPart(parts, rowCount);
    for (const [index, part] of parts.entries()) {
      const firstLine = part.kind === "csv" ? part.firstLine : undefined;
      loaded.push({ rowCount: Number(counts.get(index) ?? 0), file: part.file, firstLine });
    }
    rowsBefore += rowCount;
  }

  for (const { parts, reading } of groupPartsByLayout(table, loadOptions)) await insertParts(parts, reading);
  return buildRowRanges(loaded);
}
