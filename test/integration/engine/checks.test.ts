// The conformance suite of the check registry. Registering a check without an example here fails it.
import { describe, expect, test } from "vitest";
import { checkCompilers } from "../../../src/engine/compile/checks/index.ts";
import { columnChecks, ruleKinds } from "../../../src/rules/checks/index.ts";
import { compileRuleset } from "../../../src/rules/compile.ts";
import { createLibrary, useEngine } from "../../support/engine.ts";

const { check } = useEngine();

const tables = { parts: "code,size\nA,1\nB,1\nB,2\n" };

/** `passing` and `failing` are values of the column `a`, separated by commas. */
function createColumnExample(key, column, passing, failing) {
  const buildCsv = (values) => `a,b\n${values.replaceAll(",", ",x\n")},x\n`;
  return {
    ruleId: `a.${key}`,
    ruleset: { columns: { a: column } },
    passing: buildCsv(passing),
    failing: buildCsv(failing),
  };
}

function createRuleExample(rule, passing, failing, ruleset = {}) {
  return { ruleId: "example", ruleset: { ...ruleset, rules: [{ id: "example", ...rule }] }, passing, failing };
}

const examples = {
  type: createColumnExample("type", { type: "integer" }, "1,2", "1,x"),
  required: createColumnExample("required", { required: true }, "1,2", "1,"),
  unique: createColumnExample("unique", { unique: true }, "1,2", "1,1,2"),
  min: createColumnExample("min", { type: "integer", min: 2 }, "2,10", "1,2"),
  max: createColumnExample("max", { type: "integer", max: 9 }, "2,9", "9,10"),
  gt: createColumnExample("gt", { type: "integer", gt: 2 }, "3,10", "2,3"),
  lt: createColumnExample("lt", { type: "integer", lt: 9 }, "2,8", "8,9"),
  length: createColumnExample("length", { length: 2 }, "ab,cd", "ab,c"),
  in: createColumnExample("in", { in: ["A", "B"] }, "A,B", "A,C"),
  not_in: createColumnExample("not_in", { not_in: ["C"] }, "A,B", "A,C"),
  pattern: createColumnExample("pattern", { pattern: "[A-Z]+" }, "A,BC", "A,B1"),
  template: createColumnExample("template", { template: "N-%i" }, "N-123", "N-123,M-123"),
  assert: createRuleExample({ assert: "a = b" }, "a,b\nx,x\n", "a,b\nx,x\nx,y\n"),
  grain: createRuleExample({ grain: ["a", "b"] }, "a,b\nx,x\nx,y\n", "a,b\nx,x\nx,x\nx,y\n"),
  determines: createRuleExample({ determines: { from: ["a"], to: ["b"] } }, "a,b\nx,x\nx,x\n", "a,b\nx,x\nx,y\n"),
  matches: createRuleExample({ matches: { table: "parts", on: { a: "code" } } }, "a\nA\n", "a\nA\nC\n", {
    tables: { parts: {} },
  }),
  compare: {
    ...createRuleExample({ compare: { table: "parts", on: { a: "code" } } }, "a\nA\n", "a\nA\nC\n", {
      tables: { parts: { where: "code = 'A'" } },
    }),
    ruleId: "example.missing",
  },
  aggregate: createRuleExample({ aggregate: "count(a) = 1" }, "a\nx\n", "a\nx\ny\n"),
  sql: createRuleExample({ sql: "SELECT a FROM data WHERE a = 'y'" }, "a\nx\n", "a\nx\ny\n"),
  header: createRuleExample({ header: { has: ["b"] } }, "a,b\nx,x\n", "a\nx\n", { columns: { a: {} } }),
};

const compileExample = ({ ruleset }) => compileRuleset(JSON.stringify(ruleset), createLibrary({}));

async function runExample({ ruleId, ruleset }, data) {
  const run = await check(ruleset, data, { tables: ruleset.tables ? tables : {} });
  for (const { id, passed, failed, skipped, findings } of run.rules) {
    expect(Math.min(passed, failed, skipped), id).toBeGreaterThanOrEqual(0);
    expect(passed + failed + skipped, id).toBe(run.rowCount);
    expect(findings, id).toBe(run.findings.filter(({ rule }) => rule === id).length);
  }
  return { ...run, result: run.rules.find(({ id }) => id === ruleId) };
}

describe.each(Object.keys({ ...columnChecks, ...ruleKinds }))("the %s check", (key) => {
  const example = examples[key];

  test("has a description", async () => {
    const { outline } = await compileExample(example);
    expect(outline.rules.find(({ id }) => id === example.ruleId).description).toMatch(/\w/);
  });

  test("passes valid data", async () => {
    const { verdict, findings, result, rowCount } = await runExample(example, example.passing);
    expect({ verdict, findings }).toEqual({ verdict: "pass", findings: [] });
    expect(result).toMatchObject({ status: "passed", passed: rowCount });
  });

  test("reports invalid data with one finding", async () => {
    const { verdict, findings, result } = await runExample(example, example.failing);
    expect(verdict).toBe("fail");
    expect(result.status).toBe("failed");
    expect(result.failed).toBeGreaterThan(0);
    expect(findings).toMatchObject([{ rule: example.ruleId, message: expect.stringMatching(/\w.*\.$/) }]);
  });
});

test("the examples cover every SQL compiler, except those of rules that no ruleset key declares", async () => {
  const plans = await Promise.all(Object.values(examples).map(compileExample));
  const kinds = new Set(
    plans.flatMap(({ rules }) => rules.filter(({ builtIn }) => !builtIn).map(({ check }) => check.kind)),
  );
  expect(Object.keys(checkCompilers).filter((kind) => !kinds.has(kind))).toEqual(["shape", "where", "fanout"]);
});
