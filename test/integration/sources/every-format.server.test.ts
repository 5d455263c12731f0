import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import { writeXlsx } from "hucre/xlsx";
import postgres from "postgres";
import { afterAll, beforeAll, expect, test } from "vitest";
import { S3Bucket } from "../../../src/connectors/s3/bucket.ts";
import { useService } from "../../support/service.ts";
import { duckdb, testDirectory } from "../../support/sources.ts";

const { ASSAY_TEST_POSTGRES_URL, ASSAY_TEST_S3_URL } = process.env;
const service = useService({
  env: {
    ASSAY_CONNECTION_DB: ASSAY_TEST_POSTGRES_URL,
    ASSAY_CONNECTION_LAKE: ASSAY_TEST_S3_URL,
    ASSAY_CONNECTION_DROP: pathToFileURL(testDirectory).href,
  },
});
const sql = postgres(ASSAY_TEST_POSTGRES_URL, { max: 1 });
const name = `orders_${randomUUID().slice(0, 8)}`;

const RULESET = `
key: [id]
columns:
  id: { type: integer, unique: true }
  buyer: { required: true, pattern: '[^\\n]+' }
  zip: { pattern: '0\\d{4}' }
  price: { type: decimal, min: 0 }
  ordered: { type: date, format: "%d.%m.%Y", min: 2024-01-01 }
  shipped: { type: timestamp }
  gift: { type: boolean }
rules:
  - { id: gift-price, when: gift, assert: price < 100 }
  - { id: shipped-in-time, assert: "shipped < '2024-06-01 12:00:00'" }
`;
const TYPES = {
  id: "integer",
  buyer: "text",
  zip: "text",
  price: "float8",
  ordered: "date",
  shipped: "timestamp",
  gift: "boolean",
};
const NAMES = Object.keys(TYPES);
const ROWS = [
  [1, "Zoë", "02134", 12.5, "2024-03-05", "2024-03-06 10:30:00", false],
  [2, null, "2134", -0.1, "2024-02-29", null, false],
  [3, 'Bo "B",\nJr', null, 250, "2023-12-31", "2024-06-01 12:00:01", true],
  [1, "Ünal", "00501", null, null, "2024-06-01 11:59:59", null],
];
const EXPECTED = [
  ["buyer.pattern", [3], { buyer: 'Bo "B",\nJr' }],
  ["buyer.required", [2], { buyer: null }],
  ["gift-price", [3], { gift: "true", price: "250" }],
  ["id.unique", [1, 4], { id: "1" }],
  ["ordered.min", [3], { ordered: expect.stringMatching(/^(2023-12-31|31\.12\.2023)$/) }],
  ["price.min", [2], { price: "-0.1" }],
  ["shipped-in-time", [3], { shipped: "2024-06-01 12:00:01" }],
  ["zip.pattern", [2], { zip: "2134" }],
];

/** Text formats contain dates in the ruleset's `format`. Typed formats contain date values. */
const textRows = ROWS.map((row) => row.with(4, row[4]?.split("-").reverse().join(".") ?? null));
const formatCsv = (rows) =>
  [NAMES, ...rows]
    .map((row) => row.map((cell) => `"${String(cell ?? "").replaceAll('"', '""')}"`).join(","))
    .join("\n");
const objects = textRows.map((row) => Object.fromEntries(NAMES.map((column, index) => [column, row[index]])));
const formatLiteral = (cell, type) => `CAST(${cell === null ? "NULL" : `'${cell}'`} AS ${type})`;
const SELECT = `SELECT * FROM (VALUES ${ROWS.map((row) => `(${row.map((cell, index) => formatLiteral(cell, TYPES[NAMES[index]]))})`)}) AS v (${NAMES})`;

beforeAll(async () => {
  await service.put("/v1/rulesets/orders", RULESET);
  await sql.unsafe(`CREATE TABLE ${name} AS ${SELECT}`);
  await duckdb.run(`COPY (${SELECT}) TO '${join(testDirectory, "orders.parquet")}'`);
  await new S3Bucket(ASSAY_TEST_S3_URL).saveFile(`${name}.parquet`, join(testDirectory, "orders.parquet"));
  writeFileSync(join(testDirectory, "part-1.csv"), formatCsv(textRows.slice(0, 2)));
  writeFileSync(join(testDirectory, "part-2.csv.gz"), gzipSync(formatCsv(textRows.slice(2))));
});
afterAll(() => sql.unsafe(`DROP TABLE ${name}`).finally(() => sql.end()));

const upload = (body, format) => service.post(`/v1/rulesets/orders/runs?format=${format}&dryRun=true`, body);
const run = (request) => service.post("/v1/runs", { ruleset: "orders", dryRun: true, ...request });
const parseDate = (text) => text && new Date(`${text.length > 10 ? text : `${text} 00:00`}Z`);
const sheet = [["Orders"], [], NAMES, ...ROWS.map((row) => row.with(4, parseDate(row[4])).with(5, parseDate(row[5])))];

test.each([
  ["CSV", () => upload(formatCsv(textRows), "csv")],
  ["JSON", () => run({ rows: objects })],
  ["NDJSON", () => upload(objects.map((object) => JSON.stringify(object)).join("\n"), "ndjson")],
  [".xlsx", async () => upload(await writeXlsx({ sheets: [{ name: "Orders", rows: sheet }] }), "xlsx")],
  ["Parquet", () => run({ source: { connection: "drop", path: "orders.parquet" } })],
  ["Parquet on S3", () => run({ source: { connection: "lake", path: `${name}.parquet` } })],
  ["two files", () => run({ source: { connection: "drop", path: "part-*" } })],
  ["a PostgreSQL table", () => run({ source: { connection: "db", table: name } })],
  ["a PostgreSQL query", () => run({ source: { connection: "db", query: `SELECT *, 1 AS other FROM ${name}` } })],
])("one dataset gives the same anomalies as %s", async (_, submit) => {
  const { rowCount, anomalies } = await submit();
  const actual = anomalies.items.map(({ rule, rows, values }) => [rule, rows, values]);
  expect([rowCount, actual.sort(([a], [b]) => (a < b ? -1 : 1))]).toEqual([4, EXPECTED]);
});

test("a finding in one of many files names the file, and its line there", async () => {
  const { anomalies } = await run({ source: { connection: "drop", path: "part-*" } });
  const { members } = anomalies.items.find(({ rule }) => rule === "id.unique");
  expect(members.map(({ file, line }) => [file, line])).toEqual([
    ["part-1.csv", 2],
    ["part-2.csv.gz", 3],
  ]);
});
