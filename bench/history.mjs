// Times a large history on PostgreSQL: a first run against a plain COPY, a repeat run, and queries over five runs.
//   node bench/history.mjs [ANOMALIES_A_RUN=1000000] [RUNS=5]
import assert from "node:assert/strict";
import { createReadStream, createWriteStream } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { pipeline } from "node:stream/promises";
import postgres from "postgres";
import { startService } from "../dist/app.js";
import { readConfig } from "../dist/config.js";
import { startPostgres } from "./support/postgres.mjs";

const [anomalyCount = 1_000_000, runCount = 5] = process.argv.slice(2).map(Number);
const RULES = 10;
const OFFICES = 20;
const SAMPLES = 100;
const buildRange = (count) => Array.from({ length: count }, (_, index) => index);

const ruleset = {
  owner: "head",
  key: ["id"],
  coverage: "full",
  columns: { id: {}, office: {}, ...Object.fromEntries(buildRange(RULES).map((n) => [`c${n}`, { type: "integer" }])) },
  rules: buildRange(RULES).map((n) => ({ id: `r${n}`, assert: `c${n} < 100`, owner_by: "office", cost: n })),
};

/** Each row fails one rule, except for the first `fixedCount` rows. */
function buildCsv(dataset, fixedCount = 0) {
  const formatRow = (n) => {
    const cells = buildRange(RULES).map((rule) => (n >= fixedCount && rule === n % RULES ? 100 + (n % 900) : 1));
    return `${dataset * anomalyCount + n},office${Math.floor(n / RULES) % OFFICES},${cells}\n`;
  };
  return Buffer.from(
    `id,office,${buildRange(RULES).map((n) => `c${n}`)}\n${buildRange(anomalyCount).map(formatRow).join("")}`,
  );
}

async function timeCall(work) {
  const start = performance.now();
  const result = await work();
  return { result, ms: performance.now() - start };
}

const formatSeconds = (ms) => `${(ms / 1000).toFixed(2)} s`;
const formatVerdict = (isMet) => (isMet ? "met" : "MISSED");

const directory = await mkdtemp(join(tmpdir(), "assay-history-"));
const server = await startPostgres({ shared_buffers: "512MB", max_wal_size: "2GB" });
const sql = postgres(server.url, { max: 1, onnotice: () => {} });
const settings = { PORT: "0", ASSAY_ADMIN_KEY: "bench", ASSAY_LOG_LEVEL: "error", ASSAY_EXAMPLES: "false" };
const service = await startService(readConfig({ ...settings, ASSAY_DATA_DIR: directory, DATABASE_URL: server.url }));

async function call(method, path, body) {
  const isJson = body?.constructor === Object;
  const headers = { authorization: "Bearer bench", "content-type": isJson ? "application/json" : "text/csv" };
  const response = await fetch(service.url + path, { method, headers, body: isJson ? JSON.stringify(body) : body });
  assert(response.ok, `${method} ${path}: ${response.status} ${response.ok || (await response.text())}`);
  return response.json();
}

/** Times a run from request to completion. `checkingMs` is the engine's time, and `storingMs` is the remainder. */
async function timeRun(dataset, body) {
  await sql`checkpoint`;
  const eventLoopDelay = monitorEventLoopDelay();
  eventLoopDelay.enable();
  const { result, ms } = await timeCall(async () => {
    let run = await call("POST", `/v1/rulesets/bench/runs?dataset=d${dataset}`, body);
    while (["queued", "running"].includes(run.status)) {
      await new Promise((resolve) => setTimeout(resolve, 100));
      run = await call("GET", `/v1/runs/${run.id}`);
    }
    return run;
  });
  eventLoopDelay.disable();
  assert.equal(result.status, "succeeded");
  const checkingMs = result.phasesMs.reading + result.phasesMs.checking + result.phasesMs.reporting;
  return { changes: result.changes, ms, checkingMs, storingMs: ms - checkingMs, pauseMs: eventLoopDelay.max / 1e6 };
}

/** Dumps the run's anomalies to a file, truncates the table, and times a COPY of that file into it. */
async function timeCopy() {
  const path = join(directory, "anomalies.copy");
  await pipeline(await sql`copy anomalies to stdout`.readable(), createWriteStream(path));
  await sql`truncate anomalies`;
  await sql`checkpoint`;
  const load = async () => pipeline(createReadStream(path), await sql`copy anomalies from stdin`.writable());
  const { ms } = await timeCall(load);
  await rm(path);
  return ms;
}

