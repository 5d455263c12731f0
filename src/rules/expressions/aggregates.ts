// Binds calls of aggregate and window functions.
import { RulesetError } from "../diagnostics.ts";
import { BOOLEAN, type ValueType } from "../value-type.ts";
import { createLiteral, type Expression, listExpressions, type Ordering } from "./expression.ts";
import type { AggregateDefinition } from "./functions/aggregate-definition.ts";
import { findCanonicalName } from "./functions.ts";
import type { NodeBinder } from "./node-binder.ts";
import { bindRow } from "./operators.ts";
import { getNames, type SyntaxNode, unwrapNode } from "./parse.ts";
import { convertArguments } from "./signatures.ts";
import { convertExpression } from "./typing.ts";
import { bindOrdering, bindWindow, toComparable } from "./windows.ts";

/** Formats a short label for a metric that approximates its source text. `previous()` stores values under it. */
export function formatMetricLabel(node: SyntaxNode): string {
  const [tag, body] = unwrapNode(node);
  const formatAll = (nodes: (SyntaxNode | undefined)[]): string[] =>
    nodes.flatMap((child) => (child ? formatMetricLabel(child) : []));
  switch (tag) {
    case "ColumnRef":
      return getNames(body.fields).join(".");
    case "A_Const":
      return String(
        body.sval?.sval ??
          body.fval?.fval ??
          body.ival?.ival ??
          (body.boolval ? Boolean(body.boolval.boolval) : body.ival ? 0 : ""),
      );
    case "MinMaxExpr":
      return `${body.op.slice(3).toLowerCase()}(${formatAll(body.args).join(", ")})`;
    case "A_Expr": {
      const [operator = ""] = getNames(body.name);
      if (body.kind === "AEXPR_NULLIF") return `nullif(${formatAll([body.lexpr, body.rexpr]).join(", ")})`;
      return body.kind === "AEXPR_OP" && !/^[<=>]/.test(operator)
        ? formatAll([body.lexpr, body.rexpr]).join(` ${operator} `)
        : "…";
    }
    case "FuncCall": {
      const rawName = getNames(body.funcname).at(-1) as string;
      const ordered = body.agg_within_group ? body.agg_order.map(({ SortBy }: SyntaxNode) => SortBy.node) : [];
      const args = formatAll([...ordered, ...(body.args ?? [])]).join(", ") || "*";
      const name = body.agg_within_group ? rawName : (findCanonicalName(rawName) ?? rawName);
      return `${name}(${body.agg_distinct ? "distinct " : ""}${args})${body.agg_filter ? " where …" : ""}`;
    }
    default:
      return "…";
  }
}

const ORDERED_SET_NAMES = ["percentile_cont", "percentile_disc", "mode"];

/** Returns the arguments of `name(…) WITHIN GROUP (ORDER BY value)` in the order that its definition takes them. */
function bindOrderedSet(
  rawName: string,
  node: SyntaxNode,
  binder: NodeBinder,
): { args: Expression[]; order: Ordering[] } {
  if (!node.agg_within_group || !ORDERED_SET_NAMES.includes(rawName) || node.agg_order.length > 1 || node.over) {
    const usage = `${ORDERED_SET_NAMES.join(", ")} take WITHIN GROUP (ORDER BY value), and no OVER`;
    throw new RulesetError(`Only ${usage}. Over a window, use median(), quantile_cont() or quantile_disc().`, rawName);
  }
  const value = binder.bind(node.agg_order[0].SortBy.node);
  const fractions: Expression[] = (node.args ?? []).map(binder.bind);
  return { args: [value, ...fractions], order: bindOrdering(node.agg_order, () => value) };
}

function bindArguments(name: string, node: SyntaxNode, binder: NodeBinder): Expression[] {
  return (node.args ?? []).map((argument: SyntaxNode) => {
    if (name !== "count") return binder.bind(argument);
    return argument.RowExpr
      ? binder.call("row_key", ...bindRow(argument, binder))
      : toComparable(binder.bind(argument));
  });
}

