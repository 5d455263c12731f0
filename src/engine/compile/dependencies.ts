// Finds the fields and tables that a rule depends on.

import { DATA } from "../../model/outline.ts";
import { listReferencedFields, listReferencedTables } from "../../rules/expressions/expression.ts";
import type { Plan, Rule } from "../../rules/plan.ts";

/** Returns the fields that a rule requires, excluding those of the ruleset's `where`. */
export const listCheckedFields = (rule: Rule): number[] => [
  ...new Set([...rule.checkedFields, ...listReferencedFields(rule.guards)]),
];

/** Returns `fields` and their sources: a segment's template field, and another table's join and filter fields. */
export function expandSourceFields(plan: Plan, fields: number[], isJoined = true): number[] {
  const all = new Set(fields);
  for (const index of all) {
    const field = plan.fields[index];
    const table = plan.tables.find(({ name }) => name === field?.table);
    if (field && "segment" in field.origin) all.add(field.origin.field);
    if (!table || table.role === "data") continue;
    const joins = isJoined ? table.on.flatMap(({ ours, theirs }) => [ours, theirs]) : [];
    for (const source of [...joins, ...listReferencedFields(table.where)]) all.add(source);
  }
  return [...all];
}

export interface Dependencies {
  fields: number[];
  tables: string[];
}

const dependencyCache = new WeakMap<Rule, Dependencies>();

function findDependencies(plan: Plan, rule: Rule): Dependencies {
  const queried = listReferencedTables(rule.check).map(({ table }) => table);
  if (rule.check.kind === "compare") queried.push(rule.check.table);
  const scopes = plan.tables
    .filter(({ name }) => [DATA, rule.table, ...queried].includes(name))
    .map(({ where }) => where);
  const isJoined = !["sql", "matches", "compare"].includes(rule.check.kind);
  const contextFields = expandSourceFields(plan, [
    ...listReferencedFields([scopes, rule.guards]),
    ...("on" in rule.check ? rule.check.on.map(({ ours }) => ours) : []),
  ]);
  const fields =
    rule.check.kind === "shape"
      ? []
      : [...new Set([...expandSourceFields(plan, listCheckedFields(rule), isJoined), ...contextFields])];
  return {
    fields,
    tables: [...new Set([DATA, rule.table, ...queried, ...fields.map((field) => plan.fields[field]?.table ?? DATA)])],
  };
}

export function getDependencies(plan: Plan, rule: Rule): Dependencies {
  const dependencies = dependencyCache.get(rule) ?? findDependencies(plan, rule);
  dependencyCache.set(rule, dependencies);
  return dependencies;
}

/** Returns the tables that the rule's message, link, evidence, `segment_by`, owner and fix read. */
export function listDisplayedTables(plan: Plan, { message, link, evidence, segmentBy, ownerBy, fix }: Rule): string[] {
  const named = [...(message ?? []), ...(link ?? [])].flatMap((piece) =>
    typeof piece === "object" && "field" in piece ? [piece.field] : [],
  );
  return expandSourceFields(plan, [
    ...named,
    ...evidence,
    ...segmentBy,
    ...listReferencedFields([ownerBy, fix, message, link]),
  ]).map((field) => plan.fields[field]?.table ?? DATA);
}
