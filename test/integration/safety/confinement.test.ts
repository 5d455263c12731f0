// Rules and source references access only their own run and connection. The sources tests cover redirects and SQL.
import { mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, expect, test } from "vitest";
import { lockConfiguration, openSandboxedInstance } from "../../../src/engine/backends/duckdb/instance.ts";
import { useService } from "../../support/service.ts";

const PRIVATE = "private-cell";
const temporaryDirectory = mkdtempSync(join(tmpdir(), "assay-confined-"));
const [root, outside] = [join(temporaryDirectory, "drop"), join(temporaryDirectory, "drop-private")];
const privateFile = join(outside, "a.csv");
for (const directory of [root, outside]) mkdirSync(directory);
writeFileSync(privateFile, `a\n${PRIVATE}\n`);
writeFileSync(join(root, "a.csv"), "a\nopen\n");
symlinkSync(privateFile, join(root, "link.csv"));
symlinkSync(outside, join(root, "linked"));

const service = useService({ env: { ASSAY_CONNECTION_DROP: pathToFileURL(root).href } });
const ECHO_RULESET = { params: { name: "a" }, rules: [{ id: "shown", assert: "a IS NULL" }] };

beforeAll(async () => {
  await service.put("/v1/lookups/undeclared", `a\n${PRIVATE}\n`);
  await service.put("/v1/rulesets/showing", ECHO_RULESET);
});
afterAll(() => rmSync(temporaryDirectory, { recursive: true }));

const publishRule = (rule) => service.request("PUT", "/v1/rulesets/tried", { rules: [{ id: "r", ...rule }] });

test("a query over the data is published", async () => {
  expect((await publishRule({ sql: "SELECT a FROM data" })).status).toBeLessThan(300);
});

test.each([
  `SELECT a FROM '${privateFile}'`,
  `SELECT a FROM "${privateFile}"`,
  `SELECT a FROM read_csv('${privateFile}')`,
  `SELECT a FROM data, LATERAL read_text('${privateFile}')`,
  `SELECT a FROM data WHERE a IN (SELECT a FROM read_csv('${privateFile}'))`,
  `WITH data AS (SELECT a FROM read_csv('${privateFile}')) SELECT a FROM data`,
  `SELECT a FROM data UNION SELECT file FROM glob('${outside}/*')`,
  "SELECT a FROM query('SELECT 1 AS a')",
  "SELECT a FROM undeclared",
  "SELECT a FROM temp.main.data",
  "SELECT table_name FROM information_schema.tables",
  "SELECT name FROM duckdb_settings()",
  "SELECT current_setting('temp_directory') AS a FROM data",
  "SELECT a FROM (SHOW ALL TABLES)",
  `COPY data TO '${outside}/copy.csv'`,
  `SELECT a FROM data; ATTACH '${outside}/new.db'`,
])("the query %# is refused at publishing", async (sql) => {
  expect((await publishRule({ sql })).body, sql).toMatchObject({ code: "invalid_ruleset" });
});

test.each([
  `a = (SELECT a FROM read_csv('${privateFile}'))`,
  `true FROM read_csv('${privateFile}')`,
  "a = current_setting('temp_directory')",
])("the expression %# is refused at publishing", async (assert) => {
  expect((await publishRule({ assert })).body, assert).toMatchObject({ code: "invalid_ruleset" });
});

test("names, values and parameters that look like SQL stay text", async () => {
  const text = `x' || (SELECT a FROM read_csv('${privateFile}')) || '"\\ --`;
  const quoted = `"${text.replaceAll('"', '""')}"`;
  await service.put("/v1/rulesets/quoting", {
    params: { given: "" },
    columns: { [text]: { not_in: [text], missing: [`${text}?`] } },
    rules: [{ id: "differs", assert: `${quoted} <> $given` }],
  });
  const run = await service.post("/v1/runs", { ruleset: "quoting", rows: [{ [text]: text }], params: { given: text } });
  expect(run.anomalies.items.map(({ values }) => values)).toEqual([{ [text]: text }, { [text]: text }]);
});

const runOnPath = (path: string, name = "a") =>
  service.request("POST", "/v1/runs", { ruleset: "showing", source: { connection: "drop", path }, params: { name } });

test("a file under the root is read", async () => {
  expect((await runOnPath("$name.csv")).body.anomalies.items).toMatchObject([{ values: { a: "open" } }]);
});

test.each([
  ["../drop-private/a.csv"],
  ["%2e%2e/drop-private/a.csv"],
  ["*/../../drop-private/a.csv"],
  [privateFile],
  [pathToFileURL(privateFile).href],
  ["link.csv"],
  ["linked/a.csv"],
  ["linked/"],
  ["$name.csv", "../drop-private/a"],
  ["$name", privateFile],
  [".$name/drop-private/a.csv", "."],
])("the path %# cannot escape its connection's root", async (path, name) => {
  const { status, bytes } = await runOnPath(path, name);
  expect([403, 422], path).toContain(status);
  expect(String(bytes)).not.toContain(PRIVATE);
});

test("the DuckDB sandbox denies file access independently of the compiler", async () => {
  const instance = await openSandboxedInstance({ memoryLimitMegabytes: 128, workDirectory: root });
  const connection = await instance.connect();
  await lockConfiguration(connection);
  expect((await connection.runAndReadAll(`FROM '${root}/a.csv'`)).getRows()).toEqual([["open"]]);
  for (const sql of [
    `FROM '${privateFile}'`,
    `FROM '${root}/../drop-private/a.csv'`,
    `COPY (SELECT 1) TO '${outside}/copy.csv'`,
    "SET enable_external_access = true",
  ]) {
    await expect(connection.run(sql), sql).rejects.toThrow(/Permission Error|locked/);
  }
  connection.closeSync();
  instance.closeSync();
  expect(readdirSync(outside)).toEqual(["a.csv"]);
});
