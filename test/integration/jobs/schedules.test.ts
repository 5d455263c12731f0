import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, afterEach, beforeAll, beforeEach, expect, test } from "vitest";
import { runDueSchedules, watchSchedules } from "../../../src/services/schedules/fire.ts";
import { buildPricesCsv } from "../../support/service/samples.ts";
import { createFakeClock, useService } from "../../support/service.ts";

const RULESET = `
owner: buying
key: [sku]
params: { floor: "0" }
columns:
  sku: { required: true, unique: true }
  price: { type: decimal }
rules:
  - { id: floor, assert: price >= $floor, tags: [spring] }
  - { id: ceiling, assert: price < -5, tags: [autumn] }
`;

const directory = mkdtempSync(join(tmpdir(), "assay-schedules-"));
const clock = createFakeClock();
const service = useService({ clock, env: { ASSAY_ROLE: "api", ASSAY_CONNECTION_DROP: pathToFileURL(directory).href } });
const nightly = { ruleset: "prices", cron: "0 2 * * *", source: { connection: "drop", path: "prices.csv" } };
let id: string;
let scheduleCount = 0;

const putSchedule = (changes = {}) => service.put(`/v1/schedules/${id}`, { ...nightly, ...changes });
const listRuns = () => service.all(`/v1/runs?schedule=${id}`);
const listAlerts = async () =>
  (await service.all(`/v1/anomalies?dataset=${id}&status=open`)).filter(({ rule }) => rule.startsWith("schedule."));
const runSchedulesAt = (time: string) => {
  clock.set(time);
  return runDueSchedules(service.context);
};
async function executeNextJob() {
  await service.context.queue.executeJob(await service.context.queue.claimJob());
  await runDueSchedules(service.context);
}

beforeAll(() => service.put("/v1/rulesets/prices", RULESET));
beforeEach(() => {
  id = `nightly-${++scheduleCount}`;
  clock.set("2026-03-01T12:00Z");
  writeFileSync(join(directory, "prices.csv"), buildPricesCsv(2));
});
afterEach(async () => {
  await service.request("DELETE", `/v1/schedules/${id}`);
  expect(await listAlerts()).toEqual([]);
  for (const run of await service.all("/v1/runs?status=queued")) await service.post(`/v1/runs/${run.id}/cancel`);
});
afterAll(() => rmSync(directory, { recursive: true }));

test("a tick fires once under concurrent polling, with the schedule's time zone, parameters and tags", async () => {
  const { nextAt } = await putSchedule({ timezone: "Asia/Tokyo", params: { floor: 1 }, tags: ["spring"] });
  expect(nextAt).toBe("2026-03-01T17:00:00.000Z");
  await runSchedulesAt("2026-03-01T16:59:59.999Z");
  expect(await listRuns()).toEqual([]);
  await Promise.all([1, 2, 3].map(() => runSchedulesAt(nextAt)));
  await executeNextJob();
  const [run, ...otherRuns] = await listRuns();
  expect(otherRuns).toEqual([]);
  expect(run).toMatchObject({ dataset: id, coverage: "full", params: { floor: "1", today: "2026-03-02" } });
  expect(run).toMatchObject({ findingCount: 2, options: { overridden: false } });
  expect(await service.get(`/v1/schedules/${id}`)).toMatchObject({
    nextAt: "2026-03-02T17:00:00.000Z",
    lastRunId: run.id,
  });
  expect(await listAlerts()).toEqual([]);
});

test("a run that fails is an anomaly for the ruleset's owner, until one succeeds", async () => {
  await putSchedule();
  rmSync(join(directory, "prices.csv"));
  await runSchedulesAt("2026-03-02T02:00Z");
  await executeNextJob();
  const message = expect.stringMatching(/of 2026-03-02 02:00 \(UTC\) did not finish.*prices\.csv/);
  expect(await listAlerts()).toMatchObject([{ rule: "schedule.failed", owner: "buying", message }]);
  writeFileSync(join(directory, "prices.csv"), buildPricesCsv(2));
  await service.post(`/v1/schedules/${id}/runs`);
  await executeNextJob();
  expect(await listAlerts()).toEqual([]);
});

test("a schedule that is no longer valid for its ruleset fails", async () => {
  await service.put("/v1/rulesets/changing", RULESET);
  await putSchedule({ ruleset: "changing", params: { floor: 1 } });
  await service.put("/v1/rulesets/changing", RULESET.replaceAll("floor", "lowest"));
  await runSchedulesAt("2026-03-02T02:00Z");
  expect(await listAlerts()).toMatchObject([{ message: expect.stringContaining('no parameter "floor"') }]);
});

