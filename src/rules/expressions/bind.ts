// Binds a syntax tree to a typed expression. The binder is an allow-list: it rejects every node that it does not know.
import { RulesetError } from "../diagnostics.ts";
import { inferLiteralType } from "../scalar.ts";
import { BOOLEAN, isExact, isNumber, TEXT } from "../value-type.ts";
import { bindAggregate, formatMetricLabel, isGroupAggregate } from "./aggregates.ts";
import { buildCaseExpression, createInteger, expectArguments, negate } from "./calls.ts";
import { bindCast } from "./casts.ts";
import { call, createLiteral, type Expression, listExpressions } from "./expression.ts";
import { INTERVAL_ARGUMENT_NAMES } from "./functions/intervals.ts";
import { findAggregate, findCanonicalName, getFunction } from "./functions.ts";
import type { NodeBinder, Scope } from "./node-binder.ts";
import { bindOperator, bindRow } from "./operators.ts";
import { getNames, MAX_DEPTH, parseTemplate, type SyntaxNode, unwrapNode } from "./parse.ts";
import { createUnknownFunctionError, createUnknownSyntaxError } from "./refusals.ts";
import { convertArguments } from "./signatures.ts";
import { convertExpression, parseLiteral } from "./typing.ts";

/** A definition can repeat its arguments, so nested calls can grow exponentially. */
const MAX_NODES = 200_000;
const MAX_CACHED_TEMPLATES = 1000;

const CLOCK_FUNCTIONS = ["now", "transaction_timestamp", "statement_timestamp", "clock_timestamp"];
const CLOCK_VALUES: Record<string, string> = {
  SVFOP_CURRENT_TIMESTAMP: "now()",
  SVFOP_LOCALTIMESTAMP: "now()::timestamp",
  SVFOP_LOCALTIME: "now()::time",
  SVFOP_CURRENT_TIME: "now()::time",
};
const BOOLEAN_TESTS: Record<string, string> = {
  IS_TRUE: "$1 IS NOT DISTINCT FROM true",
  IS_NOT_TRUE: "$1 IS DISTINCT FROM true",
  IS_FALSE: "$1 IS NOT DISTINCT FROM false",
  IS_NOT_FALSE: "$1 IS DISTINCT FROM false",
  IS_UNKNOWN: "$1 IS NULL",
  IS_NOT_UNKNOWN: "$1 IS NOT NULL",
};
const JSON_TESTS: Record<string, string> = {
  JS_TYPE_ANY: "json_valid($1)",
  JS_TYPE_OBJECT: "json_valid($1) AND $1 ~ '^\\s*\\{'",
  JS_TYPE_ARRAY: "json_valid($1) AND $1 ~ '^\\s*\\['",
  JS_TYPE_SCALAR: "json_valid($1) AND $1 !~ '^\\s*[{[]'",
};

const templates = new Map<string, SyntaxNode>();
const nodeCounts = new WeakMap<object, number>();

function countNodes(tree: unknown): number {
  if (typeof tree !== "object" || tree === null) return 0;
  return nodeCounts.getOrInsertComputed(tree, () =>
    Object.values(tree).reduce<number>((sum, child) => sum + countNodes(child), "kind" in tree ? 1 : 0),
  );
}

function checkSize(expression: Expression): Expression {
  if (countNodes(expression) <= MAX_NODES) return expression;
  throw new RulesetError("This expression nests too many functions. Split it into several rules.");
}

function bindConstant({ isnull, sval, boolval, ival, fval }: SyntaxNode): Expression {
  if (isnull) return createLiteral(null);
  if (sval) return createLiteral((sval.sval ?? "").normalize("NFC"));
  if (boolval) return createLiteral(String(Boolean(boolval.boolval)), BOOLEAN);
  const text: string = ival ? String(ival.ival ?? 0) : (fval?.fval.replaceAll("_", "") ?? "");
  const type = inferLiteralType(text);
  if (!isNumber(type)) throw new RulesetError(`Cannot read the value ${text}. Write a number in decimal digits.`, text);
  // Trailing zeros are kept, because they are part of the number's text.
  return createLiteral(isExact(type) && /^-?\d+\.\d*0$/.test(text) ? text : parseLiteral(text, type), type);
}

