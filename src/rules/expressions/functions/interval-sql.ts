// An interval has months, days and microseconds, as in PostgreSQL. Trino has no such type, so both engines hold it as
// one integer of 38 digits: its span in microseconds, with 30 days to a month, followed by 7 digits for the months and
// 10 for the days. Intervals therefore sort by their spans.

import type { IntervalParts } from "../../interval.ts";
import { INTERVAL } from "../../value-type.ts";
import { asBigint, asVarchar, type SqlHelpers } from "./sql-helpers.ts";

export const MICROSECONDS_PER_DAY = 86_400_000_000;
const SPAN_FACTOR = 10n ** 17n;
const MONTH_FACTOR = 10n ** 10n;
const [MONTH_BIAS, DAY_BIAS] = [5_000_000n, 5_000_000_000n];
/** Makes both counts positive, so that `%` separates them. */
const BIAS = MONTH_BIAS * MONTH_FACTOR + DAY_BIAS;

export type IntervalSql = Record<"months" | "days" | "microseconds", string>;

export const getIntervalSpan = ({ months, days, microseconds }: IntervalParts): bigint =>
  BigInt(months * 30 + days) * BigInt(MICROSECONDS_PER_DAY) + microseconds;

export const encodeInterval = (parts: IntervalParts): bigint =>
  getIntervalSpan(parts) * SPAN_FACTOR + BigInt(parts.months) * MONTH_FACTOR + BigInt(parts.days);

export const buildFloorModuloSql = (value: string, modulus: number | bigint): string =>
  `((${value} % ${modulus} + ${modulus}) % ${modulus})`;

/** The parts are of type BIGINT. The SQL is NULL if one is out of range. */
export function packInterval(sql: SqlHelpers, parts: IntervalSql): string {
  return sql.bind([parts.months, parts.days, parts.microseconds], ([months, days, microseconds]) => {
    const span = `(${sql.cast(`${months} * 30 + ${days}`, INTERVAL)} * ${MICROSECONDS_PER_DAY} + ${microseconds})`;
    const packed = sql.cast(`${span} * ${SPAN_FACTOR} + ${months} * ${MONTH_FACTOR} + ${days}`, INTERVAL);
    return `CASE WHEN abs(${months}) < ${MONTH_BIAS} AND abs(${days}) < ${DAY_BIAS} THEN TRY(${packed}) END`;
  });
}

export function unpackInterval(sql: SqlHelpers, value: string): IntervalSql & { span: string } {
  const biased = asBigint(buildFloorModuloSql(`(${value} + ${BIAS})`, SPAN_FACTOR));
  const months = `(${sql.dialect.divide(biased, `${MONTH_FACTOR}`)} - ${MONTH_BIAS})`;
  const days = `(${biased} % ${MONTH_FACTOR} - ${DAY_BIAS})`;
  const span = sql.dialect.divide(`(${value} + ${BIAS} - ${biased})`, `${SPAN_FACTOR}`);
  const microseconds = asBigint(
    `${span} - ${sql.cast(`${months} * 30 + ${days}`, INTERVAL)} * ${MICROSECONDS_PER_DAY}`,
  );
  return { months, days, microseconds, span };
}

/** Passes `buildBody` a short name for each part of `value`. */
export function bindIntervalParts(sql: SqlHelpers, value: string, buildBody: (parts: IntervalSql) => string): string {
  return sql.bind([value], ([packed]) => {
    const parts = unpackInterval(sql, packed);
    return sql.bind([parts.months, parts.days, parts.microseconds], ([months, days, microseconds]) =>
      buildBody({ months, days, microseconds }),
    );
  });
}

const truncate = (value: string): string => `(sign(${value}) * floor(abs(${value})))`;
const roundToMillionths = (value: string): string => `(round(${value} * 1e6) / 1e6)`;

/** Packs parts that are doubles. A fraction of a month becomes days, and a fraction of a day becomes microseconds. */
export function packFractionalInterval(sql: SqlHelpers, parts: IntervalSql): string {
  return sql.bind([parts.months, parts.days, parts.microseconds], ([months, days, microseconds]) =>
    sql.bind([roundToMillionths(`(${months} - ${truncate(months)}) * 30`)], ([extraDays]) => {
      const fraction = `(${days} - ${truncate(days)} + ${extraDays} - ${truncate(extraDays)})`;
      return sql.bind([roundToMillionths(`${fraction} * 86400`)], ([seconds]) => {
        const carry = truncate(`(${seconds} / 86400)`);
        return packInterval(sql, {
          months: asBigint(truncate(months)),
          days: asBigint(`${truncate(days)} + ${truncate(extraDays)} + ${carry}`),
          microseconds: asBigint(`round(${microseconds} + (${seconds} - ${carry} * 86400) * 1e6)`),
        });
      });
    }),
  );
}

/** Multiplies or divides each of `parts` by `factor`, a double. */
export function scaleInterval(sql: SqlHelpers, parts: IntervalSql, operator: "*" | "/", factor: string): string {
  const scale = (part: string): string =>
    `(CAST(${part} AS DOUBLE) ${operator} ${operator === "/" ? `nullif(${factor}, 0)` : factor})`;
  return packFractionalInterval(sql, {
    months: scale(parts.months),
    days: scale(parts.days),
    microseconds: scale(parts.microseconds),
  });
}

/** Formats a non-negative count of microseconds as `HH:MM:SS`, with a fraction only if it is not zero. */
export function formatClock(sql: SqlHelpers, microseconds: string): string {
  const hours = sql.dialect.divide(microseconds, 3_600_000_000);
  const pad = (value: string, width: number): string => `lpad(${asVarchar(value)}, ${width}, '0')`;
  const [minutes, seconds] = [60_000_000, 1_000_000].map((unit) =>
    pad(`${sql.dialect.divide(microseconds, unit)} % 60`, 2),
  );
  const fraction = `rtrim(rtrim('.' || ${pad(`${microseconds} % 1000000`, 6)}, '0'), '.')`;
  return `(CASE WHEN ${hours} < 10 THEN '0' ELSE '' END || ${asVarchar(hours)} || ':' || ${minutes} || ':' || ${seconds} || ${fraction})`;
}

/** Formats an interval in PostgreSQL's default style, as `1 year 2 mons -3 days +04:05:06`. */
export function formatInterval(sql: SqlHelpers, value: string): string {
  return bindIntervalParts(sql, value, ({ months, days, microseconds }) => {
    const formatCount = (count: string, unit: string, sign = "''"): string =>
      `CASE WHEN ${count} = 0 THEN '' ELSE ' ' || ${sign} || ${asVarchar(count)} || CASE WHEN ${count} = 1 THEN ' ${unit}' ELSE ' ${unit}s' END END`;
    const followsNegative = `(${days} < 0 OR ${days} = 0 AND ${months} < 0)`;
    const clockSign = `CASE WHEN ${microseconds} < 0 THEN ' -' WHEN ${followsNegative} THEN ' +' ELSE ' ' END`;
    const pieces = [
      formatCount(sql.dialect.divide(months, 12), "year"),
      formatCount(`${months} % 12`, "mon"),
      formatCount(days, "day", `CASE WHEN ${months} < 0 AND ${days} > 0 THEN '+' ELSE '' END`),
      `CASE WHEN ${microseconds} = 0 AND (${months} <> 0 OR ${days} <> 0) THEN '' ELSE ${clockSign} || ${formatClock(sql, `abs(${microseconds})`)} END`,
    ];
    return `substr(${pieces.join(" || ")}, 2)`;
  });
}
