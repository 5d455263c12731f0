// A `compare` rule reads the columns that both tables have, which are known only once a run has read their headers.
import { foldName } from "../lib/fold-name.ts";
import { DATA } from "../model/outline.ts";
import type { Query } from "./expressions/expression.ts";
import type { Check, Comparison, Field, JoinPair, Plan, Rule, TablePlan } from "./plan.ts";
import { propagateSensitivity } from "./sensitivity.ts";
import { TEXT } from "./value-type.ts";

export const getComparison = (check: Check): Comparison | undefined =>
  check.kind === "compare" ? check : check.kind === "sql" ? check.comparison : undefined;

export const hasOpenComparison = ({ rules }: Pick<Plan, "rules">): boolean =>
  rules.some(({ check }) => getComparison(check)?.shared);

export const listPairFields = (pairs: JoinPair[]): number[] => pairs.flatMap(({ ours, theirs }) => [ours, theirs]);

/** Selects the other table's side of `on`, under the data's column names. */
export function buildKeyQuery(fields: Field[], { table, on }: Comparison): Query {
  const outputs = on.map(({ ours, theirs }) => ({
    name: (fields[ours] as Field).name,
    value: { kind: "field" as const, field: theirs, relation: 0, type: (fields[theirs] as Field).type },
  }));
  const clauses = { where: null, groupBy: null, having: null, order: [], limit: null, offset: null };
  return { form: "select", outputs, from: { form: "table", id: 0, table }, distinct: true, ...clauses };
}

/** A column of an input, with its index in the table's `read.columns`. */
interface InputColumn {
  cell: number;
  names: string[];
}

function resolveField(plan: Plan, table: TablePlan, { cell }: InputColumn, missing: string[]): number {
  const index = plan.fields.findIndex(
    (field) =>
      field.table === table.name && "cell" in field.origin && field.origin.cell === cell && !field.isIdentityOnly,
  );
  if (index >= 0) return index;
  const name = table.read.columns[cell]?.name ?? "";
  const label = table.name === DATA ? name : `${table.label}.${name}`;
  const flags = { sensitive: false, declared: false, untyped: true, expected: false, isComparisonOnly: true as const };
  const parsing = { type: TEXT, format: null, missing, template: null };
  return (
    plan.fields.push({ table: table.name, name, label, origin: { cell }, renamedFrom: [], ...parsing, ...flags }) - 1
  );
}

function expandRule(plan: Plan, rule: Rule, hasColumn: (table: string, cell: number) => boolean): void {
  const comparison = getComparison(rule.check);
  if (!comparison?.shared) return;
  const { on, pairs, shared } = comparison;
  const [data, other] = [DATA, comparison.table].map((name) => plan.tables.find((table) => table.name === name)) as [
    TablePlan,
    TablePlan,
  ];
  const listColumns = ({ name: table, read }: TablePlan): InputColumn[] =>
    read.columns.flatMap(({ name, aliases }, cell) =>
      hasColumn(table, cell) ? { cell, names: [name, ...aliases].map(foldName) } : [],
    );
  const theirColumns = new Map(listColumns(other).flatMap((column) => column.names.map((name) => [name, column])));
  const usedFields = listPairFields([...on, ...pairs]);
  const added = listColumns(data).flatMap((column) => {
    const partner = column.names.map((name) => theirColumns.get(name)).find(Boolean);
    if (!partner || column.names.some((name) => shared.excludedNames.includes(name))) return [];
    const ours = resolveField(plan, data, column, shared.ourMissing);
    const missing = [...shared.theirMissing, ...(plan.fields[ours] as Field).missing];
    return usedFields.includes(ours) ? [] : [{ ours, theirs: resolveField(plan, other, partner, missing) }];
  });
  const expanded = on.length > 0 ? { pairs: [...pairs, ...added] } : { on: added };
  rule.checkedFields = [...new Set([...rule.checkedFields, ...listPairFields(added)])];
  if (rule.check.kind === "compare") rule.check = { ...rule.check, ...expanded };
  else {
    const resolved = { ...comparison, ...expanded };
    rule.check = { kind: "sql", query: buildKeyQuery(plan.fields, resolved), comparison: resolved };
  }
}

/**
 * Returns a copy of `original` whose comparisons have every shared column. By table, `otherNames` are the columns that
 * follow the requested ones.
 */
export function expandComparisons(
  original: Plan,
  otherNames: Map<string, string[]>,
  hasColumn: (table: string, cell: number) => boolean,
): Plan {
  const plan = structuredClone(original);
  for (const { name, read } of plan.tables)
    read.columns.push(...(otherNames.get(name) ?? []).map((columnName) => ({ name: columnName, aliases: [] })));
  for (const rule of plan.rules) expandRule(plan, rule, hasColumn);
  propagateSensitivity(plan);
  return plan;
}

/** Returns the plan of a run in which every table has its requested columns and `foldedNames`. */
export function assumeSharedColumns(plan: Plan, foldedNames: string[]): Plan {
  if (!hasOpenComparison(plan)) return plan;
  const otherNames = plan.tables.map(({ name, read }) => {
    const requested = new Set(read.columns.flatMap((column) => [column.name, ...column.aliases]).map(foldName));
    return [name, [...new Set(foldedNames).difference(requested)]] as [string, string[]];
  });
  return expandComparisons(plan, new Map(otherNames), () => true);
}
