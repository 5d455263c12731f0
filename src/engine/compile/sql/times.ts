// Parses dates and timestamps. A timestamp is stored as its instant in UTC.
import { buildDateFormatPattern } from "../../../rules/date-format.ts";
import { DATE, TIMESTAMP, type ValueType } from "../../../rules/value-type.ts";
import { buildExistingInstantSql, buildInstantSql, type InstantBuilder } from "./local-times.ts";
import type { ParseStrategies } from "./parse-strategies.ts";
import { asVarchar, buildCaseSql, buildIfSql, type Share, type SqlBuilder } from "./sql-builder.ts";

const YEAR = "(?:[1-9]\\d{3}|0[1-9]\\d\\d|00[1-9]\\d|000[1-9])";
const DAY = "\\d\\d?(?:st|nd|rd|th)?";
const MONTH =
  "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)";
const GAP = "[ .,/-]{0,2}";
const WEEKDAY = "(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?,? )?";
const CLOCK = "(?:[01]?\\d|2[0-3]):[0-5]\\d(?::[0-5]\\d(?:[.,]\\d+)?)?";
const OFFSET = "z|utc|gmt|[+-](?:[01]\\d|2[0-3])(?::?[0-5]\\d)?";

/** Parses a trimmed text in any format in which the month is unambiguous. */
function buildFlexibleDateSql(sql: SqlBuilder, text: string): string {
  const read = (pattern: string, replacement: string, format: string): string =>
    sql.cast(sql.dialect.readTime(sql.replacePattern(text, `(?i)^${pattern}$`, replacement), format), DATE);
  const [extractInteger, name] = ["(\\d\\d?)\\D*?", `(${MONTH.replace(/\(\?:[a-z|]+\)\?|[a-z]\?/g, "")})\\D*`];
  return buildCaseSql([
    [
      sql.matches(text, `${YEAR}(?:-\\d\\d?-|/\\d\\d?/|\\.\\d\\d?\\.)\\d\\d?`),
      read("(\\d+)\\D(\\d+)\\D(\\d+)", "\\1-\\2-\\3", "%Y-%m-%d"),
    ],
    [sql.matches(text, `${YEAR}\\d{4}`), read("(\\d{4})(\\d\\d)(\\d\\d)", "\\1-\\2-\\3", "%Y-%m-%d")],
    [
      sql.matches(text, `(?i)${WEEKDAY}${DAY}(?: of |${GAP})${MONTH}${GAP}${YEAR}`),
      read(`\\D*${extractInteger}${name}(\\d{4})`, "\\3-\\2-\\1", "%Y-%b-%d"),
    ],
    [
      sql.matches(text, `(?i)${WEEKDAY}${MONTH}${GAP}${DAY}[ .,/-]{1,2}${YEAR}`),
      read(`\\D*?${name}${extractInteger}(\\d{4})`, "\\3-\\1-\\2", "%Y-%b-%d"),
    ],
    [
      sql.matches(text, `(?i)${YEAR}${GAP}${MONTH}${GAP}${DAY}`),
      read(`(\\d{4})\\D*?${name}${extractInteger}`, "\\1-\\2-\\3", "%Y-%b-%d"),
    ],
  ]);
}

function readDate(sql: SqlBuilder, cell: string, share: Share): ParseStrategies {
  // Spreadsheets and data frames save a date with the time of midnight.
  const midnight = "[T ]0?0:00(?::00(?:\\.0+)?)?(?:Z|\\+00(?::?00)?)?$";
  const value = share(sql.tryCast(cell, DATE));
  const [first, last] = ["0001-01-01", "9999-12-31"].map((day) => sql.cast(sql.text(day), DATE));
  return {
    fastPath: buildIfSql(`${value} BETWEEN ${first} AND ${last} AND ${asVarchar(value)} = ${cell}`, value),
    buildSlowPath: (text) => buildFlexibleDateSql(sql, share(sql.replacePattern(text, midnight, ""))),
  };
}

