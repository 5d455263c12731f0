// Incremental runs and rechecks of PostgreSQL tables. The reference is a second ruleset that has no `lookback`.
import { randomUUID } from "node:crypto";
import * as fc from "fast-check";
import postgres from "postgres";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { createFakeClock, useService } from "../../support/service.ts";

const { ASSAY_TEST_POSTGRES_URL } = process.env;
const SCHEMA = `incremental_${randomUUID().slice(0, 8)}`;
const clock = createFakeClock();
const service = useService({ clock, env: { ASSAY_CONNECTION_WAREHOUSE: ASSAY_TEST_POSTGRES_URL } });
const sql = postgres(ASSAY_TEST_POSTGRES_URL, { max: 1, onnotice: () => {}, connection: { search_path: SCHEMA } });
const ROW_COUNT = 60;
const RULES = `
input: { trim: true }
key: [id]
columns:
  id: { type: integer, unique: true }
  qty: { type: integer, min: 1 }
  email: { unique: true, ignore_case: true }
  zip: {}
  city: {}
rules:
  - { id: zip_city, determines: { from: zip, to: city } }
  - { id: slot, grain: [zip, seat] }
  - { id: total, aggregate: count(*) > 0 }
`;

beforeAll(() => sql.unsafe(`CREATE SCHEMA ${SCHEMA}`));
afterAll(() => sql.unsafe(`DROP SCHEMA ${SCHEMA} CASCADE`).finally(() => sql.end()));

let tableCount = 0;

/** Creates a table of valid rows, of which only the last is within the lookback, and its two rulesets. */
async function createDataset(setupSql = "") {
  tableCount += 1;
  const name = `orders${tableCount}`;
  const now = () => `'${clock.now().toISOString()}'::timestamptz`;
  const execute = (text) => sql.unsafe(text.replaceAll("$table", name).replaceAll("$now", now()));
  await execute(`
    CREATE TABLE $table AS SELECT id, 1 AS qty, id || '@example.org' AS email, 'z' || id % 10 AS zip, 'c' || id % 10 AS city,
      id AS seat, $now - CASE WHEN id < ${ROW_COUNT} THEN interval '30 days' ELSE '0' END AS updated_at
    FROM generate_series(1, ${ROW_COUNT}) id; ${setupSql}`);
  const text = `source: { connection: warehouse, table: ${SCHEMA}.${name} }${RULES}`;
  await service.put(`/v1/rulesets/${name}`, `time_column: updated_at\nlookback: 2 days\n${text}`);
  await service.put(`/v1/rulesets/${name}-full`, text);
  const listAnomalies = (ruleset = name) => service.all(`/v1/anomalies?ruleset=${ruleset}`);
  return {
    name,
    execute,
    listAnomalies,
    run: (options = {}) => service.post("/v1/runs", { ruleset: name, ...options }),
    listStates: async (ruleset = name) =>
      (await listAnomalies(ruleset))
        .map(
          ({ rule, members, resolution }) =>
            `${rule} ${members.map(({ key }) => key.id).sort()} ${resolution ?? "open"}`,
        )
        .sort(),
  };
}

const values = fc.record(
  {
    qty: fc.constantFrom("0", "1", "NULL"),
    email: fc.constantFrom(
      "'1@example.org'",
      "' 2@Example.org'",
      "'É@x'",
      "'é@x'",
      "'Ж'",
      "'ж'",
      "NULL",
      "md5(id::text)",
    ),
    zip: fc.constantFrom("'z1'", "'z2 '", "'other'", "''", "NULL"),
    city: fc.constantFrom("'c1'", "'c2'"),
    seat: fc.constantFrom("1", "2", "NULL"),
  },
  { requiredKeys: [] },
);
const change = fc.record({
  kind: fc.constantFrom("insert", "insert", "update", "update", "fix", "delete"),
  target: fc.nat(1000),
  time: fc.constantFrom("$now", "$now - interval '1 day'", "NULL"),
  values,
});

