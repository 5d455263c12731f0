// `extract`, `date_trunc` and `date_bin`, which take apart dates, timestamps, times and intervals.
import { RulesetError } from "../../diagnostics.ts";
import { DATE, LOCAL_TIMESTAMP, TEXT, TIMESTAMP } from "../../value-type.ts";
import { expectLiteral, timeUnits, toLocal } from "../calls.ts";
import { call, createLiteral, type Expression } from "../expression.ts";
import { expectTime, unifyTypes } from "../typing.ts";
import type { Binder, FunctionDefinitions } from "./definition.ts";

/** Over `$1`, a count of microseconds. */
const CLOCK_FIELDS: Record<string, string> = {
  hour: "divide_integer($1, 3600000000)",
  minute: "divide_integer($1, 60000000) % 60",
  second: "$1 % 60000000 * 0.000001",
  millisecond: "$1 % 60000000 * 0.001",
  microsecond: "$1 % 60000000",
};

const UTC_OFFSET = "divide_integer(epoch_microseconds($1::timestamp) - epoch_microseconds($1::timestamptz), 1000000)";

/** Over `$1`, a date or a timestamp. */
const DATE_FIELDS: Record<string, string> = {
  ...Object.fromEntries(
    "year quarter month week day hour minute dow isodow isoyear".split(" ").map((name) => [name, `${name}($1)`]),
  ),
  doy: "dayofyear($1)",
  decade: "divide_integer(year($1), 10)",
  century: "divide_integer(year($1) + 99, 100)",
  millennium: "divide_integer(year($1) + 999, 1000)",
  epoch: "epoch_microseconds($1) * 0.000001",
  timezone: UTC_OFFSET,
  timezone_hour: `divide_integer(${UTC_OFFSET}, 3600)`,
  timezone_minute: `divide_integer(${UTC_OFFSET}, 60) % 60`,
};

/** Over `$1`, an interval. In `epoch`, a year has 365.25 days, which is 453,600 seconds more than 12 months of 30. */
const INTERVAL_FIELDS: Record<string, string> = {
  millennium: "divide_integer(interval_months($1), 12000)",
  century: "divide_integer(interval_months($1), 1200)",
  decade: "divide_integer(interval_months($1), 120)",
  year: "divide_integer(interval_months($1), 12)",
  quarter: "divide_integer(interval_months($1) % 12, 3) + 1",
  month: "interval_months($1) % 12",
  day: "interval_days($1)",
  epoch: "interval_span($1) * 0.000001 + divide_integer(interval_months($1), 12) * 453600",
};

const MICROSECONDS_PER_UNIT: Record<string, number> = {
  hour: 3.6e9,
  minute: 6e7,
  second: 1e6,
  millisecond: 1000,
  microsecond: 1,
};
const MONTHS_PER_UNIT: Record<string, number> = { year: 12, quarter: 3, month: 1 };
const FIRST_YEAR_BY_UNIT: Record<string, string> = {
  decade: "year($1) - year($1) % 10",
  century: "year($1) - (year($1) - 1) % 100",
  millennium: "year($1) - (year($1) - 1) % 1000",
};

function parseField(name: string, literal: Expression, fields: string[]): string {
  const rawText = expectLiteral(name, literal, TEXT, "unit");
  const field = rawText.toLowerCase().replace(/s$/, "");
  if (fields.includes(field)) return field;
  throw new RulesetError(
    `"${rawText}" is no unit of time here. Use one of ${[...new Set(fields)].join(", ")}.`,
    rawText,
  );
}

function bindExtract([literal, value]: [Expression, Expression, ...Expression[]], binder: Binder): Expression {
  const { name } = value.type;
  const isDate = name !== "time" && name !== "interval";
  const source = isDate ? expectTime(value, binder) : value;
  const fields = isDate
    ? DATE_FIELDS
    : name === "interval"
      ? INTERVAL_FIELDS
      : { epoch: "time_microseconds($1) * 0.000001" };
  const field = parseField("extract", literal, Object.keys({ ...fields, ...CLOCK_FIELDS }));
  const template = fields[field];
  if (template)
    return binder.expand(
      template,
      source.type.promotesTo === "instant" ? binder.expand("$1::timestamptz", source) : source,
    );
  const time = isDate ? binder.call("time_of_day", source) : source;
  return binder.expand(CLOCK_FIELDS[field] as string, binder.call(`${time.type.name}_microseconds`, time));
}

