// Binds the FROM clause of a query.
import { foldName } from "../../lib/fold-name.ts";
import { RulesetError } from "../diagnostics.ts";
import { parseInterval } from "../interval.ts";
import { BOOLEAN, INTEGER, INTERVAL, isTime, TIMESTAMP, type ValueType } from "../value-type.ts";
import { expectArray } from "./array-types.ts";
import { createInteger, expectArguments } from "./calls.ts";
import { call, createLiteral, type Expression, type Relation } from "./expression.ts";
import type { Binder } from "./functions/definition.ts";
import { getNames, type SyntaxNode, unwrapNode } from "./parse.ts";
import {
  addDerivedRelation,
  createQueryScope,
  type QueryContext,
  type QueryScope,
  resolveColumn,
} from "./query-names.ts";
import { SET_FUNCTION } from "./refusals.ts";
import { convertExpression, expectTime, unifyTypes } from "./typing.ts";

const TRUE = createLiteral("true", BOOLEAN);

/** By function, the array of the rows that it returns. */
const ARRAY_BY_FUNCTION: Record<string, string> = {
  jsonb_array_elements: "json_elements(require($1::jsonb, jsonb_typeof($1) = 'array'))",
  jsonb_array_elements_text: "json_texts(json_elements(require($1::jsonb, jsonb_typeof($1) = 'array')))",
  jsonb_object_keys: "json_keys(require($1::jsonb, jsonb_typeof($1) = 'object'))",
};

interface RowSource {
  array: Expression;
  /** Computes the returned value from an element of `array`. */
  mapElement?(element: Expression): Expression;
}

function bindSeries(args: Expression[], binder: Binder): RowSource {
  expectArguments("generate_series", args.length, 2, 3);
  const [first, last, rawStep = createInteger(1)] = args as [Expression, Expression, Expression?];
  if (!isTime(first.type) && !isTime(last.type) && rawStep.type.name !== "interval" && rawStep.type.name !== "text") {
    const array = binder.expand("series_indexes(floor(($2 - $1) / $3))", first, last, rawStep);
    return { array, mapElement: (index) => binder.expand("$1 + $2 * $3", first, index, rawStep) };
  }
  const times = unifyTypes(
    [first, last].map((time) => expectTime(time, binder)),
    binder,
    false,
  );
  const [start, end] = times.map((time) =>
    time.type.name === "date" ? convertExpression(time, TIMESTAMP, binder) : time,
  ) as [Expression, Expression];
  const step = convertExpression(rawStep, INTERVAL, binder);
  const parts = step.kind === "literal" ? parseInterval(step.text ?? "") : undefined;
  const counts = parts ? [parts.months, parts.days, Number(parts.microseconds)].filter(Boolean) : [];
  if (!parts || counts.length !== 1 || parts.months < 0)
    throw new RulesetError(
      "The step of generate_series() is written out with one unit, as in INTERVAL '1 day'.",
      "generate_series",
    );
  const zone = parts.days ? "::timestamp" : "";
  // PostgreSQL adds months one step at a time, so a series that starts after the 28th drifts to an earlier day.
  const lastIndex = parts.months
    ? `require(CASE WHEN $2 < $1 THEN -1 ELSE div(extract(year FROM age($2, $1)) * 12 + extract(month FROM age($2, $1)), interval_months($3)) END, day($1) <= 28)`
    : `floor((epoch_microseconds($2${zone}) - epoch_microseconds($1${zone})) / interval_span($3))`;
  return {
    array: binder.expand(`series_indexes(${lastIndex})`, start, end, step),
    mapElement: (index) => binder.expand("$1 + $2 * $3", start, index, step),
  };
}

function bindRowSource(name: string, args: Expression[], binder: Binder): RowSource {
  if (name === "generate_series") return bindSeries(args, binder);
  if (name.endsWith("_to_table")) return { array: binder.call(name.replace("table", "array"), ...args) };
  expectArguments(name, args.length, 1);
  const template = ARRAY_BY_FUNCTION[name.replace("json_", "jsonb_")];
  return { array: template ? binder.expand(template, ...args) : expectArray(args[0] as Expression, binder) };
}

export const isSetFunction = (node: SyntaxNode): boolean =>
  SET_FUNCTION.test(getNames(node.FuncCall?.funcname).join("."));

