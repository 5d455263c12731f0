// MySQL cannot normalise Unicode, so all text beyond ASCII compares as one value. That only adds rows to a selection.
import { BLANKS, type FilterDialect, trimBlanks } from "../row-comparison.ts";
import { TIMESTAMP_TYPE } from "./column-types.ts";
import { mysqlSyntax } from "./syntax.ts";

const NON_ASCII_MARKER = "?";
/** The characters that are canonically equivalent to an ASCII character. */
const ASCII_EQUIVALENTS = { "\u212a": "K", "\u037e": ";", "\u1fef": "`" };
/** The two compositions of the only other letter whose lower case is in ASCII. */
const CASELESS_ASCII_EQUIVALENTS = { ...ASCII_EQUIVALENTS, "\u0130": "I", "I\u0307": "I" };

const listEquivalents = (ignoresCase: boolean) =>
  Object.entries(ignoresCase ? CASELESS_ASCII_EQUIVALENTS : ASCII_EQUIVALENTS);
const isAscii = (text: string): boolean => /^\p{ASCII}*$/u.test(text);

/** A column's character set may lack a character, and only an explicit collation makes the server convert the column. */
const quoteText = (text: string): string =>
  `${mysqlSyntax.quoteText(text)}${isAscii(text) ? "" : " COLLATE utf8mb4_bin"}`;

function buildText(column: string, type: string): string {
  if (type === "binary") return `CONCAT('\\\\x', LOWER(HEX(${column})))`;
  if (type === TIMESTAMP_TYPE) return `CONCAT(${column}, '+00')`;
  return type === "text" ? column : `CAST(${column} AS CHAR)`;
}

function buildLiteral(text: string, type: string): string {
  if (type === "float") return Math.fround(Number(text)).toExponential();
  return /^-?\d+(?:\.\d+)?$/.test(text) ? text : quoteText(text.replace(/\+00$/, ""));
}

export const mysqlFilterDialect: FilterDialect = {
  hasIndexes: true,
  // The default `max_allowed_packet` of MariaDB is 16 MB, and a statement repeats the filter for each text column.
  maxFilterCharacters: 1_500_000,
  quoteText,
  buildText,
  // MariaDB has no column list after the alias of a derived table.
  buildSource: (query, names) => `(WITH assay_source (${names}) AS (${query}\n) SELECT * FROM assay_source) AS source`,
  buildIsAmong: (column, type, texts) => `${column} IN (${texts.map((text) => buildLiteral(text, type))})`,
  // The session's time zone is UTC. A zero date is a missing time, and the second bound is the least TIMESTAMP.
  buildIsSince: (column, time) => `(${column} >= '${time}' OR ${column} <= '1970-01-01 00:00:01')`,
  buildIsDistinct: (text, asciiText) =>
    `NOT (CAST(CONVERT(${text} USING utf8mb4) AS BINARY) <=> CAST(${asciiText} AS BINARY))`,
  normalizeText(text, ignoresCase) {
    const replaced = listEquivalents(ignoresCase).reduce((result, [from, to]) => result.replaceAll(from, to), text);
    const trimmed = trimBlanks(replaced);
    if (!isAscii(trimmed)) return NON_ASCII_MARKER;
    return (ignoresCase ? trimmed.toLowerCase() : trimmed) || null;
  },
  buildNormalizedText(text, ignoresCase) {
    const unicode = `CONVERT(${text} USING utf8mb4) COLLATE utf8mb4_bin`;
    const replaced = listEquivalents(ignoresCase).reduce(
      (result, [from, to]) => `REPLACE(${result}, ${quoteText(from)}, ${quoteText(to)})`,
      unicode,
    );
    const trimmed = `REGEXP_REPLACE(${replaced}, ${quoteText(`\\A[${BLANKS}]+|[${BLANKS}]+\\z`)}, '')`;
    const normalized = `CASE WHEN NOT ${unicode} REGEXP '[^!-~]' THEN ${unicode}
      WHEN LENGTH(${trimmed}) > CHAR_LENGTH(${trimmed}) THEN '${NON_ASCII_MARKER}' ELSE ${trimmed} END`;
    // ASCII text yields to the collation of the column, so that the column's index applies.
    return `CONVERT(NULLIF(${ignoresCase ? `LOWER(${normalized})` : normalized}, '') USING ascii)`;
  },
};
