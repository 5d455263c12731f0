// Every limit in docs/reference/limits.md, on the built service with its memory capped. The time cap is the test's own.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, expect, test } from "vitest";
import { spawnService } from "../../../bench/support/service.mjs";
import { HTTP_STATUS_BY_CODE } from "../../../src/lib/errors.ts";
import { createLimitCases, PLAIN, readStatedLimits } from "../../support/safety/limit-cases.ts";
import { createEmptyStore } from "../../support/store.ts";

const MAX_RESIDENT_MEGABYTES = 3000;
const MAX_UPLOAD_MEGABYTES = 100;
const isLong = process.env.ASSAY_TEST_RUNS !== undefined;
const root = mkdtempSync(join(tmpdir(), "assay-limits-"));
const store = await createEmptyStore({ embedded: true });
let service: Awaited<ReturnType<typeof spawnService>>;

/** Waits for a job, and returns the status that a synchronous request would have had. */
async function waitForOutcome(runId: string) {
  for (;;) {
    const { finishedAt, error } = await service.call("GET", `/v1/runs/${runId}`);
    if (finishedAt) return { status: error ? HTTP_STATUS_BY_CODE[error.code] : 200, text: error?.message };
    await setTimeout(100);
  }
}

async function send(method: string, path: string, content?: unknown, extraHeaders = {}) {
  const body = content?.constructor === Object ? JSON.stringify(content) : content;
  const headers = { authorization: `Bearer ${service.key}`, ...extraHeaders };
  const { result, peakMegabytes } = await service.measure(async () => {
    const response = await fetch(service.url + path, { method, body, headers, duplex: "half" });
    if (response.status === 202) return waitForOutcome((await response.json()).id);
    return { status: response.status, text: (await response.text()).slice(0, 2000) };
  });
  expect(peakMegabytes).toBeLessThan(MAX_RESIDENT_MEGABYTES);
  return result;
}

const stated = readStatedLimits();
const cases = createLimitCases(send, root);
const limitTests = stated.map((row) => ({ ...row, ...cases[row.name] }));

beforeAll(async () => {
  service = await spawnService({
    ...store.env,
    NODE_OPTIONS: "--max-old-space-size=768",
    ASSAY_MAX_UPLOAD_MB: String(MAX_UPLOAD_MEGABYTES),
    ASSAY_WAIT_SECONDS: "3600",
    ASSAY_CONNECTION_DROP: pathToFileURL(root).href,
  });
  await send("PUT", "/v1/rulesets/plain", PLAIN);
});

afterAll(async () => {
  await service.stop("SIGKILL");
  await store.remove();
  rmSync(root, { recursive: true });
});

test("every stated limit has a case, and every case a stated limit", () => {
  expect(stated.map(({ name }) => name)).toEqual(Object.keys(cases));
});

test.for(limitTests.filter(({ slow }) => isLong || !slow).map((limitTest) => [limitTest.name, limitTest]))(
  "%s: accepted just under the limit, and rejected far over it",
  { timeout: isLong ? 1_800_000 : 60_000 },
  async ([, { limit, attempt, slack = 0, farOver = 10, says = new RegExp(`\\b${limit}\\b`) }]) => {
    const under = await attempt(limit - slack);
    expect(under.status, under.text).toBeLessThan(300);
    const over = await attempt(limit * farOver);
    expect([400, 413, 422], over.text).toContain(over.status);
    expect(over.text.replaceAll(",", "")).toMatch(says);
  },
);

const buildLines = (count, line) => Array.from({ length: count }, (_, index) => line(index)).join("\n");

test.for([
  ["keys", buildLines(40_000, (index) => `c${index}: 1`)],
  ["tables", `x: 1\ntables:\n${buildLines(10_000, (index) => `  t${index}: {}`)}`],
  ["aliases within an anchor", `a: &x 1\nb: &y\n${buildLines(20_000, () => "  - *x")}\nc: *y`],
  [
    "aliases that double",
    `a0: &a0 x\n${buildLines(60, (index) => `a${index + 1}: &a${index + 1} [*a${index}, *a${index}]`)}`,
  ],
])("YAML with very many %s is rejected without blocking the service", async ([, text]) => {
  expect((await send("PUT", "/v1/rulesets/tried", text)).status).toBe(422);
});

test("a run's body is accepted just under its limit, and rejected far over it without a Content-Length", async () => {
  const block = Buffer.from(`1,${"x".repeat(1021)}\n`.repeat(1024));
  async function* body(megabytes: number) {
    yield Buffer.from("a,b\n");
    for (let sent = 0; sent < megabytes; sent += 1) yield block;
  }
  const upload = (megabytes) => send("POST", "/v1/rulesets/plain/runs?dryRun", body(megabytes));
  expect((await upload(MAX_UPLOAD_MEGABYTES - 1)).status).toBe(200);
  expect(await upload(MAX_UPLOAD_MEGABYTES * 1000)).toMatchObject({
    status: 413,
    text: expect.stringContaining(`${MAX_UPLOAD_MEGABYTES} MB`),
  });
});
