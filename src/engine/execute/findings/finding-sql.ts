// Builds the DuckDB query that hashes, masks and truncates failures. It is the same for every backend.
//
// Each failure becomes a line of `finding-chunks.ts`. Those that share a finding are adjacent, and have a marker.
import { MARK_DIGITS, MASK, MIN_CONTAINED_SECRET_LENGTH, SUBJECT_DIGITS } from "../../../model/finding.ts";
import { FINGERPRINT_DIGITS } from "../../../model/finding-chunks.ts";
import { MAX_CELL_CHARACTERS, TRUNCATION_DIGEST_DIGITS } from "../../../model/finding-template.ts";
import { duckdbDialect } from "../../backends/duckdb/dialect.ts";
import { RUN } from "../../compile/sql/frame.ts";
import { buildIfSql, buildOrSql, filterTruthy } from "../../compile/sql/sql-builder.ts";

/** They precede the first and the later lines of a finding that `MemberMerger` must process. */
export const [FIRST_MARKER, NEXT_MARKER] = ["*", "+"];

/** The characters that `String.prototype.trim` removes. */
const WHITESPACE =
  "\t\n\v\f\r \u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u2028\u2029\u202f\u205f\u3000\ufeff";
/** The characters that take two UTF-16 code units. */
const ASTRAL = "[\\x{10000}-\\x{10FFFF}]";
const COMMON_DELIMITERS = [",", ";", "|", "\t"];

const { text } = duckdbDialect;

export const buildTrimSql = (value: string): string => `trim(${value}, '${WHITESPACE}')`;

export interface FindingSqlOptions {
  /** Prefixes every hashed text. */
  hashKey: string;
  /** Whether any failure may have `secrets`. */
  hasSecrets: boolean;
  /** Whether any cell may need truncation. */
  hasLongCells: boolean;
  /** Set if the input has sensitive columns. Its `delimiter` is that of the input, if it names one. */
  recordMasking: { delimiter: string | undefined } | undefined;
  previousIdentityCount: number;
  /** Gives a marker to the findings of one failure too. */
  marksEveryLine: boolean;
  /** Whether the failures already come in the order of `firstKey` and `sortKey`. */
  isSorted: boolean;
}

const buildHashSql = ({ hashKey }: FindingSqlOptions, value: string, digitCount: number): string =>
  `left(sha256(concat('${hashKey}', ${value})), ${digitCount})`;

function buildMaskSql({ hasSecrets, recordMasking }: FindingSqlOptions, cell: string): string {
  const buildContainsAnySql = (parts: string[]): string =>
    buildOrSql(parts.map((part) => `contains(${cell}, ${text(part)})`));
  const repeatsSecret = `CASE WHEN length(secret) >= ${MIN_CONTAINED_SECRET_LENGTH} THEN contains(${cell}, secret)
    WHEN contains(${cell}, secret) THEN ${buildTrimSql(cell)} = secret END`;
  const tests = filterTruthy([
    hasSecrets && `len(list_filter(secrets, lambda secret: ${repeatsSecret})) > 0`,
    // A stray quote makes one cell of the rest of its record, sensitive cells included.
    recordMasking &&
      `${buildContainsAnySql(["\r", "\n"])} AND ${buildContainsAnySql(filterTruthy([...COMMON_DELIMITERS, recordMasking.delimiter]))}`,
  ]);
  return tests.length > 0 ? `CASE WHEN ${buildOrSql(tests)} THEN '${MASK}' ELSE ${cell} END` : cell;
}

/** Lengths count UTF-16 code units. The digest makes values that differ only after the cut look different. */
function buildTruncateSql(options: FindingSqlOptions, cell: string): string {
  if (!options.hasLongCells) return cell;
  const length = `length(regexp_replace(${cell}, '${ASTRAL}', '..', 'g'))`;
  const describe = (digest: string): string => `format('… [{:,} characters, digest {}]', ${length}, ${digest})`;
  const keptLength = `${MAX_CELL_CHARACTERS - TRUNCATION_DIGEST_DIGITS} - length(${describe("''")})`;
  const codeUnits = `flatten(list_transform(string_split(left(${cell}, ${MAX_CELL_CHARACTERS}), ''),
    lambda letter: CASE WHEN strlen(letter) = 4 THEN ['', letter] ELSE [letter] END))`;
  const suffix = describe(buildHashSql(options, cell, TRUNCATION_DIGEST_DIGITS));
  return `CASE WHEN strlen(${cell}) <= ${MAX_CELL_CHARACTERS} THEN ${cell}
    WHEN ${length} > ${MAX_CELL_CHARACTERS} THEN array_to_string(list_slice(${codeUnits}, 1, ${keptLength}), '') || ${suffix}
    ELSE ${cell} END`;
}

