// Dates, timestamps and times of day. A timestamp is an instant in UTC unless its type is local, and a time of day is
// a count of microseconds.
import { getTimeZoneError, parseFixedOffset } from "../../../lib/time-zones.ts";
import { RulesetError } from "../../diagnostics.ts";
import { DATE, INTEGER, LOCAL_TIMESTAMP, TEXT, TIME, TIMESTAMP } from "../../value-type.ts";
import { expectLiteral, isClockUnit, toLocal } from "../calls.ts";
import { call, createLiteral, type Expression } from "../expression.ts";
import { convertExpression, expectTime } from "../typing.ts";
import {
  type CallRenderer,
  type FunctionDefinition,
  type FunctionDefinitions,
  renderNative,
  unquoteLiteral,
  withResultCast,
} from "./definition.ts";
import { buildFloorModuloSql, MICROSECONDS_PER_DAY } from "./interval-sql.ts";
import { asBigint, asVarchar, type SqlHelpers } from "./sql-helpers.ts";

const SECONDS_PER_UNIT: Record<string, number> = { week: 604_800, day: 86_400, hour: 3600, minute: 60, second: 1 };
/** The microseconds from 1970 to the years 1 and 10000. */
const EPOCH_RANGE = "-62135596800000000 AND 253402300799999999";

const getZone = (literal: string | undefined, sql: SqlHelpers): string =>
  literal === undefined ? sql.timezone : unquoteLiteral(literal, "a time zone");

/** Both conversions are an addition for UTC and for a fixed offset, which DuckDB does not know as a zone. */
function shiftByFixedOffset(time: string, zone: string, sign: 1 | -1, sql: SqlHelpers): string | undefined {
  const minutes = zone === "UTC" ? 0 : parseFixedOffset(zone);
  if (minutes === undefined) return undefined;
  return minutes === 0 ? time : sql.call("date_add", ["'minute'", `(${sign * minutes})`, time], TIMESTAMP);
}

const renderToLocal: CallRenderer = ([time, zoneLiteral], { sql }) => {
  const zone = getZone(zoneLiteral, sql);
  return (
    shiftByFixedOffset(time, zone, 1, sql) ??
    (sql.dialect.name === "duckdb"
      ? `timezone(${sql.text(zone)}, timezone('UTC', ${time}))`
      : sql.cast(`at_timezone(with_timezone(${time}, 'UTC'), ${sql.text(zone)})`, TIMESTAMP))
  );
};

const renderFromLocal: CallRenderer = ([time, zoneLiteral], { sql }) => {
  const [zone, localTime] = [getZone(zoneLiteral, sql), sql.cast(time, TIMESTAMP)];
  const shifted = shiftByFixedOffset(localTime, zone, -1, sql);
  if (shifted) return shifted;
  if (sql.dialect.name === "duckdb") return `timezone('UTC', timezone(${sql.text(zone)}, ${localTime}))`;
  // For an ambiguous time at the end of daylight saving, Trino picks the earlier instant and PostgreSQL the later.
  const convertToLocal = (instant: string): string => sql.call("to_local", [instant, sql.text(zone)], TIMESTAMP);
  return sql.bind([localTime], ([local]) => {
    const [later, earlier] = [1, -1].map((days) => {
      const near = `date_add('day', ${days}, ${local})`;
      return `date_add('second', date_diff('second', ${convertToLocal(near)}, ${near}), ${local})`;
    }) as [string, string];
    return `CASE WHEN ${convertToLocal(later)} = ${local} THEN ${later} ELSE ${earlier} END`;
  });
};

function bindZone(zone: Expression): Expression {
  const name = expectLiteral("AT TIME ZONE", zone, TEXT, "zone");
  // PostgreSQL reads the sign of an offset in the POSIX sense, west of UTC, which few writers intend.
  const error = /^(?:UTC|GMT)?[+-]/i.test(name)
    ? `AT TIME ZONE takes no offset such as "${name}". Use an IANA name, such as Europe/Berlin or Etc/GMT-2.`
    : getTimeZoneError(name);
  if (error) throw new RulesetError(error, name);
  return createLiteral(Temporal.Now.zonedDateTimeISO(name).timeZoneId);
}

const defineDatePart = (duckdbName: string, trinoName = duckdbName): FunctionDefinition => ({
  parameters: ["clock"],
  returns: INTEGER,
  duckdb: withResultCast(renderNative(duckdbName)),
  trino: withResultCast(renderNative(trinoName)),
});

