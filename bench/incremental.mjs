// Compares an incremental run and a recheck with a full run, on an indexed PostgreSQL table.
//   node bench/incremental.mjs [ROWS=3000000] [ROUNDS=3] [ANOMALIES=3000]
// With BENCH_POSTGRES_URL it uses that server, and keeps the table for the next measurement.
import { strictEqual } from "node:assert";
import postgres from "postgres";
import { getMedian } from "./support/median.mjs";
import { startPostgres } from "./support/postgres.mjs";
import { spawnService } from "./support/service.mjs";

const [rowCount = 3_000_000, roundCount = 3, anomalyCount = 3000] = process.argv.slice(2).map(Number);
const RULESET = `
source: { connection: warehouse, table: timed_orders }
key: [id]
time_column: updated_at
lookback: 2 days
columns:
  id: { type: integer, required: true, unique: true }
  reference: { required: true, unique: true }
  email: { pattern: '[^@ ]+@[^@ ]+\\.[a-z]+' }
  status: { in: [new, paid, shipped, returned] }
  qty: { type: integer, min: 1, max: 1000 }
  price: { type: decimal, scale: 2, min: 0 }
`;
// The rows are spread over 1,000 days, so the lookback has 0.2% of them.
const TABLE_SQL = `
  CREATE UNLOGGED TABLE timed_orders AS SELECT id, 'R-' || id AS reference, 'user' || id % 90000 || '@example.org' AS email,
    (ARRAY['new', 'paid', 'shipped', 'returned'])[id % 4 + 1] AS status, id % 20 + 1 AS qty, round(id % 9999 / 100.0, 2) AS price,
    now() - (${rowCount} - id) * (interval '1000 days' / ${rowCount}) AS updated_at
  FROM generate_series(1, ${rowCount}) id;
  ALTER TABLE timed_orders ADD PRIMARY KEY (id);
  CREATE INDEX ON timed_orders (updated_at);
  CREATE INDEX ON timed_orders (reference)`;

async function measureSeconds(work) {
  const start = performance.now();
  const result = await work();
  return [(performance.now() - start) / 1000, result];
}

const server = process.env.BENCH_POSTGRES_URL ? undefined : await startPostgres({ shared_buffers: "1GB" });
const url = server?.url ?? process.env.BENCH_POSTGRES_URL;
const sql = postgres(url, { max: 1 });
const env = {
  DATABASE_URL: url,
  ASSAY_CONNECTION_WAREHOUSE: url,
  ASSAY_WAIT_SECONDS: "3600",
  ASSAY_LOG_LEVEL: "error",
};
const service = await spawnService(env);
try {
  const [{ isPresent }] = await sql`SELECT to_regclass('timed_orders') IS NOT NULL AS "isPresent"`;
  if (!isPresent) await sql.unsafe(TABLE_SQL);
  const step = Math.floor(rowCount / anomalyCount);
  await sql.unsafe(`UPDATE timed_orders SET qty = 1 WHERE qty = 0;
    UPDATE timed_orders SET qty = 0 WHERE id IN (SELECT generate_series(${step}, ${rowCount}, ${step}))`);
  await sql`VACUUM ANALYZE timed_orders`;
  const ruleset = `timed-orders-${Date.now()}`;
  await service.call("PUT", `/v1/rulesets/${ruleset}`, RULESET);
  const run = (options) => service.call("POST", "/v1/runs", { ruleset, limit: 1000, ...options });
  const { anomalies } = await run();

  const seconds = { full: [], incremental: [], "recheck, fixed": [], "recheck, deleted": [] };
  let readCount;
  for (let round = 0; round < roundCount; round += 1) {
    seconds.full.push((await measureSeconds(() => run({ coverage: "full", limit: 1 })))[0]);
    const [fixed, rechecked, deleted] = anomalies.items.slice(3 * round);
    await sql`UPDATE timed_orders SET qty = 1 WHERE id = ${fixed.key.id}::text::integer`;
    const [incrementalSeconds, result] = await measureSeconds(() => run({ limit: 1 }));
    strictEqual(result.options.incremental && result.changes.resolved, 1);
    seconds.incremental.push(incrementalSeconds);
    readCount = result.rowCount;

    await sql`UPDATE timed_orders SET qty = 1 WHERE id = ${rechecked.key.id}::text::integer`;
    const [row] = await sql`DELETE FROM timed_orders WHERE id = ${deleted.key.id}::text::integer RETURNING *`;
    for (const [name, { id }] of [
      ["recheck, fixed", rechecked],
      ["recheck, deleted", deleted],
    ]) {
      const [recheckSeconds, { status }] = await measureSeconds(() =>
        service.call("POST", `/v1/anomalies/${id}/recheck`),
      );
      strictEqual(status, "resolved");
      seconds[name].push(recheckSeconds);
    }
    await sql`INSERT INTO timed_orders ${sql({ ...row, qty: 1 })}`;
  }
  console.log(`${rowCount.toLocaleString("en-US")} rows, ${anomalyCount} anomalies, the median of ${roundCount}`);
  for (const [name, values] of Object.entries(seconds))
    console.log(`  ${name.padEnd(18)}${getMedian(values).toFixed(2)} s`);
  const speedup = getMedian(seconds.full) / getMedian(seconds.incremental);
  console.log(`  The incremental run reads ${readCount} rows, and is ${speedup.toFixed(1)} times as fast.`);
} finally {
  await service.stop();
  await sql.end();
  server?.stop();
}
