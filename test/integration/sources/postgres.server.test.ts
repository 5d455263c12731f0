import { randomUUID } from "node:crypto";
import postgres from "postgres";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { openReader } from "../../../src/connectors/reader.ts";
import { saveTable } from "../../../src/connectors/save.ts";
import {
  createFileInput,
  createReadContext,
  createReadSpec,
  createReference,
  getPresences,
  readPartRecords,
  readRows,
  readTable,
  readTableRecords,
  readTableRows,
  testDirectory,
} from "../../support/sources.ts";

const url = process.env.ASSAY_TEST_POSTGRES_URL;
const schema = `s_${randomUUID().slice(0, 8)}`;
const sql = postgres(url, { max: 1, onnotice: () => {} });
const idSpec = createReadSpec(["id"]);
const readQuery = (query, params = {}, connectionUrl = url) =>
  readRows(createReference(connectionUrl, { query }), idSpec, params);

beforeAll(() =>
  sql.unsafe(`CREATE SCHEMA ${schema};
    CREATE TABLE ${schema}.stock_2026 AS SELECT * FROM (VALUES (1, 'nut'), (2, 'it''s "x"'), (NULL, NULL)) v (id, part)`),
);
afterAll(() => sql.unsafe(`DROP SCHEMA ${schema} CASCADE`).finally(() => sql.end()));

test("reads exact text, marks typed columns, and restages to the same records", async () => {
  const cells = {
    "700000000000000000.010": "700000000000000000.010",
    "0.1::float8": "0.1",
    true: "true",
    "'12.5'::money": "12.50",
    "date '2024-03-05'": "2024-03-05",
    "timestamp '2024-03-05 14:30'": "2024-03-05 14:30:00",
    "timestamptz '2024-03-05 14:30+02'": "2024-03-05 12:30:00+00",
    "'ab'::char(4)": "ab",
    "E' a,\"b\"\\r\\n\\n'": ' a,"b"\r\n\n',
  };
  const query = `SELECT ${Object.keys(cells).map((value, index) => `${value} AS "C ${index}"`)}`;
  const table = await readTable(
    createReference(`${url}?TimeZone=Asia/Kolkata&DateStyle=German`, { query }),
    createReadSpec([], { everyColumn: true }),
  );
  const expected = [[1, null, null, "111111100", null, null, ...Object.values(cells)]];
  expect(await readTableRecords(table)).toEqual(expected);
  expect(await readPartRecords(await table.parts[0].restage(), 9)).toEqual(expected);
});

test.each([
  ["timestamptz 'infinity'", "infinity"],
  ["timestamptz '-infinity'", "-infinity"],
  ["timestamptz '0044-03-15 12:00+00 BC'", "0044-03-15 12:00:00+00 BC"],
  ["ARRAY['a', 'b c', NULL]", '["a","b c",null]'],
  ["(SELECT item FROM (SELECT 1.10 AS qty) item)", '{"qty":1.10}'],
])("reads %s as %s", async (value, expected) => {
  expect(await readQuery(`SELECT ${value} AS id`)).toEqual([[1, expected]]);
});

test("follows a path into jsonb, and reads an array as a table", async () => {
  const query = `SELECT '{"Age": 1.10}'::jsonb AS buyer, ARRAY['a', 'b'] AS tags`;
  const nested = { tags: { each: "tags", ...createReadSpec(["value"]) } };
  const spec = createReadSpec([{ name: "age", path: "buyer.age" }], { nested });
  const table = await readTable(createReference(url, { query }), spec);
  expect(await readTableRows(table)).toEqual([[1, "1.10"]]);
  expect((await readTableRows(table.nested.tags)).map(([, value]) => value)).toEqual(["a", "b"]);
});

test("reads only the requested columns of a table, including a row of NULLs", async () => {
  const input = createReference(url, { table: `${schema}.Stock_$year` });
  const table = await readTable(input, createReadSpec(["ID", "bin"]), { year: "2026" });
  expect([getPresences(table), table.header]).toEqual([
    ["present", "absent"],
    ["id", "part"],
  ]);
  expect(await readTableRows(table)).toEqual([
    [1, "1", null],
    [2, "2", null],
    [3, "", null],
  ]);
  expect(await readQuery("SELECT 1 AS id, 1 / 0 AS unread")).toEqual([[1, "1"]]);
});

