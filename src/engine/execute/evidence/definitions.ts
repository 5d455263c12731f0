// What each rule reads, and a hash that changes when its meaning does.
import { hash } from "node:crypto";
import { DATA, type RuleDefinition } from "../../../model/outline.ts";
import type { ParameterValues } from "../../../model/table.ts";
import { listReferencedParams } from "../../../rules/expressions/expression.ts";
import type { Field, Plan, Rule, TablePlan } from "../../../rules/plan.ts";
import { getDependencies } from "../../compile/dependencies.ts";

/** The properties of a check or expression that hold field indexes, which differ between versions of a ruleset. */
const FIELD_PROPERTIES = new Set(["field", "fields", "from", "to", "by", "ours", "theirs", "lookupField"]);

function serializeWithFields(plan: Plan, tree: unknown): string {
  const describeField = (index: unknown): unknown => {
    if (typeof index !== "number") return index;
    const { label, type, format, missing, template } = plan.fields[index] as Field;
    return [label, type, format, missing, template];
  };
  return JSON.stringify(tree, (name, value) => {
    // Both follow from the calls that produce the value.
    if (name === "isLocal" || name === "promotesTo") return undefined;
    if (!FIELD_PROPERTIES.has(name)) return value;
    return Array.isArray(value) ? value.map(describeField) : describeField(value);
  });
}

const hashText = (text: string): string => hash("sha256", text).slice(0, 16);

/** Changes with the ruleset's `where`. */
export const hashScope = (plan: Plan): string => hashText(serializeWithFields(plan, plan.tables[0]?.where));

type StaticDefinition = RuleDefinition & { lookups: string[]; params: string[] };

function describeRule(plan: Plan, rule: Rule, isAboutRow: boolean): StaticDefinition {
  const dependencies = getDependencies(plan, rule);
  const tables = plan.tables.filter(({ name }) => dependencies.tables.includes(name));
  const itemKey = rule.table === DATA ? [] : (tables.find(({ name }) => name === rule.table) as TablePlan).key;
  const fields = [...dependencies.fields, ...itemKey].map((index) => plan.fields[index] as Field);
  const conditions = [rule.check, rule.guards, tables.map(({ where, on, parseOptions }) => [where, on, parseOptions])];
  const params = listReferencedParams(conditions);
  const readsOtherTable = tables.some(({ name, lookup }) => name !== DATA && name !== rule.table && !lookup);
  const isConstant = (name: string) => plan.params.some((param) => param.name === name && !param.derived);
  return {
    hash: hashText(serializeWithFields(plan, [conditions, plan.params.filter(({ name }) => params.includes(name))])),
    dataColumns: fields.filter(({ table }) => table === DATA).map(({ label }) => label),
    otherColumns: fields.filter(({ table }) => table !== DATA).map(({ label }) => label),
    readsOtherTable,
    dependsOnContext: readsOtherTable || !isAboutRow || !params.every(isConstant),
    lookups: tables.flatMap(({ lookup }) => lookup ?? []),
    // A stored hash of a sensitive value could be reversed by guessing.
    params: params.filter((name) => !plan.params.some((param) => param.name === name && param.sensitive)),
  };
}

const staticDefinitions = new WeakMap<Plan, Map<string, StaticDefinition>>();

/** By rule id. `params` are the run's overrides. Built-in rules about a whole table have no definition. */
export function getRuleDefinitions(
  plan: Plan,
  lookupVersions: Record<string, number> = {},
  params: ParameterValues = {},
): Map<string, RuleDefinition> {
  const definitions = staticDefinitions.getOrInsertComputed(plan, () => {
    const rowRules = new Set(plan.outline.rules.filter(({ about }) => about === "row").map(({ id }) => id));
    return new Map(plan.rules.map((rule) => [rule.id, describeRule(plan, rule, rowRules.has(rule.id))]));
  });
  return new Map(
    Array.from(definitions, ([id, definition]) => {
      const overrides = definition.params.filter((name) => Object.hasOwn(params, name)).map((name) => params[name]);
      const inputs = [...definition.lookups.map((lookup) => lookupVersions[lookup]), ...overrides];
      if (inputs.length === 0) return [id, definition];
      return [id, { ...definition, hash: hashText(definition.hash + JSON.stringify(inputs)) }];
    }),
  );
}
