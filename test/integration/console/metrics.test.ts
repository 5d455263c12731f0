import { createServer } from "node:http";
import { afterAll, expect, test } from "vitest";
import { ASYNC, LARGE_FILE, SLOW_RULESET, waitForRun } from "../../support/jobs.ts";
import { AGES, buildAgesCsv } from "../../support/notify/fixture.ts";
import { listenOnLoopback } from "../../support/notify/slack.ts";
import { createFakeClock, useService } from "../../support/service.ts";

const clock = createFakeClock();
const service = useService({ clock, env: { ASSAY_LARGE_RUNS: "1" } });
const receiver = createServer((request, response) => response.writeHead(Number(request.url.slice(1))).end());
afterAll(() => void receiver.close());

/** Returns the value of each metric series, by name. */
async function scrapeMetrics() {
  const lines = (await service.get("/metrics")).matchAll(/^(\w.*) (\S+)$/gm);
  return Object.fromEntries([...lines].map(([, series, value]) => [series, Number(value)]));
}

test("metrics require an unrestricted key with the read role", async () => {
  const getMetricsStatus = async (client) => (await client.request("GET", "/metrics")).status;
  expect(await getMetricsStatus(service.as(null))).toBe(401);
  for (const request of [
    { roles: ["submit"] },
    { roles: ["read"], rulesets: ["a"] },
    { roles: ["read"], owners: ["a"] },
  ])
    expect(await getMetricsStatus(await service.withKey(request))).toBe(403);
  const { headers } = await (await service.withKey({ roles: ["read"] })).request("GET", "/metrics");
  expect(headers.get("content-type")).toBe("text/plain; version=0.0.4; charset=utf-8");
});

test("runs and anomalies are counted, each from 0", async () => {
  await service.put("/v1/rulesets/ages", AGES);
  const open = 'assay_anomalies{ruleset="ages",severity="error",status="open"}';
  const buildRunsSeries = (outcome) => `assay_runs_total{ruleset="ages",outcome="${outcome}"}`;
  expect(await scrapeMetrics()).toMatchObject({
    [open]: 0,
    [buildRunsSeries("failed")]: 0,
    [buildRunsSeries("pass")]: 0,
  });

  const { anomalies } = await service.post("/v1/rulesets/ages/runs", buildAgesCsv("a", "b", "c"));
  await service.post("/v1/rulesets/ages/runs?dryRun=true", buildAgesCsv("d"));
  await service.request("POST", "/v1/rulesets/ages/runs?format=xlsx", "no workbook");
  await service.post(`/v1/anomalies/${anomalies.items[0].id}/snooze`, { until: "2026-03-03" });
  expect(await scrapeMetrics()).toMatchObject({
    [open]: 2,
    [open.replace("open", "snoozed")]: 1,
    [buildRunsSeries("fail")]: 1,
    [buildRunsSeries("failed")]: 1,
    'assay_run_rows_total{ruleset="ages"}': 4,
    'assay_run_findings_total{ruleset="ages"}': 3,
    'assay_run_duration_seconds_count{ruleset="ages"}': 1,
  });

  clock.advance({ days: 1 });
  expect(await scrapeMetrics()).toMatchObject({ [open]: 3 });
  await service.post("/v1/rulesets/ages/runs", buildAgesCsv());
  expect(await scrapeMetrics()).toMatchObject({ [open]: 0, [buildRunsSeries("pass")]: 1 });
});

test("the queue's depth and age gauges reflect its jobs", async () => {
  await service.put("/v1/rulesets/endless", SLOW_RULESET);
  const submit = () => service.post("/v1/rulesets/endless/runs", LARGE_FILE, ASYNC);
  const jobs = [await submit()];
  await waitForRun(service, jobs[0].id, ({ status }) => status === "running");
  jobs.unshift(await submit(), await submit());
  clock.advance({ seconds: 90 });
  const [queued, running] = ["queued", "running"].map((status) => `assay_queue_depth{status="${status}"}`);
  expect(await scrapeMetrics()).toMatchObject({ [queued]: 2, [running]: 1, assay_queue_oldest_seconds: 90 });

  for (const { id } of jobs) await service.post(`/v1/runs/${id}/cancel`);
  expect(await scrapeMetrics()).toMatchObject({
    [queued]: 0,
    [running]: 0,
    assay_queue_oldest_seconds: 0,
    'assay_runs_total{ruleset="endless",outcome="cancelled"}': 3,
  });
});

test("permanently failed deliveries are counted separately from those awaiting a retry", async () => {
  const url = await listenOnLoopback(receiver);
  for (const status of [200, 410, 503, 503])
    await service.post("/v1/webhooks", { url: `${url}/${status}`, events: ["run.finished"] });
  await service.post("/v1/rulesets/ages/runs", buildAgesCsv());
  await service.context.outbox.drain();
  expect(await scrapeMetrics()).toMatchObject({
    'assay_deliveries{kind="webhook",status="delivered"}': 1,
    'assay_deliveries{kind="webhook",status="failed"}': 1,
    'assay_deliveries{kind="mail_digest",status="failed"}': 0,
    'assay_deliveries_retrying{kind="webhook"}': 2,
  });
});
