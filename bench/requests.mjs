// Compares Assay with Hono and Ajv on small requests, and measures their latency during large runs.
//   node bench/requests.mjs [--seconds 10] [--large-rows 3000000]
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { writeOrders } from "./orders/generate.mjs";
import { compareRequests, measureLoad } from "./requests/compare.mjs";
import { startPostgres } from "./support/postgres.mjs";
import { spawnService } from "./support/service.mjs";

const { values } = parseArgs({
  options: { seconds: { type: "string", default: "10" }, "large-rows": { type: "string", default: "3000000" } },
});

async function runDuringLargeRuns(service, work) {
  let isDone = false;
  const largeRuns = (async () => {
    for (let round = 0; !isDone; round += 1) {
      const source = { connection: "bench", path: "orders.csv" };
      await service.call("POST", "/v1/runs", { ruleset: "orders", dataset: `large-${round}`, source });
    }
  })();
  const result = await work().finally(() => {
    isDone = true;
  });
  await largeRuns;
  return result;
}

const formatLoad = ({ rate, p99 }) => `${Math.round(rate)} a second, p99 ${Math.round(p99)} ms`;
const directory = mkdtempSync(join(tmpdir(), "assay-requests-"));
const postgres = await startPostgres();
const service = await spawnService({
  DATABASE_URL: postgres.url,
  ASSAY_CONNECTION_BENCH: pathToFileURL(directory).href,
  ASSAY_WAIT_SECONDS: "600",
  ASSAY_LOG_LEVEL: "error",
});
try {
  await writeOrders(join(directory, "orders.csv"), { rows: Number(values["large-rows"]) });
  const dryRunUrl = `${service.url}/v1/runs?dryRun`;

  console.log("| Work | Assay | Against | Ratio |\n|---|---|---|---|");
  for await (const { title, assayLoad, peerLoad } of compareRequests(service, postgres.url, Number(values.seconds))) {
    const ratio = (assayLoad.rate / peerLoad.rate).toFixed(2);
    console.log(
      `| ${title} | ${formatLoad(assayLoad)} | Hono with Ajv: ${formatLoad(peerLoad)} | ${ratio} of its rate |`,
    );
  }
  const idle = await measureLoad(dryRunUrl, Number(values.seconds));
  const busy = await runDuringLargeRuns(service, () => measureLoad(dryRunUrl, 2 * Number(values.seconds)));
  const ratio = (busy.p99 / idle.p99).toFixed(2);
  console.log(
    `| dryRun while large runs go on | ${formatLoad(busy)} | Idle: ${formatLoad(idle)} | ${ratio} times its p99 |`,
  );
} finally {
  await service.stop();
  postgres.stop();
  rmSync(directory, { recursive: true });
}
