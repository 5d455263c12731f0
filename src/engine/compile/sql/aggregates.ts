// Aggregate and window functions as SQL.
import type { Aggregation, Expression, FrameBound, Ordering, Window } from "../../../rules/expressions/expression.ts";
import type { AggregateDefinition, AggregateSite } from "../../../rules/expressions/functions/aggregate-definition.ts";
import { createUnsupportedError } from "../../../rules/expressions/functions/definition.ts";
import type { Arguments } from "../../../rules/expressions/functions/sql-helpers.ts";
import { findAggregate } from "../../../rules/expressions/functions.ts";
import type { ValueType } from "../../../rules/value-type.ts";
import { buildComparableSql } from "./cells.ts";
import { type RenderContext, type Rendered, render } from "./expression.ts";
import { buildCoalesceSql, buildIfSql, filterTruthy } from "./sql-builder.ts";

const getDefinition = ({ name }: Aggregation): AggregateDefinition => findAggregate(name) as AggregateDefinition;

/** Whether the result depends on row order, so that ties need a deterministic order. */
export function followsRowOrder(node: Aggregation): boolean {
  const { isPositional, selectsFromFrame } = getDefinition(node);
  return Boolean(node.over?.rows ?? isPositional ?? selectsFromFrame);
}

export function buildOrderSql(
  order: Ordering[],
  renderContext: RenderContext,
  valueSql: (ordering: Ordering) => string,
): string[] {
  return order.map((ordering) => {
    const { value, descending, nullsFirst } = ordering;
    const key = renderContext.getCollation([value]).buildSortKey(buildComparableSql(valueSql(ordering), value.type));
    return `${key}${descending ? " DESC" : ""} NULLS ${nullsFirst ? "FIRST" : "LAST"}`;
  });
}

function formatRowBound(offset: number | null, unbounded: string): string {
  if (offset === null) return `UNBOUNDED ${unbounded}`;
  return offset === 0 ? "CURRENT ROW" : `${Math.abs(offset)} ${offset < 0 ? "PRECEDING" : "FOLLOWING"}`;
}

function buildFrameSql({ rows, peers, exclude }: Window, renderContext: RenderContext): string | undefined {
  const isTrino = renderContext.sql.dialect.name === "trino";
  if (exclude && isTrino) throw createUnsupportedError("a window frame with EXCLUDE");
  const formatPeerBound = ({ direction, offset, isMonths }: FrameBound): string => {
    if (offset?.kind !== "literal") return direction === "CURRENT ROW" ? direction : `UNBOUNDED ${direction}`;
    if (isMonths) return `INTERVAL '${offset.text}' MONTH ${direction}`;
    return `${peers?.mode === "GROUPS" ? offset.text : render(offset, renderContext).sql} ${direction}`;
  };
  const bounds = rows
    ? [formatRowBound(rows[0], "PRECEDING"), formatRowBound(rows[1], "FOLLOWING")]
    : peers?.bounds.map(formatPeerBound);
  return bounds && `${peers?.mode ?? "ROWS"} BETWEEN ${bounds.join(" AND ")}${exclude ? ` EXCLUDE ${exclude}` : ""}`;
}

export interface WindowBase {
  /** Separates the rows that a rule skips from those that it evaluates. */
  partition: string[];
  /** Breaks ties. */
  order: string[];
}