/** `make_interval` is the only function whose arguments can be named. */
function orderNamedArguments(nodes: SyntaxNode[], binder: NodeBinder): Expression[] {
  const args = INTERVAL_ARGUMENT_NAMES.map(() => createInteger(0));
  for (const [position, node] of nodes.entries()) {
    const { name, arg = node } = node.NamedArgExpr ?? {};
    const index = name ? INTERVAL_ARGUMENT_NAMES.indexOf(name.toLowerCase()) : position;
    if (index < 0)
      throw new RulesetError(`make_interval() takes ${INTERVAL_ARGUMENT_NAMES.join(", ")}, not ${name}.`, name);
    args[index] = binder.bind(arg);
  }
  return args;
}

function bindFunction(node: SyntaxNode, binder: NodeBinder): Expression {
  const rawName = getNames(node.funcname)
    .join(".")
    .replace(/^pg_catalog\./, "");
  const name = findCanonicalName(rawName) ?? rawName;
  const aggregate = findAggregate(name);
  if (aggregate) return bindAggregate(name, aggregate, node, binder);
  const args: SyntaxNode[] = node.args ?? [];
  const [first] = args;
  const isSyntax = node.funcformat === "COERCE_SQL_SYNTAX";
  const isSpecial = ["previous", "try_cast", "date", ...CLOCK_FUNCTIONS].includes(name);
  if (!isSpecial && (!findCanonicalName(name) || (getFunction(name).isInternal && !binder.isTemplate && !isSyntax)))
    throw createUnknownFunctionError(rawName);
  if (node.over || node.agg_distinct || node.agg_filter || node.agg_order || node.agg_star || node.func_variadic)
    throw new RulesetError(`${name}() is no aggregate or window function.`, name);
  if (name === "make_interval") return binder.call(name, ...orderNamedArguments(args, binder));
  if (!isSpecial) return binder.call(rawName, ...args.map(binder.bind));
  expectArguments(name, args.length, CLOCK_FUNCTIONS.includes(name) ? 0 : 1);
  if (!first) return binder.scope.param("now", false);
  if (name === "date") return binder.expand("$1::date", binder.bind(first));
  if (name === "try_cast" && first.TypeCast)
    return bindCast(binder.bind(first.TypeCast.arg), first.TypeCast.typeName, true, binder);
  const metric = binder.bind(first);
  if (!listExpressions(metric).some(isGroupAggregate))
    throw new RulesetError("previous() takes a figure, such as count(*).", name);
  if (["array", "json"].includes(metric.type.name))
    throw new RulesetError("previous() stores one value, not an array or JSON.", name);
  return { kind: "previous", figure: metric, type: metric.type, label: formatMetricLabel({ FuncCall: node }) };
}

function bindSubscript(value: Expression, { A_Indices: indices }: SyntaxNode, binder: NodeBinder): Expression {
  if (!indices) throw new RulesetError("A value has no fields. Read a member of JSON with ->>.");
  const [lower, upper] = [indices.lidx, indices.uidx].map((node) => node && binder.bind(node));
  if (indices.is_slice)
    return binder.call("array_slice", value, lower ?? createInteger(1), upper ?? binder.call("cardinality", value));
  const isJson = value.type.name === "json" || (value.type.name === "text" && upper.type.name === "text");
  return binder.call(isJson ? "->" : "array_element", value, upper);
}

function bindCase({ arg, args, defresult }: SyntaxNode, binder: NodeBinder): Expression {
  const buildTest = (expr: SyntaxNode): SyntaxNode =>
    arg ? { A_Expr: { kind: "AEXPR_OP", name: [{ String: { sval: "=" } }], lexpr: arg, rexpr: expr } } : expr;
  const branches = args.flatMap(({ CaseWhen: { expr, result } }: SyntaxNode) =>
    [buildTest(expr), result].map(binder.bind),
  );
  return buildCaseExpression(branches, defresult ? binder.bind(defresult) : createLiteral(null), binder);
}

