// Compares a run on a PostgreSQL table, over HTTP with anomalies stored, against one SQL query per check.
//   node bench/postgres-source.mjs [ROWS=3000000] [ROUNDS=3]
import { mkdtempDisposable } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { writeOrders } from "./orders/generate.mjs";
import { comparePostgresSource, SERVER_SETTINGS } from "./postgres-source/compare.mjs";
import { startPostgres } from "./support/postgres.mjs";
import { spawnService } from "./support/service.mjs";

const [rows = 3_000_000, rounds = 3] = process.argv.slice(2).map(Number);

await using directory = await mkdtempDisposable(join(tmpdir(), "assay-bench-"));
const server = await startPostgres(SERVER_SETTINGS);
const service = await spawnService({
  DATABASE_URL: server.url,
  ASSAY_CONNECTION_WAREHOUSE: server.url,
  ASSAY_WAIT_SECONDS: "3600",
  ASSAY_LOG_LEVEL: "error",
});
try {
  const path = join(directory.path, "orders.csv");
  await writeOrders(path, { rows });
  const roundCounts = { assayRoundCount: rounds, peerRoundCount: rounds };
  const { assaySeconds, peerSeconds, peakMegabytes } = await comparePostgresSource(
    service,
    server.url,
    path,
    roundCounts,
  );
  console.log(`${rows.toLocaleString("en-US")} rows in PostgreSQL, the median of ${rounds}`);
  console.log(`  one query per check  ${peerSeconds.toFixed(2)} s`);
  console.log(`  Assay                ${assaySeconds.toFixed(2)} s, ${peakMegabytes} MB`);
  console.log(`  ${(peerSeconds / assaySeconds).toFixed(2)} times as fast`);
} finally {
  await service.stop();
  server.stop();
}
