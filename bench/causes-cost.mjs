// Measures what the search for causes adds to the engine's time, against a copy of the build that lacks it.
//   node bench/causes-cost.mjs [ROWS=3000000] [REPEATS=5]
import { cpSync, mkdtempDisposableSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { compileRuleset } from "../dist/rules/compile.js";
import { COUNTRIES, writeOrders } from "./orders/generate.mjs";
import { getMedian } from "./support/median.mjs";

const [rows = 3_000_000, repeatCount = 5] = process.argv.slice(2).map(Number);
const root = join(import.meta.dirname, "..");
using directory = mkdtempDisposableSync(join(tmpdir(), "assay-bench-"));
const path = join(directory.path, "orders.csv");
await writeOrders(path, { rows });

for (const name of ["dist", "package.json"]) cpSync(join(root, name), join(directory.path, name), { recursive: true });
symlinkSync(join(root, "node_modules"), join(directory.path, "node_modules"));
const writeStub = (name, code) => writeFileSync(join(directory.path, "dist/engine/execute/causes", name), code);
writeStub("candidates.js", "export function prepareCandidates() {}");
writeStub("find-causes.js", "export function findCauses() {} export function hasEnoughFailures() {}");

const library = { lookupColumns: async () => ["code"] };
const job = {
  plan: await compileRuleset(readFileSync(join(root, "bench/orders/ruleset.yaml"), "utf8"), library),
  data: { kind: "file", path },
  lookups: { countries: { kind: "bytes", bytes: Buffer.from(["code", ...COUNTRIES].join("\n")) } },
  ...{ tables: {}, params: {}, secret: "bench-secret", now: new Date().toISOString() },
};
const settings = {
  scratchDirectory: directory.path,
  timeLimitSeconds: 600,
  memoryLimitMegabytes: 2048,
  maxLargeRuns: 1,
};
const builds = [];
for (const packageRoot of [directory.path, root]) {
  const { createEngine } = await import(join(packageRoot, "dist/engine/engine.js"));
  builds.push({ engine: createEngine(settings), durationsMs: [] });
}

// The builds alternate, so that a change in the machine's load affects both.
for (let repeat = 0; repeat < repeatCount; repeat += 1) {
  for (const build of builds) {
    const start = performance.now();
    const result = await build.engine.check(job);
    build.durationsMs.push(performance.now() - start);
    build.phasesMs = result.summary.phasesMs;
    await result.close();
  }
}
for (const { engine } of builds) await engine.close();
const [withoutMs, withMs] = builds.map(({ durationsMs }) => Math.round(getMedian(durationsMs)));
const percent = 100 * (withMs / withoutMs - 1);
console.log(`without causes ${withoutMs} ms ${JSON.stringify(builds[0].phasesMs)}`);
console.log(`with causes    ${withMs} ms ${JSON.stringify(builds[1].phasesMs)}`);
console.log(`added ${percent.toFixed(1)}% (at most 10%: ${percent <= 10 ? "met" : "missed"})`);
