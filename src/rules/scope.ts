// Resolves names in expressions over one table's rows, and validates where each kind of expression is allowed.
import { didYouMean } from "../lib/nearest-match.ts";
import { DATA } from "../model/outline.ts";
import type { Catalog } from "./catalog.ts";
import { RulesetError } from "./diagnostics.ts";
import { isGroupAggregate } from "./expressions/aggregates.ts";
import { bindExpression } from "./expressions/bind.ts";
import { checkRegex } from "./expressions/duckdb-parser.ts";
import {
  type Expression,
  listExpressions,
  listOuterExpressions,
  listReferencedFields,
} from "./expressions/expression.ts";
import type { Scope } from "./expressions/node-binder.ts";
import { parseExpression } from "./expressions/parse.ts";
import { allowSubqueries } from "./expressions/query.ts";
import { convertExpression } from "./expressions/typing.ts";
import { BOOLEAN, DATE, TEXT, TIMESTAMP, type ValueType } from "./value-type.ts";

export const clockParams: Record<string, ValueType> = { today: DATE, now: TIMESTAMP };

/** `table` is null where only parameters can be read. `otherTables` can be referenced by qualified names. */
export function createScope(catalog: Catalog, table: string | null, otherTables: string[] = []): Scope {
  return {
    column(names) {
      if (table === null)
        throw new RulesetError(`Only parameters can be read here, not the column "${names.join(".")}".`, names[0]);
      return catalog.createReference(resolveField(catalog, table, otherTables, names));
    },
    param(rawName, asList) {
      const name = [...Object.keys(clockParams), ...catalog.params.keys()].find(
        (known) => known.toLowerCase() === rawName.toLowerCase(),
      );
      if (!name) {
        throw new RulesetError(
          `Unknown parameter $${rawName}.${didYouMean(rawName, [...catalog.params.keys(), "today", "now"])}`,
          `$${rawName}`,
        );
      }
      if (asList !== Boolean(catalog.params.get(name)?.isList)) {
        throw new RulesetError(
          asList ? `$${name} is one value, not a list.` : `$${name} is a list: use IN $${name}.`,
          `$${rawName}`,
        );
      }
      return {
        kind: "param",
        name,
        type: catalog.params.has(name) ? (catalog.paramTypes.get(name) ?? TEXT) : (clockParams[name] ?? TEXT),
      };
    },
    samples(name) {
      const param = catalog.params.get(name);
      return param && !catalog.paramTypes.has(name) ? [param.default ?? []].flat() : undefined;
    },
    describe(expression) {
      if (expression.kind === "param") return { name: `$${expression.name}` };
      if (expression.kind !== "field") return {};
      const field = catalog.getField(expression.field);
      if (!field.untyped) return { name: field.label };
      const declared = catalog.fields.filter((other) => other.declared && other.table === field.table);
      const suggestion = field.declared
        ? ""
        : didYouMean(
            field.name,
            declared.map(({ name }) => name),
          );
      return {
        name: field.label,
        advice: suggestion || ` A column is text until it is given a type under \`columns\`.`,
      };
    },
  };
}

/** The tables whose columns a rule of `table` can read. */
export function listJoinedTables(catalog: Catalog, table: string): string[] {
  const plans = [...catalog.tables.values()].map(({ plan }) => plan);
  const joinedTables = plans.filter((plan) => plan.on.length > 0 || (plan.role === "nested" && table === DATA));
  return [DATA, ...joinedTables.map(({ name }) => name)];
}

function resolveField(catalog: Catalog, table: string, otherTables: string[], names: string[]): number {
  const [first = "", ...rest] = names;
  const qualifiedName = names.join(".");
  if (catalog.hasColumn(table, qualifiedName)) return catalog.resolveField(table, qualifiedName);
  if (rest.length === 0) {
    const isItems = otherTables.includes(first) && catalog.getTable(first).plan.role === "nested";
    return isItems ? catalog.resolveField(first, "*") : catalog.resolveField(table, first);
  }
  const { name } = catalog.getTable(first).plan;
  if (name === table || otherTables.includes(name)) return catalog.resolveField(name, rest.join("."));
  throw new RulesetError(
    `The columns of ${name} cannot be read here. A table lends them to the data's rules when it has \`on\`.`,
    first,
  );
}

