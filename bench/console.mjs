// Times the console's pages in Chromium. Half of the anomalies come from one run, and half from a year of daily runs.
//   node bench/console.mjs [ANOMALIES=1000000] [SAMPLES=20] [postgres|embedded]
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { chromium } from "playwright-core";
import { startService } from "../dist/app.js";
import { readConfig } from "../dist/config.js";
import { createLogger } from "../dist/lib/log.js";
import { systemPrincipal } from "../dist/services/access.js";
import { submitRun } from "../dist/services/runs/submit.js";
import { startPostgres } from "./support/postgres.mjs";
import { spawnService } from "./support/service.mjs";

const [anomalyCount = 1_000_000, sampleCount = 20] = process.argv.slice(2, 4).map(Number);
const store = process.argv[4] ?? "postgres";
const TARGET_MS = 200;
const DAYS = Math.min(365, Math.ceil(anomalyCount / 2000));
const KINDS = [..."abcdefghij"];
const SHOPS = 20;

const ruleset = {
  owner: "head",
  key: ["id"],
  columns: { id: {}, shop: {}, kind: {} },
  rules: KINDS.map((kind) => ({ id: `not-${kind}`, assert: `kind <> '${kind}'`, owner_by: "shop" })),
};

/** Each row fails one rule. */
function buildCsvInput(from, to) {
  let text = "id,shop,kind\n";
  for (let id = from; id < to; id += 1)
    text += `${id},shop${Math.floor(id / KINDS.length) % SHOPS},${KINDS[id % KINDS.length]}\n`;
  return { kind: "bytes", bytes: Buffer.from(text) };
}

async function withService(env, work) {
  const service = await spawnService(env);
  try {
    return await work(service);
  } finally {
    await service.stop();
  }
}

async function publishFixtures({ call }) {
  await call("PUT", "/v1/owners/head", {});
  for (let shop = 0; shop < SHOPS; shop += 1) await call("PUT", `/v1/owners/shop${shop}`, { parent: "head" });
  for (const title of ["Sales", "Shop sales"]) await call("PUT", "/v1/rulesets/sales", { title, ...ruleset });
}

/** Starts the service in this process, because backdating runs requires an injected clock. */
async function fillHistory(env) {
  let daysAgo = DAYS;
  const clock = { now: () => new Date(Date.now() - daysAgo * 86_400_000) };
  const { context, close } = await startService(readConfig(env), { clock, log: createLogger("error") });
  const getFirstId = (day) => (day > DAYS ? anomalyCount : Math.floor((anomalyCount / 2) * (day / DAYS)));
  try {
    for (let day = 0; day <= DAYS; day += 1, daysAgo -= 1) {
      const data = buildCsvInput(getFirstId(day), getFirstId(day + 1));
      await submitRun(context, systemPrincipal, { ruleset: "sales", data, tables: {} }, 0);
    }
    await context.store.raw("vacuum analyze");
  } finally {
    await close();
  }
}

/** Returns `[name, path, expectedText]` for each page. */
async function listPages({ call }) {
  const getFirstId = async (path) => (await call("GET", path)).items[0].id;
  await call("POST", "/v1/anomalies/acknowledge", { filter: { owner: "shop3", rule: "not-c" } });
  const total = anomalyCount.toLocaleString("en");
  const { nextCursor } = await call("GET", "/v1/anomalies?order=newest&limit=1000");
  return [
    ["overview", "", `${total} anomalies are waiting`],
    ["overview of a year", "?days=365", `${total} anomalies are waiting`],
    ["list", "/anomalies", `All ${total} anomalies`],
    ["list, a later page", `/anomalies?cursor=${nextCursor}`, "First page"],
    ["list, owner and rule", "/anomalies?owner=shop7&rule=not-b", "First seen"],
    ["list, a rare status", "/anomalies?status=acknowledged", "First seen"],
    ["list, one record", `/anomalies?key=${anomalyCount - 1}`, "First seen"],
    ["anomaly", `/anomalies/${await getFirstId("/v1/anomalies?status=acknowledged")}`, "acknowledged it"],
    ["runs, with their trend", "/runs?ruleset=sales", "How long runs took"],
    ["the largest run", `/runs/${await getFirstId("/v1/runs")}`, "As they were then"],
    ["ruleset", "/library/rulesets/sales", "not-j"],
    ["dictionary", "/library/dictionary", "kind"],
    ["diff", "/library/rulesets/sales/diff", "Shop sales"],
  ];
}

const getPercentile = (times, fraction) => times.toSorted((a, b) => a - b)[Math.ceil(times.length * fraction) - 1];

function formatTimings(times) {
  const [median, p95] = [0.5, 0.95].map((fraction) => Math.round(getPercentile(times, fraction)));
  return `${String(median).padStart(5)} ${String(p95).padStart(5)} ${p95 < TARGET_MS ? "met   " : "MISSED"}`;
}

async function measurePages(service, browser) {
  const page = await browser.newPage({ baseURL: service.url });
  await page.goto("/console/sign-in");
  await page.getByLabel("Key").fill(service.key);
  await Promise.all([page.waitForURL("/console"), page.keyboard.press("Enter")]);
  console.log(
    `${anomalyCount} anomalies, ${DAYS + 1} runs, ${store} store. Median and p95 in ms; p95 under ${TARGET_MS}:`,
  );
  console.log(`${"".padEnd(26)}${"HTML received".padEnd(20)}page loaded`);
  for (const [name, path, text] of await listPages(service)) {
    const timings = [];
    while (timings.length < sampleCount) {
      const response = await page.goto(`/console${path}`);
      assert((await response.text()).includes(text), `${name} lacks "${text}"`);
      timings.push(await page.evaluate(() => performance.getEntriesByType("navigation")[0].toJSON()));
    }
    const columns = ["responseEnd", "loadEventStart"].map((eventName) =>
      formatTimings(timings.map((timing) => timing[eventName])),
    );
    console.log(name.padEnd(24) + columns.join("  "));
  }
}

const executablePath = execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
const directory = await mkdtemp(join(tmpdir(), "assay-console-"));
const postgres = store === "postgres" ? await startPostgres({ shared_buffers: "512MB" }) : undefined;
const env = {
  ...{ PORT: "0", ASSAY_DATA_DIR: directory, ASSAY_SECRET: "bench", ASSAY_EXAMPLES: "false" },
  ...(postgres && { DATABASE_URL: postgres.url }),
};
let browser;
try {
  await withService(env, publishFixtures);
  await fillHistory(env);
  browser = await chromium.launch({ executablePath });
  await withService(env, (service) => measurePages(service, browser));
} finally {
  await browser?.close();
  postgres?.stop();
  await rm(directory, { recursive: true });
}