function truncateInterval(literal: Expression, value: Expression, binder: Binder): Expression {
  const unit = parseField("date_trunc", literal, [
    ...Object.keys(MONTHS_PER_UNIT),
    "day",
    ...Object.keys(MICROSECONDS_PER_UNIT),
  ]);
  const truncate = (part: string, size = 1): string => `interval_${part}($1) - interval_${part}($1) % ${size}`;
  const months = truncate("months", MONTHS_PER_UNIT[unit]);
  const days = unit in MONTHS_PER_UNIT ? "0" : "interval_days($1)";
  const microseconds = unit in MICROSECONDS_PER_UNIT ? truncate("microseconds", MICROSECONDS_PER_UNIT[unit]) : "0";
  return binder.expand(`pack_interval(${months}, ${days}, ${microseconds})`, value);
}

function bindTruncation([literal, value, zone]: [Expression, Expression, ...Expression[]], binder: Binder): Expression {
  if (value.type.name === "interval") return truncateInterval(literal, value, binder);
  if (zone)
    return binder.expand("date_trunc($1, $2::timestamptz AT TIME ZONE $3) AT TIME ZONE $3", literal, value, zone);
  const unit = parseField("date_trunc", literal, [
    ...Object.keys(FIRST_YEAR_BY_UNIT),
    ...timeUnits,
    ...Object.keys(MICROSECONDS_PER_UNIT),
  ]);
  const time = expectTime(value, binder);
  const isDate = time.type.name === "date";
  if (unit in MICROSECONDS_PER_UNIT && !isDate) {
    // Subtracting keeps the UTC offset, which converting an ambiguous local time back would lose.
    const excess = `time_microseconds(time_of_day($1)) % ${MICROSECONDS_PER_UNIT[unit]}`;
    return { ...binder.expand(`from_epoch_microseconds(epoch_microseconds($1) - ${excess})`, time), type: time.type };
  }
  const type = isDate ? { ...DATE, promotesTo: time.type.promotesTo ?? "instant" } : LOCAL_TIMESTAMP;
  const firstYear = FIRST_YEAR_BY_UNIT[unit];
  const local = firstYear ? binder.expand(`make_date(${firstYear}, 1, 1)`, time) : toLocal(time);
  const truncated = call(
    "truncate_local",
    [createLiteral(firstYear || unit in MICROSECONDS_PER_UNIT ? "day" : unit), local],
    type,
  );
  return isDate || time.type.isLocal ? truncated : call("from_local", [truncated], TIMESTAMP);
}

export const datePartFunctions: FunctionDefinitions = {
  date_part: { aliases: ["extract"], parameters: ["literal", "any"], bind: bindExtract },
  date_trunc: { parameters: ["literal", "any", "literal"], optional: 1, bind: bindTruncation },
  date_bin: {
    parameters: ["interval", "any", "any"],
    bind([stride, ...values], binder) {
      const times = unifyTypes(values, binder, false).map((value) => expectTime(value, binder));
      const [time, origin] = times.map((value) =>
        value.type.name === "date" ? binder.expand("$1::timestamptz", value) : value,
      ) as [Expression, Expression];
      const length = binder.expand(
        "require(interval_span($1), interval_months($1) = 0 AND interval_span($1) > 0)",
        stride,
      );
      const excess = "((epoch_microseconds($1) - epoch_microseconds($2)) % $3 + $3) % $3";
      return {
        ...binder.expand(`from_epoch_microseconds(epoch_microseconds($1) - ${excess})`, time, origin, length),
        type: time.type,
      };
    },
  },
};