function buildIsoTimestampSql(sql: SqlBuilder, cell: string, share: Share, buildInstant: InstantBuilder): string {
  const iso = sql.tryCast(`replace(replace(${cell}, 'T', ' '), 'Z', '')`, TIMESTAMP);
  const localTime = buildIfSql(`${cell} NOT LIKE '%Z'`, iso);
  return buildIfSql(
    sql.matches(cell, `${YEAR}-\\d\\d-\\d\\d[T ](?:[01]\\d|2[0-3]):\\d\\d:[0-5]\\d(?:\\.\\d{1,6})?Z?`),
    sql.timezone === "UTC" ? iso : buildCaseSql([[`${cell} LIKE '%Z'`, iso]], buildInstant(sql, localTime, share)),
  );
}

function buildFlexibleTimestampSql(
  sql: SqlBuilder,
  trimmed: string,
  share: Share,
  buildInstant: InstantBuilder,
): string {
  const text = share(sql.replacePattern(trimmed, "^(\\d{8}T\\d\\d)(\\d\\d)(\\d\\d)", "\\1:\\2:\\3"));
  const [day, clock, meridiem, zone] = [1, 2, 3, 4].map((group) =>
    share(`lower(${sql.extract(text, `(?is)^(.*?)(?:(?:T|,? | at )(${CLOCK}) ?([ap]m)? ?(${OFFSET})?)?$`, group)})`),
  ) as [string, string, string, string];
  const extractInteger = (source: string, pattern: string): string =>
    `coalesce(TRY_CAST(${sql.extract(source, pattern, 1)} AS INTEGER), 0)`;
  const rawHour = extractInteger(clock, "^(\\d+)");
  const hour = buildCaseSql([
    [`${meridiem} = ''`, rawHour],
    [`${rawHour} BETWEEN 1 AND 12`, `${rawHour} % 12 + CASE WHEN ${meridiem} = 'pm' THEN 12 ELSE 0 END`],
  ]);
  const rest = buildCaseSql(
    [[`${clock} = ''`, "':00'"]],
    `substr(replace(${sql.extract(clock, "(:.*)", 1)}, ',', '.'), 1, 13)`,
  );
  const wallTime = sql.tryCast(
    `CAST(${buildFlexibleDateSql(sql, day)} AS VARCHAR) || ' ' || lpad(CAST(${hour} AS VARCHAR), 2, '0') || ${rest}`,
    TIMESTAMP,
  );
  const minutes = `(${extractInteger(zone, "^.(\\d\\d)")} * 60 + ${extractInteger(zone, "^.\\d\\d:?(\\d\\d)")}) * CASE WHEN ${zone} LIKE '-%' THEN 1 ELSE -1 END`;
  const local = share(buildIfSql(`${text} IS NOT NULL`, wallTime));
  return buildCaseSql([
    // A date alone is the start of its day, also where the clocks skipped midnight.
    [`${clock} = ''`, buildInstantSql(sql, local)],
    [`${zone} = ''`, buildInstant(sql, local, share)],
    [`${local} IS NOT NULL`, sql.call("date_add", ["'minute'", minutes, local], TIMESTAMP)],
  ]);
}

export function readTime(
  sql: SqlBuilder,
  cell: string,
  type: ValueType,
  share: Share,
  buildInstant: InstantBuilder = buildInstantSql,
): ParseStrategies {
  if (type.name === "date") return readDate(sql, cell, share);
  return {
    fastPath: buildIsoTimestampSql(sql, cell, share, buildInstant),
    buildSlowPath: (text) => buildFlexibleTimestampSql(sql, text, share, buildInstant),
  };
}

export function readFormatted(sql: SqlBuilder, cell: string, type: ValueType, format: string, share: Share): string {
  const text = share(sql.dialect.trimBlanks(cell));
  const time = sql.dialect.readTime(text, format);
  const hasOffset = format.includes("%z");
  const local = hasOffset ? sql.call("to_local", [time], TIMESTAMP) : time;
  const buildInstant: InstantBuilder = /%-?[HI]/.test(format) ? buildExistingInstantSql : buildInstantSql;
  const value = type.name === "date" ? sql.cast(local, DATE) : hasOffset ? time : buildInstant(sql, time, share);
  return buildIfSql(sql.matches(text, buildDateFormatPattern(format).replaceAll("\\d{4}", YEAR)), value);
}
