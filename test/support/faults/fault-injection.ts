// Injects faults into a busy service at chosen points, then compares its results with a fault-free run.
import { setTimeout } from "node:timers/promises";
import * as fc from "fast-check";
import { expect, onTestFinished } from "vitest";
import { startTestCluster, type TestCluster, waitUntil } from "./cluster.ts";
import { type Receivers, startReceivers } from "./receivers.ts";
import { buildRuleset, getUntriagedKey, runStep, setUp, type WorkloadContext } from "./workload.ts";

const INJECTION_POINTS = ["upload", "run", "reconciling", "click", "delivery"] as const;
const DATASETS = ["north", "south"];
const MAX_DELAY_MS = 30;

export interface FaultInjectionOptions {
  env: Record<string, string>;
  roles: string[];
  launcher?: string[];
  faultCount: number;
  seed: number;
  /** `busy` lists the processes that may be executing the current operation. */
  injectFault(busy: TestCluster["members"]): Promise<unknown>;
}

export const killProcesses: FaultInjectionOptions["injectFault"] = (busy) =>
  Promise.all(busy.map((member) => member.kill()));

/** Runs workload steps in each dataset concurrently while `shouldContinue` holds, and returns their runs. */
function runWorkload(
  context: WorkloadContext,
  seed: number,
  shouldContinue: (datasetIndex: number, step: number) => boolean,
  onStep = () => {},
) {
  return Promise.all(
    DATASETS.map(async (dataset, datasetIndex) => {
      const runs = [];
      while (shouldContinue(datasetIndex, runs.length)) {
        runs.push(await runStep(context, dataset, runs.length, seed + 100_001 * datasetIndex));
        onStep();
      }
      return runs;
    }),
  );
}

async function readAnomalies({ cluster, ruleset }: WorkloadContext) {
  const anomalies = [];
  for (const { id } of await cluster.all(`/v1/anomalies?ruleset=${ruleset}`)) {
    anomalies.push(await cluster.call("GET", `/v1/anomalies/${id}`));
  }
  return anomalies;
}

const formatHistories = (anomalies) =>
  anomalies
    .map(({ dataset, key, status, events }) => `${dataset} ${key.sku} is ${status}: ${events.map(({ type }) => type)}`)
    .sort();

/** Expects one webhook for each run and event, and every open anomaly in both Slack and mail. */
async function expectAllNotified({ cluster }: WorkloadContext, receivers: Receivers, runsByDataset, anomalies) {
  const countDeliveries = async (status: string) => (await cluster.all(`/v1/deliveries?status=${status}`)).length;
  await waitUntil(
    "the outbox",
    async () =>
      (await countDeliveries("pending")) + (await countDeliveries("sending")) + (await countDeliveries("pending")) ===
      0,
  );
  expect(await cluster.all("/v1/deliveries?status=failed")).toEqual([]);

  const messages = [...new Map(receivers.hooks.map((hook) => [hook.id, hook])).values()];
  const notified = messages.flatMap(({ type, data }) =>
    data.status === "failed" ? [] : (data.anomalies ?? [data.id]).map((id) => `${type} ${id}`),
  );
  const expected = [
    ...runsByDataset.flat().map(({ id }) => `run.finished ${id}`),
    ...anomalies.flatMap(({ id, events }) => events.map(({ type }) => `anomaly.${type} ${id}`)),
  ];
  expect(notified.sort()).toEqual(expected.sort());

  const untriagedKeys = runsByDataset.flatMap((runs, datasetIndex) =>
    runs.map((_, step) => getUntriagedKey(DATASETS[datasetIndex], step)),
  );
  for (const channel of ["slack", "mail"] as const) {
    const cells = await receivers.listCells(channel);
    expect({ medium: channel, unnotified: untriagedKeys.filter((key) => !cells.has(key)) }).toEqual({
      medium: channel,
      unnotified: [],
    });
  }
  return { webhooks: messages.length, webhooksRepeated: receivers.hooks.length - messages.length };
}

