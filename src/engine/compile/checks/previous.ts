// The baseline of a rule that calls `previous()`: what an earlier run stored about each group.
import { type Expression, listExpressions } from "../../../rules/expressions/expression.ts";
import { readScalar } from "../../../rules/scalar.ts";
import type { ValueType } from "../../../rules/value-type.ts";
import { buildLiteralSql, keepInline, type RenderContext, render } from "../sql/expression.ts";
import type { View } from "../sql/view.ts";
import type { CheckInput } from "./compiled-check.ts";

export type PreviousCall = Extract<Expression, { kind: "previous" }>;

/** The stored values of one group, by measure name. */
export type BaselineGroup = Map<string, string | null>;

export interface Baseline {
  /** The measure name of each call. It is stable across versions of the ruleset. */
  measureNames: Map<PreviousCall, string>;
  /** By group hash. Groups that have none of `measureNames` are excluded. */
  groups: Map<string, BaselineGroup>;
}

/** The measure that holds the subject of the group's anomaly. */
export const SUBJECT_MEASURE = "subject";

/** The name of the measure that holds the group's value in the `by` column `field`. */
export const getGroupMeasureName = (view: View, field: number): string =>
  `by ${JSON.stringify(view.views.field(field).label)}`;

export function readBaseline({ view, rule, check }: CheckInput<"aggregate">): Baseline {
  const calls = listExpressions(check.test).filter((node): node is PreviousCall => node.kind === "previous");
  const measureNames = new Map(
    calls.map((call, index) => [
      call,
      `${call.label} ${calls.slice(0, index).filter(({ label }) => label === call.label).length}`,
    ]),
  );
  const stored = new Map<string, BaselineGroup>();
  for (const [key, text] of Object.entries(view.views.context.previous[rule.id] ?? {})) {
    const [groupHash = "", name = ""] = key.split("\t");
    stored.getOrInsertComputed(groupHash, () => new Map()).set(name, text);
  }
  // Adding or removing `by` makes the stored groups incomparable. Only an ungrouped rule has the empty hash.
  const isComparable = ([groupHash, group]: [string, BaselineGroup]): boolean =>
    (groupHash === "") === (check.by.length === 0) && measureNames.values().some((name) => group.has(name));
  return { measureNames, groups: new Map(stored.entries().filter(isComparable)) };
}

/** Returns null if `group` has no measure `name`, or if its text is not a value of `type`. */
export function parseMeasure(group: BaselineGroup | undefined, name: string, type: ValueType): string | null {
  const text = group?.get(name);
  return (typeof text === "string" ? readScalar(text, type) : null) ?? null;
}

/**
 * Builds a query that evaluates `expressions` for each of `groups`, which now have no rows. Counts and sums are zero
 * and other aggregates are NULL. A result row has the group's index, then one value for each expression.
 */
export function buildEmptyGroupsSql(
  view: View,
  { measureNames }: Baseline,
  groups: BaselineGroup[],
  expressions: Expression[],
): string {
  const columns: { name: string; type: ValueType }[] = [];
  const addColumn = (name: string, type: ValueType): string => `measure${columns.push({ name, type }) - 1}`;
  const renderContext: RenderContext = {
    ...view.createRenderContext(),
    share: keepInline,
    leaf(node) {
      if (node.kind === "previous") {
        const name = measureNames.entries().find(([call]) => call === node)?.[1] ?? `${node.label} 0`;
        return { sql: addColumn(name, node.type) };
      }
      if (node.kind === "field") return { sql: addColumn(getGroupMeasureName(view, node.field), node.type) };
      const isAdditive = node.kind === "aggregate" && ["count", "count_if", "sum"].includes(node.name);
      return { sql: buildLiteralSql(view.sql, isAdditive ? "0" : null, node.type) };
    },
  };
  const selected = expressions.map((expression) => render(expression, renderContext).sql);
  const rows = groups.map((group, index) => {
    const values = columns.map(({ name, type }) => buildLiteralSql(view.sql, parseMeasure(group, name, type), type));
    return `(${[index, ...values].join(", ")})`;
  });
  const names = ["group_index", ...columns.map((_, index) => `measure${index}`)];
  return `SELECT group_index, ${selected.join(", ")} FROM (VALUES ${rows.join(", ")}) baseline (${names.join(", ")}) ORDER BY 1`;
}
