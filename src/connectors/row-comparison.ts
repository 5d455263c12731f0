// Compares a source's values in its own SQL. Values that the engine finds equal must be equal here too.
import type { FilterColumn } from "../model/row-filter.ts";
import type { SourceType } from "../model/table.ts";

/** The SQL that differs between databases. `type` is the source's name for the type of `column`. */
export interface FilterDialect {
  /** Whether equality on a plain column can use an index. Each condition then gets its own branch of a union. */
  hasIndexes: boolean;
  /** A longer filter is not sent, and every row is read. */
  maxFilterCharacters: number;
  quoteText(text: string): string;
  /** The column as text, in the form in which a read returns it. */
  buildText(column: string, type: string): string;
  /** True if the column has one of the values that a read returned as `texts`. */
  buildIsAmong(column: string, type: string, texts: string[]): string;
  /** The query as a table named `source`, with `names` as its columns. */
  buildSource(query: string, names: string[]): string;
  /** `time` is a date or a timestamp without an offset, and is in UTC if the type has an offset. */
  buildIsSince(column: string, time: string, type: SourceType): string;
  /** Compares exactly, whatever the collation, and treats NULL as a value. */
  buildIsDistinct(text: string, normalizedText: string): string;
  /** Returns the same value for all texts that the engine finds equal, and null for blank text. */
  normalizeText(text: string, ignoresCase: boolean): string | null;
  /** The SQL equivalent of `normalizeText`. */
  buildNormalizedText(text: string, ignoresCase: boolean): string;
}

export const BLANKS =
  "\t \u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u202f\u205f\u3000";

export function trimBlanks(text: string): string {
  const characters = [...text];
  const isFilled = (character: string) => !BLANKS.includes(character);
  return characters.slice(characters.findIndex(isFilled), characters.findLastIndex(isFilled) + 1).join("");
}

/** Databases disagree on the case of letters beyond ASCII, so `ignoresCase` drops those. */
function normalizeText(text: string, ignoresCase: boolean): string | null {
  const folded = ignoresCase
    ? text
        .normalize("NFD")
        .replace(/\P{ASCII}/gu, "")
        .toLowerCase()
    : text.normalize("NFC");
  return trimBlanks(folded) || null;
}

export const hasOffset = ({ name }: SourceType): boolean => name.includes("with time zone");

export const STANDARD_SQL = {
  normalizeText,
  buildSource: (query, names) => `(${query}\n) AS source (${names})`,
  buildIsDistinct: (text, normalizedText) => `${text} IS DISTINCT FROM ${normalizedText}`,
  buildIsSince(column, time, type) {
    if (hasOffset(type)) return `${column} >= CAST('${time} +00:00' AS timestamp with time zone)`;
    return `${column} >= ${type.kind === "date" ? "DATE" : "TIMESTAMP"} '${time}'`;
  },
} satisfies Partial<FilterDialect>;

/** Each function takes the SQL that names the column. */
export interface Comparison {
  /** The value by which stored rows are matched. */
  buildStoredValue(column: string): string;
  /** The value that a row looks for among the stored values. */
  buildSearchedValue(column: string): string;
  buildIsAmong(column: string, texts: (string | null)[]): string;
  /** Text only: true where `buildSearchedValue` differs from the column. */
  buildIsUnnormalized?(column: string): string;
  /** Text that is not missing can be NULL in this comparison, and must still match. */
  hasLossyNulls: boolean;
}

function buildNullableIsAmong(value: string, texts: (string | null)[], buildList: (texts: string[]) => string): string {
  const present = [...new Set(texts.filter((text) => text !== null))];
  const conditions = [present.length > 0 && buildList(present), texts.includes(null) && `${value} IS NULL`];
  return `(${conditions.filter(Boolean).join(" OR ") || "false"})`;
}

function createTextComparison(dialect: FilterDialect, { type, isNormalized }: FilterColumn, source: SourceType) {
  const ignoresCase = !!type.ignoreCase || source.kind === "citext";
  const buildText = (column: string) => dialect.buildText(column, source.name);
  const buildSearchedValue = (column: string) => dialect.buildNormalizedText(buildText(column), ignoresCase);
  const buildStoredValue = isNormalized ? buildText : buildSearchedValue;
  return {
    buildStoredValue,
    buildSearchedValue,
    buildIsAmong: (column: string, texts: (string | null)[]) =>
      buildNullableIsAmong(
        buildStoredValue(column),
        // A recent row may have a value that is not normalised.
        texts.flatMap((text) => (text === null ? null : [dialect.normalizeText(text, ignoresCase), text])),
        (list) => `${buildStoredValue(column)} IN (${list.map(dialect.quoteText)})`,
      ),
    buildIsUnnormalized: (column: string) => dialect.buildIsDistinct(buildText(column), buildSearchedValue(column)),
    hasLossyNulls: ignoresCase,
  };
}

/** Whether two values that differ in the source also differ after the engine has parsed them as `declaredType`. */
function hasNativeEquality({ kind, name }: SourceType, declaredType: string): boolean {
  if (/^(?:uuid|boolean)$/.test(name) || kind === "date") return true;
  if (kind === "timestamp") return declaredType !== "date";
  return (kind === "integer" || (kind === "number" && name !== "money")) && declaredType !== "float";
}

/** Returns undefined if the source cannot compare the column as the engine does, such as text that holds numbers. */
export function createComparison(
  dialect: FilterDialect,
  filterColumn: FilterColumn,
  source: SourceType,
): Comparison | undefined {
  if (hasNativeEquality(source, filterColumn.type.name)) {
    return {
      buildStoredValue: (column) => column,
      buildSearchedValue: (column) => column,
      buildIsAmong: (column, texts) =>
        buildNullableIsAmong(column, texts, (list) => dialect.buildIsAmong(column, source.name, list)),
      hasLossyNulls: false,
    };
  }
  const isText = ["text", "citext", "enum"].includes(source.kind) && filterColumn.type.name === "text";
  return isText ? createTextComparison(dialect, filterColumn, source) : undefined;
}
