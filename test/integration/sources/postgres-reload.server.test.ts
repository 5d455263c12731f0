// Runs that overlap with reloads, locks and row-level security on a real PostgreSQL.
import { randomUUID } from "node:crypto";
import postgres from "postgres";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { useService } from "../../support/service.ts";

const url = process.env.ASSAY_TEST_POSTGRES_URL;
const schema = `s_${randomUUID().slice(0, 8)}`;
const sql = postgres(url, { onnotice: () => {}, connection: { search_path: schema } });
const sourceUrl = `${url}?search_path=${schema}`;
const service = useService({
  env: {
    ASSAY_LARGE_RUNS: "1",
    ASSAY_CONNECTION_DB: sourceUrl,
    ASSAY_CONNECTION_SHORT: `${sourceUrl}&timeout=0.9`,
    ASSAY_CONNECTION_LIMITED: `${sourceUrl}&role=${schema}`,
    ASSAY_CONNECTION_FILTERED: `${sourceUrl}&role=${schema}&row_security=on`,
  },
});
const ROWS = "SELECT id, id - 2 AS qty FROM generate_series(1, 4) id";
const columns = { qty: { type: "integer", min: 0 } };

const submitRun = async (source, options = {}, headers = {}) =>
  (
    await service.request(
      "POST",
      "/v1/runs",
      { ruleset: "stock", source: { connection: "db", ...source }, ...options },
      headers,
    )
  ).body;

/** Runs `statements` in a transaction, which commits when `work` has ended. */
async function holdTransaction(statements, work) {
  const [result] = await sql.begin(async (transaction) => {
    await transaction.unsafe(statements);
    return [await work()];
  });
  return result;
}

async function waitUntilBlocked() {
  const countWaiting = async () =>
    (
      await sql`SELECT FROM pg_locks JOIN pg_class ON oid = relation
      WHERE NOT granted AND relnamespace = ${schema}::regnamespace`
    ).length;
  await expect.poll(countWaiting, { interval: 10 }).toBeGreaterThan(0);
}

/** The run takes its snapshot and then waits for the transaction's lock. */
async function runDuring(statements, source, options = {}) {
  const { run } = await holdTransaction(statements, async () => {
    const run = submitRun(source, options);
    await waitUntilBlocked();
    return { run };
  });
  return run;
}

beforeAll(async () => {
  await sql.unsafe(`CREATE SCHEMA ${schema};
    CREATE TABLE plain AS ${ROWS};
    CREATE TABLE other AS ${ROWS};
    CREATE TABLE parent (id int, qty int) PARTITION BY RANGE (id);
    CREATE TABLE low PARTITION OF parent FOR VALUES FROM (1) TO (3);
    CREATE TABLE high PARTITION OF parent FOR VALUES FROM (3) TO (9);
    INSERT INTO parent ${ROWS};
    CREATE VIEW on_parent AS TABLE parent;
    CREATE FUNCTION read_plain() RETURNS SETOF plain LANGUAGE plpgsql AS 'BEGIN RETURN QUERY TABLE plain; END';
    CREATE TABLE swapped AS ${ROWS};
    CREATE TABLE staging (LIKE plain);
    CREATE TABLE next_low (LIKE plain);
    CREATE TABLE secured AS ${ROWS};
    ALTER TABLE secured ENABLE ROW LEVEL SECURITY;
    CREATE POLICY own_rows ON secured USING (id = 4);
    CREATE ROLE ${schema};
    GRANT USAGE ON SCHEMA ${schema} TO ${schema};
    GRANT SELECT ON secured, on_parent TO ${schema}`);
  await service.put("/v1/rulesets/stock", { key: ["id"], columns });
});
afterAll(() => sql.unsafe(`DROP SCHEMA ${schema} CASCADE; DROP ROLE ${schema}`).finally(() => sql.end()));

