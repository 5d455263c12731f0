import { createHmac } from "node:crypto";
import { describe, expect, test, vi } from "vitest";
import { useEngine } from "../../support/engine.ts";
import { useService } from "../../support/service.ts";
import { describeRowFilter } from "../../support/sources/row-filter-conformance.ts";
import { getUnorderedResult, useCluster } from "../../support/trino.ts";

const cluster = useCluster();
const logins = JSON.parse(process.env.ASSAY_TEST_TRINO_LOGINS);
// Runs execute in child processes, which read this variable at start-up.
process.env.NODE_EXTRA_CA_CERTS = logins.certificate;

const service = useService({ env: { ASSAY_CONNECTION_LAKE: cluster.url, ASSAY_WAIT_SECONDS: "900" } });
const { check } = useEngine({ timeLimitSeconds: 900 });
const getFailedCounts = ({ rules }) =>
  Object.fromEntries(rules.flatMap(({ id, failed }) => (failed ? [[id, failed]] : [])));
const NATIONS = { table: "tpch.tiny.nation" };

describeRowFilter(() => cluster.url);

test("an incremental run and a recheck read only some rows of a table", async () => {
  const loadTable = async (changedRows) => {
    await cluster.sql("DROP TABLE IF EXISTS events");
    await cluster.sql(`CREATE TABLE events (id, name, qty, seen) AS
      SELECT nationkey, name, 1, TIMESTAMP '2026-01-01 00:00:00 UTC' FROM ${NATIONS.table} UNION ALL VALUES ${changedRows}`);
  };
  const createRow = (id, name, qty, day) => `(${id}, '${name}', ${qty}, TIMESTAMP '2026-01-${day} 00:00:00 UTC')`;
  await service.put(
    "/v1/rulesets/events",
    `key: [id]
source: { connection: lake, table: events }
time_column: seen
lookback: 1 day
columns: { id: { type: integer, unique: true }, name: { unique: true }, qty: { type: integer, min: 1 } }`,
  );
  await loadTable([createRow(31, "A", 0, "01"), createRow(32, "B", 0, "01"), createRow(33, "C", 1, "10")]);
  const [, second] = (await service.post("/v1/runs", { ruleset: "events" })).anomalies.items.sort(
    (a, b) => a.key.id - b.key.id,
  );
  await loadTable([createRow(31, "A", 1, "01"), createRow(34, "PERU", 1, "11")]);
  expect(await service.post(`/v1/anomalies/${second.id}/recheck`)).toMatchObject({ resolution: "row_deleted" });
  const run = await service.post("/v1/runs", { ruleset: "events" });
  expect(run).toMatchObject({ coverage: "partial", rowCount: 3, changes: { new: 1, resolved: 1 } });
});

test("a table's anomalies are opened, and resolved when its rows are fixed", async () => {
  await service.put("/v1/lookups/states", "code\nF\nO\n", { "content-type": "text/csv" });
  await service.put(
    "/v1/rulesets/orders",
    `key: [orderkey]
source: { connection: lake, table: orders }
tables: { customers: { source: { connection: lake, table: tpch.tiny.customer } } }
columns: { orderkey: { type: integer, unique: true }, orderstatus: { in: { lookup: states } } }
rules: [{ id: known, matches: { table: customers, on: [custkey] } }]`,
  );
  const validRowsSql = "SELECT orderkey, custkey, orderstatus FROM tpch.tiny.orders WHERE orderstatus <> 'P'";
  await cluster.sql(`CREATE TABLE orders AS ${validRowsSql} UNION ALL VALUES (1, 1, 'O'), (-2, -5, 'F'), (-3, 1, 'P')`);
  const [[rowCount]] = await cluster.sql("SELECT count(*) FROM orders");

  const first = await service.post("/v1/runs", { ruleset: "orders" });
  expect(first).toMatchObject({ verdict: "fail", rowCount, changes: { new: 3 } });
  const open = await service.all("/v1/anomalies?ruleset=orders&status=open");
  expect(open.map(({ rule, key, count }) => [rule, key.orderkey, count]).sort()).toEqual([
    ["known", "-2", 1],
    ["orderkey.unique", "1", 2],
    ["orderstatus.in", "-3", 1],
  ]);

  await cluster.sql("DROP TABLE orders");
  await cluster.sql(`CREATE TABLE orders AS ${validRowsSql} UNION ALL VALUES (-3, 1, 'P')`);
  expect((await service.post("/v1/runs", { ruleset: "orders" })).changes).toMatchObject({ continuing: 1, resolved: 2 });
});

