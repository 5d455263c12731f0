// From a database's URL to scheduled rulesets, through the built command.
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { createConnection } from "mysql2/promise";
import postgres from "postgres";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { parse } from "yaml";
import { createWorkDirectory } from "../../support/cli.ts";
import { ADMIN_KEY, useService } from "../../support/service.ts";

const DATABASE = `assay_${randomUUID().slice(0, 8)}`;
const SERVER_URLS = {
  postgres: process.env.ASSAY_TEST_POSTGRES_URL,
  mysql: process.env.ASSAY_TEST_MYSQL_URL,
  mariadb: process.env.ASSAY_TEST_MARIADB_URL,
};
const getUrl = (server) => new URL(DATABASE, SERVER_URLS[server]).href;
const connections = Object.fromEntries(
  Object.keys(SERVER_URLS).map((server) => [`ASSAY_CONNECTION_${server.toUpperCase()}`, getUrl(server)]),
);
const service = useService({ env: connections });
const createRemoteWorkDirectory = (files = {}) =>
  createWorkDirectory(files, { ...connections, ASSAY_URL: service.url, ASSAY_KEY: ADMIN_KEY });

const buildRows = (buildRow) => Array.from({ length: 20 }, (_, index) => `(${buildRow(index + 1)})`).join(", ");
const SCHEMA = `
  CREATE TABLE customers (ssn varchar(20) UNIQUE, id int PRIMARY KEY);
  CREATE TABLE "Order Lines" (
    "Order No" int, line int, customer_id int, holder varchar(20), PRIMARY KEY (line, "Order No"),
    FOREIGN KEY (holder) REFERENCES customers (ssn));
  CREATE TABLE returns (
    id int PRIMARY KEY, a int, b int, customer_id int, FOREIGN KEY (b, a) REFERENCES "Order Lines" (line, "Order No"));
  CREATE VIEW unrelated AS SELECT id + 500 AS customer_id FROM customers;
  INSERT INTO customers VALUES ${buildRows((n) => `'hidden${n}', ${n}`)};
  INSERT INTO "Order Lines" VALUES ${buildRows((n) => `${n}, 1, ${n === 7 ? 999 : n}, 'hidden${1 + (n % 2)}'`)}`;

async function execute(server, url, statements) {
  if (server === "postgres") {
    const sql = postgres(url, { max: 1, onnotice: () => {} });
    return sql.unsafe(statements).finally(() => sql.end());
  }
  const connection = await createConnection({ uri: url, multipleStatements: true });
  return connection.query(`SET sql_mode = 'ANSI_QUOTES'; ${statements}`).finally(() => connection.end());
}

describe.each(Object.keys(SERVER_URLS))("%s", (server) => {
  const schema = server === "postgres" ? "public" : DATABASE;
  beforeAll(async () => {
    await execute(server, SERVER_URLS[server], `CREATE DATABASE ${DATABASE}`);
    await execute(server, getUrl(server), SCHEMA);
  });
  afterAll(() => execute(server, SERVER_URLS[server], `DROP DATABASE ${DATABASE}`));

  test("the listing has views, quoted names and the columns of each key in their order", async () => {
    const lines = `${schema}."Order Lines"`;
    expect((await service.get(`/v1/connections/${server}/tables`)).items).toMatchObject([
      { table: lines, primaryKey: ["line", "Order No"] },
      { name: "customers", isView: false, primaryKey: ["id"], uniqueKeys: [["ssn"]] },
      { name: "returns", foreignKeys: [{ columns: ["b", "a"], parent: lines, parentColumns: ["line", "Order No"] }] },
      { name: "unrelated", isView: true, columns: [{ name: "customer_id" }], primaryKey: null },
    ]);
    expect((await service.get(`/v1/connections/${server}/tables?schema=it's`)).items).toEqual([]);
  });

  // The drafts of MariaDB differ from those of MySQL only by the listing.
  if (server === "mariadb") return;
  test("profile and push schedule a ruleset for every table, whose first run finds the orphan", async () => {
    const { assay, read } = createRemoteWorkDirectory();
    const { code, stderr } = await assay(`profile --connection ${server} --out rules --progress`);
    expect(stderr).toContain(`[###############-----] 3/4 ${schema}.unrelated`);
    expect(code).toBe(0);
    const readRuleset = (name) => parse(read(`rules/${server}-${name}.yaml`));
    const listMatches = (name) => readRuleset(name).rules.filter(({ matches }) => matches);
    expect(readRuleset("customers")).toMatchObject({ key: ["id"], monitor: true });
    expect(readRuleset("order-lines").columns.holder.sensitive).toBe(true);
    expect(read(`rules/${server}-order-lines.yaml`)).not.toContain("hidden");
    expect(listMatches("order-lines")).toEqual([
      { id: "holder-in-customers", matches: { table: "customers", on: { holder: "ssn" } } },
      {
        id: "customer_id-in-customers",
        matches: { table: "customers", on: { customer_id: "id" } },
        severity: "warning",
      },
    ]);
    expect(listMatches("returns")).toMatchObject([{ matches: { on: { b: "line", a: "Order No" } } }]);
    expect(listMatches("unrelated")).toEqual([]);

    expect((await assay("push rules")).stdout).toContain("8 new, 0 changed");
    expect(await service.get(`/v1/schedules/${server}-returns`)).toMatchObject({ cron: "0 6 * * *", paused: false });
    const runRuleset = (name) => service.post("/v1/runs", { ruleset: `${server}-${name}` });
    expect(await runRuleset("returns")).toMatchObject({ verdict: "pass", rowCount: 0 });
    expect((await runRuleset("order-lines")).anomalies.items).toMatchObject([
      { rule: "customer_id-in-customers", key: { "Order No": "7" } },
    ]);
  }, 120_000);

  if (server !== "postgres") return;
  test("a table that fails is named, the others are written, and a file is replaced only with --force", async () => {
    await execute(
      server,
      getUrl(server),
      "CREATE SCHEMA extra; CREATE VIEW extra.broken AS SELECT 1 / (id - id) AS n FROM customers; CREATE TABLE extra.valid (n int)",
    );
    const { assay, read, path } = createRemoteWorkDirectory({ "rules/postgres-extra-valid.yaml": "title: Edited\n" });
    const command = "profile --connection postgres --schema extra --out rules";
    expect(await assay(command)).toMatchObject({ code: 2, stderr: expect.stringContaining("valid.yaml exists") });
    expect(read("rules/postgres-extra-valid.yaml")).toBe("title: Edited\n");

    const { code, stderr } = await assay(`${command} --force`);
    expect(stderr).toMatch(/^extra.broken: error: PostgreSQL refused.*\n.*No ruleset was written for extra.broken\./);
    expect(code).toBe(2);
    expect(read("rules/postgres-extra-valid.yaml")).toContain("table: extra.valid");
    expect(existsSync(join(path, "rules/schedules/postgres-extra-broken.yaml"))).toBe(false);
  }, 60_000);

  test("a key that is limited to rulesets lists tables only with the whole connection in its sources", async () => {
    const getStatus = async (sources) => {
      const client = await service.withKey({ roles: ["author"], rulesets: ["mine"], sources });
      return (await client.request("GET", "/v1/connections/postgres/tables")).status;
    };
    expect([await getStatus(["postgres/customers"]), await getStatus(["postgres"])]).toEqual([403, 200]);
  });
});