async function measureWrites() {
  const body = buildCsv(0);
  const first = await timeRun(0, body);
  assert.equal(first.changes.new, anomalyCount);
  const copyMs = await timeCopy();
  await sql`vacuum analyze`;
  const [{ version }] = await sql`select xmin::text as version from anomalies limit 1`;
  const repeat = await timeRun(0, body);
  assert.equal(repeat.changes.continuing, anomalyCount);
  const [{ rewritten }] = await sql`select count(*)::int as rewritten from anomalies where xmin::text <> ${version}`;

  const formatPhases = ({ ms, checkingMs, storingMs, pauseMs }) =>
    `${formatSeconds(ms)} (checking ${formatSeconds(checkingMs)}, storing ${formatSeconds(storingMs)}; the service's longest pause ${formatSeconds(pauseMs)})`;
  console.log(`${anomalyCount} anomalies over ${RULES} rules`);
  console.log(
    `  bare COPY   ${formatSeconds(copyMs)}\n  first run   ${formatPhases(first)}\n  run again   ${formatPhases(repeat)}`,
  );
  for (const [name, metric] of [
    ["whole run", "ms"],
    ["storing", "storingMs"],
  ]) {
    const [copyRatio, speedUp] = [first[metric] / copyMs, first[metric] / repeat[metric]];
    console.log(
      `  ${name}: first is ${copyRatio.toFixed(2)} times the COPY (at most 2: ${formatVerdict(copyRatio <= 2)})`,
    );
    console.log(`  ${name}: again is ${speedUp.toFixed(2)} times faster (at least 3: ${formatVerdict(speedUp >= 3)})`);
  }
  console.log(`  rows rewritten by the second run: ${rewritten} (${formatVerdict(rewritten === 0)})`);
}

async function measureReads() {
  for (let dataset = 1; dataset < runCount; dataset += 1) await timeRun(dataset, buildCsv(dataset));
  const resolvingRun = await timeRun(0, buildCsv(0, anomalyCount / 100));
  const filter = { dataset: "d0", owner: "office3", rule: "r3" };
  const acknowledgement = await timeCall(() => call("POST", "/v1/anomalies/acknowledge", { filter }));
  await sql`vacuum analyze`;
  console.log(`${anomalyCount * runCount} stored`);
  console.log(`  a run that resolves ${resolvingRun.changes.resolved}: ${formatSeconds(resolvingRun.ms)}`);
  console.log(`  acknowledging ${acknowledgement.result.changed} by filter: ${formatSeconds(acknowledgement.ms)}`);

  const reads = {
    "page, owner and status": (n) => `anomalies?owner=office${n % OFFICES}&status=open`,
    "page, dataset and rule": (n) => `anomalies?dataset=d${n % runCount}&rule=r${n % RULES}`,
    "page, a rare status": () => "anomalies?status=acknowledged",
    "page, resolved, newest first": () => "anomalies?status=resolved&order=newest",
    "page, by key": (n) => `anomalies?key=${(n * 7919) % (anomalyCount * runCount)}`,
    "page, no filter": () => "anomalies",
    "an owner's summary": (n) => `figures?owner=office${n % OFFICES}`,
    "the top owner's summary": () => "figures?owner=head&by=owner",
    "an owner's days": (n) => `figures/daily?owner=office${n % OFFICES}`,
  };
  for (const [name, buildPath] of Object.entries(reads)) {
    const times = [];
    for (const n of buildRange(SAMPLES)) {
      const { result, ms } = await timeCall(() => call("GET", `/v1/${buildPath(n)}`));
      assert(result.items.length > 0, name);
      times.push(ms);
    }
    const p95 = times.sort((a, b) => a - b)[SAMPLES * 0.95 - 1];
    console.log(`  ${name.padEnd(30)} p95 ${p95.toFixed(1).padStart(6)} ms (under 50: ${formatVerdict(p95 < 50)})`);
  }
}

try {
  await call("PUT", "/v1/owners/head", {});
  for (const n of buildRange(OFFICES)) await call("PUT", `/v1/owners/office${n}`, { parent: "head" });
  await call("PUT", "/v1/rulesets/bench", ruleset);
  await measureWrites();
  await measureReads();
} finally {
  await service.close();
  await sql.end();
  server.stop();
  await rm(directory, { recursive: true });
}
