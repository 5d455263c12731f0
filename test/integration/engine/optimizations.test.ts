// Each optimization must return the same result as the unoptimized path.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { DuckDBInstance } from "@duckdb/node-api";
import * as fc from "fast-check";
import { expect, test, vi } from "vitest";
import { DiskBackend } from "../../../src/engine/backends/duckdb/disk.ts";
import { STABLE_RANGES } from "../../../src/engine/backends/duckdb/normal-form.ts";
import { SessionPool } from "../../../src/engine/backends/duckdb/sessions.ts";
import { arbitraryRow } from "../../support/engine/reference-evaluator.ts";
import {
  arbitraryRules,
  buildGeneratedCsv,
  buildGeneratedRuleset,
  formatCsv,
  getComparableResult,
  useEngine,
} from "../../support/engine.ts";

const { check, createChecker, scratchDirectory } = useEngine();
const createSource = (path) => ({
  kind: "reference",
  reference: { connection: "here", path },
  connectionUrl: pathToFileURL(scratchDirectory).href,
});

test("concurrent runs share a query, and each returns the same result as when run alone", async () => {
  const queries = vi.spyOn(SessionPool.prototype, "query");
  const files = fc.array(fc.array(arbitraryRow, { maxLength: 12 }).map(buildGeneratedCsv), {
    minLength: 5,
    maxLength: 5,
  });
  let savedQueryCount = 0;
  const expectSameResults = async (rules, texts) => {
    const run = await createChecker(buildGeneratedRuleset(rules));
    const alone = [];
    queries.mockClear();
    for (const text of texts) alone.push(getComparableResult(await run(text)));
    savedQueryCount += queries.mock.calls.length;
    queries.mockClear();
    expect((await Promise.all(texts.map(run))).map(getComparableResult)).toEqual(alone);
    savedQueryCount -= queries.mock.calls.length;
  };
  await fc.assert(fc.property(arbitraryRules, files, expectSameResults), { seed: 6, numRuns: 12, endOnFailure: true });
  expect(savedQueryCount).toBeGreaterThan(12);
});

test("unique, matches and window rules read only their own run's rows in a batch", async () => {
  const columns = { id: { unique: true }, boss: {} };
  for (const rules of [
    [{ id: "r", matches: { table: "data", on: { boss: "id" } } }],
    [{ id: "r", assert: "count(*) OVER (PARTITION BY boss) = 1" }],
  ]) {
    const run = await createChecker({ columns, rules });
    const runs = await Promise.all(["a,a", "a,a", "b,a", "a,a"].map((row) => run(`id,boss\n${row}\n`)));
    expect(runs.map(({ findings }) => findings.length)).toEqual([0, 0, rules[0].matches ? 1 : 0, 0]);
  }
});

test("Parquet's native numbers and dates give the same results as their text", async () => {
  const valuesByType = {
    BIGINT: ["0", "-7", "9223372036854775807", "NULL"],
    "DECIMAL(12, 2)": ["1.50", "-0.01", "5.00", "NULL"],
    "DECIMAL(38, 4)": ["1.5000", "0.0001", "9".repeat(34), "2"],
    DOUBLE: ["0.1", "0.30000000000000004", "1e20", "'nan'", "'inf'", "2.675", "1e-7", "123456789012345.6", "-3"],
    DATE: ["'2024-02-29'", "'0001-01-01'", "'10000-01-01'", "'infinity'", "'0001-01-01 (BC)'"],
  };
  const types = [{ type: "integer" }, { type: "decimal", scale: 2 }, { type: "decimal" }, { type: "float" }];
  const columns = Object.entries(valuesByType).flatMap(([type, values]) =>
    (type === "DATE" ? [{ type: "date" }] : types).map((read) => ({
      read,
      sql: `[${values.map((value) => `CAST(${/^[-\d]/.test(value) ? `'${value}'` : value} AS ${type})`)}][row]`,
    })),
  );
  const connection = await (await DuckDBInstance.create()).connect();
  const select = columns.map(({ sql }, index) => `${sql} AS c${index}`);
  await connection.run(
    `COPY (SELECT row, ${select} FROM range(1, 10) rows (row)) TO '${join(scratchDirectory, "typed.parquet")}'`,
  );
  // A `missing` list forces a column to be parsed from text. Each rule fails on every row, which exposes the values.
  const [native, parsedFromText] = await Promise.all(
    [{}, { missing: ["none"] }].map(async (missingOption) => {
      const ruleset = {
        key: ["row"],
        columns: Object.fromEntries(columns.map(({ read }, index) => [`c${index}`, { ...read, ...missingOption }])),
        rules: columns.map((_, index) => ({
          id: `r${index}`,
          assert: `CAST(c${index} AS VARCHAR) = 'x'`,
          owner_by: `CAST(c${index} AS VARCHAR)`,
        })),
      };
      const { findings } = await check(ruleset, createSource("typed.parquet"));
      return findings.map(({ rule, rows, values, owner }) => [rule, rows, values, owner]);
    }),
  );
  expect(native).toEqual(parsedFromText);
  expect(native).toContainEqual(["r13", [1], { c13: "0.1" }, "0.10"]);
  expect(native).toContainEqual(["c13.type", [6], { c13: "2.675" }, null]);
});

