// Interval functions, and the operations to which arithmetic on intervals is bound.
import { DATE, INTEGER, INTERVAL, LOCAL_TIMESTAMP } from "../../value-type.ts";
import { call, createLiteral, type Expression } from "../expression.ts";
import { getIntervalPart } from "../interval-parts.ts";
import { convertExpression, expectTime } from "../typing.ts";
import { type FunctionDefinition, type FunctionDefinitions, withResultCast } from "./definition.ts";
import {
  bindIntervalParts,
  type IntervalSql,
  MICROSECONDS_PER_DAY,
  packInterval,
  scaleInterval,
  unpackInterval,
} from "./interval-sql.ts";
import { asBigint, type SqlHelpers } from "./sql-helpers.ts";

const definePart = (part: keyof IntervalSql | "span"): FunctionDefinition => ({
  isInternal: true,
  parameters: ["interval"],
  bind: ([value]) => getIntervalPart(value, part),
  sql: withResultCast(([value], { sql }) => unpackInterval(sql, value)[part]),
});

const defineScaling = (operator: "*" | "/"): FunctionDefinition => ({
  isInternal: true,
  parameters: ["interval", "float"],
  errorCode: operator === "/" ? "zero" : "overflow",
  sql: ([value, factor], { sql }) =>
    bindIntervalParts(sql, value, (parts) => scaleInterval(sql, parts, operator, factor)),
});

const defineJustification = (justify: (parts: IntervalSql, sql: SqlHelpers) => IntervalSql): FunctionDefinition => ({
  parameters: ["interval"],
  errorCode: "overflow",
  sql: ([value], { sql }) => bindIntervalParts(sql, value, (parts) => packInterval(sql, justify(parts, sql))),
});

/** Splits `total` into whole multiples of `size` and a remainder of the same sign. */
const split = (sql: SqlHelpers, total: string, size: number): [string, string] => [
  sql.dialect.divide(`(${total})`, size),
  `((${total}) % ${size})`,
];

/** Subtracts field by field. A borrowed month has the length of the earlier timestamp's month. */
function buildAgeSql(sql: SqlHelpers, later: string, earlier: string, sign: string): string {
  const subtract = (getPart: (time: string) => string): string => `(${getPart(later)} - ${getPart(earlier)})`;
  const differences = [
    subtract((time) => `(year(${time}) * 12 + month(${time}))`),
    subtract((time) => `day(${time})`),
    subtract((time) => sql.call("time_of_day", [time])),
  ];
  return sql.bind(differences, ([months, days, microseconds]) => {
    const wholeDays = `(${days} - CASE WHEN ${microseconds} < 0 THEN 1 ELSE 0 END)`;
    const monthLength = `day(${sql.call("last_day", [earlier], DATE)})`;
    return packInterval(sql, {
      months: `${sign} * (${months} - CASE WHEN ${wholeDays} < 0 THEN 1 ELSE 0 END)`,
      days: `${sign} * (${wholeDays} + CASE WHEN ${wholeDays} < 0 THEN ${monthLength} ELSE 0 END)`,
      microseconds: `${sign} * (${microseconds} + CASE WHEN ${microseconds} < 0 THEN ${MICROSECONDS_PER_DAY} ELSE 0 END)`,
    });
  });
}

export const INTERVAL_ARGUMENT_NAMES = ["years", "months", "weeks", "days", "hours", "mins", "secs"];

export const intervalFunctions: FunctionDefinitions = {
  interval_months: definePart("months"),
  interval_days: definePart("days"),
  interval_microseconds: definePart("microseconds"),
  /** The length by which intervals are compared. */
  interval_span: definePart("span"),
  pack_interval: {
    isInternal: true,
    parameters: ["integer", "integer", "integer"],
    returns: INTERVAL,
    errorCode: "overflow",
    sql: ([months, days, microseconds], { sql }) =>
      packInterval(sql, { months: asBigint(months), days: asBigint(days), microseconds: asBigint(microseconds) }),
  },
  /** The difference of two timestamps, from its microseconds: whole days, and the rest. */
  elapsed_interval: {
    isInternal: true,
    parameters: ["integer"],
    returns: INTERVAL,
    sql([total], { sql }) {
      const [days, microseconds] = split(sql, asBigint(total), MICROSECONDS_PER_DAY);
      return packInterval(sql, { months: "0", days, microseconds });
    },
  },
  add_intervals: {
    isInternal: true,
    parameters: ["interval", "interval"],
    errorCode: "overflow",
    sql: ([left, right], { sql }) =>
      bindIntervalParts(sql, left, (first) =>
        bindIntervalParts(sql, right, (second) =>
          packInterval(sql, {
            months: `${first.months} + ${second.months}`,
            days: `${first.days} + ${second.days}`,
            microseconds: `TRY(${first.microseconds} + ${second.microseconds})`,
          }),
        ),
      ),
  },
  negate_interval: { isInternal: true, parameters: ["interval"], sql: ([value]) => `(0 - ${value})` },
  multiply_interval: defineScaling("*"),
  divide_interval: defineScaling("/"),
  make_interval: {
    parameters: ["integer", "integer", "integer", "integer", "integer", "integer", "number"],
    optional: 7,
    bind: (args, binder) =>
      binder.expand(
        "pack_interval($1 * 12 + $2, $3 * 7 + $4, $5 * 3600000000 + $6 * 60000000 + to_integer($7 * 1000000))",
        ...INTERVAL_ARGUMENT_NAMES.map((_, index) => args[index] ?? createLiteral("0", INTEGER)),
      ),
  },
  age: {
    parameters: ["any", "any"],
    optional: 1,
    errorCode: "overflow",
    bind(args, binder) {
      const times: Expression[] = args.length === 1 ? [binder.expand("current_date"), ...args] : args;
      return call(
        "age",
        times.map((time) => convertExpression(expectTime(time, binder), LOCAL_TIMESTAMP, binder)),
        INTERVAL,
      );
    },
    sql([end, start], { sql }) {
      const isForward = `${end} >= ${start}`;
      const ordered = [
        [end, start],
        [start, end],
        ["1", "-1"],
      ].map(
        ([forward, backward]) => `CASE WHEN ${isForward} THEN ${forward} WHEN NOT ${isForward} THEN ${backward} END`,
      );
      return sql.bind(ordered, ([later, earlier, sign]) => buildAgeSql(sql, later, earlier, sign));
    },
  },
  justify_hours: defineJustification(({ months, days, microseconds }, sql) => {
    const [wholeDays, rest] = split(sql, `${days} * ${MICROSECONDS_PER_DAY} + ${microseconds}`, MICROSECONDS_PER_DAY);
    return { months, days: `TRY(${wholeDays})`, microseconds: `TRY(${rest})` };
  }),
  justify_days: defineJustification(({ months, days, microseconds }, sql) => {
    const [wholeMonths, rest] = split(sql, `${months} * 30 + ${days}`, 30);
    return { months: wholeMonths, days: rest, microseconds };
  }),
  justify_interval: { parameters: ["interval"], expand: "justify_days(elapsed_interval(interval_span($1)))" },
};
