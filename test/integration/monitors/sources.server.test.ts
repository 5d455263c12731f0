import { randomUUID } from "node:crypto";
import postgres from "postgres";
import { afterAll, expect, test } from "vitest";
import { createFakeClock, useService } from "../../support/service.ts";
import { useCluster } from "../../support/trino.ts";

const url = process.env.ASSAY_TEST_POSTGRES_URL;
const sql = postgres(url, { max: 1 });
const table = `events_${randomUUID().slice(0, 8)}`;
const clock = createFakeClock();
const cluster = useCluster();
const service = useService({
  clock,
  env: { ASSAY_CONNECTION_DB: url, ASSAY_CONNECTION_LAKE: cluster.url, ASSAY_WAIT_SECONDS: "900" },
});
afterAll(() => sql.unsafe(`DROP TABLE ${table}`).finally(() => sql.end()));

const listMessages = ({ anomalies }) => anomalies.items.map(({ message }) => message);

test("incremental runs of a growing table see a missed load and a changed type", async () => {
  await sql.unsafe(`CREATE TABLE ${table} (id serial PRIMARY KEY, at timestamptz, size int, note text)`);
  await service.put("/v1/rulesets/events", {
    ...{ source: { connection: "db", table }, key: ["id"], time_column: "at", lookback: "2 days", monitor: true },
    columns: { id: { type: "integer", unique: true }, at: { type: "timestamp" }, size: { type: "integer" } },
  });
  async function runNight(rowCount: number) {
    clock.advance({ days: 1 });
    await sql.unsafe(
      `INSERT INTO ${table} (at, size) SELECT $1::text::timestamptz - interval '1 hour', n % 9 FROM generate_series(1, ${rowCount}) n`,
      [clock.now().toISOString()],
    );
    return listMessages(await service.post("/v1/runs", { ruleset: "events" }));
  }
  for (let night = 0; night < 9; night += 1) expect(await runNight(200)).toEqual([]);
  expect(await runNight(0)).toEqual([
    expect.stringMatching(/^The row count is 1,800, .*age of the newest at is 25 hours/),
  ]);
  await sql.unsafe(`ALTER TABLE ${table} ALTER note TYPE jsonb USING NULL`);
  expect(await runNight(400)).toEqual([expect.stringContaining('"note" changed from text to jsonb')]);
});

test("a Trino table is measured in the cluster, by period and segment", async () => {
  const query = `SELECT DATE '2026-02-01' + (n / 60) * INTERVAL '1' DAY AS day, IF(n % 2 = 0, 'a', 'b') AS shop,
    IF(n < 540 OR n % 2 = 0, n % 7) AS size FROM UNNEST(sequence(0, 599)) AS t (n)`;
  const columns = { day: { type: "date" }, shop: {}, size: { type: "integer" } };
  await service.put("/v1/rulesets/lake", {
    source: { connection: "lake", query },
    columns,
    monitor: { event_time: "day", by: ["shop"] },
  });
  expect(listMessages(await service.post("/v1/runs", { ruleset: "lake", asOf: "2026-02-11" }))).toEqual([
    expect.stringMatching(/^The share of rows with no size where shop is "b" on 2026-02-10 was 100%/),
  ]);
});
