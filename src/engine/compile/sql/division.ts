// Arithmetic on exact quotients, whose 18 decimals leave 20 digits before the point.
import { call, createLiteral, type Expression } from "../../../rules/expressions/expression.ts";
import { FLOAT, isExact } from "../../../rules/value-type.ts";

const COMPARISONS = ["=", "<>", "<", "<=", ">", ">="];
/** Far above the error of a double, so values that differ by this ratio are in the same order as their doubles. */
const SIGNIFICANT_DIFFERENCE = createLiteral("1e-12", FLOAT);
const exactComparisons = new WeakSet<Expression>();

const isExactQuotient = (node: Expression): boolean => node.kind === "call" && node.name === "/" && isExact(node.type);

function toFloat(node: Expression): Expression {
  if (node.kind === "call" && isExactQuotient(node)) return call("/", node.args.map(toFloat), FLOAT);
  return node.kind === "call" && node.name === "saturate"
    ? toFloat(node.args[0] as Expression)
    : call("widen", [node], FLOAT);
}

/**
 * Rewrites a comparison with an exact quotient so that doubles decide it unless its operands are close. A quotient
 * that is too large or too small for its type is then still compared correctly. Returns undefined for any other call.
 */
export function extendQuotientRange(node: Extract<Expression, { kind: "call" }>): Expression | undefined {
  if (!COMPARISONS.includes(node.name) || !node.args.some(isExactQuotient) || exactComparisons.has(node))
    return undefined;
  const exact = { ...node };
  exactComparisons.add(exact);
  const floats = node.args.map(toFloat);
  const difference = call("abs", [call("-", floats, FLOAT)], FLOAT);
  const threshold = call("*", [call("abs", floats.slice(0, 1), FLOAT), SIGNIFICANT_DIFFERENCE], FLOAT);
  return call("case", [call(">", [difference, threshold]), call(node.name, floats), exact]);
}