const defineClockPart = (name: string): FunctionDefinition => ({
  parameters: ["clock"],
  returns: INTEGER,
  sql: withResultCast(([time], { sql }) => `${name}(${sql.cast(time, TIMESTAMP)})`),
});

/** Hours, minutes and seconds are counted between instants, so that daylight saving transitions have no effect. */
const defineDifference = (name: string): FunctionDefinition => ({
  parameters: ["unit", "any", "any"],
  bind([unit, ...values], binder) {
    const times = values.map((value) => expectTime(value, binder));
    const converted = times.map((time) =>
      isClockUnit(unit) ? convertExpression(time, TIMESTAMP, binder) : toLocal(time),
    );
    return call(name, [unit, ...converted], INTEGER);
  },
});

const buildEpochSql = (time: string, sql: SqlHelpers): string =>
  sql.dialect.name === "duckdb"
    ? `epoch_us(${sql.cast(time, TIMESTAMP)})`
    : // Trino's date arithmetic has millisecond precision, so the fraction is read from the text.
      `(date_diff('second', TIMESTAMP '1970-01-01 00:00:00', date_trunc('second', ${sql.cast(time, TIMESTAMP)})) * 1000000 + CAST(substr(${asVarchar(sql.cast(time, TIMESTAMP))}, -6) AS BIGINT))`;

