// Builds the SQL that parses a cell's text as the type that the ruleset declares.
import type { CellParseOptions, Field } from "../../../rules/plan.ts";
import { getScale, isNumber, isTime, type ValueType } from "../../../rules/value-type.ts";
import { readInterval, readTimeOfDay } from "./durations.ts";
import { buildExistingInstantSql, type InstantBuilder } from "./local-times.ts";
import { buildPlainSeparatorsSql, readBoolean, readNumber } from "./numbers.ts";
import { buildAccountingSql, buildOverpunchSql } from "./signs.ts";
import { buildCaseSql, buildIfSql, isTrue, type Share, type SqlBuilder } from "./sql-builder.ts";
import { readFormatted, readTime } from "./times.ts";

/** The SQL for one field of one row. */
export interface Cell {
  /** The text as it appears in the input. */
  raw: string;
  /** Normalised; NULL when it is missing. */
  text: string;
  /** NULL when it is missing or `isInvalid`. */
  value: string;
  /** `value`, computed from `raw` alone. If few rows need it after the scan, that is cheaper than storing it. */
  reparsedValue?: string;
  /** True when rules that read the cell must skip the row. Undefined if that cannot happen. */
  isInvalid?: string | undefined;
}

export interface RawCell {
  raw: string;
  /** True where the source gave a number or a date, not text. */
  isTyped: string;
  parseOptions: CellParseOptions;
  isPadded: boolean;
  /** The value as `type`, if the source's type makes parsing unnecessary. It is NULL where that is uncertain. */
  native?: { value: string; type: ValueType; isNeverInDoubt?: boolean } | undefined;
}

/** Trimming every cell costs more than reading the file, so these cheap tests come first. */
const buildPlainStartTest = ({ dialect }: SqlBuilder, raw: string): string =>
  `${raw} >= '!' AND ${dialect.isAscii(raw)}`;
const buildPlainEndTest = (raw: string): string => `${raw} NOT LIKE '% ' AND ${raw} NOT LIKE '%\t'`;

function buildTrimmedSql(sql: SqlBuilder, raw: string, share: Share): string {
  const stripped = share(
    buildCaseSql(
      [[`${buildPlainStartTest(sql, raw)} AND ${buildPlainEndTest(raw)}`, raw]],
      sql.dialect.trimBlanks(raw),
    ),
  );
  return sql.dialect.normalizeCells(share(`nullif(${stripped}, '')`));
}

/** Parses a value in plain or ISO format. The SQL is NULL if the text is invalid. */
export function buildPlainValueSql(
  sql: SqlBuilder,
  text: string,
  type: ValueType,
  share: Share,
  { native, buildInstant }: { native?: string; buildInstant?: InstantBuilder } = {},
): string {
  if (type.name === "time" || type.name === "interval")
    return (type.name === "time" ? readTimeOfDay : readInterval)(sql, share(sql.dialect.trimBlanks(text)));
  const { fastPath, buildSlowPath } = isTime(type)
    ? readTime(sql, text, type, share, buildInstant)
    : type.name === "boolean"
      ? readBoolean(sql, text)
      : readNumber(sql, text, type, share);
  const fastPathSql = native ?? fastPath;
  const fastValue = share(fastPathSql);
  const stripped = buildIfSql(`${text} <> ''`, sql.dialect.trimBlanks(text));
  // A shared expression is evaluated for every row. An inlined one is evaluated lazily, but is repeated many times.
  const slowPathInput = share(fastValue === fastPathSql ? stripped : buildIfSql(`${fastValue} IS NULL`, stripped));
  return `coalesce(${fastValue}, ${buildSlowPath(slowPathInput)})`;
}

function nullIfBlank(sql: SqlBuilder, raw: string): string {
  const { dialect } = sql;
  // CASE is used because an OR may evaluate either side first.
  return buildCaseSql([
    [buildPlainStartTest(sql, raw), raw],
    [dialect.isFilled(raw), dialect.normalizeCells(raw)],
  ]);
}

