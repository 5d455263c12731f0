// Parses a template from left to right, finding each segment's position and value, and the first invalid segment.
import { escapeRegex } from "../../../rules/date-format.ts";
import type { Segment } from "../../../rules/template.ts";
import { createExactType, DATE, DEFAULT_SCALE, INTEGER } from "../../../rules/value-type.ts";
import { type Branch, buildCaseSql, buildIfSql, type Share, type SqlBuilder } from "./sql-builder.ts";

/** Error codes that are not about one segment. A segment's error code is its index. */
export const TOO_LONG = 1000;
export const NO_SUCH_DAY = 1001;
export const WRONG_WEEKDAY = 1002;

export interface ParsedTemplate {
  /** SQL for the error code, which is NULL if the text matches. */
  errorCode: string;
  /** SQL for the position of the error. */
  position: string;
  /** One entry per segment. */
  parts: { text: string; value: string }[];
}

const addOffset = (start: string, width: string | number): string =>
  /^\d+$/.test(start) && typeof width === "number" ? String(Number(start) + width) : `(${start} + ${width})`;
const splitCharacters = (text: string): string[] => [...text];

function buildNamesPattern(names: string[]): string {
  return `(?i)^(?:${names
    .toSorted((a, b) => b.length - a.length)
    .map(escapeRegex)
    .join("|")})`;
}

function buildWidthSql(sql: SqlBuilder, segment: Segment, next: Segment | undefined, rest: string): string | number {
  if (segment.form === "literal") return splitCharacters(segment.text).length;
  if (segment.form === "clock") return segment.digits;
  if (segment.form === "name") return `length(${sql.extract(rest, buildNamesPattern(segment.names), 0)})`;
  if (segment.width !== null) return segment.width;
  if (next?.form !== "literal") return `length(${rest})`;
  // If the whole literal is not found, its first character gives its intended position.
  const findOffset = (text: string): string => `nullif(strpos(${rest}, ${sql.text(text)}), 0) - 1`;
  return `coalesce(${findOffset(next.text)}, ${findOffset(splitCharacters(next.text)[0] ?? "")}, length(${rest}))`;
}

function readSegment(sql: SqlBuilder, segment: Segment, text: string): { fits: string; value: string } {
  if (segment.form === "literal") return { fits: `${text} = ${sql.text(segment.text)}`, value: text };
  if (segment.form === "name") return { fits: `${text} <> ''`, value: text };
  const trimmed = sql.dialect.trimBlanks(text);
  if (segment.form === "clock")
    return { fits: sql.matches(text, segment.pattern), value: sql.tryCast(trimmed, INTEGER) };
  const isWhole = segment.width === null ? "true" : `length(${text}) = ${segment.width}`;
  if (segment.form === "text")
    return { fits: segment.width === null ? `${trimmed} <> ''` : isWhole, value: `nullif(${trimmed}, '')` };
  const decimals = segment.form === "integer" ? 0 : segment.decimals;
  const digits =
    decimals === null ? `(?:\\d+|\\d*\\.\\d{1,${DEFAULT_SCALE}})` : decimals === 0 ? "\\d+" : `\\d*\\.\\d{${decimals}}`;
  const value = sql.tryCast(trimmed, createExactType(decimals ?? DEFAULT_SCALE));
  return { fits: `(${isWhole} AND ${sql.matches(trimmed, `[+-]?${digits}`)} AND ${value} IS NOT NULL)`, value };
}

function buildMismatchOffsetSql(sql: SqlBuilder, literal: string, text: string): string {
  const expectedCharacters = splitCharacters(literal);
  const branches = expectedCharacters.map(
    (character, segmentIndex): Branch => [
      `substr(${text}, ${segmentIndex + 1}, 1) <> ${sql.text(character)}`,
      String(segmentIndex),
    ],
  );
  return buildCaseSql(branches, "0");
}

export function buildTemplateParserSql(
  sql: SqlBuilder,
  cell: string,
  segments: Segment[],
  share: Share,
): ParsedTemplate {
  const parts: ParsedTemplate["parts"] = [];
  const errorCodes: { code: number; isWrong: string; position: string }[] = [];
  let date: Record<string, { number: string; position: string }> = {};
  const checkDate = (): void => {
    const { year, shortYear, month, day, weekday } = date;
    date = {};
    if (!month || !day) return;
    const century = shortYear && `${shortYear.number} + CASE WHEN ${shortYear.number} < 69 THEN 2000 ELSE 1900 END`;
    // Without a year, a leap year is used, so that 29 February is valid.
    const dateSql = share(sql.call("make_date", [year?.number ?? century ?? "2000", month.number, day.number], DATE));
    errorCodes.push({ code: NO_SUCH_DAY, isWrong: `${dateSql} IS NULL`, position: day.position });
    if (!weekday || !(year ?? shortYear)) return;
    errorCodes.push({
      code: WRONG_WEEKDAY,
      isWrong: `${sql.call("isodow", [dateSql], INTEGER, [DATE])} <> ${weekday.number}`,
      position: weekday.position,
    });
  };

  let start = "1";
  for (const [segmentIndex, segment] of segments.entries()) {
    const measured = buildWidthSql(sql, segment, segments[segmentIndex + 1], `substr(${cell}, ${start})`);
    const width = typeof measured === "number" ? measured : share(measured);
    const text = share(`substr(${cell}, ${start}, ${width})`);
    const { fits, value } = readSegment(sql, segment, text);
    const blanks = `length(${sql.extract(text, "^([\\p{Zs}\\t]*)[^\\p{Zs}\\t]", 1)})`;
    const position = addOffset(
      start,
      segment.form === "literal" ? buildMismatchOffsetSql(sql, segment.text, text) : blanks,
    );
    if ("unit" in segment) {
      if (date[segment.unit]) checkDate();
      const names = segment.form === "name" ? segment.names : [];
      const indexes = names.map(
        (name, index): Branch => [`lower(${text}) = lower(${sql.text(name)})`, String(index + 1)],
      );
      date[segment.unit] = {
        number: segment.form === "name" ? buildCaseSql(indexes) : `TRY_CAST(${value} AS INTEGER)`,
        position,
      };
    }
    errorCodes.push({ code: segmentIndex, isWrong: `NOT (${fits})`, position });
    parts.push({ text, value });
    start = share(addOffset(start, width));
  }
  checkDate();
  errorCodes.push({ code: TOO_LONG, isWrong: `length(${cell}) >= ${start}`, position: start });

  const errorCode = share(
    buildIfSql(`${cell} IS NOT NULL`, buildCaseSql(errorCodes.map(({ isWrong, code }) => [isWrong, String(code)]))),
  );
  const position = buildCaseSql(errorCodes.map(({ isWrong, position: segmentIndex }) => [isWrong, segmentIndex]));
  return { errorCode, position, parts };
}
