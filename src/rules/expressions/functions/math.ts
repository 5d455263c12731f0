// Mathematical operators and functions.
import { createExactType, FLOAT, getScale, INTEGER, isExact, MAX_PRODUCT_SCALE } from "../../value-type.ts";
import { type ArithmeticOperator, buildArithmetic } from "../arithmetic.ts";
import { call, createLiteral, type Expression } from "../expression.ts";
import { getDisplayScale } from "../text-format.ts";
import { convertExpression } from "../typing.ts";
import {
  type CallRenderer,
  type FunctionDefinition,
  type FunctionDefinitions,
  rejectOnTrino,
  renderNative,
  withResultCast,
} from "./definition.ts";
import { buildExactDivisionSql, renderRoundedProduct } from "./exact-division.ts";
import { asBigint } from "./sql-helpers.ts";

/** Returns NULL on overflow, which is an error for a decimal and infinity for a double. */
const withOverflowGuard =
  (renderCall: CallRenderer): CallRenderer =>
  (args, site) => {
    const value = renderCall(args, site);
    if (isExact(site.type)) return `TRY(${site.sql.cast(value, site.type)})`;
    return `CASE WHEN ${site.sql.dialect.name === "trino" ? "is_finite" : "isfinite"}(${value}) THEN ${value} END`;
  };

const renderArithmetic = (operator: string): CallRenderer =>
  withOverflowGuard(
    ([left, right]) => `${left} ${operator} ${"/%".includes(operator) ? `nullif(${right}, 0)` : right}`,
  );

const defineArithmetic = (operator: ArithmeticOperator): FunctionDefinition => ({
  parameters: ["any", "any"],
  optional: "+-".includes(operator) ? 1 : 0,
  errorCode: "overflow",
  bind: (args, binder) => buildArithmetic(operator, args, binder),
  sql: renderArithmetic(operator),
});

const defineFloatFunction = (name: string, argumentCount = 1): FunctionDefinition => ({
  parameters: Array(argumentCount).fill("float"),
  returns: FLOAT,
  errorCode: "undefined",
  // DuckDB raises an error outside a function's domain, and Trino returns NaN.
  duckdb: withOverflowGuard((args) => `TRY(${name}(${args.join(", ")}))`),
  trino: withOverflowGuard(renderNative(name)),
});

const defineRounding = (name: string): FunctionDefinition => ({
  parameters: ["number"],
  errorCode: "overflow",
  bind: ([value]) => call(name, [value], isExact(value.type) ? INTEGER : FLOAT),
  sql: withOverflowGuard(renderNative(name)),
});

const defineBitwise = (operator: string, name: string): FunctionDefinition => ({
  parameters: ["integer", "integer"],
  returns: INTEGER,
  errorCode: "overflow",
  duckdb: withResultCast((args) =>
    operator === "xor" ? `xor(${args.map(asBigint).join(", ")})` : args.map(asBigint).join(` ${operator} `),
  ),
  trino: withResultCast((args) => `${name}(${args.map(asBigint).join(", ")})`),
});

const defineCommonFactor = (name: string): FunctionDefinition => ({
  parameters: ["integer", "integer"],
  returns: INTEGER,
  errorCode: "overflow",
  duckdb: withResultCast((args) => `TRY(${name}(${args.map((arg) => `CAST(${arg} AS HUGEINT)`).join(", ")}))`),
  trino: rejectOnTrino(`${name}()`),
});

/** Returns the value of the literal that `count` converts, or 0 if it was omitted. */
function getDigitCount(count: Expression | undefined): number {
  const [literal] = count?.kind === "call" ? count.args : [];
  return literal?.kind === "literal" ? Number(literal.text) : 0;
}

const MAX_EXACT_EXPONENT = 4;
const FLOAT_FUNCTIONS = "sqrt cbrt ln log10 exp sin cos tan asin acos atan sinh cosh tanh degrees radians".split(" ");

