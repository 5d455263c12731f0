// A re-run of a directory that skips work must return exactly the result of a full run. Each run has a new backend, as
// after a restart. They are in this process, so that the files can have timestamps of whole seconds and a fake clock.
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import * as fc from "fast-check";
import { afterAll, afterEach, beforeEach, expect, test, vi } from "vitest";
import { openReader } from "../../../src/connectors/reader.ts";
import { CachedScans } from "../../../src/engine/backends/duckdb/cache/scans.ts";
import { DiskBackend } from "../../../src/engine/backends/duckdb/disk.ts";
import { runCheck } from "../../../src/engine/check.ts";
import { unpackRecords } from "../../../src/model/finding-chunks.ts";
import { formatFinding } from "../../../src/model/finding-record.ts";
import { compileRuleset } from "../../../src/rules/compile.ts";
import { createLibrary, formatCsv, toInput } from "../../support/engine.ts";

const HOUR_MS = 3_600_000;
/** Every version of a text file has this size, and keeps its inode, so only its timestamps can reveal a change. */
const FILE_BYTES = 1000;
const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "assay-rerun-")));
const columns = { i: { type: "integer" }, s: {}, t: {} };
const writeTimes = new Map();

beforeEach(() => {
  vi.setSystemTime("2026-03-01T09:00:00.100Z");
  const { statSync } = fs;
  vi.spyOn(fs, "statSync").mockImplementation((path, options) => {
    const [stats, ms] = [statSync(path, options), writeTimes.get(path)];
    if (!stats || ms === undefined) return stats;
    const ns = BigInt(ms) * 1_000_000n;
    return Object.assign(stats, { mtimeNs: ns, ctimeNs: ns, mtimeMs: BigInt(ms), ctimeMs: BigInt(ms) });
  });
  syncBuiltinESMExports();
});
afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
  syncBuiltinESMExports();
});
afterAll(() => fs.rmSync(root, { recursive: true }));

const advanceClock = (ms) => vi.setSystemTime(Date.now() + ms);

function writeFile(directory, name, rows) {
  const names = Object.keys(rows[0] ?? { id: "", ...columns });
  const text = name.endsWith(".ndjson")
    ? rows.map((row) => `${JSON.stringify(row)}\n`).join("")
    : formatCsv([names, ...rows.map((row) => Object.values(row))]) + (name === "c.csv" ? "too,few\n" : "");
  const bytes = Buffer.alloc(FILE_BYTES, "\n");
  bytes.write(text);
  fs.writeFileSync(join(directory, name), name.endsWith(".gz") ? gzipSync(bytes) : bytes);
  writeTimes.set(join(directory, name), Date.now() - (Date.now() % 1000));
}

/** Returns the result, and how many files the run scanned and how many it evaluated. */
async function checkDirectory(directory, { ruleset, lookup = "name\na", earlierFindings = [], ...job }, isCached) {
  using work = fs.mkdtempDisposableSync(join(root, "work-"));
  const backend = await DiskBackend.open({
    workDirectory: work.path,
    memoryLimitMegabytes: 128,
    cacheDirectory: isCached ? `${directory}-cache` : undefined,
    readable: { directories: [directory], files: [] },
    settings: { threads: "1" },
  });
  const copies = vi.spyOn(backend, "runTogether");
  using restrictions = vi.spyOn(CachedScans.prototype, "restrictQuery");
  const chunks = [];
  const { summary, listBlockedSubjects, inspectAnomalies } = await runCheck(
    {
      plan: await compileRuleset(JSON.stringify(ruleset), createLibrary({ lookups: { known: lookup } })),
      data: {
        kind: "reference",
        reference: { connection: "here", path: "*" },
        connectionUrl: pathToFileURL(directory).href,
      },
      ...{ tables: {}, lookups: { known: toInput(lookup) }, params: {}, secret: "test", now: new Date().toISOString() },
      ...{ coverage: "full", measuresVolume: true, inspection: { detailedRules: [] }, ...job },
    },
    {
      backend,
      reader: openReader({ workDirectory: work.path, signal: new AbortController().signal }),
      onChunk: (chunk) => chunks.push(chunk),
    },
  );
  const records = chunks.flatMap(unpackRecords);
  const findings = records.map(formatFinding);
  const requests = earlierFindings.map(({ rule, subject, rowSubjects, key, members }) => {
    return { rule, subject, rowSubjects, cells: [key, ...members.map((member) => member.key)] };
  });
  const inspected = await inspectAnomalies(requests);
  const blocked = {};
  for (const { id } of summary.rules) blocked[id] = (await listBlockedSubjects(id)).toSorted();
  backend.close();
  const [, evaluatedFiles = []] = restrictions.mock.calls.find(([sql]) => sql.includes(" AS row_index")) ?? [];
  return {
    result: {
      summary: { ...summary, phasesMs: {}, rules: summary.rules.map(({ durationMs, ...rule }) => rule) },
      findings,
      fingerprints: records.map(({ fingerprint }) => fingerprint),
      blocked,
      inspected: inspected.map(({ rows }) => rows.map((row) => JSON.stringify(row)).sort()),
    },
    scannedCount: copies.mock.calls.flat(2).length,
    evaluatedCount: evaluatedFiles.length,
  };
}

