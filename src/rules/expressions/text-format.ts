// Converts a value to the text that PostgreSQL gives it in a cast or a concatenation.
import { DEFAULT_SCALE, getScale, INTEGER, isExact, LOCAL_TIMESTAMP, TEXT, TIMESTAMP } from "../value-type.ts";
import { castToText, createInteger } from "./calls.ts";
import { call, type Expression } from "./expression.ts";
import type { Binder } from "./functions/definition.ts";
import { convertExpression } from "./typing.ts";

const ZERO = createInteger(0);
const getConstant = (scale: Expression): number | undefined =>
  scale.kind === "literal" ? Number(scale.text) : undefined;

function combineScales(scales: Expression[], operation: "+" | "greatest"): Expression {
  const constants = scales.map(getConstant).filter((scale) => scale !== undefined);
  if (constants.length < scales.length) return call(operation, scales, INTEGER);
  return createInteger(operation === "+" ? constants.reduce((sum, scale) => sum + scale) : Math.max(...constants));
}

function getCallScale(value: Extract<Expression, { kind: "call" }>, binder: Binder): Expression {
  const { name, args } = value;
  const getArgumentScale = (arg: Expression): Expression => getDisplayScale(arg, binder);
  const [first, second] = args as [Expression, Expression | undefined];
  if (["+", "-", "%"].includes(name)) return combineScales(args.map(getArgumentScale), "greatest");
  if (name === "*") return combineScales(args.map(getArgumentScale), "+");
  if (["widen", "saturate", "abs", "require", "require_format", "when_present"].includes(name))
    return getArgumentScale(first);
  if (name === "round")
    return second?.kind === "call" ? combineScales([second.args[0] as Expression, ZERO], "greatest") : ZERO;
  if (name === "parse" || name === "try_parse") return countDecimals(first, binder);
  if (name === "case") {
    const isResult = (index: number): boolean => index % 2 === 1 || index === args.length - 1;
    return call(
      "case",
      args.map((arg, index) => (isResult(index) ? getArgumentScale(arg) : arg)),
      INTEGER,
    );
  }
  if (!["coalesce", "greatest", "least"].includes(name)) return ZERO;
  return call("case", [...args.flatMap((arg) => [call("=", [arg, value]), getArgumentScale(arg)]), ZERO], INTEGER);
}

const countDecimals = (text: Expression, binder: Binder): Expression =>
  binder.expand("length(regexp_extract($1, '\\.(\\d*) *$', 1))", text);

/**
 * Returns the number of decimals that PostgreSQL's `numeric` would have. A column with no `scale` has those of its
 * cell. Where the number is unknown, as for a quotient, it is 0, and the text has no trailing zeros.
 */
export function getDisplayScale(value: Expression, binder: Binder): Expression {
  if (!isExact(value.type)) return ZERO;
  switch (value.kind) {
    case "literal":
      return createInteger(value.text?.split(".")[1]?.length ?? 0);
    case "field":
      if (getScale(value.type) !== DEFAULT_SCALE) return createInteger(getScale(value.type));
      return binder.expand(
        "least($1, $2)",
        countDecimals({ ...value, asText: true, type: TEXT }, binder),
        createInteger(DEFAULT_SCALE),
      );
    case "call":
      return getCallScale(value, binder);
    case "aggregate": {
      const scale =
        value.args[0] && value.name !== "avg" && !value.name.includes("count")
          ? getDisplayScale(value.args[0], binder)
          : ZERO;
      return getConstant(scale) === undefined ? ZERO : scale;
    }
    case "output":
      return getScale(value.type) < DEFAULT_SCALE ? createInteger(getScale(value.type)) : ZERO;
    default:
      return ZERO;
  }
}

export function formatAsText(value: Expression, binder: Binder): Expression {
  const { type } = value;
  if (type.promotesTo)
    return formatAsText(
      convertExpression(value, type.promotesTo === "local" ? LOCAL_TIMESTAMP : TIMESTAMP, binder),
      binder,
    );
  if (type.name === "timestamp") return call("format_timestamp", [value], TEXT);
  const scale = getDisplayScale(value, binder);
  return getConstant(scale) === 0 ? castToText(value) : binder.call("pad_decimals", castToText(value), scale);
}
