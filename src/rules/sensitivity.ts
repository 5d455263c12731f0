// Propagates sensitivity to everything that is derived from a sensitive column.
import { listExpressions, listReferencedFields, listReferencedParams } from "./expressions/expression.ts";
import { findOverlappingFields } from "./overlap.ts";
import type { JoinPair, Plan } from "./plan.ts";

type PlanSymbols = Pick<Plan, "fields" | "params">;

export function isSensitive({ fields, params }: PlanSymbols, tree: unknown): boolean {
  const names = listReferencedParams(tree);
  return (
    listReferencedFields(tree).some((field) => fields[field]?.sensitive) ||
    params.some((param) => param.sensitive && names.includes(param.name))
  );
}

/** Lists the equality comparisons in `query` between columns of different tables. */
function listJoinPairs(query: unknown, { fields }: PlanSymbols): JoinPair[] {
  return listExpressions(query).flatMap((node) => {
    const [left, right] = node.kind === "call" && node.name === "=" ? node.args : [];
    if (left?.kind !== "field" || right?.kind !== "field") return [];
    return fields[left.field]?.table === fields[right.field]?.table ? [] : [{ ours: left.field, theirs: right.field }];
  });
}

/** Propagates sensitivity across joins, between a template and its parts, and between overlapping columns. */
export function propagateSensitivity(plan: PlanSymbols & Pick<Plan, "tables" | "rules">): void {
  const { fields, tables, rules, params } = plan;
  const joins = [
    ...tables.flatMap(({ on }) => on),
    ...rules.flatMap(({ check }) => (check.kind === "matches" ? check.on : [])),
    ...rules.flatMap(({ check }) => (check.kind === "compare" ? [...check.on, ...check.pairs] : [])),
    ...rules.flatMap(({ check }) => (check.kind === "sql" ? listJoinPairs(check.query, plan) : [])),
  ];
  const links = [
    ...joins.map(({ ours, theirs }) => [ours, theirs]),
    ...fields.flatMap(({ origin }, part) => ("segment" in origin ? [[part, origin.field]] : [])),
  ].map((link) => link.flatMap((index) => fields[index] ?? []));
  const isMismatched = (link: typeof fields): boolean => link[0]?.sensitive !== link[1]?.sensitive;
  const followLinks = (): void => {
    for (let link = links.find(isMismatched); link; link = links.find(isMismatched)) {
      for (const field of link) field.sensitive = true;
    }
  };
  followLinks();
  // Overlap is not transitive: an object that contains a sensitive value does not make its other values sensitive.
  const sensitive = fields.filter((field) => field.sensitive && !field.sensitiveByOverlap);
  for (const field of findOverlappingFields(plan, sensitive))
    Object.assign(field, { sensitive: true, sensitiveByOverlap: true });
  followLinks();
  for (const param of params) param.sensitive = isSensitive(plan, param.derived?.select);
}

export function hasSensitiveColumns({ fields, tables }: Pick<Plan, "fields" | "tables">): boolean {
  return fields.some(({ sensitive }) => sensitive) || Boolean(tables[0]?.sensitiveCells?.length);
}