const FILE_NAMES = ["a.csv", "b.csv", "c.csv", "d.csv.gz", "e.ndjson", "f.csv"];
const RULES = [
  { assert: "i <= $most", message: "{i} is over {$most}." },
  { assert: "i <> day($today) % 3" },
  { assert: "s <> 'b'", message: "Checked on {$today}." },
  { grain: ["id"] },
  { grain: ["id", "s"], missing: "skip" },
  { grain: ["i", "s", "t"], when: "i > 1" },
  { determines: { from: ["i", "t"], to: ["s"] } },
  { aggregate: "sum(i) <= count(*)", by: ["id"] },
  { matches: { table: "known", on: { t: "name" } } },
];
/** These rules read the rows of every file. */
const GLOBAL_RULES = [
  { aggregate: "count(*) > 12" },
  { determines: { from: ["s"], to: ["t"] }, flag: "minority" },
  { assert: "i >= lag(i) OVER (ORDER BY id)" },
  { sql: "SELECT id FROM data WHERE i = (SELECT max(i) FROM data)" },
  { matches: { table: "data", on: { s: "t" } } },
];

const arbitraryRuleset = fc
  .record({
    rules: fc.shuffledSubarray(RULES, { minLength: 2, maxLength: 4 }),
    globalRule: fc.oneof({ arbitrary: fc.constant([]), weight: 4 }, fc.constantFrom(...GLOBAL_RULES)),
    key: fc.constantFrom(["id"], ["id"], ["id", "s"], undefined),
    id: fc.constantFrom({ type: "integer", unique: true }, { unique: true }, {}),
    needsFirst: fc.boolean(),
  })
  .map(({ rules, globalRule, key, id, needsFirst }) => ({
    key,
    params: { most: "1" },
    tables: { known: { lookup: "known" } },
    columns: { id, ...columns, s: { in: { lookup: "known" } } },
    rules: rules
      .concat(globalRule)
      .map((rule, index) => ({ id: `r${index}`, ...rule, ...(needsFirst && index === 1 && { needs: ["r0"] }) })),
  }));

/** Most values of `id` and `t` belong to one file, so that some files are linked and others are not. */
const buildRowsArbitrary = (fileIndex) => {
  const ownId = fc.nat(5).map((id) => `${10 * fileIndex + id}`);
  const id = fc.oneof({ arbitrary: ownId, weight: 20 }, fc.constantFrom("1", "01", "11", "21", ""));
  const text = fc.constantFrom("a", "b", "A", "é", "e\u0301", "");
  const t = fc.oneof({ arbitrary: fc.constant(`t${fileIndex}`), weight: 4 }, text);
  const i = fc.constantFrom("0", "1", "2", "02", "7", "", "x");
  return fc.array(fc.record({ id, i, s: text, t }), { minLength: 2, maxLength: 5 });
};
const arbitraryFile = fc.oneof(
  ...FILE_NAMES.map((name, index) =>
    fc.tuple(
      fc.constant(name),
      fc.oneof({ arbitrary: buildRowsArbitrary(index), weight: 4 }, fc.constantFrom([], null)),
    ),
  ),
);
const inputs = {
  ruleset: arbitraryRuleset,
  lookup: fc.subarray(["a", "b", "é"], { minLength: 1 }).map((names) => ["name", ...names].join("\n")),
  params: fc.record({ most: fc.constantFrom("0", "2", "7") }),
  mapping: fc.constantFrom(undefined, { s: "t", t: "s" }),
};
const arbitraryChange = fc.oneof(
  { arbitrary: fc.record({ file: arbitraryFile, elapsedMs: fc.constantFrom(0, HOUR_MS) }), weight: 10 },
  { arbitrary: fc.constant({ elapsedMs: 24 * HOUR_MS }), weight: 2 },
  ...Object.entries(inputs).map(([name, value]) => fc.record({ [name]: value })),
);

