// Times Slack button clicks while a large run updates the clicked anomalies, then during a digest of its findings.
//   node bench/slack-click.mjs [ROWS=3000000] [ANOMALIES=100000] [STORES=embedded,postgres]
import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import { createEmulator } from "emulate";
import { findFreePort, startPostgres } from "./support/postgres.mjs";
import { spawnService } from "./support/service.mjs";

const [rowCount, anomalyCount] = [Number(process.argv[2] ?? 3_000_000), Number(process.argv[3] ?? 100_000)];
const stores = (process.argv[4] ?? "embedded,postgres").split(",");
const CLICKABLE_COUNT = 1000;
const CLICK_INTERVAL_MS = 100;
const [TOKEN, SECRET] = ["xoxb-bench", "bench-signing-secret"];

const ruleset = {
  owner: "desk",
  key: ["id"],
  coverage: "full",
  columns: { id: { unique: true }, name: { required: true }, age: { type: "integer", max: 120 } },
};

/** The first `invalidCount` rows fail a rule. */
function* generateCsv(count, invalidCount) {
  yield "id,name,age\n";
  for (let start = 0; start < count; start += 1000) {
    const ids = Array.from({ length: Math.min(1000, count - start) }, (_, offset) => start + offset);
    yield ids.map((id) => `${id},person ${id},${id < invalidCount ? 200 : 30}\n`).join("");
  }
}

/** Built in advance, because building it would block the event loop that times the clicks. */
const largeFile = Buffer.from([...generateCsv(rowCount, anomalyCount)].join(""));

const port = await findFreePort();
const emulator = await createEmulator({ service: "slack", port, seed: { slack: { tokens: [{ token: TOKEN }] } } });
const slackUrl = `http://127.0.0.1:${port}/api/`;

async function callSlack(method, args) {
  const headers = { authorization: `Bearer ${TOKEN}`, "content-type": "application/json" };
  return (await fetch(slackUrl + method, { method: "POST", headers, body: JSON.stringify(args) })).json();
}

const listButtons = ({ blocks }) => blocks.flatMap(({ type, elements }) => (type === "actions" ? elements : []));

async function measureMs(work, start = performance.now()) {
  await work();
  return performance.now() - start;
}

async function waitUntil(isDone, intervalMs = 100) {
  while (!(await isDone())) await setTimeout(intervalMs);
}

const formatSeconds = (ms) => `${(ms / 1000).toFixed(1)} s`;

function printLatencies(name, times, metric, targetMs) {
  const sorted = times.map((time) => time[metric]).sort((a, b) => a - b);
  const formatPercentile = (fraction) => sorted[Math.ceil(sorted.length * fraction) - 1].toFixed(0);
  const verdict = targetMs ? ` (all within ${targetMs}: ${sorted.at(-1) <= targetMs ? "met" : "MISSED"})` : "";
  console.log(
    `  ${name}: median ${formatPercentile(0.5)}, p95 ${formatPercentile(0.95)}, worst ${formatPercentile(1)} ms${verdict}`,
  );
}

