// The differential test of the expression language: every result is compared with that of a real PostgreSQL.
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { useEngine } from "../../support/engine.ts";
import {
  AGGREGATE_EXPRESSIONS,
  QUERIES,
  ROW_EXPRESSIONS,
  WINDOW_EXPRESSIONS,
} from "../../support/expressions/cases.ts";
import { arbitraryExpression } from "../../support/expressions/generator.ts";
import { buildRuleset, DATA_CSV, findDifferences, useOracle } from "../../support/expressions/oracle.ts";

/** Planning time grows faster than the number of rules. */
const RULES_PER_RUN = 30;
const TIMEOUT_MS = 240_000;

const { check } = useEngine();
const oracle = useOracle();

async function expectAgreement(expressions, level) {
  const comparisons = await Promise.all(expressions.map((text) => oracle.createComparison(text, level)));
  const differences = [];
  for (let start = 0; start < comparisons.length; start += RULES_PER_RUN)
    differences.push(...(await findDifferences(comparisons.slice(start, start + RULES_PER_RUN), check)));
  expect(differences).toEqual([]);
}

test("expressions over one row", () => expectAgreement(ROW_EXPRESSIONS, "row"), TIMEOUT_MS);
test("windows and subqueries", () => expectAgreement(WINDOW_EXPRESSIONS, "row"), TIMEOUT_MS);
test("aggregates of each group", () => expectAgreement(AGGREGATE_EXPRESSIONS, "group"), TIMEOUT_MS);
test(
  "random combinations",
  async () => expectAgreement(await fc.sample(arbitraryExpression, { seed: 16, numRuns: 60 }), "row"),
  TIMEOUT_MS,
);

test(
  "queries",
  async () => {
    const { findings } = await check(buildRuleset(QUERIES.map((sql, index) => ({ id: `q${index}`, sql }))), DATA_CSV);
    const formatRows = (rows) =>
      [...new Set(rows.map((row) => JSON.stringify(row.map((value) => value?.toString()))))].sort();
    for (const [index, query] of QUERIES.entries()) {
      const returned = findings
        .filter(({ rule }) => rule === `q${index}`)
        .flatMap((finding) => (finding.members.length > 1 ? finding.members : finding))
        .map(({ values }) => Object.values(values));
      expect.soft(formatRows(returned), query).toEqual(formatRows(await oracle.sql.unsafe(query).values()));
    }
  },
  TIMEOUT_MS,
);

test("a difference from PostgreSQL is reported", async () => {
  const comparisons = await Promise.all(
    ["n + 1 ⇒ n", "s ⇒ lower(s)", "0 ⇒ 0 / n"].map((text) => oracle.createComparison(text)),
  );
  const differences = await findDifferences(comparisons, check);
  expect(new Set(differences.map((text) => text.split(" in row")[0]))).toEqual(new Set(["n + 1", "s", "0"]));
});