function bindNode(node: SyntaxNode, binder: NodeBinder, templateArgs: Expression[]): Expression {
  const [tag, body] = unwrapNode(node);
  const { scope, bind } = binder;
  const bindCondition = (child: SyntaxNode): Expression => convertExpression(bind(child), BOOLEAN, scope);
  switch (tag) {
    case "A_Const":
      return bindConstant(body);
    case "ColumnRef": {
      const names = getNames(body.fields);
      if (names.join() === "*" && body.fields[0].A_Star)
        throw new RulesetError("* can stand only in count(*) and after SELECT.", "*");
      return scope.column(names);
    }
    case "ParamRef":
      return binder.isTemplate ? (templateArgs[body.number - 1] as Expression) : scope.param(body.name, false);
    case "SQLValueFunction":
      if (body.op === "SVFOP_CURRENT_DATE") return scope.param("today", false);
      if (CLOCK_VALUES[body.op]) return binder.expand(CLOCK_VALUES[body.op] as string);
      throw new RulesetError("The current time takes no precision. Use date_trunc('second', now()).");
    case "A_Expr":
      return bindOperator(body, binder);
    case "FuncCall":
      return bindFunction(body, binder);
    case "BoolExpr":
      return call(body.boolop.replace("_EXPR", "").toLowerCase(), body.args.map(bindCondition));
    case "NullTest": {
      const tests = bindRow(body.arg, binder).map((value) => call("is_missing", [value]));
      const members = body.nulltesttype === "IS_NULL" ? tests : tests.map(negate);
      if (members.length === 0) throw createUnknownSyntaxError("RowExpr");
      return members.length === 1 ? (members[0] as Expression) : call("and", members);
    }
    case "BooleanTest":
      return binder.expand(BOOLEAN_TESTS[body.booltesttype] as string, binder.expand("$1::boolean", bind(body.arg)));
    case "JsonIsPredicate":
      if (body.unique_keys) throw new RulesetError("IS JSON takes no WITH UNIQUE KEYS here. Leave it out.", "UNIQUE");
      return binder.expand(JSON_TESTS[body.item_type] as string, binder.expand("$1::text", bind(body.expr)));
    case "CoalesceExpr":
      return binder.call("coalesce", ...body.args.map(bind));
    case "MinMaxExpr":
      return binder.call(body.op.slice(3).toLowerCase(), ...body.args.map(bind));
    case "CaseExpr":
      return bindCase(body, binder);
    case "TypeCast":
      return bindCast(bind(body.arg), body.typeName, false, binder);
    case "CollateClause":
      if (/^(?:C|POSIX|ucs_basic)$/.test(getNames(body.collname).join()))
        return binder.expand("$1::text", convertExpression(bind(body.arg), TEXT, scope));
      throw new RulesetError(
        'Text is ordered by code point, so the only collation is "C". To ignore case, use lower().',
        "COLLATE",
      );
    case "A_ArrayExpr":
      return binder.call("array", ...(body.elements ?? []).map(bind));
    case "A_Indirection":
      return body.indirection.reduce(
        (value: Expression, step: SyntaxNode) => bindSubscript(value, step, binder),
        bind(body.arg),
      );
    case "SubLink":
      if (scope.subquery) return scope.subquery(body, body.testexpr ? bindRow(body.testexpr, binder) : [], binder);
      throw new RulesetError(
        "A subquery can stand only in `assert` and in a `sql` rule. To look in another table, use `matches`.",
        "SELECT",
      );
    default:
      throw createUnknownSyntaxError(tag);
  }
}

/** `templateArgs` is defined when the binder expands a function's definition. */
export function createBinder(scope: Scope, templateArgs?: Expression[]): NodeBinder {
  let depth = 0;
  const binder: NodeBinder = {
    scope,
    samples: scope.samples,
    describe: scope.describe,
    isTemplate: templateArgs !== undefined,
    bind(node) {
      if (++depth > MAX_DEPTH) throw new RulesetError(`An expression nests at most ${MAX_DEPTH} deep.`);
      const expression = checkSize(bindNode(node, binder, templateArgs ?? []));
      depth -= 1;
      return expression;
    },
    call(rawName, ...rawArgs) {
      const name = findCanonicalName(rawName);
      if (!name) throw createUnknownFunctionError(rawName);
      const definition = getFunction(name);
      const args = convertArguments(rawName, definition, rawArgs.map(checkSize), binder);
      if (definition.expand) return binder.expand(definition.expand, ...args);
      return definition.bind?.(args, binder) ?? call(name, args, definition.returns ?? args[0].type);
    },
    expand(template, ...args) {
      if (templates.size >= MAX_CACHED_TEMPLATES) templates.clear();
      return createBinder(scope, args).bind(templates.getOrInsertComputed(template, parseTemplate));
    },
  };
  return binder;
}

export const bindExpression = (root: SyntaxNode, scope: Scope): Expression => createBinder(scope).bind(root);