export function bindAggregate(
  name: string,
  definition: AggregateDefinition,
  node: SyntaxNode,
  binder: NodeBinder,
): Expression {
  const rawName = getNames(node.funcname).at(-1) as string;
  const isOrderedSet = node.agg_within_group || ORDERED_SET_NAMES.includes(rawName);
  const { args: rawArgs, order } = isOrderedSet
    ? bindOrderedSet(rawName, node, binder)
    : { args: bindArguments(name, node, binder), order: bindOrdering(node.agg_order ?? [], binder.bind) };
  if (definition.isWindowOnly && !node.over) throw new RulesetError(`${name}() needs OVER (…).`, name);
  if (definition.isWindowOnly && (node.agg_distinct || node.agg_filter))
    throw new RulesetError(`${name}() takes no DISTINCT or FILTER. Filter the rows with \`when\` or WHERE.`, name);
  if (node.over && order.length > 0) throw new RulesetError("Put a window function's ORDER BY inside OVER (…).", name);
  if (rawArgs[0]?.type.name === "interval" && /^(?:median|quantile_cont)$/.test(name)) {
    const bind = (child: SyntaxNode): Expression => toComparable(binder.bind(child));
    return binder.expand(
      "elapsed_interval(to_integer($1))",
      bindAggregate(name, definition, node, { ...binder, bind }),
    );
  }
  const converted = convertArguments(rawName, definition, rawArgs, binder);
  const { args, type } = definition.infer?.(converted, binder) ?? {
    args: converted as Expression[],
    type: (definition.returns ?? converted[0].type) as ValueType,
  };
  if (node.agg_distinct && type.name === "interval" && !definition.preservesValue)
    throw new RulesetError(`${name}() of intervals takes no DISTINCT. Use extract(epoch FROM …).`, name);
  if (definition.comparesValues && type.name === "json")
    throw new RulesetError("JSON values have no order. Read a member with ->>, and cast it.", name);
  const fraction = isOrderedSet && order[0]?.descending ? args[1] : undefined;
  if (fraction?.kind === "literal" && name === "quantile_cont")
    args[1] = { ...fraction, text: String(1 - Number(fraction.text)) };
  if (fraction && name === "quantile_disc") args.push(createLiteral("true", BOOLEAN));
  const bound: Expression = {
    kind: "aggregate",
    name,
    args,
    type,
    distinct: Boolean(node.agg_distinct),
    label: formatMetricLabel({ FuncCall: node }),
    ...(node.agg_filter && { filter: convertExpression(binder.bind(node.agg_filter), BOOLEAN, binder) }),
    ...(node.over && { over: bindWindow(node.over, binder) }),
    ...(definition.isOrdered && order.length > 0 && { order }),
  };
  const inner = listExpressions(bound, ({ kind }) => kind !== "subquery").slice(1);
  if (inner.some((part) => part.kind === "aggregate" && (part.over || !node.over)))
    throw new RulesetError(`${name}() cannot hold another aggregate or window.`, name);
  return bound;
}

export const isGroupAggregate = (node: Expression): boolean => node.kind === "aggregate" && !node.over;

/** Returns the first column that is neither in `groups` nor inside an aggregate. In a query, it is one of `relations`. */
export function findUngroupedExpression(
  tree: unknown,
  groups: Expression[],
  relations?: number[],
): Expression | undefined {
  const grouped = new Set(groups.map((group) => JSON.stringify(group)));
  const isGrouped = (node: Expression): boolean =>
    isGroupAggregate(node) || node.kind === "subquery" || grouped.has(JSON.stringify(node));
  return listExpressions(tree, (node) => !isGrouped(node)).find(
    (node) =>
      (node.kind === "field" || node.kind === "output") &&
      !isGrouped(node) &&
      (relations?.includes(node.relation ?? 0) ?? true),
  );
}