/** Adds the rows of a set-returning function to `queryScope`. Its arguments can read the columns of `visible`. */
export function bindSetFunction(
  node: SyntaxNode,
  alias: SyntaxNode | undefined,
  hasOrdinality: boolean,
  queryScope: QueryScope,
  visible: QueryScope,
  context: QueryContext,
): Relation {
  const name = getNames(node.FuncCall?.funcname).join(".");
  if (!isSetFunction(node))
    throw new RulesetError(
      "A query can read only `data`, the ruleset's tables, VALUES, unnest(), generate_series(), and the functions that split text or JSON into rows.",
      "FROM",
    );
  const binder = context.createBinder(visible);
  const { array, mapElement } = bindRowSource(name, (node.FuncCall.args ?? []).map(binder.bind), binder);
  const id = context.allocateId();
  const createOutput = (index: number, type: ValueType): Expression => ({ kind: "output", relation: id, index, type });
  const element = createOutput(0, array.type.element as ValueType);
  const value = mapElement?.(element) ?? element;
  const aliasName: string = alias?.aliasname ?? name;
  const [valueName = name.includes("elements") ? "value" : aliasName, ordinalName = "ordinality"] = getNames(
    alias?.colnames,
  );
  const outputs = [
    { name: valueName, value },
    ...(hasOrdinality ? [{ name: ordinalName, value: call("widen", [createOutput(1, INTEGER)], INTEGER) }] : []),
  ];
  queryScope.sources.push({ alias: aliasName, id, outputs, open: [], isFunction: true });
  // The alias of a function with one column also names that column.
  if (!hasOrdinality && valueName !== aliasName) queryScope.merged.push({ name: aliasName, value });
  return { form: "unnest", id, array };
}

export const buildCrossJoin = (left: Relation | null, right: Relation): Relation =>
  left ? { form: "join", join: "INNER", left, right, on: TRUE } : right;

function bindJoin(node: SyntaxNode, queryScope: QueryScope, visible: QueryScope, context: QueryContext): Relation {
  if (node.isNatural || node.alias)
    throw new RulesetError("A join takes no NATURAL and no alias. List its columns with USING or ON.", "JOIN");
  const join = node.jointype.replace("JOIN_", "");
  const [leftScope, rightScope] = [createQueryScope(queryScope.outer), createQueryScope(queryScope.outer)];
  const left = bindRelation(node.larg, leftScope, visible, context);
  const right = bindRelation(node.rarg, rightScope, { ...leftScope, outer: visible }, context);
  const binder = context.createBinder(queryScope);
  const conditions = getNames(node.usingClause).map((name) => {
    const sides = [leftScope, rightScope].map((side) => resolveColumn(context.catalog, side, [name], []));
    const value = join === "FULL" ? binder.call("coalesce", ...sides) : sides[join === "RIGHT" ? 1 : 0];
    queryScope.merged.push({ name, value: value as Expression });
    return binder.call("=", ...sides);
  });
  queryScope.sources.push(...leftScope.sources, ...rightScope.sources);
  queryScope.merged.push(...leftScope.merged, ...rightScope.merged);
  if (node.quals) conditions.push(convertExpression(binder.bind(node.quals), BOOLEAN, binder));
  return { form: "join", join, left, right, on: conditions.length > 0 ? call("and", conditions) : TRUE };
}

function bindTable(node: SyntaxNode, queryScope: QueryScope, context: QueryContext): Relation {
  const alias = node.alias?.aliasname ?? node.relname;
  const names = getNames(node.alias?.colnames);
  const definition = context.definitions.findLast(({ name }) => foldName(name) === foldName(node.relname));
  if (node.schemaname || (names.length > 0 && !definition))
    throw new RulesetError("A `sql` rule can read only `data` and the ruleset's tables.", "FROM");
  if (definition) {
    const bound = context.bindQuery(definition.node, definition.earlier, null);
    return addDerivedRelation(bound, context.allocateId(), queryScope, alias, [
      ...names,
      ...definition.aliases.slice(names.length),
    ]);
  }
  const { plan, knownColumns } = context.catalog.getTable(node.relname);
  const id = context.allocateId();
  queryScope.sources.push({ alias, id, table: plan.name, outputs: [], open: knownColumns ? [] : [plan.name] });
  return { form: "table", id, table: plan.name };
}

/** Adds a relation to the sources of `queryScope`. A LATERAL subquery or a function can read those of `visible`. */
export function bindRelation(
  node: SyntaxNode,
  queryScope: QueryScope,
  visible: QueryScope,
  context: QueryContext,
): Relation {
  const [tag, body] = unwrapNode(node);
  if (tag === "JoinExpr") return bindJoin(body, queryScope, visible, context);
  if (tag === "RangeVar") return bindTable(body, queryScope, context);
  if (tag === "RangeFunction" && body.functions.length === 1)
    return bindSetFunction(
      body.functions[0].List.items[0],
      body.alias,
      Boolean(body.ordinality),
      queryScope,
      visible,
      context,
    );
  if (tag !== "RangeSubselect")
    throw new RulesetError("A `sql` rule can read only `data` and the ruleset's tables, with no samples.", "FROM");
  const bound = context.bindQuery(
    body.subquery.SelectStmt,
    context.definitions,
    body.lateral ? visible : queryScope.outer,
  );
  const relation = addDerivedRelation(
    bound,
    context.allocateId(),
    queryScope,
    body.alias?.aliasname,
    getNames(body.alias?.colnames),
  );
  return body.lateral ? ({ ...relation, isLateral: true } as Relation) : relation;
}
