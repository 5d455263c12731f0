// DuckDB's `/` gives a double, and its `decimal_division` refuses operands whose quotient could exceed 38 digits.
import { INTEGER, MAX_DIGITS, type ValueType } from "../../value-type.ts";
import type { CallRenderer } from "./definition.ts";

const buildUnscaledSql = (value: string): string => `CAST(replace(CAST(abs(${value}) AS VARCHAR), '.', '') AS HUGEINT)`;

/** Long division, one digit at a time, so that no intermediate value is much larger than an operand. */
function buildLongDivisionSql(dividend: string, divisor: string, digitCount: number, scale: number): string {
  const [numerator, denominator] = [buildUnscaledSql(dividend), buildUnscaledSql(divisor)];
  const initial = `[${numerator} // ${denominator}, ${numerator} % ${denominator}, ${denominator}]`;
  const step = "[state[1] * 10 + state[2] * 10 // state[3], state[2] * 10 % state[3], state[3]]";
  const final = `list_reduce(list_resize([${initial}], ${digitCount + 1}), lambda state, unused: ${step})`;
  const rounded = `list_transform([${final}], lambda state: state[1] + CAST(state[2] >= state[3] - state[2] AS INTEGER))[1]`;
  const unit = `0.${"1".padStart(scale, "0")}`;
  return `CAST(${rounded} * sign(${dividend}) * sign(${divisor}) AS DECIMAL(${MAX_DIGITS}, 0)) * ${unit}`;
}

/** The quotient rounded to `scale` decimals, or NULL on overflow or a zero divisor. No operand's scale exceeds `scale`. */
export function buildExactDivisionSql(
  [dividend = "", divisor = ""]: string[],
  [dividendScale = 0, divisorScale = 0]: number[],
  scale: number,
): string {
  const narrowType = `DECIMAL(${MAX_DIGITS - scale - divisorScale + dividendScale}, ${dividendScale})`;
  const native = `decimal_division(TRY_CAST(${dividend} AS ${narrowType}), ${divisor}, ${scale})`;
  const long = buildLongDivisionSql(dividend, divisor, scale + divisorScale - dividendScale, scale);
  const type = `DECIMAL(${MAX_DIGITS}, ${scale})`;
  return `CASE WHEN ${divisor} <> 0 AND ${dividend} IS NOT NULL THEN coalesce(TRY(CAST(${native} AS ${type})), TRY(CAST(${long} AS ${type}))) END`;
}

/**
 * Multiplies two decimals and rounds the product to the call's type. Whole and fractional parts are multiplied
 * separately, because the unrounded product of a quotient and a decimal can need more than 38 digits.
 */
export const renderRoundedProduct: CallRenderer = (operands, { sql, type, types }) =>
  sql.bind(operands, (names) => {
    const split = (value: string, operandType: ValueType): Record<"value" | "whole" | "fraction", string> => {
      const whole = sql.call("floor", [value], INTEGER);
      return { value, whole, fraction: sql.call("-", [value, sql.tryCast(whole, operandType)], operandType) };
    };
    const [left, right] = [split(names[0], types[0]), split(names[1], types[1])];
    return [
      [left.whole, right.value],
      [left.fraction, right.whole],
      [left.fraction, right.fraction],
    ]
      .map((factors) => sql.call("*", factors, type))
      .reduce((sum, term) => sql.call("+", [sum, term], type));
  });
