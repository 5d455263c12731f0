// The cases of the differential test, on Trino. A run plans slowly there, so the expressions are rendered over typed
// rows and selected together.
import { expect, test } from "vitest";
import { trinoDialect } from "../../../src/engine/backends/trino/dialect.ts";
import { renderAggregate } from "../../../src/engine/compile/sql/aggregates.ts";
import { buildLiteralSql, keepInline, render } from "../../../src/engine/compile/sql/expression.ts";
import { Frame, NameGenerator } from "../../../src/engine/compile/sql/frame.ts";
import { Views } from "../../../src/engine/compile/sql/view.ts";
import { compileRuleset } from "../../../src/rules/compile.ts";
import { readScalar } from "../../../src/rules/scalar.ts";
import { createLibrary } from "../../support/engine.ts";
import {
  AGGREGATE_EXPRESSIONS,
  COLUMNS,
  ROW_EXPRESSIONS,
  WINDOW_EXPRESSIONS,
} from "../../support/expressions/cases.ts";
import { buildRuleset, useOracle } from "../../support/expressions/oracle.ts";
import { useCluster } from "../../support/trino.ts";

/** Planning time grows faster than the number of expressions. */
const EXPRESSIONS_PER_QUERY = 20;
const TIMEOUT_MS = 1_800_000;

const cluster = useCluster();
const oracle = useOracle();

/** Returns the result of each of `expressions` in each row, or the reason for which Trino refuses it. */
async function evaluate(expressions, isAggregate) {
  const rules = expressions.map((text, index) => ({
    id: `r${index}`,
    [isAggregate ? "aggregate" : "assert"]: `(${text})::text IS NULL`,
  }));
  const plan = await compileRuleset(JSON.stringify(buildRuleset(rules)), createLibrary({}));
  const view = new Views(plan, trinoDialect, { params: {}, padded: [], sourceTypes: {} }).getView("data");
  const frame = new Frame("data", new NameGenerator(), false);
  const share = (sql) => frame.define(sql);
  const rowContext = {
    ...view.createRenderContext(),
    share,
    leaf(node) {
      if (node.kind === "field") return { sql: `${plan.fields[node.field].name}${node.asText ? "_text" : ""}` };
      const { sql, errorCode } = renderAggregate(node, rowContext);
      return isAggregate ? { sql, errorCode } : { sql: share(sql), errorCode: errorCode && share(errorCode) };
    },
  };
  const context = isAggregate ? { ...rowContext, share: keepInline, aggregatedKinds: ["aggregate"] } : rowContext;
  const refusals = [];
  const outputs = rules.map(({ id }, index) => {
    try {
      const { sql } = render(plan.rules.find((rule) => rule.id === id).check.test.args[0], context);
      return `coalesce('=' || ${sql}, 'null')`;
    } catch (error) {
      if (error.code !== "source_refused") throw error;
      refusals[index] = error.message;
      return "NULL";
    }
  });
  const columns = plan.fields.map(({ name, type }) => {
    const cells = COLUMNS[name][2].split("|").map((cell) => cell || null);
    const values = cells.map((cell) => buildLiteralSql(view.sql, cell && readScalar(cell, type), type));
    const texts = cells.map((cell) => (cell ? view.sql.text(cell) : "NULL"));
    return `ARRAY[${values}], CAST(ARRAY[${texts}] AS ARRAY(VARCHAR))`;
  });
  const names = plan.fields.map(({ name }) => `${name}, ${name}_text`);
  const data = `WITH data AS (SELECT * FROM UNNEST(${columns}) AS source (${names}))`;
  const rows = await cluster.sql(`${data} ${frame.select(outputs)}${isAggregate ? "" : " ORDER BY id"}`);
  return expressions.map((_, index) => refusals[index] ?? rows.map((row) => row[index]));
}

function isSameResult(actual, expected, isNumber) {
  const [left, right] = [actual, expected].map((text) => Number(text.slice(1)));
  // The SQL that gives an error's reason is the same for both engines, and would double the planning time.
  return (
    actual === expected.replace(/^error$/, "null") ||
    (isNumber && Math.abs(left - right) <= 1e-11 * (1 + Math.abs(right)))
  );
}

/** Returns the refusals. */
async function expectAgreement(texts, level) {
  const comparisons = await Promise.all(texts.map((text) => oracle.createComparison(text, level)));
  const refusals = [];
  for (let start = 0; start < comparisons.length; start += EXPRESSIONS_PER_QUERY) {
    const batch = comparisons.slice(start, start + EXPRESSIONS_PER_QUERY);
    const results = await evaluate(
      batch.map(({ expression }) => expression),
      level === "table",
    );
    for (const [index, result] of results.entries()) {
      const { expression, expected, declaration } = batch[index];
      if (typeof result === "string") refusals.push(result);
      else if (!result.every((actual, row) => isSameResult(actual, expected[row], declaration.type !== "text")))
        expect.soft(result, expression).toEqual(expected.slice(0, result.length));
    }
  }
  return refusals;
}

test(
  "expressions over one row",
  async () => {
    expect(await expectAgreement(ROW_EXPRESSIONS, "row")).toEqual([
      "Trino cannot express gcd().",
      "Trino cannot express lcm().",
    ]);
  },
  TIMEOUT_MS,
);

test(
  "windows",
  async () => {
    const windows = WINDOW_EXPRESSIONS.filter((text) => text.includes(" OVER "));
    expect(await expectAgreement(windows, "row")).toEqual([
      "Trino cannot express a window frame with EXCLUDE.",
      "Trino cannot express string_agg() over a window.",
    ]);
  },
  TIMEOUT_MS,
);

test(
  "aggregates",
  async () => {
    expect(await expectAgreement(AGGREGATE_EXPRESSIONS, "table")).toEqual([]);
  },
  TIMEOUT_MS,
);
