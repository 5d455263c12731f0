// Parses numbers and booleans. An engine's casts are lenient, so each cast is paired with a test of its text.
import { escapeRegex } from "../../../rules/date-format.ts";
import type { CellParseOptions } from "../../../rules/plan.ts";
import { falseWords, trueWords } from "../../../rules/scalar.ts";
import { getScale, INTEGER, type ValueType } from "../../../rules/value-type.ts";
import type { ParseStrategies } from "./parse-strategies.ts";
import { asVarchar, buildCaseSql, buildIfSql, type Share, type SqlBuilder } from "./sql-builder.ts";

/** The number of decimal digits that fit in 64 bits. */
const FAST_PATH_DIGITS = 18;
const MANTISSA = "[+-]?(?:\\d+\\.?\\d*|\\.\\d+)";
const EXPONENT = "[eE][+-]?\\d{1,3}";

/** Word processors and locales substitute these for one another. */
const APOSTROPHES = "'’‘ʼ´′";

/** Returns a pattern for `separator` and its typographic forms. */
export function buildSeparatorPattern(separator: string): string {
  if (/\s/.test(separator)) return "\\p{Zs}";
  return separator !== "" && APOSTROPHES.includes(separator) ? `[${APOSTROPHES}]` : escapeRegex(separator);
}

/** Converts `1.234,5` to `1234.5`. The SQL is NULL if a separator is misplaced. */
export function buildPlainSeparatorsSql(
  sql: SqlBuilder,
  cell: string,
  { decimal, thousands }: CellParseOptions,
): string {
  const text = sql.dialect.trimBlanks(cell);
  const separatorPattern = buildSeparatorPattern(thousands ?? "");
  const whole = thousands
    ? `(?:\\d*|[1-9]\\d{0,2}(?:${separatorPattern}\\d{3})+|[1-9]\\d?(?:${separatorPattern}\\d\\d)+${separatorPattern}\\d{3})`
    : "\\d*";
  const ungrouped = thousands ? sql.replacePattern(text, separatorPattern, "") : text;
  const plain = sql.call("replace", [ungrouped, sql.text(decimal), "'.'"]);
  return buildIfSql(sql.matches(text, `[+-]?${whole}(?:${escapeRegex(decimal)}\\d*)?(?:${EXPONENT})?`), plain);
}

/** Whether `1.25e1` has no more than `scale` decimals, once its point is moved. */
function fitsScale(sql: SqlBuilder, text: string, scale: number): string {
  const extractGroup = (group: number): string => sql.extract(text, "(\\d*)\\.?(\\d*)[eE]\\+?(-?\\d+)", group);
  const significant = sql.replacePattern(`${extractGroup(1)} || ${extractGroup(2)}`, "0+$", "");
  return `(${significant} = '' OR length(${significant}) - length(${extractGroup(1)}) - ${sql.cast(extractGroup(3), INTEGER)} <= ${scale})`;
}

/** A text is in plain format if its formatted value starts with it. That is faster to test than its characters. */
function readIfPlain(sql: SqlBuilder, cell: string, type: ValueType, share: Share): string {
  if (getScale(type) >= FAST_PATH_DIGITS) return sql.cast("NULL", type);
  const value = share(`TRY_CAST(${cell} AS DECIMAL(${FAST_PATH_DIGITS}, ${getScale(type)}))`);
  return buildIfSql(sql.call("starts_with", [asVarchar(value), cell]), sql.cast(value, type));
}

export function readNumber(sql: SqlBuilder, cell: string, type: ValueType, share: Share): ParseStrategies {
  const cast = (text: string): string => sql.tryCast(text, type);
  if (type.name === "integer") {
    return {
      fastPath: readIfPlain(sql, cell, type, share),
      buildSlowPath: (text) => buildIfSql(sql.matches(text, "[+-]?\\d+"), cast(text)),
    };
  }
  if (type.name === "float") {
    return {
      fastPath: buildIfSql(`${sql.dialect.hasOnly(cell, "0-9.-")} AND length(${cell}) < 300`, cast(cell)),
      buildSlowPath: (text) =>
        buildIfSql(
          `${sql.matches(text, `${MANTISSA}(?:${EXPONENT})?`)} AND abs(${cast(text)}) <= ${Number.MAX_VALUE}`,
          cast(text),
        ),
    };
  }
  const scale = getScale(type);
  const fraction = scale > 0 ? `\\d{0,${scale}}0*` : "0*";
  return {
    fastPath: readIfPlain(sql, cell, type, share),
    buildSlowPath: (text) =>
      buildCaseSql([
        [sql.matches(text, `[+-]?\\d*(?:\\.${fraction})?`), cast(text)],
        [sql.matches(text, MANTISSA + EXPONENT), buildIfSql(fitsScale(sql, text, scale), cast(text))],
      ]),
  };
}

export function readBoolean(sql: SqlBuilder, cell: string): ParseStrategies {
  const read = (text: string): string =>
    buildCaseSql(
      [trueWords, falseWords].map((words, index) => [
        `${text} IN (${words.map((word) => sql.text(word)).join(", ")})`,
        String(index === 0),
      ]),
    );
  return { fastPath: read(cell), buildSlowPath: (text) => read(`lower(${text})`) };
}
