// Binds operators: comparisons of values and rows, IN, ANY, ALL, BETWEEN and pattern matching.
import { RulesetError } from "../diagnostics.ts";
import { BOOLEAN } from "../value-type.ts";
import { listConstantElements, unifyArrayWithElement } from "./array-types.ts";
import { negate } from "./calls.ts";
import { rewriteEmptinessTest } from "./emptiness.ts";
import { call, createLiteral, type Expression } from "./expression.ts";
import type { NodeBinder } from "./node-binder.ts";
import { getNames, type SyntaxNode } from "./parse.ts";
import { convertExpression, parseLiteral, type TypeHints, unifyTypes, widenType } from "./typing.ts";

/** For each comparison, the one that is true exactly when it is false. */
export const OPPOSITE_COMPARISONS: Record<string, string> = {
  "=": "<>",
  "<>": "=",
  "<": ">=",
  "<=": ">",
  ">": "<=",
  ">=": "<",
};
const isComparison = (name: string): boolean => Object.hasOwn(OPPOSITE_COMPARISONS, name);

export function buildMembershipTest(
  value: Expression,
  set: { values: string[] } | { param: string },
  scope: TypeHints,
): Expression {
  const samples = "values" in set ? set.values : (scope.samples(set.param) ?? []);
  const type = widenType(value.type, samples);
  const values = samples.map((sample) => parseLiteral(sample, type, "param" in set ? `$${set.param}: ` : ""));
  return {
    kind: "member",
    value: convertExpression(value, type, scope, true),
    set: "values" in set ? { values } : set,
    type: BOOLEAN,
  };
}

/** `a IN ('x', NULL)` is unknown for every value but 'x', so a rule with it could never fail. */
function rejectNullOperands(operands: Expression[]): void {
  if (operands.some((operand) => operand.kind === "literal" && operand.text === null))
    throw new RulesetError("A comparison with NULL is never true or false. Use IS NULL.", "NULL");
}

/** Binds the members of a row, or a single value. */
export const bindRow = (node: SyntaxNode, binder: NodeBinder): Expression[] =>
  (node.RowExpr ? (node.RowExpr.args ?? []) : [node]).map(binder.bind);

function applyOperator(name: string, operands: Expression[], binder: NodeBinder): Expression {
  if (/^!~~?\*?$/.test(name)) return negate(binder.call(name.slice(1), ...operands));
  if (binder.isTemplate || !(isComparison(name) || name === "differs")) return binder.call(name, ...operands);
  if (name !== "differs") rejectNullOperands(operands);
  return binder.call(name, ...rewriteEmptinessTest(name, operands));
}

function compareRows(name: string, left: Expression[], right: Expression[], binder: NodeBinder): Expression {
  if (left.length !== right.length || left.length === 0)
    throw new RulesetError(`Cannot compare a row of ${left.length} values with one of ${right.length}.`);
  const compareMembers = (operator: string, index: number): Expression =>
    applyOperator(operator, [left[index], right[index]] as Expression[], binder);
  if (left.length === 1) return compareMembers(name, 0);
  if ((!name.startsWith("<") && !name.startsWith(">")) || name === "<>")
    return call(
      name === "=" ? "and" : "or",
      left.map((_, index) => compareMembers(name, index)),
    );
  // The first pair that is not equal decides, and is unknown if a value is missing.
  const branches = left
    .slice(0, -1)
    .flatMap((_, index) => [
      binder.expand("coalesce($1, true)", compareMembers("<>", index)),
      compareMembers(name, index),
    ]);
  return call("case", [...branches, compareMembers(name, left.length - 1)]);
}

function buildInList(operands: Expression[], binder: NodeBinder): Expression {
  rejectNullOperands(operands);
  const [first, ...items] = binder.isTemplate ? operands : rewriteEmptinessTest("=", operands);
  if (["json", "array"].includes(first?.type.name ?? ""))
    return call(
      "or",
      items.map((item) => binder.call("=", first as Expression, item)),
    );
  const [value, ...options] = unifyTypes([first as Expression, ...items], binder, true) as [
    Expression,
    ...Expression[],
  ];
  const values = options.flatMap((option) => (option.kind === "literal" ? [option.text as string] : []));
  if (values.length === options.length) return { kind: "member", value, set: { values }, type: BOOLEAN };
  return call(
    "or",
    options.map((option) => call("=", [value, option])),
  );
}