test.each([
  ["part = $part", ["2"]],
  ["id > $low AND part IN $parts", ["2"]],
  ["part NOT IN ($parts)", []],
  ["id = ANY($ids) AND $nothing::text IS NULL", ["1"]],
  ["part = $hostile", []],
  ["part <> '$part;' /* $none */ AND part <> $$ $none $$ AND id = $low; -- $none", ["1"]],
])("binds parameters in: %s", async (condition, expected) => {
  const part = `it's "x"`;
  const params = { part, parts: ["nut", part], low: "1", ids: ["1", "7"], nothing: null, hostile: "' OR ''='" };
  const rows = await readQuery(`SELECT id FROM ${schema}.stock_2026 WHERE ${condition}`, params);
  expect(rows.map(([, id]) => id)).toEqual(expected);
});

test("all tables of a run come from one snapshot", async () => {
  await sql.unsafe(`CREATE TABLE ${schema}.growing AS SELECT 1 AS id`);
  const reader = openReader(createReadContext(testDirectory));
  const read = async () =>
    readTableRows(await reader.read(createReference(url, { table: `${schema}.growing` }), idSpec, {}));
  await read();
  await sql.unsafe(`INSERT INTO ${schema}.growing VALUES (2)`);
  expect(await Promise.all([read(), read()])).toEqual([[[1, "1"]], [[1, "1"]]]);
  await reader.close();
});

test.each([
  [`TABLE ${schema}.absent`, /absent" does not exist/],
  [`DELETE FROM ${schema}.stock_2026`, /must be a SELECT/],
  [`DELETE FROM ${schema}.stock_2026 RETURNING id`, /syntax error/],
  [`SELECT id FROM ${schema}.stock_2026 FOR UPDATE`, /read-only/],
  [`SELECT 1 AS id; COMMIT; DROP TABLE ${schema}.stock_2026`, /one statement/],
  ["SELECT 1 AS id) AS a) TO STDOUT --", /syntax error/],
  [`SELECT part::int AS id FROM ${schema}.stock_2026`, /^(?!.*nut).*does not suit its type/],
  ["SELECT pg_sleep(5)::text AS id", /timeout/],
])("refuses %s", async (query, cause) => {
  const expectedError = { code: "source_refused", message: expect.stringMatching(cause) };
  await expect(readQuery(query, {}, `${url}?timeout=0.5`)).rejects.toMatchObject(expectedError);
});

test("a session that is terminated during the read fails it", async () => {
  const query = `SELECT CASE WHEN n = 50000 THEN pg_terminate_backend(pg_backend_pid())::int ELSE n END AS id
    FROM generate_series(1, 100000) n`;
  await expect(readQuery(query)).rejects.toMatchObject({ code: "source_unavailable" });
});

test("cancelling stops the query on the server", async () => {
  const controller = new AbortController();
  const reader = openReader({ ...createReadContext(testDirectory), signal: controller.signal });
  const query = `SELECT pg_sleep(50)::text AS id, '${schema}' AS tag`;
  const countRunningQueries = async () =>
    (await sql`SELECT 1 FROM pg_stat_activity WHERE query LIKE ${`COPY%${schema}%`} AND state = 'active'`).length;
  const outcome = reader.read(createReference(url, { query }), idSpec, {}).catch((error) => error);
  await expect.poll(countRunningQueries).toBe(1);
  controller.abort("stopped");
  expect(await outcome).toBe("stopped");
  await expect.poll(countRunningQueries).toBe(0);
});

test("a refused login shows neither user nor password", async () => {
  const error = await readQuery("SELECT 1", {}, url.replace(/\/\/[^@]*@/, "//ann:hunter2@")).catch(
    (expectedError) => expectedError,
  );
  expect(error).toMatchObject({ code: "source_refused", message: expect.not.stringMatching(/ann|hunter2/) });
});

describe("saving a table", () => {
  const save = (table, columns, csv) =>
    saveTable(
      { connection: "db", table: `${schema}.${table}` },
      { db: `${url}?writable=true` },
      { columns, csvPath: createFileInput(csv).path },
    );
  const readSavedRows = async () => [...(await sql.unsafe(`TABLE ${schema}.results`))];

  test("replaces its own table atomically", async () => {
    await save("results", ["old"], "old\n1\n");
    await save("results", ["id", 'a "b"'], "id,a\n1,x\n");
    await sql.unsafe(`CREATE VIEW ${schema}.on_results AS TABLE ${schema}.results`);
    await save("results", ["id", 'a "b"'], "id,a\n2,\n");
    await expect(save("results", ["id", 'a "b"'], "id,a\n3,y\n4\n")).rejects.toMatchObject({ code: "source_refused" });
    expect(await readSavedRows()).toEqual([{ id: "2", 'a "b"': null }]);
  });

  test("does not replace a table that Assay did not create", async () => {
    await expect(save("stock_2026", ["id", "part"], "id,part\n")).rejects.toThrow("not made by Assay");
  });
});