export const dateFunctions: FunctionDefinitions = {
  to_local: { isInternal: true, sql: renderToLocal },
  from_local: { isInternal: true, sql: renderFromLocal },
  timezone: {
    parameters: ["any", "any"],
    bind([zone, value], binder) {
      const time = expectTime(value, binder);
      if (time.type.isLocal || time.type.promotesTo === "local")
        return call("from_local", [time, bindZone(zone)], TIMESTAMP);
      return call("to_local", [convertExpression(time, TIMESTAMP, binder), bindZone(zone)], LOCAL_TIMESTAMP);
    },
  },
  /** The arguments are the unit, the amount and the value. */
  date_add: {
    isInternal: true,
    errorCode: "overflow",
    duckdb: ([unit, amount, time], { sql, type }) =>
      `TRY(${sql.cast(`${time} + to_${unit.replaceAll("'", "")}s(${amount})`, type)})`,
    trino: (args) => `TRY(date_add(${args.join(", ")}))`,
  },
  /** The microseconds from 1970 to a date or timestamp, with no conversion between zones. */
  epoch_microseconds: {
    isInternal: true,
    parameters: ["any"],
    returns: INTEGER,
    sql: withResultCast(([time], { sql }) => buildEpochSql(time, sql)),
  },
  from_epoch_microseconds: {
    isInternal: true,
    parameters: ["integer"],
    returns: TIMESTAMP,
    errorCode: "overflow",
    sql([value], { sql }) {
      const count = `CASE WHEN ${value} BETWEEN ${EPOCH_RANGE} THEN ${asBigint(value)} END`;
      if (sql.dialect.name === "duckdb") return `make_timestamp(${count})`;
      return sql.bind([count], ([total]) => {
        const fraction = buildFloorModuloSql(total, 1_000_000);
        const whole = `date_add('second', (${total} - ${fraction}) / 1000000, TIMESTAMP '1970-01-01 00:00:00')`;
        return sql.tryCast(`${asVarchar(whole)} || '.' || lpad(${asVarchar(fraction)}, 6, '0')`, TIMESTAMP);
      });
    },
  },
  time_of_day: {
    isInternal: true,
    parameters: ["clock"],
    returns: TIME,
    sql: ([time], { sql }) => buildFloorModuloSql(buildEpochSql(time, sql), MICROSECONDS_PER_DAY),
  },
  /** Wraps a count of microseconds around midnight. */
  to_time: {
    isInternal: true,
    parameters: ["integer"],
    returns: TIME,
    sql: ([count]) => asBigint(buildFloorModuloSql(count, MICROSECONDS_PER_DAY)),
  },
  time_microseconds: { isInternal: true, parameters: ["any"], returns: INTEGER, sql: withResultCast(([time]) => time) },

  year: defineDatePart("year"),
  quarter: defineDatePart("quarter"),
  month: defineDatePart("month"),
  week: defineDatePart("week"),
  day: defineDatePart("day"),
  isodow: defineDatePart("isodow", "day_of_week"),
  isoyear: { ...defineDatePart("isoyear", "year_of_week"), isInternal: true },
  dayofyear: defineDatePart("dayofyear", "day_of_year"),
  dow: { parameters: ["clock"], expand: "isodow($1) % 7" },
  hour: defineClockPart("hour"),
  minute: defineClockPart("minute"),
  second: defineClockPart("second"),
  last_day: {
    parameters: ["clock"],
    returns: DATE,
    duckdb: renderNative("last_day"),
    trino: renderNative("last_day_of_month"),
  },
  make_date: {
    parameters: ["count", "count", "count"],
    returns: DATE,
    errorCode: "undefined",
    sql([year, month, day]) {
      const text = `lpad(${asVarchar(year)}, 4, '0') || '-' || ${asVarchar(month)} || '-' || ${asVarchar(day)}`;
      return `CASE WHEN ${year} BETWEEN 1 AND 9999 THEN TRY_CAST(${text} AS DATE) END`;
    },
  },
  make_time: {
    parameters: ["integer", "integer", "number"],
    expand: `require(to_time($1 * 3600000000 + $2 * 60000000 + to_integer($3 * 1000000)),
      $1 BETWEEN 0 AND 23 AND $2 BETWEEN 0 AND 59 AND $3 BETWEEN 0 AND 60)`,
  },
  make_timestamp: {
    parameters: ["integer", "integer", "integer", "integer", "integer", "number"],
    expand: "make_date($1, $2, $3) + make_time($4, $5, $6)",
  },
  make_timestamptz: {
    parameters: ["integer", "integer", "integer", "integer", "integer", "number", "literal"],
    optional: 1,
    bind: (args, binder) =>
      binder.expand(`make_timestamp($1, $2, $3, $4, $5, $6)${args[6] ? " AT TIME ZONE $7" : "::timestamptz"}`, ...args),
  },
  /** Truncates a date or a local timestamp. The function `date_trunc` converts to and from it. */
  truncate_local: {
    isInternal: true,
    duckdb: withResultCast(renderNative("date_trunc")),
    trino: withResultCast(([unit, time], { sql }) => `date_trunc(${unit}, ${sql.cast(time, TIMESTAMP)})`),
  },
  /** Counts the unit boundaries crossed. */
  date_diff: {
    ...defineDifference("date_diff"),
    // For weeks, DuckDB counts elapsed weeks instead of the Mondays crossed. Trino counts elapsed units of any kind.
    sql: withResultCast(([unit, ...times], { sql }) => {
      const isExact = sql.dialect.name === "duckdb" && unit !== "'week'";
      const truncated = isExact ? times : times.map((time) => sql.call("truncate_local", [unit, time], TIMESTAMP));
      return `date_diff(${unit}, ${truncated.join(", ")})`;
    }),
  },
  /** Counts the complete units elapsed. */
  date_sub: {
    ...defineDifference("date_sub"),
    duckdb: withResultCast(renderNative("date_sub")),
    trino: withResultCast(([unit, from, to], { sql }) => {
      const seconds = SECONDS_PER_UNIT[unit.replaceAll("'", "")];
      const elapsed = `(${buildEpochSql(to, sql)} - ${buildEpochSql(from, sql)})`;
      if (seconds) return `${elapsed} / ${seconds}000000`;
      const start = `date_trunc('second', least(${sql.cast(from, TIMESTAMP)}, ${sql.cast(to, TIMESTAMP)}))`;
      const end = `date_add('second', abs(${elapsed}) / 1000000, ${start})`;
      return `date_diff(${unit}, ${start}, ${end}) * IF(${from} > ${to}, -1, 1)`;
    }),
  },
  isfinite: { parameters: ["any"], expand: "when_present(true, $1)" },
  /** Each period is a start and an end or a length. It includes its start, and excludes an end that differs. */
  overlaps: {
    isInternal: true,
    parameters: ["any", "any", "any", "any"],
    bind([firstStart, firstEnd, secondStart, secondEnd], binder) {
      const bounds = [
        [firstStart, firstEnd],
        [secondStart, secondEnd],
      ].flatMap((period) => {
        const [start, end] = period as [Expression, Expression];
        const pair = [start, end.type.name === "interval" ? binder.call("+", start, end) : end];
        return [
          binder.call("least", ...pair),
          binder.expand("when_present(when_present(greatest($1, $2), $1), $2)", ...pair),
        ];
      });
      return binder.expand(
        `CASE WHEN $1 > $3 THEN $1 < $4 OR nullif($2 IS NULL, true) WHEN $1 < $3 THEN $3 < $2 OR nullif($4 IS NULL, true)
          WHEN $1 = $3 THEN when_present(when_present(true, $2), $4) END`,
        ...bounds,
      );
    },
  },
};