async function measureStore(store, { url, call }) {
  const channel = (await callSlack("conversations.create", { name: store })).channel.id;
  await call("PUT", "/v1/owners/desk", { slack: { channel } });
  await call("PUT", "/v1/rulesets/people", ruleset);

  async function runAndWait(body, invalidCount) {
    const { id } = await call("POST", "/v1/rulesets/people/runs", body);
    const getRun = () => call("GET", `/v1/runs/${id}?limit=1`);
    await waitUntil(async () => (await getRun()).finishedAt);
    assert.equal((await getRun()).findingCount, invalidCount);
  }
  const getLatestMessage = async () =>
    (await callSlack("conversations.history", { channel })).messages.find(({ blocks }) => blocks);
  async function isSent(kind) {
    const { items } = await call("GET", `/v1/deliveries?kind=${kind}`);
    assert.deepEqual(
      items.flatMap(({ error }) => error ?? []),
      [],
    );
    return items.every(({ status }) => status === "delivered");
  }
  async function sendDigest() {
    await call("POST", "/v1/owners/desk/digest");
    for (const kind of ["slack_digest", "slack_file"]) await waitUntil(() => isSent(kind));
  }

  async function click(value) {
    const actions = [{ type: "button", action_id: "acknowledge", value }];
    const payload = {
      type: "block_actions",
      team: { id: "T1" },
      user: { id: "U1" },
      channel: { id: channel },
      actions,
    };
    const body = String(new URLSearchParams({ payload: JSON.stringify(payload) }));
    const time = Math.floor(Date.now() / 1000);
    const signature = createHmac("sha256", SECRET).update(`v0:${time}:${body}`).digest("hex");
    const headers = { "x-slack-request-timestamp": time, "x-slack-signature": `v0=${signature}` };
    assert.equal((await fetch(`${url}/slack/events`, { method: "POST", headers, body })).status, 200);
  }

  await runAndWait([...generateCsv(CLICKABLE_COUNT, CLICKABLE_COUNT)].join(""), CLICKABLE_COUNT);
  await sendDigest();
  // A digest shows only a few anomalies, so its last button's value is the template for the others.
  const { value } = listButtons(await getLatestMessage()).at(-1);
  const { items } = await call("GET", `/v1/anomalies?limit=${CLICKABLE_COUNT}`);
  async function timeClick({ id }) {
    const start = performance.now();
    const responseMs = await measureMs(() => click(value.replace(/[^/]+$/, id)));
    const isStored = async () => (await call("GET", `/v1/anomalies/${id}`)).status === "acknowledged";
    return { responseMs, storedMs: await measureMs(() => waitUntil(isStored, 20), start) };
  }

  /** Sends clicks sequentially until `work` completes. */
  async function clickDuring(name, work, nextAnomaly) {
    let workMs;
    const times = [];
    const clicking = waitUntil(async () => {
      const anomaly = nextAnomaly();
      if (anomaly) times.push(await timeClick(anomaly));
      return workMs !== undefined;
    }, CLICK_INTERVAL_MS);
    workMs = await measureMs(work);
    await clicking;
    console.log(`${store}: ${times.length} clicks during ${name} (${formatSeconds(workMs)})`);
    return times;
  }

  const [first] = items;
  const runName = `a run of ${rowCount} rows, ${anomalyCount} of them wrong`;
  const times = await clickDuring(
    runName,
    () => runAndWait(largeFile, anomalyCount),
    () => items.shift(),
  );
  printLatencies("Slack is answered", times, "responseMs", 200);
  printLatencies("the act is stored", times, "storedMs", store === "postgres" && 1000);

  const openCount = (anomalyCount - times.length).toLocaleString("en-US");
  printLatencies(
    "Slack is answered",
    await clickDuring(`a digest of ${openCount} and its workbook`, sendDigest, () => first),
    "responseMs",
  );
  const digest = await getLatestMessage();
  const [blocks, characters] = [digest.blocks.length, JSON.stringify(digest.blocks).length];
  assert(blocks <= 50 && characters <= 11_000);
  console.log(`  the message has ${blocks} blocks and ${characters} characters`);

  const acknowledgeAllButton = listButtons(digest).find(({ text }) => text.text === `Acknowledge all ${openCount}`);
  const responseMs = await measureMs(() => click(acknowledgeAllButton.value));
  const shownMs = await measureMs(() =>
    waitUntil(async () => JSON.stringify(await getLatestMessage()).includes(`<@U1>: ${openCount}`)),
  );
  console.log(
    `  "${acknowledgeAllButton.text.text}": answered in ${responseMs.toFixed(0)} ms, shown after ${formatSeconds(shownMs)}`,
  );
}

for (const store of stores) {
  const server = store === "postgres" ? await startPostgres() : undefined;
  const env = { SLACK_BOT_TOKEN: TOKEN, SLACK_SIGNING_SECRET: SECRET, SLACK_API_URL: slackUrl };
  const service = await spawnService({ ...env, ...(server && { DATABASE_URL: server.url }) });
  try {
    await measureStore(store, service);
  } finally {
    await service.stop();
    server?.stop();
  }
}
await emulator.close();
