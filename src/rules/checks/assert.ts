import { DATA } from "../../model/outline.ts";
import type { Catalog } from "../catalog.ts";
import { castToText } from "../expressions/calls.ts";
import { type Expression, listOuterExpressions, listReferencedFields } from "../expressions/expression.ts";
import { describeFailedTest } from "../headings.ts";
import { collapseWhitespace, describeFieldValues, toSentence } from "../phrase.ts";
import type { Phrase } from "../plan.ts";
import type { CheckDraft } from "../rule-list.ts";
import { compileCondition } from "../scope.ts";
import type { CheckedRule, RuleKind } from "./check.ts";
import { buildComparisonMessage } from "./comparison-message.ts";

const isMetric = (node: Expression): node is Extract<Expression, { label: string }> => "label" in node;

/** Builds a phrase that lists the columns and metrics in `tree` with their values. */
function describeOperands(catalog: Catalog, tree: unknown, by: number[]): Phrase {
  const nodes = listOuterExpressions(
    tree,
    (node) => !isMetric(node) || (node.kind === "aggregate" && Boolean(node.over)),
  );
  const fields = [...new Set([...by, ...nodes.flatMap((node) => (node.kind === "field" ? [node.field] : []))])];
  const metrics = new Map(nodes.filter(isMetric).map((metric) => [metric.label, metric]));
  const phrase = describeFieldValues(catalog, fields);
  for (const [label, metric] of metrics) {
    phrase.push(`${phrase.length > 0 ? " and " : ""}${label} is `, { value: castToText(metric) });
  }
  return phrase;
}

/** `by` lists the grouping fields of an aggregate rule, and is absent for a row rule. */
export function describeExpectation(
  { catalog, source, settings }: CheckedRule,
  text: string,
  test: Expression,
  by?: number[],
): Pick<CheckDraft, "defaultMessage" | "description" | "heading"> {
  const conditions = settings.conditions.length > 0 ? ` when ${settings.conditions.join(" and ")}` : "";
  const requirement = collapseWhitespace(text + conditions);
  const operands = describeOperands(catalog, by ? test : [test, settings.guards], by ?? []);
  const [prefix, separator] = source.description
    ? [toSentence(source.description).slice(0, -1), ". Here "]
    : [`Expected ${requirement}`, ", but "];
  const comparison = by || source.description ? undefined : buildComparisonMessage(catalog, test, settings.guards);
  return {
    defaultMessage: comparison ?? (operands.length > 0 ? [prefix, separator, ...operands, "."] : [prefix, "."]),
    description: requirement,
    heading: describeFailedTest(catalog, test, by !== undefined),
  };
}

export const assert: RuleKind = {
  supportedOptions: ["missing"],
  async draft(rule) {
    const { catalog, source, settings } = rule;
    const text = source.assert ?? "";
    const test = await compileCondition(catalog, settings.table, text, {
      windows: true,
      subqueries: settings.table === DATA,
    });
    return {
      check: { kind: "test", test, failMissing: source.missing === "fail" },
      checkedFields: listReferencedFields(test),
      ...describeExpectation(rule, text, test),
    };
  },
};
