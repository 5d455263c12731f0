// Type rules for arithmetic on dates, timestamps, times and intervals.
import { RulesetError } from "../diagnostics.ts";
import { type IntervalParts, parseInterval, serializeInterval } from "../interval.ts";
import { inferLiteralType } from "../scalar.ts";
import {
  DATE,
  describeValueType,
  INTEGER,
  INTERVAL,
  isNumber,
  isTime,
  LOCAL_TIMESTAMP,
  TIME,
  TIMESTAMP,
} from "../value-type.ts";
import { createInteger, toCount, toLocal } from "./calls.ts";
import { call, createLiteral, type Expression } from "./expression.ts";
import type { Binder } from "./functions/definition.ts";
import { convertExpression, getSamples, unifyTypes } from "./typing.ts";

const getLiteralParts = (interval: Expression): IntervalParts | undefined =>
  interval.kind === "literal" && interval.text !== null ? parseInterval(interval.text) : undefined;

export function negateInterval(interval: Expression): Expression {
  const parts = getLiteralParts(interval);
  if (!parts) return call("negate_interval", [interval], INTERVAL);
  const negated = { months: 0 - parts.months, days: 0 - parts.days, microseconds: -parts.microseconds };
  return createLiteral(serializeInterval(negated), INTERVAL);
}

const addUnits = (time: Expression, unit: string, amount: Expression, binder: Binder): Expression =>
  call("date_add", [createLiteral(unit), toCount(amount, binder), time], time.type);

/** Returns the parts of `interval`, with undefined for each that is known to be zero. */
function splitInterval(interval: Expression, binder: Binder): (Expression | undefined)[] {
  const [factor, unit] =
    interval.kind === "call" && interval.name === "multiply_interval" ? interval.args.toReversed() : [];
  const [count] = factor?.kind === "call" && factor.name === "widen" ? factor.args : [];
  // A whole multiple of a literal, as in `n * INTERVAL '1 day'`, has no fractions to carry.
  if (unit && getLiteralParts(unit) && count?.type.name === "integer")
    return splitInterval(unit, binder).map((part) => part && binder.call("*", count, part));
  return ["months", "days", "microseconds"]
    .map((name) => binder.call(`interval_${name}`, interval))
    .map((part) => (part.kind === "literal" && part.text === "0" ? undefined : part));
}

/** Months and days are added to the local time, and the rest as elapsed time. */
function shiftTime(time: Expression, sign: string, interval: Expression, binder: Binder): Expression {
  const [months, days, microseconds] = splitInterval(interval, binder).map((part) => {
    if (!part || sign === "+") return part;
    return part.kind === "literal" ? createInteger(-BigInt(part.text ?? 0)) : binder.call("-", part);
  });
  const isInstant = time.type.name === "timestamp" && !time.type.isLocal;
  let shifted = time;
  for (const [unit, amount] of [
    ["month", months],
    ["day", days],
  ] as const) {
    if (!amount) continue;
    const local = addUnits(toLocal(shifted), unit, amount, binder);
    const instant = call("from_local", [local], TIMESTAMP);
    // Adding nothing must not move a time that daylight saving makes ambiguous.
    const isNonZero = amount.kind === "literal";
    shifted = !isInstant
      ? local
      : isNonZero
        ? instant
        : binder.expand("CASE WHEN $1 = 0 THEN $2 ELSE $3 END", amount, shifted, instant);
  }
  const promotesTo = time.type.promotesTo ?? "local";
  if (!microseconds)
    return time.type.name === "date" && shifted !== time ? { ...shifted, type: { ...DATE, promotesTo } } : shifted;
  const start =
    time.type.name === "date"
      ? convertExpression(shifted, promotesTo === "local" ? LOCAL_TIMESTAMP : TIMESTAMP, binder)
      : shifted;
  return {
    ...binder.expand("from_epoch_microseconds(epoch_microseconds($1) + $2)", start, microseconds),
    type: start.type,
  };
}

function subtractTimes(left: Expression, right: Expression, binder: Binder): Expression {
  const [to, from] = unifyTypes([left, right], binder, false) as [Expression, Expression];
  const promotions = [left, right].map(({ type }) => type.promotesTo);
  if (to.type.name === "date" && !promotions.some(Boolean))
    return call("date_diff", [createLiteral("day"), from, to], INTEGER);
  const times = [to, from].map((time) =>
    promotions.includes("instant") ? convertExpression(time, TIMESTAMP, binder) : time,
  );
  return binder.expand("elapsed_interval(epoch_microseconds($1) - epoch_microseconds($2))", ...times);
}

/** Gives a string the type that its text and the other operand imply. */
function resolveOperand(operand: Expression, other: Expression, operator: string, binder: Binder): Expression {
  const samples = getSamples(operand, binder);
  if (!samples) return operand;
  const type = inferLiteralType(samples[0] ?? "");
  if (isTime(type) || (isNumber(type) && (other.type.name === "date" || "*/".includes(operator))))
    return convertExpression(operand, type, binder);
  return convertExpression(operand, operator === "-" && other.type.name === "time" ? TIME : INTERVAL, binder);
}

const getKind = ({ type }: Expression): string => (isNumber(type) ? "number" : isTime(type) ? "moment" : type.name);

export function buildTimeArithmetic(
  operator: string,
  first: Expression,
  second: Expression,
  binder: Binder,
): Expression {
  const [left, right] = [
    resolveOperand(first, second, operator, binder),
    resolveOperand(second, first, operator, binder),
  ];
  const isDate = left.type.name === "date";
  switch (`${getKind(left)} ${operator} ${getKind(right)}`) {
    case "number + moment":
    case "number * interval":
    case "interval + moment":
    case "interval + time":
    case "time + moment":
      return buildTimeArithmetic(operator, right, left, binder);
    case "moment + number":
    case "moment - number": {
      if (!isDate) break;
      const days = convertExpression(right, INTEGER, binder);
      return addUnits(left, "day", operator === "+" ? days : call("-", [createInteger(0), days], INTEGER), binder);
    }
    case "moment + interval":
    case "moment - interval":
      return shiftTime(left, operator, right, binder);
    case "moment + time":
      if (!isDate) break;
      return {
        ...binder.expand("from_epoch_microseconds(epoch_microseconds($1) + time_microseconds($2))", left, right),
        type: LOCAL_TIMESTAMP,
      };
    case "moment - moment":
      return subtractTimes(left, right, binder);
    case "time + interval":
    case "time - interval":
      return binder.expand(`to_time(time_microseconds($1) ${operator} interval_microseconds($2))`, left, right);
    case "time - time":
      return binder.expand("pack_interval(0, 0, time_microseconds($1) - time_microseconds($2))", left, right);
    case "interval + interval":
      return binder.call("add_intervals", left, right);
    case "interval - interval":
      return binder.call("add_intervals", left, negateInterval(right));
    case "interval * number":
      return binder.call("multiply_interval", left, right);
    case "interval / number":
      return binder.call("divide_interval", left, right);
  }
  const [untyped] = [left, right].filter(({ type }) => type.name === "text");
  const advice =
    (untyped && binder.describe(untyped).advice) ||
    " Add days to a date, add an INTERVAL to a date or timestamp, or subtract one from another. extract(epoch FROM …) gives an interval's seconds.";
  throw new RulesetError(
    `There is no ${operator} of ${describeValueType(left.type)} and ${describeValueType(right.type)}.${advice}`,
    operator,
  );
}