test("after any change of files, rules, lookups, parameters or the date, a re-run equals a full run", async () => {
  const counts = { runs: 0, skippedScans: 0, partialEvaluations: 0 };
  const expectEqualRuns = async (firstInputs, firstFiles, changes) => {
    const directory = fs.mkdtempSync(join(root, "files-"));
    writeFile(directory, "0.csv", [{ id: "99", i: "1", s: "a", t: "a" }]);
    for (const [index, rows] of firstFiles.entries()) writeFile(directory, FILE_NAMES[index], rows);
    let state = firstInputs;
    for (const { file: [name, rows] = [], elapsedMs = 0, ...changedInputs } of [{}, ...changes]) {
      if (rows) writeFile(directory, name, rows);
      else if (name) fs.rmSync(join(directory, name), { force: true });
      advanceClock(elapsedMs);
      state = { ...state, ...changedInputs };
      const [rerun, fullRun] = [
        await checkDirectory(directory, state, true),
        await checkDirectory(directory, state, false),
      ];
      expect(rerun.result).toEqual(fullRun.result);
      state.earlierFindings = fullRun.result.findings;
      counts.runs += 1;
      if (rerun.scannedCount <= 1) counts.skippedScans += 1;
      if (
        rerun.evaluatedCount > 0 &&
        rerun.evaluatedCount < Object.values(rerun.result.summary.volume.file).filter(Boolean).length
      )
        counts.partialEvaluations += 1;
    }
  };
  const property = fc.property(
    fc.record(inputs),
    fc.tuple(...FILE_NAMES.map((_, index) => buildRowsArbitrary(index))),
    fc.array(arbitraryChange, { minLength: 6, maxLength: 6 }),
    expectEqualRuns,
  );
  await fc.assert(property, {
    seed: 1,
    numRuns: 6,
    endOnFailure: true,
  });
  expect(counts.skippedScans).toBeGreaterThan(counts.runs / 3);
  expect(counts.partialEvaluations).toBeGreaterThan(counts.runs / 8);
}, 180_000);

test("a re-run scans only a changed file, even within one timestamp tick, and evaluates only linked files", async () => {
  const directory = fs.mkdtempSync(join(root, "files-"));
  const ruleset = { key: ["id"], columns: { id: { unique: true }, n: { type: "integer", min: 0 } } };
  const write = (name, ...rows) =>
    writeFile(
      directory,
      name,
      rows.map(([id, n]) => ({ id, n })),
    );
  const checkAgain = async () => {
    const { result, scannedCount, evaluatedCount } = await checkDirectory(directory, { ruleset }, true);
    return [scannedCount, evaluatedCount, ...result.findings.map(({ rule, rows }) => `${rule} ${rows}`)];
  };
  write("1.csv", ["a", "1"]);
  write("2.csv", ["b", "1"]);
  write("3.csv", ["c", "-1"]);
  expect(await checkAgain()).toEqual([3, 3, "n.min 3"]);
  write("2.csv", ["b", "-1"], ["a", "1"]);
  expect(await checkAgain()).toEqual([1, 2, "id.unique 1,3", "n.min 2", "n.min 4"]);
  advanceClock(24 * HOUR_MS);
  expect(await checkAgain()).toEqual([0, 0, "id.unique 1,3", "n.min 2", "n.min 4"]);

  const opened = vi.spyOn(fs, "openSync");
  syncBuiltinESMExports();
  fs.rmSync(join(directory, "2.csv"));
  expect(await checkAgain()).toEqual([0, 0, "n.min 2"]);
  expect(opened.mock.calls.filter(([path]) => path.startsWith(`${directory}/`))).toEqual([]);
});
