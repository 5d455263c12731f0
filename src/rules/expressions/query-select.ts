// Binds one SELECT: its outputs, grouping, order and limits.
import { foldName } from "../../lib/fold-name.ts";
import { didYouMean } from "../../lib/nearest-match.ts";
import { RulesetError } from "../diagnostics.ts";
import { BOOLEAN, INTEGER } from "../value-type.ts";
import { findUngroupedExpression, isGroupAggregate } from "./aggregates.ts";
import { createInteger } from "./calls.ts";
import { call, type Expression, listExpressions, type Output, type Relation, type Select } from "./expression.ts";
import type { NodeBinder } from "./node-binder.ts";
import { getNames, type SyntaxNode, unwrapNode } from "./parse.ts";
import {
  type BoundQuery,
  createQueryScope,
  expandStar,
  findOutput,
  type QueryContext,
  type QueryScope,
  type QuerySource,
  wrapQuery,
} from "./query-names.ts";
import { bindRelation, bindSetFunction, buildCrossJoin, isSetFunction } from "./query-relations.ts";
import { convertExpression } from "./typing.ts";
import { bindOrdering, toComparable } from "./windows.ts";

export interface SelectContext extends QueryContext {
  /** It is the query of a `sql` rule, in which `*` only displays columns. */
  isRoot: boolean;
  /** Its outputs name those of a `sql` rule, and so are part of the identity of the rule's anomalies. */
  namesOutputs: boolean;
  createBinder(queryScope: QueryScope, aliases?: Output[], windows?: SyntaxNode[]): NodeBinder;
}

function parseRowCount(node: SyntaxNode | undefined): number | null {
  if (!node || node.A_Const?.isnull) return null;
  const text = node.A_Const?.ival ? String(node.A_Const.ival.ival ?? 0) : node.A_Const?.fval?.fval;
  if (/^\d{1,15}$/.test(text ?? "")) return Number(text);
  throw new RulesetError("LIMIT and OFFSET take a number, written out.", "LIMIT");
}

export function parseLimits(node: SyntaxNode): Pick<Select, "limit" | "offset"> {
  if (node.limitOption === "LIMIT_OPTION_WITH_TIES")
    throw new RulesetError("There is no WITH TIES. Filter a subquery by rank() instead.", "TIES");
  return { limit: parseRowCount(node.limitCount), offset: parseRowCount(node.limitOffset) };
}

/** Returns the output that an ORDER BY or DISTINCT ON item names, by its position or its name. */
export function findReferencedOutput(node: SyntaxNode, outputs: Output[]): Expression | undefined {
  const [name, qualified] = getNames(node.ColumnRef?.fields);
  if (!node.A_Const?.ival) return name && !qualified ? findOutput(outputs, name) : undefined;
  const output = outputs[(node.A_Const.ival.ival ?? 0) - 1];
  if (!output)
    throw new RulesetError(`The query returns ${outputs.length} columns, and has none at this position.`, "BY");
  return output.value;
}

/** The names that stored anomalies are identified by differ from the parser's for these functions. */
const ROOT_NAMES: Record<string, string> = { btrim: "trim", extract: "date" };

function getOutputName(node: SyntaxNode, isRoot: boolean): string | undefined {
  const [tag, body] = unwrapNode(node);
  if (tag === "ColumnRef") return getNames(body.fields).at(-1);
  if (tag === "MinMaxExpr") return body.op.slice(3).toLowerCase();
  if (body.kind === "AEXPR_NULLIF") return "nullif";
  if (tag === "TypeCast") return isRoot ? undefined : getOutputName(body.arg, isRoot);
  const name = getNames(body.funcname).at(-1);
  return isRoot && name ? (ROOT_NAMES[name] ?? /^[a-z]+/.exec(name)?.[0]) : name;
}

function resolveStarSources(tableName: string | undefined, { sources }: QueryScope): QuerySource[] {
  const selected = sources.filter(({ alias }) => !tableName || foldName(alias) === foldName(tableName));
  if (selected.length > 0) return selected;
  throw new RulesetError(
    `Unknown table "${tableName ?? ""}".${didYouMean(
      tableName ?? "",
      sources.map(({ alias }) => alias),
    )}`,
    "*",
  );
}

const listOwnAggregates = (tree: unknown): Expression[] =>
  listExpressions(tree, ({ kind }) => kind !== "subquery").filter(({ kind }) => kind === "aggregate");

/** Keeps the first row of each group of `keys`, by numbering the rows in a subquery. */
function applyDistinctOn(select: Select, keys: Expression[], id: number): Select {
  const { outputs, order, limit, offset } = select;
  const over = { partition: keys.map(toComparable), order };
  const rowNumber: Expression = {
    kind: "aggregate",
    name: "row_number",
    args: [],
    distinct: false,
    label: "",
    over,
    type: INTEGER,
  };
  const extras = [rowNumber, ...order.map(({ value }) => value)].map((value) => ({ name: "", value }));
  const inner = { ...select, outputs: [...outputs, ...extras], order: [], limit: null, offset: null };
  const outer = wrapQuery({ query: inner, open: [] }, id);
  const [position, ...orderValues] = outer.outputs.splice(outputs.length).map(({ value }) => value);
  const outerOrder = order.map((ordering, index) => ({ ...ordering, value: orderValues[index] as Expression }));
  const isLimited = limit !== null || offset !== null;
  return {
    ...outer,
    where: call("=", [position as Expression, createInteger(1)]),
    order: isLimited ? outerOrder : [],
    limit,
    offset,
  };
}