/** Resolves a column name outside an expression, where it may contain dots and spaces without quotes. */
export function resolveFieldName(catalog: Catalog, table: string, rawName: string): number {
  const name = catalog.hasColumn(table, rawName) ? rawName : rawName.replace(/^"(.*)"$/s, "$1");
  const [first = "", ...rest] = name.split(".");
  const isQualified = rest.length > 0 && catalog.findTable(first) !== undefined;
  const index = resolveField(
    catalog,
    table,
    listJoinedTables(catalog, table),
    isQualified ? [first, rest.join(".")] : [name],
  );
  const field = catalog.getField(index);
  if (field.table === table || catalog.getTable(field.table).plan.role !== "nested") return index;
  throw new RulesetError(`A record has many ${field.label}: name it in the rules of ${field.table}.`, first);
}

export interface AllowedExpressions {
  windows?: boolean;
  aggregates?: boolean;
  subqueries?: boolean;
}

export async function checkPatterns(tree: unknown): Promise<void> {
  for (const node of listExpressions(tree)) {
    const pattern = node.kind === "call" && node.name.startsWith("regexp_") ? node.args[1] : undefined;
    if (pattern?.kind === "literal") await checkRegex(pattern.text ?? "");
  }
}

function rejectMisplaced(
  catalog: Catalog,
  table: string | null,
  expression: Expression,
  allowed: AllowedExpressions,
): void {
  const findNestedTable = (fields: number[]): string | undefined =>
    fields
      .map((field) => catalog.getField(field).table)
      .find((name) => name !== table && catalog.getTable(name).plan.role === "nested");
  for (const node of listOuterExpressions(expression, (outer) => !(outer.kind === "aggregate" && outer.items))) {
    const items = node.kind === "field" ? findNestedTable([node.field]) : undefined;
    if (items)
      throw new RulesetError(
        `A record has many ${items}: use sum(), count() or the like, or that table's own rules.`,
        items,
      );
  }
  if (!allowed.aggregates && listExpressions(expression).some(({ kind }) => kind === "previous"))
    throw new RulesetError("previous() belongs in an `aggregate` rule.", "previous");
  for (const node of listOuterExpressions(expression)) {
    if (node.kind !== "aggregate" || node.items || (node.over ? allowed.windows : allowed.aggregates)) continue;
    const hint = allowed.windows ? "Add OVER (), or use an `aggregate` rule." : "It cannot stand here.";
    throw new RulesetError(`${node.name}() looks at other rows. ${hint}`, node.name);
  }
}

export async function compileExpression(
  catalog: Catalog,
  table: string | null,
  text: string,
  allowed: AllowedExpressions = {},
  otherTables?: string[],
): Promise<Expression> {
  const scope = createScope(catalog, table, otherTables ?? (table === null ? [] : listJoinedTables(catalog, table)));
  const expression = bindExpression(
    await parseExpression(text),
    allowed.subqueries ? allowSubqueries(catalog, scope) : scope,
  );
  for (const node of listOuterExpressions(expression).filter(isGroupAggregate)) {
    const tables = listReferencedFields(node).map((field) => catalog.getTable(catalog.getField(field).table).plan);
    const items = tables.find(({ name, role }) => role === "nested" && name !== table);
    if (items && node.kind === "aggregate") node.items = items.name;
  }
  rejectMisplaced(catalog, table, expression, allowed);
  await checkPatterns(expression);
  return expression;
}

export async function compileCondition(...args: Parameters<typeof compileExpression>): Promise<Expression> {
  return convertExpression(await compileExpression(...args), BOOLEAN, createScope(args[0], null));
}