test("files scanned together keep their rows, lines and names, also around one that is ragged", async () => {
  mkdirSync(join(scratchDirectory, "days"));
  const expected = [];
  let rowsBefore = 0;
  for (let day = 10; day < 30; day += 1) {
    const rows = Array.from({ length: day % 7 === 0 ? 0 : day * 150 }, (_, index) => [`${day}-${index}`, "1"]);
    if (rows.length > 0) {
      rows[day * 140][day === 17 ? 2 : 1] = "-1";
      expected.push([`days/${day}.csv`, rowsBefore + day * 140 + 1, day * 140 + 2]);
    }
    rowsBefore += rows.length;
    writeFileSync(join(scratchDirectory, "days", `${day}.csv`), formatCsv([["id", "n"], ...rows]));
  }
  const { findings, rowCount } = await check(
    { columns: { id: {}, n: { type: "integer", min: 0 } } },
    createSource("days"),
  );
  expect(findings.map(({ members: [{ file, row, line }] }) => [file, row, line])).toEqual(expected);
  expect(rowCount).toBe(rowsBefore);
});

test("NFC normalization does not change, reorder or compose any character in STABLE_RANGES", () => {
  const followers = new Set();
  for (let code = 0; code <= 0x1ffff; code += 1) {
    const character = String.fromCodePoint(code);
    if (character.normalize("NFC") !== character) continue;
    for (const follower of [...character.normalize("NFD")].slice(1)) followers.add(follower);
  }
  const unstable = STABLE_RANGES.flatMap(([from, to]) =>
    Array.from({ length: to - from + 1 }, (_, index) => String.fromCodePoint(from + index)),
  ).filter((character) => {
    // A combining character would be reordered with one of these two, which have the highest and lowest class.
    const between = `\u0345${character}\u0334`.normalize("NFD");
    const hasMoved = !between.startsWith("\u0345");
    return character.normalize("NFC") !== character || followers.has(character) || hasMoved;
  });
  expect(unstable).toEqual([]);
});

test("the thread count is limited by memory, and is lower for a long query", async () => {
  const backend = await DiskBackend.open({
    memoryLimitMegabytes: 512,
    workDirectory: scratchDirectory,
    settings: { threads: "64" },
  });
  const threads = "SELECT current_setting('threads')";
  expect(await backend.run(threads)).toBe(8);
  expect(await backend.run(threads.padEnd(500_000))).toBe(4);
  backend.close();
});

test("hundreds of rules give the same result in a child process as in memory", async () => {
  const rules = Array.from({ length: 200 }, (_, index) => ({ id: `r${index}`, assert: `n <> ${index}` }));
  const ruleset = { key: ["id"], columns: { id: { unique: true }, n: { type: "integer" } }, rules };
  const data = "id,n\na,0\nb,199\nb,500\nc,\nd,x\ne,77\nf,-1\n";
  const [inMemory, isolatedRun] = [await check(ruleset, data), await check(ruleset, data, { isolated: true })];
  expect(inMemory.findings.map(({ rule }) => rule).sort()).toEqual(["id.unique", "n.type", "r0", "r199", "r77"]);
  const getSortedResult = (run) =>
    getComparableResult({ ...run, findings: run.findings.toSorted((a, b) => (a.rule < b.rule ? -1 : 1)) });
  expect(getSortedResult(isolatedRun)).toEqual(getSortedResult(inMemory));
});

test("a text key gives the same identities in a child process as in memory", async () => {
  const columnOptions = fc.record({ ignore_case: fc.boolean(), missing: fc.subarray(["ab"]) });
  const settings = fc.record({
    s: columnOptions,
    t: columnOptions,
    trim: fc.boolean(),
    key: fc.subarray(["s", "t", "i"]),
  });
  const expectSameResults = async ({ s, t, trim, key }, rows) => {
    const ruleset = {
      input: { trim },
      ...(key.length > 0 && { key }),
      columns: { s, t, i: { type: "integer" } },
      rules: [
        { id: "one", grain: key.length > 0 ? key : ["s"] },
        { id: "other", grain: ["t", "s"] },
      ],
    };
    const [inMemory, isolatedRun] = await Promise.all(
      [false, true].map((isolated) => check(ruleset, buildGeneratedCsv(rows), { isolated })),
    );
    const indexByIdentity = ({ findings }) =>
      Object.fromEntries(findings.map((finding) => [finding.rule + finding.subject, finding]));
    expect({ ...getComparableResult(isolatedRun), findings: indexByIdentity(isolatedRun) }).toEqual({
      ...getComparableResult(inMemory),
      findings: indexByIdentity(inMemory),
    });
  };
  const rows = fc.array(arbitraryRow, { minLength: 30, maxLength: 40 });
  await fc.assert(fc.property(settings, rows, expectSameResults), { seed: 7, numRuns: 12, endOnFailure: true });
});

test("a large number of findings is complete, and ordered by first row", async () => {
  const count = 102_000;
  const rows = Array.from({ length: count }, (_, index) => [
    index === count - 1 ? 0 : index,
    index % 1000 === 7 ? "x" : -1,
  ]);
  const ruleset = { key: ["id"], columns: { id: { unique: true }, n: { type: "integer", min: 0 } } };
  const run = await check(ruleset, `id,n\n${rows.join("\n")}\n`);
  const alone = rows.slice(1, -1).map(([, n], index) => `${n === "x" ? "n.type" : "n.min"} ${index + 2}`);
  expect(run.findings.map(({ rule, rows }) => `${rule} ${rows}`).join("\n")).toBe(
    [`n.min 1,${count}`, `id.unique 1,${count}`, ...alone].join("\n"),
  );
  expect(run.findingCount).toBe(count);
  expect(run.rules.find(({ id }) => id === "n.min")).toMatchObject({ failed: count - 102, findings: count - 103 });
  const typeFindings = run.findings.filter(({ rule }) => rule === "n.type");
  expect(run.blocked["n.min"]).toEqual(typeFindings.map(({ subject }) => subject));
  const {
    findings: [last],
  } = await check(ruleset, `id,n\n${count - 2},-1\n`);
  expect(run.findings.at(-1)).toMatchObject({ subject: last.subject, marks: last.marks, message: last.message });
});
