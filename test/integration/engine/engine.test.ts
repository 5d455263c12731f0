import { readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { useEngine } from "../../support/engine.ts";

const { check, scratchDirectory } = useEngine();
const createCsv = (count, line) =>
  `id,v\n${Array.from({ length: count }, (_, index) => `${index + 1},${line(index + 1)}\n`).join("")}`;
const getRuleResult = (run, rule) => run.rules.find(({ id }) => id === rule);
const SLOW_RULESET =
  "rules: [{ id: r, sql: 'SELECT a.id FROM data a, data b, data c WHERE a.id || b.id = c.id || a.v' }]";

test("rows keep their numbers and lines in a file that many threads read", async () => {
  const file = `Title\n${createCsv(400_000, (row) => (row % 99_991 === 0 ? "x".repeat(99) : "y".repeat(99)))}`;
  const run = await check(`key: [id]\ncolumns: { v: { in: [a, b, c, d, e, f, g, ${"y".repeat(99)}] } }`, file);
  expect(run.findings.map(({ key, members: [{ row, line }] }) => [Number(key.id), row, line])).toEqual(
    [1, 2, 3, 4].map((times) => [99_991 * times, 99_991 * times, 99_991 * times + 2]),
  );
});

test("a large group is one finding that counts all its rows and lists a hundred", async () => {
  const [group, ...others] = (
    await check(
      "key: [id]\ncolumns: { v: { unique: true } }",
      createCsv(5000, () => "same"),
      { isolated: true },
    )
  ).findings;
  expect([others.length, group.count, group.rows.length, group.marks.length, group.rowSubjects.length]).toEqual([
    0, 5000, 100, 100, 100,
  ]);
});

test("a lookup too large to inline in the scan gives the same results and suggestions", async () => {
  const lookups = { codes: `code\n${Array.from({ length: 6000 }, (_, index) => `C${index}\n`).join("")}` };
  const run = await check("columns: { v: { in: { lookup: codes } } }", "id,v\n1,C5999\n2,c17\n3,C6000\n4,\n", {
    lookups,
  });
  expect(run.findings.map(({ rows, suggestion }) => [rows, suggestion])).toEqual([
    [[2], { v: "C17" }],
    [[3], undefined],
  ]);
  expect(getRuleResult(run, "v.in")).toMatchObject({ passed: 1, failed: 2, skipped: 1 });
});

test("previous() compares each group with the last run's measures", async () => {
  const ruleset = `columns: { v: { sensitive: true } }
rules:
  - { id: all, aggregate: count(*) >= previous(count(*)) }
  - { id: each, aggregate: count(*) >= previous(count(*)), by: [v] }`;
  const { measures, findings } = await check(ruleset, "id,v\n1,north\n2,north\n3,south\n4,south\n");
  const next = await check(ruleset, "id,v\n1,north\n2,north\n3,south\n", { previous: measures });
  expect(findings).toEqual([]);
  expect(JSON.stringify(measures)).not.toContain("north");
  expect(next.findings.map(({ rule, rows }) => [rule, rows])).toEqual([
    ["all", []],
    ["each", [3]],
  ]);
  expect(next.findings[0].message).toContain("count(*) is 3 and previous(count(*)) is 4");
});

test("a row that is skipped for a type error is blocked under the subject of its earlier finding", async () => {
  const ruleset = "key: [id]\ncolumns: { id: { unique: true }, v: { type: integer, max: 5 } }";
  const [{ subject }] = (await check(ruleset, "id,v\n1,9\n")).findings;
  const run = await check(ruleset, "id,v\n1,nine\n,2\n");
  expect([run.blocked["v.max"], run.subjects]).toEqual([[subject], [subject]]);
});

test("a run that lacks its key column finds anomalies, but is no evidence for resolution", async () => {
  const run = await check("key: [nr]\ncolumns: { v: { in: [a] } }", "id,v\n1,b\n2,c\n");
  expect(run.findings.map(({ rule }) => rule)).toEqual(["nr.present", "v.in", "v.in"]);
  expect(getRuleResult(run, "v.in").reason).toContain("key");
});

test("a table-level error fails every row's verdict", async () => {
  const { rows } = await check("columns: { other: {}, v: { required: { severity: warning } } }", "id,v\n1,a\n2,\n", {
    includeRows: true,
  });
  expect(rows.map(({ verdict, reasons }) => [verdict, reasons.map(({ rule }) => rule)])).toEqual([
    ["fail", ["other.present"]],
    ["fail", ["other.present", "v.required"]],
  ]);
});

test("$today is the date in the input's time zone", async () => {
  const run = await check("input: { timezone: Pacific/Auckland }\ncolumns: { v: {} }", "v\n1\n", {
    now: "2026-03-02T12:00:00.000Z",
  });
  expect(run.params.today).toBe("2026-03-03");
});

test.for([
  [{ params: { limt: "1" } }, 'Did you mean "limit"'],
  [{ params: { limit: "many" } }, "limit must be a whole number"],
  [{ asOf: "yesterday" }, "asOf is a date"],
  [{ tags: ["nightly"] }, "No rule has the tag"],
  [{ tables: {} }, 'needs the table "codes"'],
  [{ tables: { cods: "a\n" } }, 'Did you mean "codes"'],
  [{ tables: { codes: "code\na\nb\n" } }, "several rows of codes"],
  [{ tables: { codes: "code\n" } }, "no row of codes"],
  [{ tables: { codes: "name\na\n" } }, 'no column "code"'],
])("a run with %j is refused", async ([job, expectedMessage]) => {
  const ruleset =
    "tables: { codes: {} }\nparams: { limit: 1, code: { select: code, from: codes } }\ncolumns: { v: { type: integer, max: $limit } }";
  await expect(check(ruleset, "v\n1\n", { tables: { codes: "code\na\n" }, ...job })).rejects.toThrow(expectedMessage);
});

test("cancelling stops the query and deletes its temporary files", async () => {
  await expect(
    check(
      SLOW_RULESET,
      createCsv(5000, () => "x"),
      { signal: AbortSignal.timeout(500) },
    ),
  ).rejects.toMatchObject({ code: "cancelled" });
  expect(readdirSync(scratchDirectory)).toEqual([]);
});

describe("limits", () => {
  const timeLimitedEngine = useEngine({ timeLimitSeconds: 1 });
  const memoryLimitedEngine = useEngine({ memoryLimitMegabytes: 128 });

  test("a run that exceeds its time limit is stopped", async () => {
    await expect(
      timeLimitedEngine.check(
        SLOW_RULESET,
        createCsv(5000, () => "x"),
      ),
    ).rejects.toThrow("longer than its limit");
  });

  test("a run that exceeds its memory limit is stopped, and the next run succeeds", async () => {
    const exponentialExpression = `${"replace(".repeat(6)}v${", 'x', v)".repeat(6)}`;
    const result = memoryLimitedEngine.check(
      { rules: [{ id: "r", assert: `length(${exponentialExpression}) > 0` }] },
      createCsv(100, () => "x".repeat(14)),
    );
    await expect(result).rejects.toMatchObject({ code: "limit_reached" });
    expect(
      (await memoryLimitedEngine.check("columns: { v: { required: true } }", "v\n1\n", { isolated: true })).verdict,
    ).toBe("pass");
  });
});
