// Applies a long mixed load and checks for resource leaks. It reads Linux's /proc.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { getResidentMegabytes } from "../../../bench/support/memory.mjs";
import { packagePath } from "../../../src/lib/paths.ts";
import { startTestCluster, type TestCluster, waitUntil } from "../../support/faults/cluster.ts";
import { startReceivers } from "../../support/faults/receivers.ts";
import { createDedicatedStore, STORES } from "../../support/faults/stores.ts";
import { runStep, setUp, type WorkloadContext } from "../../support/faults/workload.ts";
import { ASYNC, LARGE_FILE, SLOW_RULESET } from "../../support/jobs.ts";
import { buildPricesCsv, createFormData } from "../../support/service/samples.ts";

const { MINUTES = "30", PAUSE_MS = "200" } = process.env;
const STEPS_PER_DATASET = 20;
const RUNS = "/v1/rulesets/soak/runs";

async function* generateAbortedBody() {
  yield Buffer.from(LARGE_FILE);
  await setTimeout(100);
  throw new Error("The client disconnected.");
}

/** Lists the requests that run beside the workload's steps. */
const listBackgroundRequests = ({ call, tryRequest }: TestCluster) => [
  (iteration: number) =>
    call(
      "POST",
      `${RUNS}?dataset=small`,
      buildPricesCsv(100, (row) => (row + iteration) % 50 === 0),
    ),
  () => call("POST", `${RUNS}?dryRun&include=rows`, buildPricesCsv(100)),
  () => call("POST", `${RUNS}?track=false`, createFormData({ data: ["prices.csv", LARGE_FILE] })),
  async () =>
    expect((await tryRequest("POST", `${RUNS}?format=parquet`, "sku\n", { prefer: "wait=600" })).status).toBe(422),
  () => tryRequest("POST", RUNS, generateAbortedBody()),
  async () => {
    const { id } = await call("POST", `${RUNS}?dataset=watched`, LARGE_FILE, ASYNC);
    expect(await call("GET", `/v1/runs/${id}/events`)).toContain("event: end");
  },
  async () => {
    const { id } = await call("POST", "/v1/rulesets/endless/runs", LARGE_FILE, ASYNC);
    await waitUntil("a worker", async () => (await call("GET", `/v1/runs/${id}`)).status === "running");
    await call("POST", `/v1/runs/${id}/cancel`);
  },
  () => call("GET", "/v1/anomalies?ruleset=soak&status=open"),
  () => call("GET", "/metrics"),
];

function measureUsage({ members }: TestCluster) {
  const total = (measure: (pid: number) => number) =>
    members.reduce((sum, { service }) => sum + measure(service.pid), 0);
  return { megabytes: total(getResidentMegabytes), handles: total((pid) => readdirSync(`/proc/${pid}/fd`).length) };
}

const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1];

test.each(STORES)("memory, file handles and temporary files stay flat on %s", async (kind) => {
  const { env, roles } = await createDedicatedStore(kind);
  const receivers = await startReceivers();
  onTestFinished(receivers.close);
  const examples = { ASSAY_EXAMPLES: "true", ASSAY_CONNECTION_RULES: pathToFileURL(packagePath("rules")).href };
  const cluster = await startTestCluster({ ...env, ...receivers.env, ...examples }, roles);
  onTestFinished(cluster.close);
  const context: WorkloadContext = { cluster, receivers, ruleset: "soak", at: async () => {} };
  await setUp(context);
  await cluster.call("PUT", "/v1/rulesets/endless", SLOW_RULESET);
  const source = { connection: "rules", path: "products/data.csv" };
  await cluster.call("PUT", "/v1/schedules/often", { ruleset: "products", cron: "* * * * *", source });

  const end = performance.now() + Number(MINUTES) * 60_000;
  async function repeat(pauseMs: number, action: (iteration: number) => unknown) {
    for (let iteration = 0; performance.now() < end; iteration += 1) {
      await action(iteration);
      await setTimeout(pauseMs);
    }
  }
  const samples = [];
  const [backgroundRequests, pauseMs] = [listBackgroundRequests(cluster), Number(PAUSE_MS)];
  await Promise.all([
    repeat(pauseMs, (iteration) =>
      runStep(context, `d${Math.floor(iteration / STEPS_PER_DATASET)}`, iteration % STEPS_PER_DATASET, 1),
    ),
    repeat(pauseMs, (iteration) => backgroundRequests[iteration % backgroundRequests.length](iteration)),
    repeat(1000, () => samples.push(measureUsage(cluster))),
  ]);
  await cluster.call("DELETE", "/v1/schedules/often");

  const quarters = [0, 1, 2, 3].map((quarter) => {
    const quarterSamples = samples.slice((quarter * samples.length) / 4, ((quarter + 1) * samples.length) / 4);
    return {
      megabytes: median(quarterSamples.map((sample) => sample.megabytes)),
      handles: median(quarterSamples.map((sample) => sample.handles)),
    };
  });
  console.log({ runs: (await cluster.all("/v1/runs?since=2000-01-01")).length, quarters });
  const listFiles = (directory: string) => readdirSync(join(env.ASSAY_DATA_DIR, directory), { recursive: true });
  // Each process keeps one empty directory.
  await waitUntil(
    "temporary files to go",
    () =>
      listFiles("uploads").length + listFiles("scratch").filter((name) => !name.startsWith("cache")).length ===
      roles.length,
    60,
  );
  // The first quarter fills pools and caches.
  expect(quarters[3].megabytes).toBeLessThan(1.15 * quarters[1].megabytes);
  expect(quarters[3].handles).toBeLessThan(1.15 * quarters[1].handles);
  expect(cluster.errors).toEqual([]);
});
