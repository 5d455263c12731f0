// The behaviour that every entry of the format registry shares.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { gzipSync, zstdCompressSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { writeCsv } from "../../../src/formats/csv/write.ts";
import { writeNdjson } from "../../../src/formats/json/write.ts";
import { detectFormat, FORMATS } from "../../../src/formats/registry.ts";
import { writeXlsx } from "../../../src/formats/xlsx/write.ts";
import { createZip } from "../../support/sources/workbook.ts";
import {
  createBytesInput,
  createFileInput,
  createReadSpec,
  duckdb,
  getPresences,
  readTable,
  readTableRecords,
  testDirectory,
} from "../../support/sources.ts";

const ROWS = [
  ["007", "Zoë"],
  ["010", "Ann"],
];
const sheet = { name: "Rows", columns: ["code", "name"], batches: [ROWS] };
const records = ROWS.map(([code, name]) => ({ code, name }));

async function writeParquet() {
  const path = join(testDirectory, "conformance.parquet");
  await duckdb.run(`COPY (FROM (VALUES ('007', 'Zoë'), ('010', 'Ann')) AS t (code, name)) TO '${path}'`);
  return readFileSync(path);
}

/** `ROWS` in each format. A format that has a writer uses it, so that the suite also checks the round trip. */
const FIXTURES = {
  csv: { bytes: await buffer(writeCsv(sheet)), mediaType: "text/csv" },
  tsv: { bytes: "code\tname\n007\tZoë\n010\tAnn\n", mediaType: "text/tab-separated-values" },
  json: { bytes: JSON.stringify(records), mediaType: "application/json" },
  ndjson: { bytes: await buffer(writeNdjson([records])), mediaType: "application/x-ndjson" },
  parquet: { bytes: await writeParquet(), mediaType: "application/vnd.apache.parquet" },
  xlsx: {
    bytes: await buffer(writeXlsx([sheet])),
    mediaType: "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
  },
  fixed: { bytes: "007Zoë\n010Ann\n" },
};
const COLUMNS = [
  { name: "name", at: [4, 3] },
  { name: "code", at: [1, 3] },
];

async function readCells(input) {
  const table = await readTable(input, createReadSpec(COLUMNS));
  const [{ kind, path, fields }] = table.parts;
  if (kind !== "parquet") return (await readTableRecords(table)).map((record) => record.slice(6));
  return (
    await duckdb.runAndReadAll(`SELECT ${fields.map(({ name }) => name)} FROM read_parquet('${path}')`)
  ).getRows();
}

test("every format has a fixture", () => {
  expect(Object.keys(FIXTURES).sort()).toEqual(Object.keys(FORMATS).sort());
});

describe.each(Object.entries(FORMATS))("%s", (format, { extensions, isBinary, readsNestedData }) => {
  const { bytes, mediaType } = FIXTURES[format];

  test.each([
    ["memory", () => createBytesInput(bytes, { format })],
    ["a file", () => createFileInput(bytes, { format })],
    ["gzip", () => createBytesInput(gzipSync(bytes), { format })],
    ["Zstandard", () => createBytesInput(zstdCompressSync(bytes), { format })],
    ["ZIP", () => createBytesInput(createZip({ data: bytes }), { format })],
  ])("reads exact cells in the requested order from %s", async (_, createInput) => {
    expect(await readCells(createInput())).toEqual(ROWS.map((row) => row.toReversed()));
  });

  test("returns one column for each requested column", async () => {
    const table = await readTable(createBytesInput(bytes, { format }), createReadSpec([...COLUMNS, "other"]));
    expect(getPresences(table).slice(0, 2)).toEqual(["present", "present"]);
    expect(table.columns.map(({ name }) => name)).toEqual(["name", "code", "other"]);
  });

  if (mediaType)
    test("is detected by its media type and by each extension", () => {
      const fileNames = extensions.flatMap((extension) => [`a.${extension.toUpperCase()}`, `a.${extension}.gz`]);
      for (const labels of [{ contentType: mediaType }, ...fileNames.map((fileName) => ({ fileName }))])
        expect(detectFormat(labels, createReadSpec([]), Buffer.alloc(0))).toBe(format);
    });

  if (isBinary)
    test("is detected without a label, and is rejected when truncated", async () => {
      expect(detectFormat({}, createReadSpec([]), bytes)).toBe(format);
      await expect(readCells(createBytesInput(bytes.subarray(0, -20)))).rejects.toMatchObject({
        code: "unreadable_input",
      });
    });

  if (!readsNestedData)
    test("rejects a nested table whose column it lacks", async () => {
      const spec = createReadSpec(COLUMNS, { nested: { items: { each: "items", columns: [] } } });
      await expect(readTable(createBytesInput(bytes, { format }), spec)).rejects.toThrow("names no such column");
    });
});
