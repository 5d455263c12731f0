// Measures time and memory as a CSV source grows tenfold to 3 GB, over HTTP with anomalies stored.
//   node bench/large-csv.mjs [ROWS=29000000]
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { mkdtemp, rm, stat } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { COUNTRIES, writeOrders } from "./orders/generate.mjs";
import { spawnService } from "./support/service.mjs";

const [maxRowCount = 29_000_000] = process.argv.slice(2).map(Number);
const directory = await mkdtemp(join(tmpdir(), "assay-bench-"));
const service = await spawnService({
  ASSAY_CONNECTION_DROP: pathToFileURL(directory).href,
  ASSAY_WAIT_SECONDS: "3600",
});

try {
  await service.call("PUT", "/v1/lookups/countries", ["code", ...COUNTRIES].join("\n"));
  await service.call("PUT", "/v1/rulesets/orders", readFileSync(new URL("orders/ruleset.yaml", import.meta.url)));
  for (const rows of [Math.ceil(maxRowCount / 10), maxRowCount]) {
    await writeOrders(join(directory, "orders.csv"), { rows });
    const gigabytes = (await stat(join(directory, "orders.csv"))).size / 1e9;
    const source = { connection: "drop", path: "orders.csv" };
    const request = { ruleset: "orders", source, dataset: `of-${rows}`, coverage: "full" };
    const { result, seconds, peakMegabytes } = await service.measure(() => service.call("POST", "/v1/runs", request));
    assert.equal(result.rowCount, rows);
    const memory = `${peakMegabytes} MB (at most 1,500: ${peakMegabytes <= 1500 ? "met" : "missed"})`;
    console.log(
      `${gigabytes.toFixed(2)} GB  ${seconds.toFixed(1)} s, ${(seconds / gigabytes).toFixed(1)} s a GB, ${memory}`,
    );
  }
} finally {
  await service.stop();
  await rm(directory, { recursive: true });
}
