// Times the three commands from a warehouse's URL to scheduled rulesets, and then the first run of every schedule.
//   node bench/warehouse.mjs
import { execFile } from "node:child_process";
import { mkdtempDisposableSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import postgres from "postgres";
import { parse } from "yaml";
import { startPostgres } from "./support/postgres.mjs";
import { spawnService } from "./support/service.mjs";
import { buildSchemaSql, listForeignKeys, TABLES, VIEWS } from "./warehouse/schema.mjs";

const COMMAND = fileURLToPath(new URL("../dist/assay.cjs", import.meta.url));
const TARGET_SECONDS = 600;

async function timeStep(label, work) {
  const start = performance.now();
  const result = await work();
  const seconds = (performance.now() - start) / 1000;
  console.log(`${label}: ${seconds.toFixed(1)} s`);
  return { result, seconds };
}

const formatForeignKey = (table, columns, parent) =>
  `${table}(${columns}) -> ${parent}`.replaceAll('"', "").replaceAll("public.", "");

/** Compares the foreign keys in the rulesets of tables with those that the generator built. */
function reportForeignKeys(rulesets) {
  const found = new Set(
    rulesets
      .filter(({ source }) => !Object.hasOwn(VIEWS, source.table.replace("public.", "")))
      .flatMap(({ source, tables, rules = [] }) =>
        rules.flatMap(({ matches }) =>
          matches
            ? formatForeignKey(source.table, Object.keys(matches.on).join(", "), tables[matches.table].source.table)
            : [],
        ),
      ),
  );
  const expected = TABLES.flatMap((table) =>
    listForeignKeys(table).map((key) => ({ ...key, text: formatForeignKey(table.name, key.columns, key.parent) })),
  );
  for (const [isDeclared, keys] of Map.groupBy(expected, (key) => key.isDeclared)) {
    const missed = keys.filter(({ text }) => !found.has(text)).map(({ text }) => text);
    const counts = `${keys.length - missed.length} of ${keys.length}`;
    console.log(`${isDeclared ? "Declared" : "Undeclared"} foreign keys found: ${counts}`, ...missed);
  }
  const unexpected = found.difference(new Set(expected.map(({ text }) => text)));
  console.log(`Unexpected foreign keys: ${unexpected.size}`, ...unexpected);
}

async function runSchedules(service, schedules) {
  for (const { id } of schedules) {
    let run = await service.call("POST", `/v1/schedules/${id}/runs`);
    while (["queued", "running"].includes(run.status)) {
      await setTimeout(100);
      run = await service.call("GET", `/v1/runs/${run.id}`);
    }
    if (run.status !== "succeeded") throw new Error(`The run of ${id} ended as ${run.status}: ${run.error?.message}`);
    const failedRules = run.rules.filter(({ status }) => status === "failed");
    for (const rule of failedRules) console.log(`  ${id} ${rule.id}: ${rule.failed} of ${run.rowCount} rows`);
  }
}

await using cleanup = new AsyncDisposableStack();
const directory = cleanup.use(mkdtempDisposableSync(join(tmpdir(), "assay-warehouse-"))).path;
const database = cleanup.adopt(await startPostgres({ fsync: "off" }), (server) => server.stop());
const sql = cleanup.adopt(postgres(database.url, { max: 1 }), (client) => client.end());
await sql.unsafe(buildSchemaSql());
const rowCount = TABLES.reduce((sum, table) => sum + table.rowCount, 0);
console.log(`${TABLES.length} tables with ${rowCount} rows, and ${Object.keys(VIEWS).length} views`);

const connection = { ASSAY_CONNECTION_WAREHOUSE: database.url };
const serve = await timeStep("assay serve", () => spawnService(connection));
const service = cleanup.adopt(serve.result, (started) => started.stop());
const env = { ...connection, ASSAY_URL: service.url, ASSAY_KEY: service.key };
const timeCommand = (line) =>
  timeStep(`assay ${line}`, () =>
    promisify(execFile)(process.execPath, [COMMAND, ...line.split(" ")], { cwd: directory, env }),
  );
const steps = [serve, await timeCommand("profile --connection warehouse --out rules"), await timeCommand("push rules")];
const totalSeconds = steps.reduce((sum, { seconds }) => sum + seconds, 0);
const { items: schedules } = await service.call("GET", "/v1/schedules?limit=100");
console.log(
  `Total: ${totalSeconds.toFixed(1)} s for ${schedules.length} schedules, with a target of ${TARGET_SECONDS} s`,
);
if (totalSeconds > TARGET_SECONDS || schedules.length !== TABLES.length + Object.keys(VIEWS).length)
  process.exitCode = 1;

reportForeignKeys(
  schedules.map(({ ruleset }) => parse(readFileSync(join(directory, "rules", `${ruleset}.yaml`), "utf8"))),
);
await timeStep("The first run of every schedule", () => runSchedules(service, schedules));