/** `renderContext` renders the arguments per row. The returned `errorCode` is also an aggregate. */
export function renderAggregate(
  node: Aggregation & { type: ValueType },
  renderContext: RenderContext,
  base: WindowBase = { partition: [], order: [] },
): Rendered {
  const { sql } = renderContext;
  const definition = getDefinition(node);
  const errorCodes: string[] = [];
  const renderValue = (expression: Expression): string => {
    const { sql: value, errorCode } = render(expression, renderContext);
    if (errorCode) errorCodes.push(errorCode);
    return value;
  };
  const renderOrder = (order: Ordering[]): string[] =>
    buildOrderSql(order, renderContext, ({ value }) => renderValue(value));
  const buildGroupKey = (key: Expression): string =>
    renderContext.getCollation([key]).buildEqualityKey(buildComparableSql(renderValue(key), key.type));
  const filter = node.filter && render(node.filter, renderContext);
  let args = node.args.map((arg, index) => (node.distinct && index === 0 ? buildGroupKey(arg) : renderValue(arg)));
  let argumentOrder = renderOrder(node.order ?? []);
  let argumentErrorCode = buildCoalesceSql(errorCodes.splice(0));
  if (filter) {
    if (!definition.keepsMissing) args = [buildIfSql(filter.sql, args[0] ?? "1"), ...args.slice(1)];
    argumentErrorCode = buildCoalesceSql(
      filterTruthy([filter.errorCode, argumentErrorCode && buildIfSql(filter.sql, argumentErrorCode)]),
    );
  }
  // With DISTINCT, engines order only by the argument itself. It is also the order in which PostgreSQL gives the values.
  if (definition.isOrdered && node.distinct && !node.over) {
    const [{ descending = false, nullsFirst = false } = {}] = node.order ?? [];
    argumentOrder = [`${args[0]}${descending ? " DESC" : ""} NULLS ${nullsFirst ? "FIRST" : "LAST"}`];
  }

  let over = "";
  if (node.over) {
    if (node.distinct && sql.dialect.name === "trino")
      throw createUnsupportedError(`${node.name}(DISTINCT …) over a window`);
    const keys = [...base.partition, ...node.over.partition.map(buildGroupKey)];
    const orders = renderOrder(node.over.order);
    // Unless a frame counts rows, it includes all the rows that tie, so their order must not be part of the window's.
    if (node.over.rows || definition.isPositional) orders.push(...base.order);
    else if ((definition.selectsFromFrame || definition.isOrdered) && !node.distinct && sql.dialect.name === "duckdb")
      argumentOrder = base.order.length > 0 ? [...orders, ...base.order] : [];
    const clauses = [
      keys.length > 0 && `PARTITION BY ${keys.join(", ")}`,
      orders.length > 0 && `ORDER BY ${orders.join(", ")}`,
      !definition.isWindowOnly || definition.selectsFromFrame ? buildFrameSql(node.over, renderContext) : undefined,
    ];
    over = ` OVER (${filterTruthy(clauses).join(" ")})`;
  }
  const site: AggregateSite = {
    sql,
    type: node.type,
    types: node.args.map(({ type }) => type) as Arguments<ValueType>,
    isWindow: Boolean(node.over),
    filter: filter?.sql,
    aggregate(name, values, condition) {
      const orderBy = argumentOrder.length > 0 ? ` ORDER BY ${argumentOrder.join(", ")}` : "";
      return `${name}(${node.distinct ? "DISTINCT " : ""}${values.join(", ")}${orderBy})${condition ? ` FILTER (WHERE ${condition})` : ""}${over}`;
    },
  };
  const renderForm = definition[sql.dialect.name] ?? definition.sql;
  const buildCall = (values: string[]): string =>
    renderForm?.(values as Arguments<string>, site) ?? site.aggregate(node.name, values);
  const aggregated = definition.comparesValues
    ? renderContext
        .getCollation(node.args.slice(0, 1))
        .buildSelection(args.slice(0, 1), (values) => buildCall([...values, ...args.slice(1)]))
    : buildCall(args);
  const value = sql.cast(aggregated, node.type);
  // An error in a window key affects only its row. One in an argument affects every result that includes the row.
  const propagatedErrorCode =
    argumentErrorCode &&
    (["lag", "lead"].includes(node.name)
      ? buildCall([argumentErrorCode, ...args.slice(1, 2)])
      : `max(${argumentErrorCode})${over}`);
  // A mean is a quotient, and a sum of intervals is packed, so either can overflow without an error.
  const canOverflow =
    node.name === "avg" ? node.type.name !== "float" : node.name === "sum" && node.type.name === "interval";
  const overflow = canOverflow && buildIfSql(`${value} IS NULL AND ${site.aggregate("count", args)} > 0`, "'overflow'");
  const errorCode = buildCoalesceSql(filterTruthy([...errorCodes, propagatedErrorCode]));
  const anyErrorCode = buildCoalesceSql(filterTruthy([errorCode, overflow]));
  return { sql: errorCode ? buildIfSql(`${errorCode} IS NULL`, value) : value, errorCode: anyErrorCode };
}