test("all pages of findings are read, and identical rows are each counted", async () => {
  const ruleset = "key: [orderkey]\ncolumns: { shipmode: { not_in: [AIR, RAIL] } }";
  const [[rows, orders]] = await cluster.sql(
    "SELECT count(*), count(DISTINCT orderkey) FROM tpch.tiny.lineitem WHERE shipmode IN ('AIR', 'RAIL')",
  );
  const run = await check(ruleset, cluster.source({ table: "tpch.tiny.lineitem" }));
  expect([getFailedCounts(run), run.findingCount]).toEqual([{ "shipmode.not_in": rows }, orders]);
  expect(new Set(run.findings.flatMap((finding) => finding.rows)).size).toBe(rows);
});

test("typed columns equal their canonical text, whatever the ruleset's separators", async () => {
  await cluster.sql(`CREATE TABLE typed AS SELECT * FROM (VALUES
    (9007199254740993, DECIMAL '1.50', 0.1e0, REAL '0.1', DATE '2024-03-05', TIMESTAMP '2024-11-03 01:30:00.000001',
      TIMESTAMP '2024-03-05 10:00:00.500 +02:00', true, CAST('ab' AS CHAR(4)), ARRAY[1, 2], X'00FF'),
    (2, DECIMAL '0.00', nan(), REAL '1e-7', DATE '0000-01-01', NULL, NULL, false, NULL, NULL, NULL)
  ) t (id, price, ratio, share, day, wall, instant, flag, code, list, bytes)`);
  const file = `id;price;ratio;share;day;wall;instant;flag;code;list;bytes
9007199254740993;1.50;0.1;0.1;2024-03-05;2024-11-03 01:30:00.000001;2024-03-05 08:00:00.5+00;true;ab;[1,2];\\x00ff
2;0.00;nan;1e-07;0000-01-01;;;false;;;\n`;
  const ruleset = (decimal) => `key: [id]
input: { decimal: "${decimal}", timezone: America/New_York }
columns:
  id: { type: integer }
  price: { type: decimal }
  ratio: { type: float }
  share: { type: decimal }
  day: { type: date }
  wall: { type: timestamp }
  instant: { type: timestamp }
  flag: { type: boolean }
rules: [{ id: shown, assert: id = 0, evidence: [price, share, wall, instant, code, list, bytes],
  fix: { code: "concat(price, ' ', share, ' ', wall, ' ', instant, ' ', flag)" } }]`;
  const trinoRun = await check(ruleset(","), cluster.source({ table: "typed" }));
  expect(getFailedCounts(trinoRun)).toEqual({ "ratio.type": 1, "day.type": 1, shown: 2 });
  expect(getUnorderedResult(trinoRun)).toEqual(getUnorderedResult(await check(ruleset("."), file)));
});

test("a file is checked against a query in Trino, whose parameters stay text", async () => {
  const ruleset = `params: { also: [CHINA, "x') OR ('1' = '1"], region: 1 }
tables: { nations: {} }
rules: [{ id: known, matches: { table: nations, on: [name] } }]`;
  const query = "SELECT name FROM tpch.tiny.nation WHERE regionkey = CAST($region AS int) OR name IN $also; -- $no";
  const run = await check(ruleset, "name\nPERU\nCHINA\nKENYA\n", { tables: { nations: cluster.source({ query }) } });
  expect(run.findings.map(({ rows }) => rows)).toEqual([[3]]);
});