/** Rewrites a number's sign and separators in plain format. */
function buildPlainNumberSql(sql: SqlBuilder, raw: string, { isTyped, parseOptions }: RawCell, share: Share): string {
  let text = parseOptions.overpunch ? share(buildOverpunchSql(sql, raw, share)) : raw;
  if (parseOptions.accounting) text = share(buildAccountingSql(sql, text));
  if (parseOptions.decimal !== "." || parseOptions.thousands !== null)
    text = buildPlainSeparatorsSql(sql, text, parseOptions);
  return text === raw ? raw : share(buildCaseSql([[isTyped, raw]], text));
}

function buildValueSql(
  sql: SqlBuilder,
  raw: string,
  rawCell: RawCell,
  { type, format }: Pick<Field, "type" | "format">,
  share: Share,
): string {
  const { raw: whole, isTyped, native } = rawCell;
  if (native && raw === whole && native.type.name === type.name && getScale(native.type) === getScale(type)) {
    return native.isNeverInDoubt ? native.value : buildPlainValueSql(sql, raw, type, share, { native: native.value });
  }
  const options = { buildInstant: buildExistingInstantSql };
  if (format !== null) {
    const isNative = `${isTyped} AND ${raw} LIKE '____-__-__%'`;
    const native = buildPlainValueSql(sql, share(buildIfSql(isNative, raw)), type, share, options);
    return buildCaseSql([[isNative, native]], readFormatted(sql, raw, type, format, share));
  }
  const text = isNumber(type) ? buildPlainNumberSql(sql, raw, rawCell, share) : raw;
  return buildPlainValueSql(sql, text, type, share, options);
}

export function readCell(
  sql: SqlBuilder,
  rawCell: RawCell,
  field: Pick<Field, "type" | "format" | "missing">,
  share: Share,
): Cell {
  const { raw, parseOptions, isPadded } = rawCell;
  const missingMarkers = field.missing.map((word) => sql.text(word.trim().normalize("NFC"))).join(", ");
  const input = missingMarkers
    ? share(buildCaseSql([[`${buildTrimmedSql(sql, raw, share)} IN (${missingMarkers})`, "NULL"]], raw))
    : raw;
  const stripped = sql.dialect.normalize(`nullif(${sql.dialect.trimBlanks(input)}, '')`);
  const isFilled = sql.dialect.isFilled(input);
  if (field.type.name === "text") {
    const isTrimmed = parseOptions.trim || isPadded;
    const text = share(isTrimmed ? buildTrimmedSql(sql, input, share) : nullIfBlank(sql, input));
    return {
      raw,
      text,
      value: text,
      reparsedValue: isTrimmed ? stripped : buildIfSql(isFilled, sql.dialect.normalize(input)),
    };
  }
  const value = share(buildValueSql(sql, input, rawCell, field, share));
  const isInvalid = share(buildCaseSql([[`${value} IS NOT NULL`, "false"]], isTrue(isFilled)));
  return { raw, text: stripped, value, isInvalid };
}

/** Greek sigma has two lowercase forms, and `lower` produces only one. */
export const buildCaseFoldSql = (text: string): string => `replace(lower(${text}), 'ς', 'σ')`;

/** Returns the value in the form used for grouping and joining. */
export const buildComparableSql = (value: string, type: ValueType): string =>
  type.ignoreCase ? buildCaseFoldSql(value) : value;

/** Returns one text per value, so that `06` and `6` are the same key. An invalid value keeps its original text. */
export function buildCanonicalSql(sql: SqlBuilder, cell: Cell, type: ValueType): string {
  return type.name === "text"
    ? buildComparableSql(cell.value, type)
    : `coalesce(${sql.asText(cell.value, type)}, ${cell.text})`;
}

/** Returns SQL for a text that differs whenever any of `texts` does. With `names`, NULL texts are omitted. */
export function buildIdentitySql(sql: SqlBuilder, texts: string[], names?: string[]): string {
  const parts = texts.map((text, index) => {
    const escaped = `replace(${text}, '|', '||')`;
    return names ? `${sql.text(`${names[index]}=`)} || ${escaped}` : `coalesce('=' || ${escaped}, '')`;
  });
  return sql.dialect.joinTexts("|,", ["''", ...parts]);
}
