// The conversions to which casts, and implicit changes of type, are bound.
import { DATE, getScale, INTEGER, isExact, MAX_DIGITS, TEXT, type ValueType } from "../../value-type.ts";
import { castToText } from "../calls.ts";
import { formatArray } from "./arrays.ts";
import type { CallRenderer, FunctionDefinitions } from "./definition.ts";
import { formatClock, formatInterval } from "./interval-sql.ts";
import { formatJson } from "./json.ts";
import { asVarchar, type SqlHelpers } from "./sql-helpers.ts";

/** Equal values have equal texts, whatever their scale. */
function buildCanonicalTextSql(sql: SqlHelpers, value: string, type: ValueType): string {
  switch (type.name) {
    case "timestamp":
      return `(replace(${sql.dialect.formatTimestamp(value)}, ' ', 'T')${type.isLocal ? "" : " || 'Z'"})`;
    case "float":
      return sql.dialect.formatFloat(value);
    case "time":
      return sql.bind([value], ([time]) => formatClock(sql, time));
    case "interval":
      return formatInterval(sql, value);
    case "json":
      return formatJson(sql, value);
    case "array":
      return formatArray(sql, value, type.element ?? TEXT);
    default:
      return getScale(type) > 0 ? `rtrim(rtrim(${asVarchar(value)}, '0'), '.')` : asVarchar(value);
  }
}

const renderParse: CallRenderer = ([text], { type, parseText }) => parseText?.(text, type) as string;

export const conversionFunctions: FunctionDefinitions = {
  /** Converts to the call's type without loss, or overflows. */
  widen: { isInternal: true, errorCode: "overflow", sql: ([value], { sql, type }) => sql.tryCast(value, type) },
  /** Converts for a comparison, clamping a number that is too large to the type's maximum. */
  saturate: {
    isInternal: true,
    isStandard: true,
    sql([value], { sql, type }) {
      const largest = `${"9".repeat(MAX_DIGITS - getScale(type))}.${"9".repeat(getScale(type))}`;
      const [maximum, minimum] = [largest, `-${largest}`].map((text) => sql.cast(sql.text(text), type));
      return `coalesce(${sql.tryCast(value, type)}, CASE WHEN ${value} > 0 THEN ${maximum} WHEN ${value} < 0 THEN ${minimum} END)`;
    },
  },
  to_count: { isInternal: true, errorCode: "overflow", sql: ([value]) => `TRY_CAST(${value} AS INTEGER)` },
  /** Rounds a number to an exact integer. */
  to_integer: {
    isInternal: true,
    parameters: ["number"],
    returns: INTEGER,
    errorCode: "overflow",
    sql: ([value], { sql, types: [type] }) =>
      sql.tryCast(isExact(type) && getScale(type) === 0 ? value : `round(${value})`, INTEGER),
  },
  /** Keeps 15 significant digits, as PostgreSQL does, so that the error of a double does not show. */
  float_to_decimal: {
    isInternal: true,
    errorCode: "overflow",
    duckdb: ([value], { sql, type }) => sql.tryCast(`printf('%.14e', ${value})`, type),
    trino: ([value], { sql, type }) =>
      `CASE WHEN ${value} IS NOT NULL THEN ${sql.tryCast(`format('%.14e', ${value})`, type)} END`,
  },
  to_text: {
    isInternal: true,
    parameters: ["any"],
    bind: ([value]) => castToText(value),
    sql: ([value], { sql, types: [type] }) => buildCanonicalTextSql(sql, value, type),
  },
  /** Appends zeros to the canonical text of a number until it has the given number of decimals. */
  pad_decimals: {
    isInternal: true,
    parameters: ["text", "count"],
    returns: TEXT,
    sql([text, count]) {
      const point = `strpos(${text} || '.', '.')`;
      const width = `CAST(${point} + ${count} AS INTEGER)`;
      const dotted = `CASE WHEN ${point} > length(${text}) THEN ${text} || '.' ELSE ${text} END`;
      return `CASE WHEN ${count} > 0 AND length(${text}) < ${width} THEN rpad(${dotted}, ${width}, '0') ELSE ${text} END`;
    },
  },
  /** Formats a timestamp as PostgreSQL does: in local time, followed by the UTC offset if it is an instant. */
  format_timestamp: {
    isInternal: true,
    parameters: ["any"],
    returns: TEXT,
    sql([time], { sql, types: [type] }) {
      const text = (value: string): string => sql.dialect.formatTimestamp(value);
      if (type.isLocal) return text(time);
      if (sql.timezone === "UTC") return `(${text(time)} || '+00')`;
      return sql.bind([time, sql.call("to_local", [time], type)], ([instant, local]) => {
        const [localCount, instantCount] = [local, instant].map((value) =>
          sql.call("epoch_microseconds", [value], INTEGER),
        );
        return sql.bind([`CAST(${localCount} - ${instantCount} AS BIGINT)`], ([offset]) => {
          const magnitude = sql.replacePattern(formatClock(sql, `abs(${offset})`), "(?::00)+$", "");
          return `(${text(local)} || CASE WHEN ${offset} < 0 THEN '-' ELSE '+' END || ${magnitude})`;
        });
      });
    },
  },
  /** Reads a text as a cell of the call's type. */
  parse: { isInternal: true, errorCode: "cast", sql: renderParse },
  try_parse: { isInternal: true, sql: renderParse },
  /** Reads the text of a number as a type with fewer decimals. */
  narrow: { isInternal: true, errorCode: "rounding", sql: renderParse },
  truncate_to_date: { isInternal: true, returns: DATE, sql: ([time]) => `CAST(${time} AS DATE)` },
};
