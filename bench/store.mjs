// Times the operations on a store of 500,000 anomalies, and the small requests that run beside each of them.
//   node bench/store.mjs [--store postgres|embedded] [--rows 1000000] [--steps runs,lists,export,actions]
import assert from "node:assert/strict";
import { createReadStream, createWriteStream, mkdtempDisposableSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { pipeline } from "node:stream/promises";
import { setTimeout } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import postgres from "postgres";
import { COUNTRIES, writeOrders } from "./orders/generate.mjs";
import { startPostgres } from "./support/postgres.mjs";
import { spawnService } from "./support/service.mjs";

const PROBE_INTERVAL_MS = 200;
const { values } = parseArgs({
  options: {
    store: { type: "string", default: "postgres" },
    rows: { type: "string", default: "1000000" },
    steps: { type: "string", default: "runs,lists,export,actions" },
  },
});

await using resources = new AsyncDisposableStack();
const directory = resources.use(mkdtempDisposableSync(join(tmpdir(), "assay-store-"))).path;
const server = values.store === "postgres" ? resources.adopt(await startPostgres(), ({ stop }) => stop()) : undefined;
const sql = server && resources.adopt(postgres(server.url), (client) => client.end());
const service = await spawnService({
  ...(server && { DATABASE_URL: server.url }),
  ASSAY_CONNECTION_BENCH: pathToFileURL(directory).href,
  ASSAY_WAIT_SECONDS: "600",
  ASSAY_LOG_LEVEL: "error",
});
resources.defer(() => service.stop());

let probeCount = 0;
const sendProbe = () =>
  probeCount++ % 2 === 0
    ? service.call("POST", "/v1/runs", { ruleset: "probe", rows: [{ id: probeCount, age: 130 }] })
    : service.call("GET", "/v1/anomalies?ruleset=probe&limit=10");

/** Prints the duration of `work`, and of the slowest small request meanwhile: a stored run or a list. */
async function timeStep(title, work) {
  let [isDone, slowestMs] = [false, 0];
  const probing = (async () => {
    while ((await setTimeout(PROBE_INTERVAL_MS, true)) && !isDone) {
      const probeStart = performance.now();
      await sendProbe();
      slowestMs = Math.max(slowestMs, performance.now() - probeStart);
    }
  })();
  const start = performance.now();
  const result = await work().finally(() => {
    isDone = true;
  });
  const durationMs = performance.now() - start;
  await probing;
  const storing = result.phasesMs ? ` (storing ${result.phasesMs.saving} ms)` : "";
  console.log(
    `| ${title} | ${Math.round(durationMs)} ms${storing} | ${slowestMs ? `${Math.round(slowestMs)} ms` : ""} |`,
  );
  return result;
}

async function* omitEveryHundredthLine(path) {
  let lineNumber = 0;
  for await (const line of createInterface(createReadStream(path))) if (++lineNumber % 100 !== 0) yield `${line}\n`;
}

const runFile = (path) =>
  service.call("POST", "/v1/runs", {
    ruleset: "orders",
    dataset: "orders",
    coverage: "full",
    source: { connection: "bench", path },
  });
const getDatabaseBytes = async () => Number((await sql`select pg_database_size(current_database()) as size`)[0].size);
const filter = { ruleset: "orders" };

const steps = {
  async runs() {
    assert.equal((await timeStep("The same again", () => runFile("all.csv"))).changes.new, 0);
    await pipeline(omitEveryHundredthLine(join(directory, "all.csv")), createWriteStream(join(directory, "most.csv")));
    assert((await timeStep("Again, without 1% of the rows", () => runFile("most.csv"))).changes.resolved > 0);
  },
  async lists() {
    for (const query of ["limit=100", "order=newest", "rule=qty.max", "key=5001", "limit=1000"])
      await timeStep(`List, ${query}`, () => service.call("GET", `/v1/anomalies?${query}`));
  },
  export: () => timeStep("Export as CSV", () => service.call("GET", "/v1/exports/anomalies?format=csv")),
  async actions() {
    await service.call("PUT", "/v1/owners/sales", {});
    await timeStep("Assign all", () => service.call("POST", "/v1/anomalies/assign", { filter, owner: "sales" }));
    await timeStep("Preview the owner's digest", () => service.call("GET", "/v1/owners/sales/digest"));
  },
};

await service.call("PUT", "/v1/lookups/countries", ["code", ...COUNTRIES].join("\n"), { "content-type": "text/csv" });
await service.call("PUT", "/v1/rulesets/orders", readFileSync(new URL("orders/ruleset.yaml", import.meta.url)));
await service.call("PUT", "/v1/rulesets/probe", "key: [id]\ncolumns:\n  age: { type: integer, max: 120 }\n");
await writeOrders(join(directory, "all.csv"), { rows: Number(values.rows), invalidFraction: 0.5 });
await sendProbe();

console.log(`| On the ${values.store} store | Time | Slowest small request |\n|---|---|---|`);
const bytesBefore = sql && (await getDatabaseBytes());
const { changes } = await timeStep("First run", () => runFile("all.csv"));
if (sql) {
  const [{ size }] = await sql`select pg_total_relation_size('anomalies') as size`;
  const [own, total] = [Number(size), (await getDatabaseBytes()) - bytesBefore].map((bytes) =>
    Math.round(bytes / changes.new),
  );
  console.log(`| Bytes for each of ${changes.new} anomalies | ${own} with indexes; ${total} in the whole database | |`);
}
for (const name of values.steps.split(",").filter(Boolean)) await steps[name]();