/** Throws unless every guarantee held. Returns the cluster's errors, for the caller to assert on. */
export async function runFaultInjection({
  env,
  roles,
  launcher,
  faultCount,
  seed,
  injectFault,
}: FaultInjectionOptions) {
  const delaysMs = await fc.sample(fc.noBias(fc.nat(MAX_DELAY_MS)), { seed, numRuns: faultCount });
  let injectedCount = 0;
  let isArmed = false;
  let stepCount = 0;
  let pendingFault: Promise<unknown> = Promise.resolve();

  async function injectAt(point: (typeof INJECTION_POINTS)[number], busy: TestCluster["members"]) {
    if (!isArmed || point !== INJECTION_POINTS[injectedCount % INJECTION_POINTS.length]) return;
    isArmed = false;
    const injection = setTimeout(delaysMs[injectedCount]).then(() => injectFault(busy));
    // The next fault waits for a step to finish, so that the service always makes progress.
    pendingFault = injection.then(cluster.waitUntilReady).then(async () => {
      const before = stepCount;
      await waitUntil("a step", () => stepCount > before);
      injectedCount += 1;
      isArmed = injectedCount < faultCount;
    });
    await injection;
  }

  // Any process may be the one that is sending.
  const receivers = await startReceivers(() => injectAt("delivery", cluster.members));
  onTestFinished(receivers.close);
  const timing = { ASSAY_LEASE_SECONDS: "3", ASSAY_RETRY_SECONDS: "1" };
  const cluster = await startTestCluster({ ...timing, ...env, ...receivers.env }, roles, launcher);
  onTestFinished(cluster.close);
  onTestFinished(({ task }) => void (task.result?.state === "fail" && console.error(cluster.errors.join("\n"))));
  cluster.log.on("attempt begun", (member) => injectAt("run", [member]));
  cluster.log.on("reconciling", (member) => injectAt("reconciling", [member]));

  const faultyContext: WorkloadContext = {
    cluster,
    receivers,
    ruleset: "faulty",
    at: (point) => injectAt(point, [cluster.api]),
  };
  await setUp(faultyContext);
  isArmed = true;
  const onStep = () => {
    stepCount += 1;
  };
  const runsByDataset = await runWorkload(faultyContext, seed, () => injectedCount < faultCount, onStep);
  await pendingFault;

  const stored = await cluster.all("/v1/runs?ruleset=faulty");
  const getSortedIds = (runs) => runs.map(({ id }) => id).sort();
  // A request that was refused with 503 may have left a failed run.
  expect(getSortedIds(stored.filter(({ error }) => error?.code !== "unavailable"))).toEqual(
    getSortedIds(runsByDataset.flat()),
  );
  const anomalies = await readAnomalies(faultyContext);
  const notices = await expectAllNotified(faultyContext, receivers, runsByDataset, anomalies);

  const controlContext = { ...faultyContext, ruleset: "control" };
  await cluster.call("PUT", "/v1/owners/control", { slack: { users: [receivers.slack.ana.id] } });
  await cluster.call("PUT", "/v1/rulesets/control", buildRuleset("control"));
  const controlRuns = await runWorkload(
    controlContext,
    seed,
    (datasetIndex, step) => step < runsByDataset[datasetIndex].length,
  );
  const getChanges = (runLists) =>
    runLists.map((runs) => runs.map(({ changes, rowCount }) => ({ ...changes, rowCount })));
  expect(getChanges(runsByDataset)).toEqual(getChanges(controlRuns));
  expect(formatHistories(anomalies)).toEqual(formatHistories(await readAnomalies(controlContext)));

  const acknowledgements = anomalies.flatMap(({ events }) => events).filter(({ type }) => type === "acknowledged");
  const counts = { seed, faultCount: injectedCount, runs: stepCount, anomalies: anomalies.length, ...notices };
  console.log({ ...counts, acknowledgements: acknowledgements.length });
  return cluster.errors;
}