test("a schedule's runs never overlap, and a skipped tick is reported", async () => {
  await putSchedule({ cron: "* * * * *" });
  await runSchedulesAt("2026-03-01T12:01Z");
  await runSchedulesAt("2026-03-01T12:02Z");
  expect((await service.request("POST", `/v1/schedules/${id}/runs`)).status).toBe(409);
  expect(await listRuns()).toHaveLength(1);
  expect(await listAlerts()).toMatchObject([{ rule: "schedule.missed", message: expect.stringContaining("left out") }]);
  await executeNextJob();
  await runSchedulesAt("2026-03-01T12:03Z");
  expect([(await listRuns()).length, await listAlerts()]).toEqual([2, []]);
});

test("the API detects a tick that no worker claimed, and one run covers three missed ticks", async () => {
  await putSchedule();
  clock.set("2026-03-02T02:10Z");
  await watchSchedules(service.context);
  expect(await listAlerts()).toEqual([]);
  clock.advance({ seconds: 1 });
  await watchSchedules(service.context);
  expect([await listRuns(), await listAlerts()]).toMatchObject([[], [{ rule: "schedule.missed" }]]);

  await runSchedulesAt("2026-03-04T09:00Z");
  await executeNextJob();
  expect([(await listRuns()).length, (await listAlerts()).length]).toEqual([1, 1]);
  await runSchedulesAt("2026-03-05T02:00Z");
  expect(await listAlerts()).toEqual([]);
});

test("a run far slower than usual raises an anomaly while it is still running", async () => {
  await putSchedule();
  async function runFor(seconds: number) {
    await service.post(`/v1/schedules/${id}/runs`);
    clock.advance({ seconds });
    await executeNextJob();
  }
  for (const seconds of [50, 60, 70]) await runFor(seconds);
  await service.post(`/v1/schedules/${id}/runs`);
  clock.advance({ seconds: 180 });
  await runDueSchedules(service.context);
  expect(await listAlerts()).toEqual([]);
  clock.advance({ seconds: 1 });
  await runDueSchedules(service.context);
  const message = expect.stringContaining("more than 3 minutes. It usually takes 60 seconds");
  expect(await listAlerts()).toMatchObject([{ rule: "schedule.slow", severity: "warning", message }]);
  await executeNextJob();
  expect(await listAlerts()).toHaveLength(1);
  await runFor(60);
  expect(await listAlerts()).toEqual([]);
});

test("updating a schedule keeps a due tick, and pausing drops it", async () => {
  const { nextAt } = await putSchedule();
  clock.set("2026-03-02T02:00:01Z");
  expect((await putSchedule({ tags: ["autumn"] })).nextAt).toBe(nextAt);
  expect((await putSchedule({ paused: true })).nextAt).toBeNull();
  await runSchedulesAt("2026-03-09T12:00Z");
  expect((await putSchedule()).nextAt).toBe("2026-03-10T02:00:00.000Z");
  expect([await listRuns(), await listAlerts()]).toEqual([[], []]);
});

test.each([
  [{ ruleset: "price" }, /Did you mean "prices"/],
  [{ source: undefined }, /no source of its own/],
  [{ source: { connection: "drip", path: "a.csv" } }, /Did you mean "drop"/],
  [{ tags: ["sprng"] }, /Did you mean "spring"/],
  [{ params: { flor: 1 } }, /Did you mean "floor"/],
  [{ cron: "at night" }, /five fields/],
])("PUT with %j is rejected", async (changes, cause) => {
  expect((await service.request("PUT", `/v1/schedules/${id}`, { ...nightly, ...changes })).body.detail).toMatch(cause);
  expect((await service.request("GET", `/v1/schedules/${id}`)).status).toBe(404);
});

test("a key limited to another ruleset can neither read nor replace a schedule", async () => {
  await putSchedule();
  await service.put("/v1/rulesets/other", RULESET);
  const limitedClient = await service.withKey({ roles: ["author"], rulesets: ["other"] });
  const path = `/v1/schedules/${id}`;
  const calls = [
    ["GET", path],
    ["DELETE", path],
    ["POST", `${path}/runs`],
    ["PUT", path, { ...nightly, ruleset: "other" }],
  ];
  const responses = await Promise.all(calls.map((call) => limitedClient.request(...call)));
  expect(responses.map(({ status }) => status)).toEqual([404, 404, 404, 403]);
  expect([await limitedClient.all("/v1/schedules"), (await service.all("/v1/schedules")).length]).toEqual([[], 1]);
});