export const mathFunctions: FunctionDefinitions = {
  "+": defineArithmetic("+"),
  "-": defineArithmetic("-"),
  "*": defineArithmetic("*"),
  "%": { ...defineArithmetic("%"), aliases: ["mod"] },
  "/": {
    ...defineArithmetic("/"),
    duckdb: (args, site) =>
      isExact(site.type)
        ? buildExactDivisionSql(args, site.types.map(getScale), getScale(site.type))
        : renderArithmetic("/")(args, site),
    // A quotient of decimals has the scale of its dividend.
    trino: withOverflowGuard(([left, right], { sql, type }) => `${sql.cast(left, type)} / ${right}`),
  },
  /** A product that is rounded to the scale of the call's type. */
  rounded_product: { isInternal: true, errorCode: "overflow", sql: renderRoundedProduct },
  /** Divides an integer of 64 bits by a positive literal, truncating toward zero. */
  divide_integer: {
    isInternal: true,
    parameters: ["integer", "integer"],
    sql: withResultCast(([dividend, divisor], { sql }) => sql.dialect.divide(asBigint(dividend), asBigint(divisor))),
  },
  div: { parameters: ["number", "number"], expand: "round(($1 - $1 % $2) / $2)" },
  abs: { aliases: ["@"], parameters: ["number"], sql: renderNative("abs") },
  sign: { parameters: ["number"], returns: INTEGER, sql: withResultCast(renderNative("sign")) },
  floor: defineRounding("floor"),
  ceil: { ...defineRounding("ceil"), aliases: ["ceiling"] },
  round: {
    parameters: ["number", "width"],
    optional: 1,
    errorCode: "overflow",
    bind(args) {
      const [{ type }, digits] = args;
      const scale = Math.min(getScale(type), Math.max(0, getDigitCount(digits)));
      return call("round", args, isExact(type) ? createExactType(scale) : type);
    },
    duckdb: (args, { sql, type }) => `TRY(${sql.cast(`round(${args.join(", ")})`, type)})`,
    // Given a digit count, Trino's `round` keeps a decimal's scale, so a carry can overflow.
    trino: withOverflowGuard(([value, digits = "0"], { sql, type }) => {
      if (/^\(?0\)?$/.test(digits)) return `round(${value})`;
      const isToTens = isExact(type) && digits.includes("-");
      return `round(${isToTens ? sql.cast(`truncate(${value})`, type) : value}, ${digits})`;
    }),
  },
  trunc: {
    parameters: ["number", "width"],
    optional: 1,
    bind([value, digits], binder) {
      const count = getDigitCount(digits);
      if (count === 0) return binder.expand("CASE WHEN $1 < 0 THEN ceil($1) ELSE floor($1) END", value);
      const unit = `1e${-count}`;
      if (!isExact(value.type)) return binder.expand(`trunc($1 * 1e${count}) / 1e${count}`, value);
      return binder.expand(`round(${count < getScale(value.type) ? `$1 - $1 % ${unit}` : "$1"}, ${count})`, value);
    },
  },
  power: {
    ...defineFloatFunction("power", 2),
    aliases: ["pow", "^"],
    parameters: ["number", "number"],
    bind([base, exponent], binder) {
      const count = exponent.kind === "literal" && exponent.type.name === "integer" ? Number(exponent.text) : 0;
      const isExactPower = base.type.name === "decimal" && getScale(base.type) * count <= MAX_PRODUCT_SCALE;
      if (isExactPower && count > 0 && count <= MAX_EXACT_EXPONENT)
        return binder.expand(Array(count).fill("$1").join(" * "), base);
      return call("power", [convertExpression(base, FLOAT, binder), convertExpression(exponent, FLOAT, binder)], FLOAT);
    },
  },
  ...Object.fromEntries(FLOAT_FUNCTIONS.map((name) => [name, defineFloatFunction(name)])),
  "|/": { parameters: ["float"], expand: "sqrt($1)" },
  "||/": { parameters: ["float"], expand: "cbrt($1)" },
  atan2: defineFloatFunction("atan2", 2),
  cot: { parameters: ["float"], expand: "1 / tan($1)" },
  sind: { parameters: ["float"], expand: "round(sin(radians($1)), 15)" },
  cosd: { parameters: ["float"], expand: "round(cos(radians($1)), 15)" },
  pi: { parameters: [], bind: () => createLiteral(String(Math.PI), FLOAT) },
  log: {
    parameters: ["float", "float"],
    optional: 1,
    // The quotient of two doubles can miss a whole result by its last digit.
    bind: (args, binder) => binder.expand(args.length === 1 ? "log10($1)" : "round(ln($2) / ln($1), 14)", ...args),
  },
  gcd: defineCommonFactor("gcd"),
  lcm: defineCommonFactor("lcm"),
  width_bucket: {
    parameters: ["number", "number", "number", "integer"],
    expand: `require(
      CASE WHEN sign($1 - $2) = sign($2 - $3) THEN 0 ELSE least(floor(($1 - $2) * $4 / ($3 - $2)), when_present($4, $1 + $2 + $3)) + 1 END,
      $4 > 0)`,
  },
  scale: {
    parameters: ["number"],
    bind: ([value], binder) =>
      binder.expand("when_present(greatest($2, min_scale($1)), $1)", value, getDisplayScale(value, binder)),
  },
  min_scale: { parameters: ["number"], expand: "length(split_part(to_text($1), '.', 2))" },
  trim_scale: {
    parameters: ["number"],
    bind: (args) => call("trim_scale", args, args[0].type),
    sql: ([value]) => value,
  },
  "&": defineBitwise("&", "bitwise_and"),
  "|": defineBitwise("|", "bitwise_or"),
  "#": defineBitwise("xor", "bitwise_xor"),
  ">>": {
    ...defineBitwise(">>", "bitwise_right_shift_arithmetic"),
    parameters: ["integer", "count"],
    trino: withResultCast(([value, count]) => `TRY(bitwise_right_shift_arithmetic(${asBigint(value)}, ${count}))`),
  },
  "<<": {
    parameters: ["integer", "integer"],
    expand: "$1 * CAST(power(2, require($2, $2 BETWEEN 0 AND 52)) AS integer)",
  },
};
