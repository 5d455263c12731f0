// Client disconnects, overload, channel outages and clock changes.
import { afterAll, beforeAll, expect, test } from "vitest";
import { runDueSchedules } from "../../../src/services/schedules/fire.ts";
import { ASYNC, LARGE_FILE, listLeftovers, SLOW_RULESET, waitUntil } from "../../support/jobs.ts";
import { buildAgesCsv, createNotificationFixture } from "../../support/notify/fixture.ts";
import { PRICES } from "../../support/service/samples.ts";

const MAX_OPEN_RUNS = 3;
let harness: Awaited<ReturnType<typeof createNotificationFixture>>;

afterAll(() => harness?.close());
beforeAll(async () => {
  // With no worker, a job waits until it is cancelled.
  harness = await createNotificationFixture({ ASSAY_ROLE: "api", ASSAY_MAX_OPEN_RUNS: String(MAX_OPEN_RUNS) });
  await harness.service.put("/v1/rulesets/prices", PRICES);
  await harness.service.put("/v1/rulesets/endless", SLOW_RULESET);
});

/** Starts a request that can be aborted. */
function startRequest(path: string, body?: string, headers = {}) {
  const { url, key } = harness.service;
  const controller = new AbortController();
  const response = fetch(url + path, {
    ...{ method: body ? "POST" : "GET", body, signal: controller.signal },
    headers: { authorization: `Bearer ${key}`, ...headers },
  }).catch(() => undefined);
  return { response, disconnect: () => controller.abort() };
}

const waitUntilChecking = () =>
  waitUntil(async () => expect(await listLeftovers(harness.service)).toContainEqual(expect.stringMatching(/^run-/)));
const waitForCleanup = () => waitUntil(async () => expect(await listLeftovers(harness.service)).toEqual([]));

test("a dry run is cancelled when its client disconnects", async () => {
  const { disconnect } = startRequest("/v1/rulesets/endless/runs?dryRun", LARGE_FILE);
  await waitUntilChecking();
  disconnect();
  await waitForCleanup();
});

test("a stored run finishes after its client disconnects, and its idempotency key returns it", async () => {
  const [path, key] = ["/v1/rulesets/prices/runs?dataset=gone", { "idempotency-key": "gone" }];
  const { disconnect } = startRequest(path, LARGE_FILE, key);
  await waitUntilChecking();
  disconnect();
  await waitForCleanup();
  const [run] = await harness.service.all("/v1/runs?dataset=gone");
  expect(run).toMatchObject({ status: "succeeded", changes: { new: 6 } });
  expect(Object.keys(run.phasesMs)).toEqual(["reading", "checking", "reporting", "saving"]);
  expect((await harness.service.post(path, LARGE_FILE, key)).id).toBe(run.id);
});

test("streams over the limit get Retry-After, and a disconnect frees a slot", async () => {
  const { id } = await harness.service.post("/v1/rulesets/prices/runs", "sku,price\n", ASYNC);
  const watch = () => startRequest(`/v1/runs/${id}/events`);
  const streams = Array.from({ length: MAX_OPEN_RUNS }, watch);
  for (const { response } of streams) expect((await response).status).toBe(200);
  const refused = await watch().response;
  expect([refused.status, refused.headers.get("retry-after")]).toEqual([503, "2"]);
  streams[0].disconnect();
  await waitUntil(async () => expect((await watch().response).status).toBe(200));
  await harness.service.post(`/v1/runs/${id}/cancel`);
});

test("under overload, each request either completes or gets Retry-After", async () => {
  const send = (row: number) =>
    harness.service.request("POST", "/v1/rulesets/prices/runs?dataset=rush", `sku,price\nS${row},-1\n`);
  const responses = await Promise.all(Array.from({ length: 60 }, (_, row) => send(row)));
  const outcomes = new Set(responses.map(({ status, headers }) => `${status} ${headers.get("retry-after")}`));
  expect(outcomes).toEqual(new Set(["200 null", "503 2"]));
  const done = responses.flatMap(({ status }, row) => (status === 200 ? `S${row}` : []));
  const found = await harness.service.all("/v1/anomalies?dataset=rush");
  expect(found.map(({ key }) => key.sku).sort()).toEqual(done.sort());
});

test("after an hour's outage of Slack and mail, each gets one digest of the open anomalies", async () => {
  const { slack, mail, advanceTime, service } = harness;
  const team = await harness.createOwner("outage", { email: ["outage@example.org"], cadence: { error: "immediate" } });
  slack.overrides.set("*", () => ({ status: 503 }));
  mail.isDown = true;
  for (const ids of [["kim"], ["kim", "lou"], ["lou", "max"], ["lou", "max", "ned"]]) {
    await team.run(buildAgesCsv(...ids));
    for (let times = 0; times < 3; times += 1) await advanceTime({ minutes: 5 });
  }
  const waiting = await service.all("/v1/deliveries?status=pending");
  expect(waiting.map(({ error }) => error).sort()).toEqual([
    "Slack responded with 503.",
    expect.stringContaining("responded with 421"),
  ]);

  slack.overrides.clear();
  mail.isDown = false;
  await advanceTime({ minutes: 15 });
  expect(await team.listHeadlines()).toEqual(["3 new"]);
  expect(mail.to("outage@example.org")).toMatchObject([{ subject: expect.stringContaining("3 new") }]);
  expect(await service.all("/v1/deliveries?status=pending")).toEqual([]);
});

test.each([
  ["skips", "02:30", "2026-03-08"],
  ["repeats", "01:30", "2026-11-01"],
])("when daylight saving %s %s, a schedule and a digest at that time fire once", async (id, at, day) => {
  const { service, advanceTime } = harness;
  const timezone = "America/New_York";
  await advanceTime(`${day}T04:00Z`);
  const team = await harness.createOwner(id, { timezone, cadence: { at } });
  await team.run(buildAgesCsv("kim"));
  const cron = `30 ${Number(at.slice(0, 2))} * * *`;
  await service.put(`/v1/schedules/${id}`, { ruleset: id, cron, timezone, source: { connection: "drop", path: "a" } });
  for (let halfHours = 0; halfHours < 10; halfHours += 1) {
    await advanceTime({ minutes: 30 });
    await runDueSchedules(service.context);
    // So that a second tick would start a second run.
    for (const run of await service.all("/v1/runs?status=queued")) await service.post(`/v1/runs/${run.id}/cancel`);
  }
  expect([(await service.all(`/v1/runs?schedule=${id}`)).length, (await team.listDigests()).length]).toEqual([1, 1]);
  await service.delete(`/v1/schedules/${id}`);
});
