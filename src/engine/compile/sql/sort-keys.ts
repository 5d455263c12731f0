// Sort keys: texts that are in code point order exactly when the values that they encode are in order.
import { createExactType, TIMESTAMP } from "../../../rules/value-type.ts";
import { asVarchar, buildCaseSql, type SqlBuilder } from "./sql-builder.ts";

export interface KeyEncoding {
  /** Matches the whole of a text that it can encode, in any letter case. Valid in RE2 and in JavaScript. */
  pattern: string;
  /** `text` matches `pattern`, and is repeated many times. Equal values have equal keys. */
  buildKey(sql: SqlBuilder, text: string): string;
}

const NUMBER = "[+-]?(?:\\d+(?:\\.\\d*)?|\\.\\d+)(?:e[+-]?\\d{1,3})?";
/** Gives every exponent nine digits, even that of the longest cell. */
const EXPONENT_BIAS = 500_000_000;

const toInteger = (text: string): string => `coalesce(TRY_CAST(${text} AS INTEGER), 0)`;

/** The sign, the exponent and the significant digits, so it is exact at any precision. */
function buildNumberKey(sql: SqlBuilder, text: string): string {
  const digits = `ltrim(replace(${sql.extract(text, "[\\d.]+", 0)}, '.', ''), '0')`;
  const exponent = `(length(${digits}) - length(${sql.extract(text, "\\.(\\d*)", 1)}) + ${toInteger(sql.extract(text, "[eE]\\+?(-?\\d+)", 1))})`;
  const positive = (magnitude: string, significand: string): string =>
    `'3' || ${asVarchar(`${EXPONENT_BIAS} + ${magnitude}`)} || rtrim(${significand}, '0')`;
  return buildCaseSql(
    [
      [`${text} >= '1' AND ${sql.dialect.hasOnly(text, "0-9")}`, positive(`length(${text})`, text)],
      [`${digits} = ''`, "'2'"],
      [
        `${text} LIKE '-%'`,
        `'1' || ${asVarchar(`${EXPONENT_BIAS} - ${exponent}`)} || translate(rtrim(${digits}, '0'), '0123456789', '9876543210') || '~'`,
      ],
    ],
    positive(exponent, digits),
  );
}

export const numberEncoding: KeyEncoding = { pattern: NUMBER, buildKey: buildNumberKey };

/** As in PostgreSQL, NaN is above infinity. */
export const floatEncoding: KeyEncoding = {
  pattern: `${NUMBER}|-?inf(?:inity)?|-?nan`,
  buildKey: (sql, text) =>
    buildCaseSql(
      [
        [`lower(${text}) LIKE '%nan'`, "'5'"],
        [`lower(${text}) LIKE '-i%'`, "'0'"],
        [`lower(${text}) LIKE 'i%'`, "'4'"],
      ],
      buildNumberKey(sql, text),
    ),
};

const CLOCK = "\\d\\d?:\\d\\d(?::\\d\\d(?:\\.\\d+)?)?";
const ISO_TIMESTAMP = `\\d{4}-\\d\\d-\\d\\d(?:[T ]${CLOCK} ?(?:Z|UTC|[+-]\\d\\d(?::?\\d\\d)?)?)?`;

/** `HH:MM:SS`, which is midnight if `text` has no time. */
function buildClockSql(sql: SqlBuilder, text: string): string {
  const minutes = `lpad(coalesce(nullif(${sql.extract(text, "\\d\\d?:\\d\\d", 0)}, ''), '0:00'), 5, '0')`;
  return `${minutes} || coalesce(nullif(${sql.extract(text, "\\d:\\d\\d(:\\d\\d)", 1)}, ''), ':00')`;
}

const buildFractionSql = (sql: SqlBuilder, text: string): string => `rtrim(${sql.extract(text, "\\.(\\d+)", 1)}, '0')`;

export const timeEncoding: KeyEncoding = {
  pattern: CLOCK,
  buildKey: (sql, text) => `${buildClockSql(sql, text)} || ${buildFractionSql(sql, text)}`,
};

/** The instant in UTC. It is NULL for a day that the calendar lacks. */
function buildTimestampKey(sql: SqlBuilder, text: string): string {
  const wallTime = sql.tryCast(`substr(${text}, 1, 10) || ' ' || ${buildClockSql(sql, text)}`, TIMESTAMP);
  const getOffsetPart = (group: number): string => sql.extract(text, ":.*([+-])(\\d\\d):?(\\d\\d)?$", group);
  const offsetMinutes = `(${toInteger(getOffsetPart(2))} * 60 + ${toInteger(getOffsetPart(3))}) * CASE WHEN ${getOffsetPart(1)} = '-' THEN 1 ELSE -1 END`;
  const instant = buildCaseSql(
    [[sql.matches(text, "(?i).*:.*[-+ZC].*"), sql.call("date_add", ["'minute'", offsetMinutes, wallTime], TIMESTAMP)]],
    sql.call("from_local", [wallTime], TIMESTAMP),
  );
  return `substr(${asVarchar(instant)}, 1, 19) || ${buildFractionSql(sql, text)}`;
}

