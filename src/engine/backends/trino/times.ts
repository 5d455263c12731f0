// Reads timestamps by strftime formats. Trino's parser uses other formats, and has millisecond precision.

import { quoteStringLiteral } from "../../../connectors/trino/text-casts.ts";
import { buildDateFormatPattern, escapeRegex } from "../../../rules/date-format.ts";
import { asVarchar, buildIfSql } from "../../compile/sql/sql-builder.ts";

export const TIMESTAMP_TYPE = "TIMESTAMP(6)";
const MONTHS = "january february march april may june july august september october november december".split(" ");
const DAYS = "monday tuesday wednesday thursday friday saturday sunday".split(" ");

const asTimestamp = (time: string | undefined): string => `CAST(${time} AS ${TIMESTAMP_TYPE})`;
const abbreviateNames = (names: string[]): string[] => names.map((name) => name.slice(0, 3));
const buildNamePattern = (names: string[]): string => `(?i:${names.join("|")})`;

/** The pattern of each directive that differs from its pattern in `formatPattern`. */
const DIRECTIVE_PATTERNS: Record<string, string> = {
  m: "\\d\\d?",
  d: "\\d\\d?",
  I: "0?[1-9]|1[0-2]",
  b: buildNamePattern(abbreviateNames(MONTHS)),
  B: buildNamePattern(MONTHS),
  a: buildNamePattern(abbreviateNames(DAYS)),
  A: buildNamePattern(DAYS),
  p: buildNamePattern(["am", "pm"]),
};

/** Returns a pattern with a capture group for each directive, and the directives' letters in order. */
function buildFormatPattern(format: string): { pattern: string; letters: string[] } {
  const letters: string[] = [];
  const pattern = format.replace(/%-?(.)|[^%]+/gs, (token, letter?: string) => {
    if (letter === undefined) return escapeRegex(token);
    letters.push(letter);
    const shape = DIRECTIVE_PATTERNS[letter] ?? buildDateFormatPattern(`%Y ${token}`).replace(/^\S+ /, "");
    return `(${shape})`;
  });
  return { pattern: quoteStringLiteral(`\\A${pattern}\\z`), letters };
}

export function readTime(text: string, format: string): string {
  // Every date column uses these two formats, and their special cases are much faster to plan.
  if (format === "%Y-%m-%d") return asTimestamp(`TRY_CAST(${text} AS DATE)`);
  if (format === "%Y-%b-%d") return asTimestamp(`TRY(date_parse(lower(${text}), '%Y-%b-%d'))`);
  const { pattern, letters } = buildFormatPattern(format);
  const getCaptureSql = (...directives: string[]): string | undefined => {
    const index = letters.findLastIndex((letter) => directives.includes(letter));
    return index < 0 ? undefined : `piece[${index + 1}]`;
  };
  const castToInteger = (digits: string): string => `CAST(${digits} AS INTEGER)`;
  const [year, name, hour, fraction, offset, ordinal] = [["y"], ["b", "B"], ["I"], ["f"], ["z"], ["j"]].map(
    (directives) => getCaptureSql(...directives),
  );
  const month =
    name && `array_position(ARRAY['${abbreviateNames(MONTHS).join("', '")}'], lower(substr(${name}, 1, 3)))`;
  const fields = [
    getCaptureSql("Y") ?? `IF(${year} < '69', '20', '19') || ${year}`,
    "'-'",
    month ? asVarchar(month) : (getCaptureSql("m") ?? "'1'"),
    "'-'",
    `trim(${getCaptureSql("d", "e") ?? "'1'"})`,
    "' '",
    hour
      ? asVarchar(`${castToInteger(hour)} % 12 + IF(lower(${getCaptureSql("p")}) = 'pm', 12, 0)`)
      : (getCaptureSql("H") ?? "'0'"),
    "':'",
    getCaptureSql("M") ?? "'0'",
    "':'",
    getCaptureSql("S") ?? "'0'",
    ...(fraction ? ["'.'", fraction] : []),
  ];
  let time = `TRY_CAST(concat(${fields.join(", ")}) AS ${TIMESTAMP_TYPE})`;
  if (ordinal) {
    const day = `date_add('day', ${castToInteger(ordinal)} - 1, ${time})`;
    time = buildIfSql(`year(${day}) = year(${time})`, day);
  }
  if (offset) {
    const getOffsetPart = (from: number): string =>
      castToInteger(`substr(replace(${offset}, ':', '') || '0000', ${from}, 2)`);
    time = `date_add('minute', (${getOffsetPart(2)} * 60 + ${getOffsetPart(4)}) * IF(${offset} LIKE '-%', 1, -1), ${time})`;
  }
  // The pattern is matched once. A match gets the prefix "=", which text in the format's shape cannot have.
  const rewritten = `regexp_replace(${text}, ${pattern}, piece -> concat('=', coalesce(${asVarchar(time)}, '')))`;
  return `TRY_CAST(regexp_extract(${rewritten}, '\\A=(.+)', 1) AS ${TIMESTAMP_TYPE})`;
}
