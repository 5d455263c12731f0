// Parses times of day and intervals.
import { packFractionalInterval } from "../../../rules/expressions/functions/interval-sql.ts";
import { INTERVAL_UNITS, TIME_OF_DAY } from "../../../rules/interval.ts";
import { INTERVAL } from "../../../rules/value-type.ts";
import { buildCaseSql, buildIfSql, type SqlBuilder } from "./sql-builder.ts";

const AMOUNT = "[+-]?(?:\\d{1,12}(?:\\.\\d{1,9})?|\\.\\d{1,9})";
const CLOCK = "([+-]?)(\\d{1,9}):([0-5]\\d)(?::([0-5]\\d(?:\\.\\d{1,6})?))?";
const ISO_DURATION = `p(?:${AMOUNT}y)?(?:${AMOUNT}m)?(?:${AMOUNT}w)?(?:${AMOUNT}d)?(?:t(?:${AMOUNT}h)?(?:${AMOUNT}m)?(?:${AMOUNT}s)?)?`;

const toDouble = (text: string): string => `coalesce(TRY_CAST(${text} AS DOUBLE), 0)`;

/** Reads `8:00`, `08:00:30.5` or `9:30 pm` as microseconds since midnight. The SQL is NULL for any other text. */
export function readTimeOfDay(sql: SqlBuilder, text: string): string {
  const pattern = `(?i)^${TIME_OF_DAY}$`;
  const groups = [1, 2, 3, 4].map((group) => sql.extract(text, pattern, group));
  return sql.bind(groups, ([rawHour, minute, second, meridiem]) => {
    const hour = `TRY_CAST(${rawHour} AS BIGINT)`;
    const hourOfDay = buildCaseSql([
      [`${meridiem} = ''`, hour],
      [`${hour} <= 12`, `${hour} % 12 + CASE WHEN lower(${meridiem}) = 'pm' THEN 12 ELSE 0 END`],
    ]);
    const total = `(${hourOfDay} * 3600000000 + CAST(round((${toDouble(minute)} * 60 + ${toDouble(second)}) * 1e6) AS BIGINT))`;
    return buildIfSql(`${total} <= 86400000000`, total);
  });
}

/** Reads amounts with units, `HH:MM:SS`, both, or an ISO 8601 duration. A bare number has no unit, and is NULL. */
export function readInterval(sql: SqlBuilder, cell: string): string {
  const isoPattern = `^(?:${ISO_DURATION})$`;
  // In ISO 8601, an M before the T is months.
  const isoText = sql.replacePattern(
    sql.replacePattern(`lower(${cell})`, "^(p[^t]*)m", "\\1mon"),
    "([a-z])?t|^p",
    "\\1 ",
  );
  const normalized = buildCaseSql([[sql.matches(`lower(${cell})`, isoPattern), `trim(${isoText})`]], `lower(${cell})`);
  return sql.bind([normalized], ([text]) => {
    const sumUnits = (part: string): string =>
      INTERVAL_UNITS.filter(([, unitPart]) => unitPart === part)
        .map(([unit, , size]) => {
          const amount = `${toDouble(sql.extract(text, `(${AMOUNT}) ?(?:${unit})(?:[^a-z]|$)`, 1))} * ${size}`;
          return part === "months" && size > 1 ? `round(${amount})` : amount;
        })
        .join(" + ");
    const [sign, hours, minutes, seconds] = [1, 2, 3, 4].map((group) => sql.extract(text, CLOCK, group));
    const clock = `CASE WHEN ${sign} = '-' THEN -1e6 ELSE 1e6 END * (${toDouble(`${hours}`)} * 3600 + ${toDouble(`${minutes}`)} * 60 + ${toDouble(`${seconds}`)})`;
    // Each unit occurs at most once, from the largest to the smallest.
    const fields = INTERVAL_UNITS.map(([unit]) => `(?:${AMOUNT} ?(?:${unit}),? ?)?`).join("");
    const isValid = `${text} <> '' AND ${sql.matches(text, `${fields}(?:${CLOCK})?`)}`;
    const parts = {
      months: `(${sumUnits("months")})`,
      days: `(${sumUnits("days")})`,
      microseconds: `(${sumUnits("microseconds")} + ${clock})`,
    };
    return buildIfSql(isValid, sql.cast(packFractionalInterval(sql, parts), INTERVAL));
  });
}