/** Inserts and updates set the time. Fixes and deletions, which do not, apply to a row that has an anomaly. */
function buildChangeSql({ kind, target, time, values }, failingIds, newId) {
  const assignments = Object.entries(values).map(([column, value]) => `${column} = ${value}`);
  const buildUpdate = (id, newTime) =>
    `UPDATE $table SET ${[...assignments, `updated_at = ${newTime}`]} WHERE id = ${id}`;
  if (kind === "update") return buildUpdate((target % ROW_COUNT) + 1, time);
  if (kind === "insert") {
    const id = target % 5 === 0 ? (target % ROW_COUNT) + 1 : newId;
    return `INSERT INTO $table VALUES (${id}, 1, 'n${newId}', 'n${newId}', 'c1', ${newId}); ${buildUpdate(id, time)}`;
  }
  const id = failingIds[target % failingIds.length] ?? 0;
  return kind === "fix" ? buildUpdate(id, "updated_at") : `DELETE FROM $table WHERE id = ${id}`;
}

test("incremental runs give the anomalies of full runs, and the weekly full run finds backdated rows", async () => {
  const nights = fc.array(fc.array(change, { minLength: 2, maxLength: 6 }), { minLength: 4, maxLength: 4 });
  const property = fc.asyncProperty(nights, async (changesByNight) => {
    const { name, execute, run, listAnomalies, listStates } = await createDataset(
      "UPDATE $table SET qty = 0 WHERE id < 4",
    );
    const runBoth = async () => {
      const [result] = await Promise.all([run(), run({ ruleset: `${name}-full` })]);
      expect(await listStates()).toEqual(await listStates(`${name}-full`));
      return result;
    };
    await runBoth();
    let newId = 100;
    for (const changes of changesByNight) {
      clock.advance({ days: 1 });
      const live = (await listAnomalies()).filter(({ status }) => status !== "resolved");
      const failingIds = live.flatMap(({ members }) => members.map(({ key }) => key.id));
      for (const item of changes) await execute(buildChangeSql(item, failingIds, newId++));
      expect((await runBoth()).options.incremental).toBeDefined();
    }
    await execute("INSERT INTO $table VALUES (999, 0, 'late', 'late', 'c1', 1, '2020-01-01')");
    clock.advance({ days: 3 });
    expect(await runBoth()).toMatchObject({ coverage: "full" });
    expect(await listStates()).toContain("qty.min 999 open");
  });
  await fc.assert(property, {
    seed: 17,
    numRuns: Number(process.env.ASSAY_TEST_PROPERTY_RUNS ?? 2),
    endOnFailure: true,
  });
}, 600_000);

