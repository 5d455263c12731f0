// Compiles `time_column` and `lookback`, and finds the rules that can be evaluated on some rows of a table.
import { DATA } from "../model/outline.ts";
import type { Catalog } from "./catalog.ts";
import { type DiagnosticContext, RulesetError } from "./diagnostics.ts";
import { listExpressions, listReferencedTables } from "./expressions/expression.ts";
import type { Field, Plan, Rule, TablePlan } from "./plan.ts";
import { resolveKeyFields } from "./tables.ts";

const SECONDS_BY_UNIT = { second: 1, minute: 60, hour: 3600, day: 86_400, week: 604_800 };
const LOOKBACK_PATTERN = /^(\d{1,5}) ?(second|minute|hour|day|week)s?$/i;

export function resolveTimeField(catalog: Catalog, name: string): number {
  const [index] = resolveKeyFields(catalog, DATA, [name]) as [number];
  const { origin, type, untyped } = catalog.getField(index);
  if ("cell" in origin && (untyped || type.name === "date" || type.name === "timestamp")) return index;
  throw new RulesetError(`time_column must be a column of type date or timestamp, and "${name}" is not.`);
}

export function parseLookbackSeconds(text: string): number {
  const [, count, unit] = LOOKBACK_PATTERN.exec(text.trim()) ?? [];
  if (!unit) throw new RulesetError(`Expected a duration such as 2 days, 36 hours or 90 minutes, not "${text}".`);
  return Number(count) * SECONDS_BY_UNIT[unit.toLowerCase() as keyof typeof SECONDS_BY_UNIT];
}

const isDataColumn = ({ table, origin }: Field): boolean => table === DATA && "cell" in origin;

/** Why the source cannot be asked for the row of an anomaly, if it cannot. */
export function explainUnusableKey({ outline, tables, fields }: Plan): string | undefined {
  const key = (tables[0] as TablePlan).key.map((index) => fields[index] as Field);
  const sensitiveField = key.find(({ sensitive }) => sensitive);
  if (key.length === 0) return "the ruleset has no `key`";
  if (!outline.keyIsUnique) return "no `unique` or `grain` rule holds the `key` unique";
  if (sensitiveField) return `the key column ${sensitiveField.label} is sensitive`;
  return key.every(isDataColumn) ? undefined : "the `key` includes a part of a template";
}

export function validateLookback(plan: Plan, context: DiagnosticContext): void {
  const keyErrorCode = explainUnusableKey(plan);
  if (plan.timeField === null) context.report("`lookback` needs a `time_column`.");
  if (keyErrorCode) context.report(`\`lookback\` needs a unique key that is not sensitive, but ${keyErrorCode}.`);
}

/** The rows that are equal in `fields` must be evaluated together. */
export interface RuleGrouping {
  fields: number[];
  matchesMissing: boolean;
}

function listOwnGroupings(plan: Plan, { check, guards }: Rule): RuleGrouping[] | undefined {
  const readsOtherRows =
    listExpressions([check, guards]).some((node) => node.kind === "aggregate" && !node.items) ||
    listReferencedTables([check, guards]).some(({ table }) => table === DATA) ||
    (check.kind === "matches" && check.table === DATA);
  if (readsOtherRows || check.kind === "aggregate" || check.kind === "sql") return undefined;
  if (check.kind !== "grain" && check.kind !== "determines") return [];
  const fields = check.kind === "grain" ? check.fields : check.from;
  if (!fields.every((index) => isDataColumn(plan.fields[index] as Field))) return undefined;
  return [{ fields, matchesMissing: !check.skipMissing }];
}

/** By rule id, the groupings of the rule and of those that it needs. A rule that reads the whole table has no entry. */
export function getRuleGroupings(plan: Plan): Map<string, RuleGrouping[]> {
  const groupingsByRule = new Map<string, RuleGrouping[]>();
  for (const rule of plan.rules) {
    const needed = rule.guards.flatMap(({ needs }) => needs.map((id) => groupingsByRule.get(id)));
    const groupings = [listOwnGroupings(plan, rule), ...needed];
    if (groupings.every((list) => list !== undefined)) groupingsByRule.set(rule.id, [...new Set(groupings.flat())]);
  }
  return groupingsByRule;
}