/** A value that is computed from a row in which a displayed cell repeats a secret may repeat it too. */
function buildMaskingSql(failures: string, options: FindingSqlOptions): string {
  if (!options.hasSecrets && !options.recordMasking) return failures;
  const maskList = (list: string): string => `list_transform(${list}, lambda cell: ${buildMaskSql(options, "cell")})`;
  const suggested = `CASE WHEN maskedCells IS DISTINCT FROM cells
    THEN list_transform(suggested, lambda cell: ${buildIfSql("cell IS NOT NULL", `'${MASK}'`)}) ELSE ${maskList("suggested")} END`;
  return `SELECT * REPLACE (${maskList("keyCells")} AS keyCells, maskedCells AS cells, ${suggested} AS suggested,
      nullif(${buildMaskSql(options, "ownerName")}, '${MASK}') AS ownerName)
    FROM (SELECT *, ${maskList("cells")} AS maskedCells FROM (${failures}))`;
}

/** Appends a tab and the subject, mark and `hasKey` of the row under each previous identity. */
function buildPreviousSql(options: FindingSqlOptions): string {
  const rows = Array.from({ length: options.previousIdentityCount }, (_, index) => {
    const previous = `previous[${index + 1}]`;
    const subject = buildHashSql(options, `${previous}.subjectText`, SUBJECT_DIGITS);
    const mark = buildHashSql(options, `copyNumbers[${index + 2}], ${previous}.checkedText`, MARK_DIGITS);
    return `json_array(${subject}, ${mark}, ${previous}.hasKey)`;
  });
  return rows.length > 0 ? buildIfSql("previous IS NOT NULL", `'\t' || json_array(${rows})`) : "NULL";
}

/** Selects each line and its `RUN`. `failures` has `RUN`, the `FAILURE_COLUMNS` and the `GROUPING_COLUMNS`. */
export function buildFindingSql(failures: string, options: FindingSqlOptions): string {
  const encodeList = (list: string): string =>
    `to_json(${options.hasLongCells ? `list_transform(${list}, lambda cell: ${buildTruncateSql(options, "cell")})` : list})`;
  const buildExtraSql = (name: string, json: string): string => `',{"${name}":' || ${json} || '}'`;
  const content = [
    `',', ${encodeList("keyCells")}, ',', ${encodeList("cells")}`,
    buildExtraSql("pointer", "to_json(pointer)"),
    "',' || explanation",
    buildExtraSql("suggested", encodeList("suggested")),
  ];
  const hashed = `SELECT ${RUN}, sourceIndex, sourceHash, firstKey, sortKey, isShared, rowNumber, lineNumber, fileName,
      coalesce(storedSubject, ${buildHashSql(options, "subjectText", SUBJECT_DIGITS)}) AS subject,
      ${buildHashSql(options, "copyNumbers[1], checkedText", MARK_DIGITS)} AS mark,
      ${buildIfSql("rowSubjectText IS NOT NULL", buildHashSql(options, "rowSubjectText", SUBJECT_DIGITS))} AS rowSubject,
      to_json(${buildTruncateSql(options, "ownerName")}) AS ownerJson,
      concat(${content}) AS content,
      ${buildPreviousSql(options)} AS previousJson
    FROM (${buildMaskingSql(failures, options)})`;
  const marker = `CASE WHEN sortKey > firstKey THEN '${NEXT_MARKER}' WHEN ${options.marksEveryLine || "isShared"} THEN '${FIRST_MARKER}' END`;
  const fingerprint = `left(md5(concat(sourceHash, subject, mark, rowSubject, ownerJson, content, rowNumber IS NULL)), ${FINGERPRINT_DIGITS})`;
  const location = `coalesce('1,[' || rowNumber || ',' || lineNumber, '0,[null,0')`;
  const line = `concat(${marker}, ${fingerprint}, mark, '\t', rowSubject, '\t', subject, sourceIndex, '\t', ownerJson,
    '\t[', ${location}, content, ${buildExtraSql("file", "to_json(fileName)")}, ']]', previousJson)`;
  return `SELECT ${line} AS line, ${RUN} FROM (${hashed})${options.isSorted ? "" : " ORDER BY firstKey, sortKey"}`;
}
