// A blank cell is missing, so `name <> ''` would be unknown for exactly the rows that it is meant to find.
// In a test for emptiness, missing text is therefore the empty string.
import { isNumber } from "../value-type.ts";
import { call, createLiteral, type Expression, listExpressions } from "./expression.ts";

const isLiteral = (expression: Expression | undefined, text: string): boolean =>
  expression?.kind === "literal" && expression.text === text;

function replaceMissingText(expression: Expression): Expression {
  if (expression.type.name !== "text" || expression.kind === "literal" || expression.kind === "param")
    return expression;
  // `a || b` is empty only if both are, so each operand is replaced separately.
  const isConcatenation =
    expression.kind === "call" &&
    !["case", "coalesce", "concat", "greatest", "least", "when_present"].includes(expression.name) &&
    listExpressions(expression).some((node) => node.kind === "call" && node.name === "||");
  if (isConcatenation) return { ...expression, args: expression.args.map(replaceMissingText) };
  return call("coalesce", [expression, createLiteral("")], expression.type);
}

function replaceMissingLength(expression: Expression): Expression {
  if (expression.kind !== "call") return expression;
  if (expression.name === "+") return { ...expression, args: expression.args.map(replaceMissingLength) };
  return expression.name === "length" ? { ...expression, args: expression.args.map(replaceMissingText) } : expression;
}

/** Returns the operands of the comparison `operator`, rewritten if it tests for emptiness. For `IN`, pass `=`. */
export function rewriteEmptinessTest(operator: string, operands: Expression[]): Expression[] {
  if (operands.some((operand) => isLiteral(operand, ""))) return operands.map(replaceMissingText);
  const [left, right] = operands;
  const separatesZero =
    operands.some((operand) => isNumber(operand.type) && isLiteral(operand, "0")) ||
    ([">=", "<"].includes(operator) && isLiteral(right, "1")) ||
    (["<=", ">"].includes(operator) && isLiteral(left, "1"));
  return separatesZero ? operands.map(replaceMissingLength) : operands;
}
