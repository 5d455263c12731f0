import { afterEach, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { parseWaitPreference } from "../../../src/api/runs/prefer.ts";
import {
  ASYNC,
  LARGE_FILE,
  listLeftovers,
  SLOW_RULESET,
  waitForRun,
  waitForRunEnd,
  waitUntil,
} from "../../support/jobs.ts";
import { buildPricesCsv, createFormData, PRICES } from "../../support/service/samples.ts";
import { createFakeClock, startTestService, useService } from "../../support/service.ts";
import { createEmptyStore } from "../../support/store.ts";

const postRun = (client, path: string, body, headers: object = ASYNC) =>
  client.request("POST", `/v1/rulesets/${path}`, body, headers);

test.each([
  ["respond-async", 0],
  ["return=minimal, Respond-Async", 0],
  ["respond-async, wait=10", 10],
  ['wait="5"; x', 5],
  ["wait=99999999999999", 86_400],
  ["wait=soon", undefined],
  ["not-respond-async", undefined],
])("Prefer: %s", (header, seconds) => expect(parseWaitPreference(header)).toBe(seconds));

describe("API and worker in one process", () => {
  // Nothing listens on port 1 of this machine.
  const unreachableUrl = "postgres://assay@127.0.0.1:1/shop";
  const service = useService({ env: { ASSAY_RETRY_SECONDS: "0", ASSAY_CONNECTION_DOWN: unreachableUrl } });
  beforeAll(async () => {
    await service.put("/v1/rulesets/prices", PRICES);
    await service.put("/v1/rulesets/endless", SLOW_RULESET);
  });
  afterEach(() => waitUntil(async () => expect(await listLeftovers(service)).toEqual([])));

  test.each([
    ["a small body", buildPricesCsv(6)],
    ["a large body", LARGE_FILE],
    ["a multipart body", createFormData({ data: ["prices.csv", LARGE_FILE] })],
  ])("%s gives the same findings as a job and as a synchronous run", async (name, body) => {
    const { status, headers, body: queued } = await postRun(service, `prices/runs?dataset=${name}`, body);
    expect([status, queued.status, headers.get("location")]).toEqual([202, "queued", `/v1/runs/${queued.id}`]);
    const run = await waitForRunEnd(service, queued.id);
    expect(run).toMatchObject({ status: "succeeded", verdict: "fail", changes: { new: 6 } });
    const synchronousRun = await service.post(`/v1/rulesets/prices/runs?dataset=${name}`, body);
    const omitLastSeen = ({ anomalies }) => anomalies.items.map((item) => ({ ...item, lastSeenAt: null }));
    expect(omitLastSeen(synchronousRun)).toEqual(omitLastSeen(run));
  });

  test("a job stores its rows' verdicts when they were requested", async () => {
    const request = { ruleset: "prices", rows: [{ sku: "A", price: -1 }], track: false };
    const [runIdWithRows, runIdWithoutRows] = await Promise.all(
      [{ ...request, include: "rows" }, request].map(async (body) => {
        return (await waitForRunEnd(service, (await service.request("POST", "/v1/runs", body, ASYNC)).body.id)).id;
      }),
    );
    expect((await service.get(`/v1/runs/${runIdWithRows}?include=rows`)).rows).toMatchObject([
      { row: 1, verdict: "fail" },
    ]);
    expect((await service.request("GET", `/v1/runs/${runIdWithoutRows}?include=rows`)).status).toBe(400);
  });

  test("a dry run is synchronous, because none of it may be stored", async () => {
    const { status, body } = await postRun(service, "prices/runs?dryRun", buildPricesCsv(1));
    expect([status, body.verdict]).toEqual([200, "fail"]);
  });

  test("concurrent and later requests with one Idempotency-Key share one run", async () => {
    const key = { "idempotency-key": "load-17" };
    const sendRequest = (headers: object) =>
      postRun(service, "prices/runs?dataset=once", LARGE_FILE, { ...key, ...headers });
    const concurrentResponses = await Promise.all([sendRequest(ASYNC), sendRequest(ASYNC), sendRequest(ASYNC)]);
    const waiting = await sendRequest({});
    expect([...concurrentResponses, waiting].map(({ status }) => status)).toEqual([202, 202, 202, 200]);
    expect(new Set([...concurrentResponses, waiting].map(({ body }) => body.id)).size).toBe(1);
    expect(await service.all("/v1/runs?dataset=once")).toHaveLength(1);
    expect((await postRun(service, "prices/runs?dataset=once", buildPricesCsv(1), { ...key, ...ASYNC })).status).toBe(
      409,
    );
  });

  test("an unavailable source is attempted four times", async () => {
    const request = { ruleset: "prices", source: { connection: "down", table: "prices" } };
    const run = await waitForRunEnd(service, (await service.request("POST", "/v1/runs", request, ASYNC)).body.id);
    expect(run).toMatchObject({ status: "failed", verdict: null, error: { code: "source_unavailable" } });
    expect(run.error.message).toMatch(/ECONNREFUSED.*tried 4 times/);
  });

  test("an unreadable file is attempted once, and a synchronous repeat is rejected with the cause", async () => {
    const sendRequest = (headers: object) =>
      postRun(service, "prices/runs?format=parquet", "sku\n", { "idempotency-key": "bad", ...headers });
    const { id, error } = await waitForRunEnd(service, (await sendRequest(ASYNC)).body.id);
    expect(error.code).toBe("unreadable_input");
    expect(error.message).not.toMatch(/tried/);
    expect(await sendRequest({})).toMatchObject({ status: 422, body: { runId: id, detail: error.message } });
  });

  test("a run that exceeds its wait preference becomes a job, reports progress, and stops when cancelled", async () => {
    const { status, body } = await postRun(service, "endless/runs", LARGE_FILE, { prefer: "wait=1" });
    expect([status, body.status]).toEqual([202, "running"]);
    const { progress } = await waitForRun(service, body.id, (run) => run.progress?.rows === 69_000);
    expect(progress.attempt).toBe(1);

    const stream = await fetch(`${service.url}/v1/runs/${body.id}/events`, {
      headers: { authorization: `Bearer ${service.key}` },
    });
    expect((await service.post(`/v1/runs/${body.id}/cancel`)).status).toBe("cancelled");
    const events = [...(await stream.text()).matchAll(/event: (\w+)\ndata: (.*)/g)];
    expect(events.at(-1)[1]).toBe("end");
    expect(JSON.parse(events.at(-1)[2])).toMatchObject({ id: body.id, status: "cancelled" });
    expect((await service.post(`/v1/runs/${body.id}/cancel`)).status).toBe("cancelled");
  });

  test("a run's event stream sends progress events, then an end event", async () => {
    const { body } = await postRun(service, "prices/runs?track=false", LARGE_FILE);
    const stream = await service.request("GET", `/v1/runs/${body.id}/events`);
    expect(stream.body).toMatch(
      /^(event: progress\ndata: .*"phase".*\n\n)*event: end\ndata: .*"verdict":"fail".*\n\n$/,
    );
    expect((await service.request("POST", `/v1/runs/${body.id}/cancel`)).status).toBe(409);
  });
});

describe("with a manually driven worker", () => {
  const clock = createFakeClock();
  const service = useService({ clock, env: { ASSAY_ROLE: "api", ASSAY_MAX_QUEUED_RUNS: "2" } });
  beforeAll(() => service.put("/v1/rulesets/prices", PRICES));
  afterEach(async () => expect(await listLeftovers(service)).toEqual([]));
  const submitJob = async (query: string, file = buildPricesCsv(2)) =>
    (await postRun(service, `prices/runs?${query}`, file)).body;
  const executeNextJob = async () => service.context.queue.executeJob(await service.context.queue.claimJob());
  async function expireLeases() {
    await service.context.store.raw(
      "update jobs set lease_until = now() - interval '1 s' where lease_until is not null",
    );
    await service.context.queue.recoverJobs();
  }

  test("a full queue rejects a job, and accepts one again after a cancellation", async () => {
    const [first, second] = [await submitJob("dataset=a"), await submitJob("dataset=a", LARGE_FILE)];
    for (const headers of [ASYNC, { ...ASYNC, "idempotency-key": "third" }]) {
      const errorResponse = await postRun(service, "prices/runs", buildPricesCsv(1), headers);
      expect([errorResponse.status, errorResponse.headers.get("retry-after")]).toEqual([503, "10"]);
    }
    expect((await service.get(`/v1/runs/${first.id}`)).progress).toMatchObject({ phase: "waiting", attempt: 0 });
    await service.post(`/v1/runs/${second.id}/cancel`);
    await submitJob("dataset=a");
    await executeNextJob();
    expect((await service.get(`/v1/runs/${first.id}`)).status).toBe("succeeded");
    await executeNextJob();
    expect(await service.context.queue.claimJob()).toBeUndefined();
  });

  test("a job that is cancelled after a worker claims it stays cancelled, and is not logged as an error", async () => {
    const { id } = await submitJob("dataset=a", LARGE_FILE);
    const claim = await service.context.queue.claimJob();
    await service.post(`/v1/runs/${id}/cancel`);
    await service.context.queue.executeJob(claim);
    expect((await service.get(`/v1/runs/${id}`)).status).toBe("cancelled");
    const failures = service.logs.filter((line) => line.includes(id) && line.includes("attempt failed"));
    expect(failures.map((line) => JSON.parse(line).level)).toEqual(["info"]);
  });

  test("a key cancels its own runs, and an author any", async () => {
    const [own, other] = [
      await service.withKey({ roles: ["submit"] }),
      await service.withKey({ roles: ["submit", "read"] }),
    ];
    const { id } = (await postRun(own, "prices/runs", buildPricesCsv(1))).body;
    expect((await other.request("POST", `/v1/runs/${id}/cancel`)).status).toBe(403);
    expect((await own.post(`/v1/runs/${id}/cancel`)).status).toBe("cancelled");
  });

  test("a queued job's input is not stored as plain text, and the job keeps its ruleset version", async () => {
    const { id, version } = await submitJob("dataset=b", "sku,price\nPLANTED,-1\n");
    const [{ request }] = await service.context.store.raw("select request from jobs");
    expect(Buffer.from(request).includes("PLANTED")).toBe(false);
    await service.put("/v1/rulesets/prices", PRICES.replace("min: 0", "min: -5"));
    await executeNextJob();
    await service.put("/v1/rulesets/prices", PRICES);
    expect(await service.get(`/v1/runs/${id}`)).toMatchObject({ version, verdict: "fail" });
  });

  test("when a worker resumes after its lease expired, its job is still reconciled once", async () => {
    const { id } = await submitJob("dataset=c");
    const expiredClaim = await service.context.queue.claimJob();
    await expireLeases();
    const nextClaim = await service.context.queue.claimJob();
    await Promise.all([service.context.queue.executeJob(expiredClaim), service.context.queue.executeJob(nextClaim)]);
    expect(await service.get(`/v1/runs/${id}`)).toMatchObject({
      status: "succeeded",
      changes: { new: 2, continuing: 0 },
    });
  });

  test("a job whose worker dies ten times fails", async () => {
    const { id } = await submitJob("dataset=d", LARGE_FILE);
    let claimCount = 0;
    for (; await service.context.queue.claimJob(); claimCount += 1) await expireLeases();
    expect(claimCount).toBe(10);
    expect((await service.get(`/v1/runs/${id}`)).error.message).toMatch(/stopped.*tried 10 times/);
  });

  test("a queued file does not override the results of a later file", async () => {
    await submitJob(
      "dataset=e&coverage=full",
      buildPricesCsv(2, () => false),
    );
    clock.advance({ minutes: 1 });
    await service.post("/v1/rulesets/prices/runs?dataset=e&coverage=full", buildPricesCsv(2));
    clock.advance({ minutes: 1 });
    await executeNextJob();
    expect(await service.all("/v1/anomalies?dataset=e&status=open")).toHaveLength(2);
  });
});

test("a running job and a queued job both survive a restart", async () => {
  const store = await createEmptyStore();
  onTestFinished(store.remove);
  const env = { ...store.env, ASSAY_LARGE_RUNS: "1" };
  const first = await startTestService({ env });
  await first.put("/v1/rulesets/prices", PRICES);
  await first.put("/v1/rulesets/endless", SLOW_RULESET);
  const running = (await postRun(first, "endless/runs", LARGE_FILE)).body;
  await waitForRun(first, running.id, (run) => run.status === "running");
  const waiting = (await postRun(first, "prices/runs", LARGE_FILE)).body;
  await first.close();

  const second = await startTestService({ env: store.env });
  onTestFinished(second.close);
  expect((await waitForRunEnd(second, waiting.id)).changes.new).toBe(6);
  await waitForRun(second, running.id, (run) => run.progress.attempt === 2);
});