describe("an incremental run", () => {
  test("reads recent rows, accepted rows and the old rows that they duplicate, and skips whole-table rules", async () => {
    const { execute, run, listAnomalies, listStates } = await createDataset(
      "UPDATE $table SET qty = 0, zip = 'own' WHERE id = 1",
    );
    await run();
    await service.post(`/v1/anomalies/${(await listAnomalies())[0].id}/accept`);
    clock.advance({ days: 5 });
    await execute(`UPDATE $table SET qty = 1 WHERE id = 1;
      INSERT INTO $table VALUES (70, 1, '2@EXAMPLE.org', 'new', 'c', 1, $now - interval '4 days')`);
    const { rowCount, rules } = await run();
    // Rows 1, 70 and 2, and the six rows that have the zip of row 60.
    expect(rowCount).toBe(9);
    expect(rules.find(({ id }) => id === "total")).toMatchObject({
      status: "not_run",
      reason: expect.stringContaining("full run"),
    });
    expect(await listStates()).toEqual(["email.unique 2,70 open", "qty.min 1 fixed"]);
  });

  test.each([
    ["most rows are gone", "DELETE FROM $table WHERE id < 40"],
    ["every row is gone", "DELETE FROM $table"],
    ["a column is emptied", "UPDATE $table SET qty = NULL"],
  ])("becomes a suspect full run, and resolves nothing, when %s", async (_name, errorCodeSql) => {
    const { execute, run, listStates } = await createDataset("UPDATE $table SET qty = 0 WHERE id = 1");
    await run();
    await execute(errorCodeSql);
    expect(await run()).toMatchObject({ coverage: "full", changes: { resolved: 0 } });
    expect(await listStates()).toEqual(expect.arrayContaining(["qty.min 1 open", "dataset.volume_drop  open"]));
  });

  test("keeps a group open that a backdated row has joined in another spelling", async () => {
    const { execute, run, listStates } = await createDataset("UPDATE $table SET email = 'twin' WHERE id IN (1, 2)");
    await run();
    await execute("UPDATE $table SET email = 'own' WHERE id = 1; UPDATE $table SET email = ' TWIN' WHERE id = 3");
    expect((await run()).options.incremental).toBeDefined();
    expect(await listStates()).toEqual(["email.unique 2,3 open"]);
  });

  test("keeps a group open that still has rows beyond those that its anomaly lists", async () => {
    const { execute, run, listAnomalies } = await createDataset(
      "INSERT INTO $table SELECT id, 1, 'same', id, 'c', id, '2020-01-01' FROM generate_series(101, 210) id",
    );
    await run();
    const [{ members }] = await listAnomalies();
    await execute(`UPDATE $table SET email = id WHERE id IN (${members.map(({ key }) => key.id)})`);
    expect((await run()).options.incremental).toBeDefined();
    expect(await listAnomalies()).toMatchObject([{ status: "open", count: 10 }]);
  });

  test("is replaced by a full one after a new version and on request, and its watermark is not in the future", async () => {
    const { name, run } = await createDataset("UPDATE $table SET updated_at = 'infinity' WHERE id = 1");
    await run();
    const since = new Date(clock.now() - 2 * 86_400_000).toISOString();
    expect((await run()).options.incremental).toEqual({ since });
    expect(await run({ coverage: "full" })).toMatchObject({ rowCount: ROW_COUNT });
    await service.put(`/v1/rulesets/${name}`, `title: New\n${(await service.get(`/v1/rulesets/${name}`)).text}`);
    expect(await run()).toMatchObject({ coverage: "full", rowCount: ROW_COUNT });
  });

  test.each([
    ["lookback: 2 days\nkey: id\ncolumns: { id: { unique: true } }", "needs a `time_column`"],
    ["lookback: soon\ntime_column: at\nkey: id\ncolumns: { id: { unique: true } }", "such as 2 days"],
    ["lookback: 1 day\ntime_column: at\nkey: id\ncolumns: { id: {} }", "holds the `key` unique"],
    [
      "lookback: 1 day\ntime_column: at\nkey: id\ncolumns: { id: { unique: true, sensitive: true } }",
      "id is sensitive",
    ],
    ["time_column: id\ncolumns: { id: { type: integer } }", "date or timestamp"],
  ])("is refused for %j", async (text, expectedDetail) => {
    const { body } = await service.request("PUT", "/v1/rulesets/refused", text);
    expect(body).toMatchObject({ status: 422, detail: expect.stringContaining(expectedDetail) });
  });
});

describe("a recheck", () => {
  const FAULTS = "UPDATE $table SET qty = 0 WHERE id < 4; UPDATE $table SET email = 'twin' WHERE id IN (10, 11)";

  async function createRecheck(ruleset) {
    const dataset = await createDataset(FAULTS);
    await dataset.run({ ruleset: dataset.name + ruleset });
    const anomalies = await dataset.listAnomalies(dataset.name + ruleset);
    const triager = await service.withKey({ roles: ["triage"] });
    const recheckRow = async (rowId) => {
      const { id } = anomalies.find(({ key }) => key.id === String(rowId));
      const { recheck, resolution } = await triager.post(`/v1/anomalies/${id}/recheck`);
      return `${recheck.outcome} ${resolution}`;
    };
    return { ...dataset, recheckRow };
  }

  test.each(["", "-full"])("resolves a fixed or deleted row, and keeps a failing one (ruleset%s)", async (suffix) => {
    const { execute, recheckRow } = await createRecheck(suffix);
    await execute(`UPDATE $table SET qty = 1 WHERE id = 1; DELETE FROM $table WHERE id = 2;
      UPDATE $table SET email = 'own' WHERE id = 10; UPDATE $table SET email = 'TWIN' WHERE id = 12`);
    const results = [];
    for (const rowId of [1, 2, 3, 10]) results.push(await recheckRow(rowId));
    expect(results).toEqual(["resolved fixed", "resolved row_deleted", "still_failing null", "still_failing null"]);
    await execute("UPDATE $table SET email = 'other' WHERE id = 12");
    expect(await recheckRow(10)).toBe("resolved fixed");
  });

  test("does not take a half-loaded table for a deletion", async () => {
    const { execute, recheckRow } = await createRecheck("");
    await execute("DELETE FROM $table WHERE id BETWEEN 2 AND 40; UPDATE $table SET qty = 1 WHERE id = 1");
    expect([await recheckRow(2), await recheckRow(10), await recheckRow(1)]).toEqual([
      "inconclusive null",
      "inconclusive null",
      "resolved fixed",
    ]);
  });
});