describe("a refusal names its cause", () => {
  const rule = (check) => `columns: { nationkey: { type: integer } }\nrules: [{ id: odd, ${check} }]`;
  test.for([
    ["assert: lag(name) OVER () <> name", /^The rule odd .* lag\(\) with no ORDER BY/],
    ["assert: median(nationkey) OVER () > 0", /^The rule odd .* median\(\) over a window/],
    [`assert: "regexp_replace(name, 'x*', '-') = name"`, /^The rule odd .* can match nothing/],
    [
      "sql: SELECT name FROM data d WHERE nationkey = (SELECT nationkey FROM data WHERE name > d.name ORDER BY name LIMIT 1)",
      /^The rule odd .*NOT_SUPPORTED/,
    ],
  ])("%s", ([ruleText, expectedMessage]) =>
    expect(check(rule(ruleText), cluster.source(NATIONS))).rejects.toMatchObject({
      code: "source_refused",
      message: expect.stringMatching(expectedMessage),
    }),
  );

  test.for([
    [{ source: { table: "tpch.tiny.notion" } }, 422, "Table 'tpch.tiny.notion' does not exist"],
    [{ source: { query: "DROP TABLE orders" } }, 422, "SYNTAX_ERROR"],
    [{ source: { query: "SELECT 1; SELECT 2" } }, 422, "one statement"],
    [{ source: { query: "SELECT CAST(name AS int) AS name FROM tpch.tiny.nation" } }, 422, "INVALID_CAST_ARGUMENT"],
    [{ source: NATIONS, include: "rows" }, 400, "Only findings come back"],
  ])("%j", async ([request, status, expectedMessage]) => {
    await service.put("/v1/rulesets/names", "columns: { name: { required: true } }");
    const source = { connection: "lake", ...request.source };
    const response = await service.request("POST", "/v1/runs", { ...request, ruleset: "names", source });
    expect([response.status, response.body.detail]).toEqual([status, expect.stringContaining(expectedMessage)]);
    expect(response.body.detail).not.toMatch(/ALGERIA|127\.0/);
  });

  test("a table that is too large or too sensitive to write into a query", async () => {
    const ruleset = (column) => `tables: { names: { columns: { name: ${column} } } }
rules: [{ id: known, matches: { table: names, on: [name] } }]`;
    const send = (column, names) => check(ruleset(column), cluster.source(NATIONS), { tables: { names } });
    await expect(send("{}", `name\n${"a long name\n".repeat(40_000)}`)).rejects.toThrow("names is too large to send");
    await expect(send("{ sensitive: true }", "name\nPERU\n")).rejects.toThrow("sensitive column names.name");
  });
});

test("cancelling a run stops its query in the cluster", async () => {
  const stop = new AbortController();
  const query = "SELECT comment FROM tpch.sf100000.orders AS endless WHERE comment LIKE '%z%'";
  const run = check("columns: { comment: { length: 1 } }", cluster.source({ query }), { signal: stop.signal });
  const waitForState = (state) =>
    vi.waitFor(
      async () => {
        const ours = "query LIKE 'SELECT count%endless%'";
        const latest = `SELECT coalesce(error_code, state) FROM system.runtime.queries WHERE ${ours} ORDER BY created DESC LIMIT 1`;
        expect(await cluster.sql(latest)).toEqual([[state]]);
      },
      { timeout: 600_000, interval: 200 },
    );
  await waitForState("RUNNING").finally(() => stop.abort());
  await expect(run).rejects.toMatchObject({ code: "cancelled" });
  await waitForState("USER_CANCELED");
});

test("a password or a token logs in over TLS, and a wrong one does not", async () => {
  const getCurrentUser = async (connectionUrl) => {
    const source = { ...cluster.source({ query: "SELECT current_user AS name" }), connectionUrl };
    return (await check("columns: { name: { length: 1 } }", source)).findings[0].values.name;
  };
  const claims = [{ alg: "HS256" }, { sub: "robot" }].map((part) =>
    Buffer.from(JSON.stringify(part)).toString("base64url"),
  );
  const signature = createHmac("sha256", Buffer.from(logins.jwtKey, "hex"))
    .update(claims.join("."))
    .digest("base64url");
  expect(await getCurrentUser(logins.url)).toBe("assay");
  expect(await getCurrentUser(`trino://${new URL(logins.url).host}?token=${claims.join(".")}.${signature}`)).toBe(
    "robot",
  );
  await expect(getCurrentUser(logins.url.replace("secret", "guess"))).rejects.toThrow(
    "did not accept the connection's login",
  );
});
