import type { Catalog } from "../catalog.ts";
import { RulesetError } from "../diagnostics.ts";
import { listReferencedFields } from "../expressions/expression.ts";
import { describeFieldValues } from "../phrase.ts";
import type { JoinPair } from "../plan.ts";
import type { PairsSource } from "../schema.ts";
import { compileCondition, listJoinedTables, resolveFieldName } from "../scope.ts";
import type { RuleKind } from "./check.ts";
import { formatFieldLabels } from "./grain.ts";
import { describeRange } from "./length.ts";

/** In the list form of `on`, each column has the same name in both tables. */
export function resolveJoinPairs(
  catalog: Catalog,
  ourTable: string,
  theirTable: string,
  source: PairsSource | undefined,
): JoinPair[] {
  const names = Array.isArray(source) ? source.map((name) => [name, name] as const) : Object.entries(source ?? {});
  if (names.length === 0) throw new RulesetError("`on` needs at least one pair: {our column: theirs}.");
  return names.map(([ours, theirs]) => ({
    ours: resolveFieldName(catalog, ourTable, ours),
    theirs: catalog.resolveField(theirTable, theirs),
  }));
}

function describeMismatch(min: number, max: number | null): string {
  if (max === 0) return "There is a conflicting row";
  if (max === null) return min > 1 ? "There are too few matching rows" : "There is no matching row";
  return min === 0 ? "There are too many matching rows" : "The number of matching rows is wrong";
}

export const matches: RuleKind = {
  supportedOptions: ["missing"],
  async draft({ catalog, source, settings, context }) {
    const { table: name, on: pairs, where: condition, max = null, min = max === 0 ? 0 : 1 } = source.matches ?? {};
    if (!name) throw new RulesetError("matches needs a `table`.");
    if (max !== null && min > max) throw new RulesetError("`min` is above `max`.", "min");
    const table = catalog.getTable(name).plan;
    const matchesContext = context.at("matches");
    const on = await matchesContext
      .at("on")
      .attempt(() => resolveJoinPairs(catalog, settings.table, table.name, pairs));
    const otherTables = table.name === settings.table ? [] : listJoinedTables(catalog, settings.table);
    const where =
      condition === undefined
        ? null
        : await matchesContext
            .at("where")
            .attempt(() => compileCondition(catalog, table.name, condition, {}, otherTables));
    if (!on || where === undefined) return undefined;
    const ours = on.map((pair) => pair.ours);
    const expectedCount = max === 0 ? "none" : describeRange(min, max ?? undefined);
    return {
      check: { kind: "matches", table: table.name, on, where, min, max, failMissing: source.missing === "fail" },
      checkedFields: [...new Set([...ours, ...on.map((pair) => pair.theirs), ...listReferencedFields(where)])],
      defaultMessage: describeFieldValues(catalog, ours),
      heading: `${describeMismatch(min, max)} in ${table.name} for this ${formatFieldLabels(catalog, ours)}`,
      description: `Of the rows of ${table.name}, ${expectedCount} match each ${formatFieldLabels(catalog, ours)}${condition ? ` where ${condition}` : ""}.`,
    };
  },
};