function bindListParameter(value: SyntaxNode, name: string, binder: NodeBinder): Expression {
  const param = binder.scope.param(name, true);
  return buildMembershipTest(binder.bind(value), { param: param.kind === "param" ? param.name : name }, binder);
}

function bindInList(left: SyntaxNode, items: SyntaxNode[], binder: NodeBinder): Expression {
  const parameter = items[0]?.ParamRef;
  if (parameter?.isList) return bindListParameter(left, parameter.name, binder);
  if (!left.RowExpr) return buildInList([left, ...items].map(binder.bind), binder);
  const row = bindRow(left, binder);
  return call(
    "or",
    items.map((item) => compareRows("=", row, bindRow(item, binder), binder)),
  );
}

function bindQuantified(
  name: string,
  isAll: boolean,
  left: SyntaxNode,
  right: SyntaxNode,
  binder: NodeBinder,
): Expression {
  const isMembership = name === (isAll ? "<>" : "=");
  const negateIfAll = (test: Expression): Expression => (isAll ? negate(test) : test);
  if (right.ParamRef?.name && isMembership) return negateIfAll(bindListParameter(left, right.ParamRef.name, binder));
  const [value, array] = [binder.bind(left), binder.bind(right)];
  const elements = listConstantElements(array);
  if (elements?.length === 0) return createLiteral(String(isAll), BOOLEAN);
  if (elements && isMembership) return negateIfAll(buildInList([value, ...elements], binder));
  if (elements)
    return call(
      isAll ? "and" : "or",
      elements.map((element) => applyOperator(name, [value, element], binder)),
    );
  if (!isComparison(name))
    throw new RulesetError(
      "With a pattern, ANY and ALL need their array written out: LIKE ANY (ARRAY['a%', 'b%']).",
      isAll ? "ALL" : "ANY",
    );
  const operator = createLiteral(isAll ? (OPPOSITE_COMPARISONS[name] as string) : name);
  return negateIfAll(call("any_element", [...unifyArrayWithElement(array, value, binder), operator]));
}

function bindBetween(kind: string, left: SyntaxNode, bounds: SyntaxNode[], binder: NodeBinder): Expression {
  const [value, lower, upper] = [left, ...bounds].map((node) => bindRow(node, binder)) as [
    Expression[],
    Expression[],
    Expression[],
  ];
  const buildRange = (from: Expression[], to: Expression[]): Expression =>
    call("and", [compareRows(">=", value, from, binder), compareRows("<=", value, to, binder)]);
  const test = kind.endsWith("SYM")
    ? call("or", [buildRange(lower, upper), buildRange(upper, lower)])
    : buildRange(lower, upper);
  return kind.includes("NOT") ? negate(test) : test;
}

/** Binds an `A_Expr`. */
export function bindOperator(
  { kind, name: names, lexpr: left, rexpr: right }: SyntaxNode,
  binder: NodeBinder,
): Expression {
  const name = getNames(names).join(".");
  if (kind.includes("BETWEEN")) return bindBetween(kind, left, right.List.items, binder);
  switch (kind) {
    case "AEXPR_IN":
      return name === "="
        ? bindInList(left, right.List.items, binder)
        : negate(bindInList(left, right.List.items, binder));
    case "AEXPR_OP_ANY":
    case "AEXPR_OP_ALL":
      return bindQuantified(name, kind === "AEXPR_OP_ALL", left, right, binder);
    case "AEXPR_DISTINCT":
    case "AEXPR_NOT_DISTINCT": {
      const differs = compareRows("differs", bindRow(left, binder), bindRow(right, binder), binder);
      return kind === "AEXPR_DISTINCT" ? differs : negate(differs);
    }
    case "AEXPR_NULLIF":
      return binder.call("nullif", binder.bind(left), binder.bind(right));
    case "AEXPR_SIMILAR": {
      const test = binder.call("similar_to", ...[left, ...right.FuncCall.args].map(binder.bind));
      return name === "~" ? test : negate(test);
    }
  }
  if (isComparison(name) && left) return compareRows(name, bindRow(left, binder), bindRow(right, binder), binder);
  // The parser represents `pattern ESCAPE character` as a call.
  const hasEscape = getNames(right.FuncCall?.funcname).at(-1) === "like_escape";
  return applyOperator(
    name,
    [...(left ? [left] : []), ...(hasEscape ? right.FuncCall.args : [right])].map(binder.bind),
    binder,
  );
}