describe("a reload that commits after the run's snapshot", () => {
  const reloadPlain = `TRUNCATE plain; INSERT INTO plain ${ROWS}`;
  const reloadLow = `TRUNCATE low; INSERT INTO low ${ROWS} WHERE id < 3`;
  test.each([
    ["a table", reloadPlain, { table: "plain" }],
    ["a partition", reloadLow, { table: "parent" }],
    ["a view of a table that the user may not lock", reloadLow, { connection: "limited", table: "on_parent" }],
    ["a query", reloadLow, { query: "SELECT parent.* FROM other JOIN parent USING (id)" }],
    ["a function", reloadPlain, { query: "SELECT * FROM read_plain()" }],
    ["a table that is created again", `DROP TABLE swapped; CREATE TABLE swapped AS ${ROWS}`, { table: "swapped" }],
    [
      "a table that is swapped by renaming",
      `INSERT INTO staging ${ROWS}; DROP TABLE swapped; ALTER TABLE staging RENAME TO swapped`,
      { table: "swapped" },
    ],
    [
      "a partition that is exchanged",
      `INSERT INTO next_low TABLE low; ALTER TABLE parent DETACH PARTITION low;
       ALTER TABLE parent ATTACH PARTITION next_low FOR VALUES FROM (1) TO (3)`,
      { table: "parent" },
    ],
  ])("leaves every row of %s readable", async (_, statements, source) => {
    expect(await runDuring(statements, source)).toMatchObject({ rowCount: 4, verdict: "fail" });
  });

  test("restarts all tables of the run from one snapshot", async () => {
    await service.put("/v1/rulesets/joined", {
      tables: { other: { source: { connection: "db", table: "other" }, on: ["id"] } },
      rules: [{ id: "same-qty", assert: "qty = other.qty" }],
    });
    const statements = `UPDATE other SET qty = 7; TRUNCATE plain; INSERT INTO plain TABLE other`;
    const run = await runDuring(statements, { table: "plain" }, { ruleset: "joined" });
    expect(run.rules).toMatchObject([{ id: "same-qty", passed: 4 }]);
  });

  test("cannot starve a run, nor be aborted by it, when it repeats and locks in the opposite order", async () => {
    let isRunning = true;
    const reloads = (async () => {
      for (let qty = 0; isRunning; qty += 1) {
        await sql.unsafe(`TRUNCATE plain; SELECT pg_sleep(0.02); TRUNCATE other; SELECT pg_sleep(0.1);
          INSERT INTO other SELECT id, ${qty} FROM generate_series(1, 4) id; INSERT INTO plain TABLE other`);
        await sql`SELECT pg_sleep(0.05)`;
      }
    })();
    const run = await submitRun({ table: "plain" }, { ruleset: "joined" });
    isRunning = false;
    await reloads;
    expect(run.rules).toMatchObject([{ id: "same-qty", passed: 4 }]);
  });
});

describe("a locked table", () => {
  test("is named in the progress of waiting jobs, which block no other job or profile", async () => {
    const submitJob = (source) => submitRun(source, {}, { prefer: "respond-async" });
    const getRun = ({ id }) => service.get(`/v1/runs/${id}`);
    const [cancelled, waiting] = await holdTransaction("LOCK high", async () => {
      const jobs = [await submitJob({ table: "parent" }), await submitJob({ query: "TABLE on_parent" })];
      for (const job of jobs) {
        await expect
          .poll(async () => (await getRun(job)).progress.lock)
          .toMatch(/^ACCESS EXCLUSIVE lock on high, held by PostgreSQL process \d+$/);
      }
      const unblocked = await submitJob({ table: "other" });
      await expect.poll(async () => (await getRun(unblocked)).status).toBe("succeeded");
      expect(await service.post("/v1/profiles", { source: { connection: "db", table: "other" } })).toMatchObject({
        rowCount: 4,
      });
      await service.post(`/v1/runs/${jobs[0].id}/cancel`);
      return jobs;
    });
    await expect.poll(async () => (await getRun(waiting)).rowCount).toBe(4);
    expect((await getRun(cancelled)).status).toBe("cancelled");
  });

  test("fails the run after the connection's timeout, and names the lock", async () => {
    const problem = await holdTransaction("LOCK other", () => submitRun({ connection: "short", table: "other" }));
    expect(problem).toMatchObject({ code: "source_unavailable", detail: expect.stringContaining("lock on other") });
  });
});

describe("row-level security", () => {
  test.each([{ table: "secured" }, { query: "SELECT * FROM secured WHERE id > 0" }])(
    "fails a read of %o",
    async (source) => {
      expect(await submitRun({ connection: "limited", ...source })).toMatchObject({
        code: "source_refused",
        detail: expect.stringMatching(/policy "own_rows" of the table "secured".*row_security=on/),
      });
    },
  );

  test("applies with row_security=on, and does not affect a user who bypasses it", async () => {
    expect((await submitRun({ connection: "filtered", table: "secured" })).rowCount).toBe(1);
    expect((await submitRun({ table: "secured" })).rowCount).toBe(4);
  });
});

test.each(["'null'::jsonb", "' null '::json"])("%s is a missing value", async (value) => {
  await service.put("/v1/rulesets/documents", { columns: { body: { required: true } } });
  const query = `SELECT ${value} AS body UNION ALL SELECT '"null"'`;
  const run = await submitRun({ query }, { ruleset: "documents" });
  expect(run.rules).toMatchObject([{ id: "body.required", passed: 1, failed: 1 }]);
});