export const isoTimestampEncoding: KeyEncoding = { pattern: ISO_TIMESTAMP, buildKey: buildTimestampKey };

/** Also what databases print outside the years 1 to 9999. Those values are ordered by their printed time. */
export const timestampEncoding: KeyEncoding = {
  pattern: `${ISO_TIMESTAMP}|-?infinity(?:\\+00)?|\\d{4}-.*BC.*|\\d{5,7}-\\d\\d-\\d\\d.*`,
  buildKey(sql, text) {
    const year = toInteger(sql.extract(text, "^\\d+", 0));
    const rest = `${sql.extract(text, "-\\d\\d-\\d\\d", 0)} || ${timeEncoding.buildKey(sql, text)}`;
    return buildCaseSql(
      [
        [`${text} LIKE '-%'`, "'!'"],
        [`lower(${text}) LIKE 'i%'`, "'~'"],
        [`${text} LIKE '%BC%'`, `'#' || ${asVarchar(`99999 - ${year}`)} || ${rest}`],
        [`substr(${text}, 5, 1) <> '-'`, `':' || ${asVarchar(`10000000 + ${year}`)} || ${rest}`],
      ],
      buildTimestampKey(sql, text),
    );
  },
};

/** PostgreSQL compares intervals as if a month had 30 days and a year 12 months. */
const INTERVAL_UNITS = [
  { word: "year", iso: "^P(#)Y", seconds: 31_104_000 },
  { word: "mon", iso: "^P(?:[^T]*Y)?(#)M", seconds: 2_592_000 },
  { word: "week", iso: "^P.*?(#)W", seconds: 604_800 },
  { word: "day", iso: "^P.*?(#)D", seconds: 86_400 },
  { word: "hour", iso: "^P.*?T(#)H", seconds: 3600 },
  { word: "min", iso: "^P.*?T.*?(#)M", seconds: 60 },
  { word: "sec", iso: "^P.*?T.*?(#)S", seconds: 1 },
];
const AMOUNT = "[+-]?\\d{1,15}(?:\\.\\d{1,6})?";
const SECONDS = createExactType(6);

export function buildIntervalSecondsSql(sql: SqlBuilder, text: string): string {
  const getAmount = (pattern: string): string =>
    `coalesce(${sql.tryCast(sql.extract(text, pattern, 1), SECONDS)}, ${sql.cast("0", SECONDS)})`;
  const units = INTERVAL_UNITS.map(({ word, iso, seconds }) => {
    const amount = buildCaseSql(
      [[`upper(${text}) LIKE 'P%'`, getAmount(`(?i)${iso.replace("#", AMOUNT)}`)]],
      getAmount(`(?i)(${AMOUNT}) ?${word}`),
    );
    return `${amount} * ${seconds}`;
  });
  const clock = `${getAmount("(\\d+):")} * 3600 + ${getAmount(":(\\d+)")} * 60 + ${getAmount(":\\d+:([\\d.]+)")}`;
  const clockSign = buildCaseSql([[sql.matches(text, ".*-\\d+:.*"), "-1"]], "1");
  return sql.cast(`${units.join(" + ")} + (${clock}) * ${clockSign}`, SECONDS);
}

/** ISO 8601 durations, and amounts with units followed by an optional `HH:MM:SS`. */
export const intervalEncoding: KeyEncoding = {
  pattern: `P(?:${AMOUNT}[YMWD])*(?:T(?:${AMOUNT}[HMS])+)?|(?:${AMOUNT} ?(?:year|mon(?:th)?|week|day|hour|min(?:ute)?|sec(?:ond)?)s? ?)+|(?:${AMOUNT} (?:year|mon(?:th)?|day)s? )*[+-]?\\d+:\\d\\d(?::\\d\\d(?:\\.\\d{1,6})?)?`,
  // The bias makes every key positive and equally long.
  buildKey: (sql, text) =>
    asVarchar(`${buildIntervalSecondsSql(sql, text)} + ${sql.cast(`'5${"0".repeat(26)}'`, SECONDS)}`),
};

export function createEnumEncoding(labels: string[]): KeyEncoding {
  const width = String(labels.length).length;
  return {
    pattern: "[\\s\\S]*",
    buildKey: (sql, text) =>
      `CASE ${text} ${labels.map((label, index) => `WHEN ${sql.text(label.normalize("NFC"))} THEN '${String(index).padStart(width, "0")}'`).join(" ")} END`,
  };
}
