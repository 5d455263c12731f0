// Simulates the users of one dataset. The seed determines every step, so a workload can be repeated.
import * as fc from "fast-check";
import { createSignatureHeaders } from "../notify/slack.ts";
import { PRICES } from "../service/samples.ts";
import { type TestCluster, waitUntil } from "./cluster.ts";
import type { Receivers } from "./receivers.ts";

const INTERMITTENT_KEYS = ["a", "b", "c", "d", "e", "f"];
/** Makes a file too large for memory, so that it goes to disk and to a child process. */
const PADDING = Array.from({ length: 6000 }, (_, index) => `${String(index).padStart(100, "0")},1\n`).join("");
/** Twice Slack's three-second timeout. After this, the simulated user clicks again. */
const CLICK_RETRY_MS = 6000;

const SUBMISSION_MODES = [
  { isLarge: true, prefer: "respond-async" },
  { isLarge: false, prefer: "wait=600" },
  { isLarge: false, prefer: "respond-async" },
  { isLarge: true, prefer: "wait=1" },
];

export interface WorkloadContext {
  cluster: TestCluster;
  receivers: Receivers;
  ruleset: string;
  /** Called while the API is handling an upload or a click. */
  at(moment: "upload" | "click"): Promise<unknown>;
}

export const buildRuleset = (owner: string) => `owner: ${owner}\ncoverage: full\n${PRICES}`;

/** Creates an owner with immediate cadence on every channel, a ruleset and a webhook. */
export async function setUp({ cluster, receivers, ruleset }: WorkloadContext) {
  const slack = { channel: await receivers.slack.createChannel(ruleset), users: [receivers.slack.ana.id] };
  const owner = { slack, email: ["buying@example.org"], cadence: { error: "immediate" } };
  await cluster.call("PUT", `/v1/owners/${ruleset}`, owner);
  await cluster.call("PUT", `/v1/rulesets/${ruleset}`, buildRuleset(ruleset));
  await cluster.call("POST", "/v1/webhooks", { url: receivers.webhookUrl, rulesets: [ruleset] });
}

/** Each step adds one row with this key. Nobody triages it, so its owner must be notified of it. */
export const getUntriagedKey = (dataset: string, step: number) => `${dataset}-${step}`;

async function check({ cluster, ruleset, at }: WorkloadContext, dataset: string, step: number, seed: number) {
  const [failingKeys] = await fc.sample(fc.subarray(INTERMITTENT_KEYS, { minLength: 1 }), {
    seed: seed + step,
    numRuns: 1,
  });
  const untriagedKeys = Array.from({ length: step + 1 }, (_, past) => getUntriagedKey(dataset, past));
  const { isLarge, prefer } = SUBMISSION_MODES[(seed + step) % SUBMISSION_MODES.length];
  async function* generateBody() {
    yield Buffer.from(`sku,price\n${isLarge ? PADDING : ""}`);
    if (isLarge) await at("upload");
    yield Buffer.from([...failingKeys, ...untriagedKeys].map((sku) => `${sku},-1\n`).join(""));
  }
  const headers = { prefer, "idempotency-key": `${ruleset}/${dataset}/${step}` };
  const { id } = await cluster.call("POST", `/v1/rulesets/${ruleset}/runs?dataset=${dataset}`, generateBody, headers);
  return { run: await cluster.waitForRunEnd(id), wrong: failingKeys };
}

/** Repeats the click until Assay confirms it or the anomaly is acknowledged. */
async function click({ cluster, receivers: { slack }, at }: WorkloadContext, { id, revision }, tag: string) {
  const actions = [{ type: "button", action_id: "acknowledge", value: `//${id}/${revision}` }];
  const payload = { type: "block_actions", team: { id: "T1" }, user: slack.ana, actions };
  const response_url = `${slack.url}/respond/${tag}`;
  const body = String(new URLSearchParams({ payload: JSON.stringify({ ...payload, response_url }) }));
  const isConfirmed = () => slack.getCalls(tag).some(({ text }) => text === "Acknowledged.");
  slack.overrides.set(tag, () => ({ body: { ok: true } }));
  let clickedAt = -Infinity;
  await waitUntil("a click to count", async () => {
    if (isConfirmed() || (await cluster.call("GET", `/v1/anomalies/${id}`)).status === "acknowledged") return true;
    if (performance.now() - clickedAt < CLICK_RETRY_MS) return false;
    clickedAt = performance.now();
    await Promise.all([
      cluster.tryRequest("POST", "/slack/events", body, createSignatureHeaders(body, new Date())),
      at("click"),
    ]);
    return false;
  });
}

/** Submits a run, acknowledges one anomaly in Slack and one through the API, and returns the run. */
export async function runStep(context: WorkloadContext, dataset: string, step: number, seed: number) {
  const { run, wrong: failingKeys } = await check(context, dataset, step, seed);
  if (run.status !== "succeeded") throw new Error(`An accepted run has ${run.status}: ${run.error.message}`);
  const query = `ruleset=${context.ruleset}&dataset=${dataset}&status=open`;
  const open = await context.cluster.all(`/v1/anomalies?${query}`);
  const [clicked, called] = failingKeys.flatMap((sku) => open.filter(({ key }) => key.sku === sku));
  if (clicked) await click(context, clicked, run.id);
  if (called) await context.cluster.call("POST", `/v1/anomalies/${called.id}/acknowledge`, {});
  return run;
}
