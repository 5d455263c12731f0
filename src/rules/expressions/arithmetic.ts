// Type rules for arithmetic.
import { RulesetError } from "../diagnostics.ts";
import {
  createExactType,
  DEFAULT_SCALE,
  FLOAT,
  getScale,
  INTEGER,
  isTemporal,
  MAX_PRODUCT_SCALE,
  QUOTIENT_SCALE,
} from "../value-type.ts";
import { call, createLiteral, type Expression, listExpressions } from "./expression.ts";
import type { Binder } from "./functions/definition.ts";
import { buildTimeArithmetic, negateInterval } from "./time-arithmetic.ts";
import { convertExpression, expectNumber, getSamples, resolveExpressionType, unifyTypes, widenType } from "./typing.ts";

export type ArithmeticOperator = "+" | "-" | "*" | "/" | "%";

/** The minimum scale of a decimal parameter, so that a run can pass more decimals than the default has. */
const PARAMETER_SCALE = 4;

/** Whether the scale may come from a division. For aggregates, subqueries and parameters, only the scale is known. */
const mayBeQuotient = (operand: Expression): boolean =>
  listExpressions(operand).some((node) =>
    node.kind === "call"
      ? node.name === "/"
      : ["output", "param", "aggregate", "subquery"].includes(node.kind) && getScale(node.type) === QUOTIENT_SCALE,
  );

export function buildArithmetic(operator: ArithmeticOperator, operands: Expression[], hints: Binder): Expression {
  const [only] = operands;
  if (operands.length === 1 && only?.type.name === "interval") return operator === "-" ? negateInterval(only) : only;
  const typedOperands = (operands.length === 1 ? [createLiteral("0", INTEGER), ...operands] : operands).map((operand) =>
    resolveExpressionType(operand, hints),
  );
  const [first, second] = typedOperands as [Expression, Expression];
  if (isTemporal(first.type) || isTemporal(second.type)) return buildTimeArithmetic(operator, first, second, hints);

  const numbers = typedOperands.map((operand): Expression => {
    if (operand.kind === "literal" && operand.type.name === "text")
      return convertExpression(operand, widenType(INTEGER, getSamples(operand, hints) ?? []), hints);
    const isUntypedParam = operand.kind === "param" && hints.samples(operand.name) !== undefined;
    if (isUntypedParam && operand.type.name === "text" && hints.samples(operand.name)?.length === 0) {
      return { ...operand, type: createExactType(DEFAULT_SCALE) };
    }
    const isFraction = isUntypedParam && operand.type.name === "decimal";
    return isFraction
      ? { ...operand, type: createExactType(Math.max(PARAMETER_SCALE, getScale(operand.type))) }
      : expectNumber(operand, hints);
  });
  const isRounded = operator === "/" || (operator === "*" && numbers.some(mayBeQuotient));
  if (numbers.some(({ type }) => type.name === "float" || (isRounded && getScale(type) > QUOTIENT_SCALE))) {
    return call(
      operator,
      numbers.map((number) => convertExpression(number, FLOAT, hints)),
      FLOAT,
    );
  }
  if (operator === "/") return call("/", numbers, createExactType(QUOTIENT_SCALE));
  if (operator !== "*") {
    const unified = unifyTypes(numbers, hints, false);
    return call(operator, unified, unified[0]?.type);
  }
  const scale = numbers.reduce((sum, { type }) => sum + getScale(type), 0);
  if (scale > MAX_PRODUCT_SCALE && isRounded) return call("rounded_product", numbers, createExactType(QUOTIENT_SCALE));
  if (scale > MAX_PRODUCT_SCALE) {
    const hint = "Give its columns a smaller scale, round() a factor, or make one a float.";
    throw new RulesetError(
      `This product would have ${scale} decimals, and ${MAX_PRODUCT_SCALE} is the most scale allowed. ${hint}`,
      "*",
    );
  }
  return call("*", numbers, createExactType(scale));
}