export function bindSelect(node: SyntaxNode, outer: QueryScope | null, context: SelectContext): BoundQuery {
  const queryScope = createQueryScope(outer);
  let from: Relation | null = null;
  const addRelation = (bindItem: (itemScope: QueryScope) => Relation): QueryScope => {
    const itemScope = createQueryScope(outer);
    from = buildCrossJoin(from, bindItem(itemScope));
    return itemScope;
  };
  for (const item of node.fromClause ?? []) {
    const { sources, merged } = addRelation((itemScope) => bindRelation(item, itemScope, queryScope, context));
    queryScope.sources.push(...sources);
    queryScope.merged.push(...merged);
  }
  const binder = context.createBinder(queryScope, [], node.windowClause);
  const where = node.whereClause ? convertExpression(binder.bind(node.whereClause), BOOLEAN, binder) : null;

  const open: string[] = [];
  const aliases: Output[] = [];
  const targets: SyntaxNode[] = (node.targetList ?? []).map(({ ResTarget }: SyntaxNode) => ResTarget);
  if (targets.filter(({ val }) => isSetFunction(val)).length > 1)
    throw new RulesetError("Only one output can return rows. Move the functions to the FROM clause.", "SELECT");
  queryScope.isSelecting = true;
  const outputs = targets.flatMap(({ name, val }, index): Output[] => {
    if (val.ColumnRef?.fields.at(-1).A_Star) {
      const sources = resolveStarSources(getNames(val.ColumnRef.fields).at(-2), queryScope);
      open.push(...sources.flatMap((source) => source.open));
      return sources.flatMap((source) => expandStar(context.catalog, source, context.isRoot));
    }
    const value = isSetFunction(val)
      ? addRelation((itemScope) => bindSetFunction(val, undefined, false, itemScope, queryScope, context)).sources[0]
          ?.outputs[0]?.value
      : binder.bind(val);
    const output = {
      name: name ?? getOutputName(val, context.namesOutputs) ?? `column ${index + 1}`,
      value: value as Expression,
    };
    if (name) aliases.push(output);
    return [output];
  });

  queryScope.isSelecting = false;
  const { bind } = context.createBinder(queryScope, aliases, node.windowClause);
  const bindOrderItem = (item: SyntaxNode): Expression => findReferencedOutput(item, outputs) ?? bind(item);
  const having = node.havingClause ? convertExpression(bind(node.havingClause), BOOLEAN, binder) : null;
  const limits = parseLimits(node);
  const distinctKeys: Expression[] = (node.distinctClause ?? [])
    .filter((item: SyntaxNode) => Object.keys(item).length > 0)
    .map(bindOrderItem);
  const needsOrder = limits.limit !== null || limits.offset !== null || distinctKeys.length > 0;
  const order = needsOrder ? bindOrdering(node.sortClause ?? [], bindOrderItem) : [];
  const groups: Expression[] = (node.groupClause ?? [])
    .flatMap((item: SyntaxNode) => item.RowExpr?.args ?? [item])
    .map((item: SyntaxNode) => (item.A_Const?.ival ? bindOrderItem(item) : bind(item)));
  if (listOwnAggregates([where, groups, listJoinConditions(from)]).length > 0)
    throw new RulesetError("An aggregate or window cannot stand in WHERE, ON or GROUP BY. Use HAVING or a subquery.");
  const isGrouped = groups.length > 0 || Boolean(having) || listOwnAggregates([outputs, order]).some(isGroupAggregate);
  const ungrouped = isGrouped
    ? findUngroupedExpression(
        [outputs, having, order, distinctKeys],
        groups,
        queryScope.sources.map(({ id }) => id),
      )
    : undefined;
  if (ungrouped) {
    const { name } = binder.describe(ungrouped);
    throw new RulesetError(`${name ?? "Each column"} must be in GROUP BY or inside an aggregate.`, name);
  }
  const distinct = Boolean(node.distinctClause) && distinctKeys.length === 0;
  const select: Select = {
    form: "select",
    outputs,
    from,
    where,
    groupBy: isGrouped ? groups : null,
    having,
    distinct,
    order,
    ...limits,
  };
  return {
    query: distinctKeys.length > 0 ? applyDistinctOn(select, distinctKeys, context.allocateId()) : select,
    open,
  };
}

const listJoinConditions = (relation: Relation | null): Expression[] =>
  relation?.form === "join"
    ? [relation.on, ...listJoinConditions(relation.left), ...listJoinConditions(relation.right)]
    : [];
