import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { resolveReference } from "../../src/connectors/connections.ts";
import { needsWorkDirectory, openReader } from "../../src/connectors/reader.ts";
import { exportRecords } from "../../src/engine/backends/duckdb/export-records.ts";
import { describeParquet } from "../../src/engine/backends/duckdb/parquet.ts";

import { testDirectory } from "./temporary-directory.ts";

export { testDirectory };

export const duckdb = await (await DuckDBInstance.create(":memory:", { threads: "1" })).connect();
const query = async (sql) => (await duckdb.runAndReadAll(sql)).getRows();
const formatTextColumns = (count) => Array.from({ length: count }, (_, index) => `c${index}: 'VARCHAR'`).join(", ");
const STRICT = `auto_detect=false, header=false, quote='"', escape='"', strict_mode=true, allow_quoted_nulls=false`;

export const createReadSpec = (names, options = {}) => ({
  columns: names.map((name) => ({ aliases: [], ...(typeof name === "string" ? { name } : name) })),
  ...options,
});

export const createReadContext = (workDirectory) => ({
  workDirectory,
  signal: new AbortController().signal,
  describeParquet: (path) => describeParquet(duckdb, path),
  exportRecords: (part, width, path) => exportRecords({ run: query }, part, width, path),
});

let fileCount = 0;
export function createFileInput(content, labels = {}) {
  fileCount += 1;
  const path = join(testDirectory, `input-${fileCount}`);
  writeFileSync(path, content);
  return { kind: "file", path, ...labels };
}

export const createBytesInput = (content, labels = {}) => ({ kind: "bytes", bytes: Buffer.from(content), ...labels });

export async function scanDirectly(part) {
  const rows = await query(
    `FROM read_csv('${part.path}', ${STRICT}, skip=${part.skipLines}, delim='${part.delimiter}', nullstr=chr(10),
       columns={${formatTextColumns(part.width)}})`,
  );
  const getCells = (row) => part.cellIndexes.map((index) => (index === null ? null : row[index]));
  return rows.map((row, index) => [part.firstLine + index, null, null, part.typed, null, null, ...getCells(row)]);
}

/** A part's records, read as the engine reads them. */
export async function readPartRecords(part, columnCount) {
  if (part.kind === "memory") return part.records;
  if (part.kind === "csv")
    return scanDirectly(part).catch(async () => readPartRecords(await part.restage(), columnCount));
  const rows = await query(
    `FROM read_csv('${part.path}', ${STRICT}, delim=',', new_line='\\n', max_line_size=8388608, buffer_size=33554432,
       columns={${formatTextColumns(6 + columnCount)}})`,
  );
  return rows.map((row) => row.with(0, Number(row[0])).with(4, row[4] && Number(row[4])));
}

export async function readTable(input, spec, params = {}) {
  const reader = openReader(createReadContext(needsWorkDirectory(input, spec) ? testDirectory : undefined));
  try {
    return await reader.read(input, spec, params);
  } finally {
    await reader.close();
  }
}

export async function readTableRecords(table) {
  const records = [];
  for (const part of table.parts) records.push(...(await readPartRecords(part, table.columns.length)));
  return records;
}

/** Each row as its line and then its cells, or its line and its read error. */
export async function readTableRows(table) {
  return (await readTableRecords(table)).map((record) => [record[0], ...(record[1] ? [record[1]] : record.slice(6))]);
}

export const readRows = async (input, spec, params = {}) => readTableRows(await readTable(input, spec, params));
export const getPresences = (table) => table.columns.map(({ presence }) => presence);

/** The input for a reference on a connection named `here`. */
export const createReference = (url, reference) =>
  resolveReference({ connection: "here", ...reference }, { here: url });
