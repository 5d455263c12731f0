import { listExpressions } from "./expressions/expression.ts";
import type { Field, JoinPair, Rule, TablePlan } from "./plan.ts";

/**
 * Returns the pairs of `on`, `matches` and lookups in which the untyped `theirs` is converted to the type of `ours`.
 * If `ours` is the converted column, the pair is reversed, unless an unmatched key already fails its rule.
 */
export function getConvertedPairs(fields: Field[], tables: TablePlan[], rules: Rule[]): JoinPair[] {
  const lookupPairs = listExpressions(rules.map(({ check }) => check)).flatMap((node) =>
    node.kind === "member" && "lookupField" in node.set && node.value.kind === "field"
      ? [{ ours: node.value.field, theirs: node.set.lookupField }]
      : [],
  );
  const isOwnUntyped = ({ ours }: JoinPair): boolean =>
    !!fields[ours]?.untyped && tables.some(({ name, role }) => name === fields[ours]?.table && role !== "side");
  const reversedPairs = [
    ...tables.flatMap(({ on }) => on),
    ...rules.flatMap(({ check }) => (check.kind === "matches" && check.min === 0 ? check.on : [])),
  ]
    .filter(isOwnUntyped)
    .map(({ ours, theirs }) => ({ ours: theirs, theirs: ours }));
  return [
    ...reversedPairs,
    ...tables.flatMap(({ on }) => on),
    ...rules.flatMap(({ check }) => (check.kind === "matches" ? check.on : [])),
    ...lookupPairs,
  ].filter(({ ours, theirs }) => fields[ours]?.type.name !== "text" && fields[theirs]?.type.name === "text");
}
