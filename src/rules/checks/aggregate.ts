import { RulesetError } from "../diagnostics.ts";
import { findUngroupedExpression, isGroupAggregate } from "../expressions/aggregates.ts";
import { listExpressions, listReferencedFields } from "../expressions/expression.ts";
import { compileCondition } from "../scope.ts";
import { describeExpectation } from "./assert.ts";
import type { RuleKind } from "./check.ts";
import { resolveFieldNames } from "./grain.ts";

export const aggregate: RuleKind = {
  supportedOptions: ["missing", "by"],
  async draft(rule) {
    const { catalog, source, settings, context } = rule;
    const text = source.aggregate ?? "";
    const by = source.by
      ? await context.at("by").attempt(() => resolveFieldNames(catalog, settings.table, source.by, "`by`"))
      : [];
    const test = await compileCondition(catalog, settings.table, text, { aggregates: true });
    if (!by) return undefined;
    const metrics = listExpressions(test).filter(isGroupAggregate);
    if (metrics.length === 0)
      throw new RulesetError("An aggregate needs a figure, such as count(*) or sum(…). For each row, use `assert`.");
    const nestedMetric = metrics.find((metric) => metric.kind === "aggregate" && metric.items);
    if (nestedMetric)
      throw new RulesetError(
        "A figure over all items belongs in their table's own `rules`; one for each record, in `assert`.",
      );
    const ungrouped = findUngroupedExpression(
      test,
      by.map((field) => catalog.createReference(field)),
    );
    if (ungrouped?.kind === "field") {
      const { label } = catalog.getField(ungrouped.field);
      throw new RulesetError(
        `${label} differs from row to row: put it inside a figure such as max(), or in \`by\`.`,
        label,
      );
    }
    return {
      check: {
        kind: "aggregate",
        test,
        by,
        failMissing: source.missing !== "skip",
        failEmpty: source.missing === "fail",
      },
      checkedFields: [...new Set([...by, ...listReferencedFields(test)])],
      ...describeExpectation(rule, text, test, by),
    };
  },
};
