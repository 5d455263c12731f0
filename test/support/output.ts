// Parses each output format with an independent reader.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { parse } from "csv-parse/sync";
import { readXlsx } from "hucre";

import { testDirectory } from "./temporary-directory.ts";

export { testDirectory };

export const duckdb = await (await DuckDBInstance.create(":memory:", { threads: "1" })).connect();

export async function readParquet(bytes: Buffer) {
  writeFileSync(join(testDirectory, "read.parquet"), bytes);
  return duckdb.runAndReadAll(`FROM '${join(testDirectory, "read.parquet")}'`);
}

/** Each column starts where its name does in the first line, so no name may hold a blank. */
function readFixed(text: string) {
  const lines = text.split("\n").slice(0, -1);
  const starts = [...lines[0].matchAll(/\S+/g)].map(({ index }) => index);
  return lines.map((line) =>
    starts.map((start, index) =>
      [...line]
        .slice(start, starts[index + 1])
        .join("")
        .replace(/ +$/, ""),
    ),
  );
}

const readers = {
  csv: (bytes) => parse(bytes),
  fixed: (bytes) => readFixed(bytes.toString()),
  ndjson(bytes) {
    const records = bytes
      .toString()
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
    return [Object.keys(records[0] ?? {}), ...records.map(Object.values)];
  },
  async parquet(bytes) {
    const result = await readParquet(bytes);
    return [result.columnNames(), ...result.getRows()];
  },
  xlsx: async (bytes) => (await readXlsx(bytes)).sheets[0].rows,
};

export const formats = Object.keys(readers);

/** Returns the header and then the rows, with an absent cell as empty text. */
export async function parseTable(bytes: Buffer, format: string): Promise<string[][]> {
  return (await readers[format](bytes)).map((row) => row.map((cell) => String(cell ?? "")));
}

export async function fetchTable(client, run, query = "", format = "csv") {
  const { status, bytes } = await client.request("GET", `/v1/runs/${run.id}/output?format=${format}&${query}`);
  if (status !== 200) throw new Error(`${status} ${bytes}`);
  return parseTable(bytes, format);
}
