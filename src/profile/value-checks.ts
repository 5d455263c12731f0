// Proposes each column's pattern, domain and bounds, and counts their exceptions over every row.

import { type Branch, buildCaseSql, type SqlBuilder } from "../engine/compile/sql/sql-builder.ts";
import type { ColumnProfile, DraftRule } from "../engine/profile-job.ts";
import { escapeRegex } from "../rules/date-format.ts";
import { isNumber, isTime } from "../rules/value-type.ts";
import { BATCH_INDEX, type Column } from "./batches.ts";
import { inferDomain } from "./domains.ts";
import { isShareBelow, sumCounts, type ValueCount } from "./frequencies.ts";
import { inferEncodingPattern, inferPattern } from "./patterns.ts";
import { MAX_RARE_PLACEHOLDER_SHARE } from "./placeholders.ts";
import type { ProfiledTable } from "./profiled-table.ts";
import { inferBounds, TAIL_SHARE } from "./ranges.ts";
import { SAMPLE } from "./sample.ts";

const MAX_SAMPLE_CHARACTERS = 500;
/** Integers that all have one length of at least this are identifiers, whose magnitude means nothing. */
const MIN_IDENTIFIER_DIGITS = 5;
/** A check that more cells break does not describe the column. Variant spellings can outnumber the dominant one. */
const MAX_EXCEPTION_SHARES = { in: 0.8, not_in: 1, pattern: 0.4, min: TAIL_SHARE, max: TAIL_SHARE };

type Candidate =
  | { kind: "in" | "not_in"; value: string[] }
  | { kind: "pattern"; value: string }
  | { kind: "min" | "max"; value: string; needsExceptions: boolean };

export type ValueCheck = Pick<DraftRule, "kind" | "value" | "exceptions">;

/** A column with its statistics. `common` has its most common values, in descending order of count. */
export interface CountedColumn {
  column: Column;
  profile: ColumnProfile;
  common: ValueCount[];
  filledCount: number;
}

/** A placeholder is an exception if it is rare, or if the table writes missing values in another way. */
function listRejectedPlaceholders({ column: { sample }, filledCount }: CountedColumn, values: ValueCount[]): string[] {
  const placeholders = values.filter(({ value }) => sample.placeholders.includes(value.trim()));
  const isRare = isShareBelow(
    sumCounts(placeholders),
    Math.min(filledCount, sumCounts(values)),
    MAX_RARE_PLACEHOLDER_SHARE,
  );
  // NA is a code like any other among two-letter codes.
  const isCode = (value: string): boolean => value === "NA" && sample.shapes[0]?.shape === "AA";
  return placeholders
    .map(({ value }) => value)
    .filter((value) => !isCode(value) && (isRare || sample.strayPlaceholders.includes(value.trim())));
}

function proposeTextChecks(counted: CountedColumn, values: ValueCount[]): Candidate[] {
  const { column, profile, common, filledCount } = counted;
  const rejected = listRejectedPlaceholders(counted, values);
  const isPlaceholder = (value: string): boolean => column.sample.placeholders.includes(value.trim());
  const format = inferPattern(values.filter(({ value }) => !isPlaceholder(value)));
  const domain = inferDomain(common, filledCount, (value) => rejected.includes(value));
  // A short list that excludes nothing says more than a pattern, and its rare members are no format errors.
  if (domain?.length === profile.distinct) return [{ kind: "in", value: domain }];

  const accepted = values.filter(({ value }) => isPlaceholder(value) && !rejected.includes(value));
  const pattern = format
    ? [format, ...accepted.map(({ value }) => escapeRegex(value))].join("|")
    : inferEncodingPattern(values);
  const candidates: Candidate[] = pattern ? [{ kind: "pattern", value: pattern }] : [];
  if (domain) candidates.push({ kind: "in", value: domain });
  else if (!format && rejected.length > 0) candidates.push({ kind: "not_in", value: rejected.sort() });
  return candidates;
}

function proposeBounds({ column: { reading }, profile }: CountedColumn, values: ValueCount[]): Candidate[] {
  const { type } = reading;
  const lengths = new Set(values.map(({ value }) => value.length));
  const isIdentifier = type.name === "integer" && lengths.size === 1 && Math.min(...lengths) >= MIN_IDENTIFIER_DIGITS;
  const { min, max } = inferBounds(isIdentifier ? [] : values, isTime(type));
  const candidates: Candidate[] = [];
  // Of two `min` candidates, the first that holds is proposed.
  if (min && (isTime(type) || Number(min) > 0)) candidates.push({ kind: "min", value: min, needsExceptions: true });
  const negativeCount = sumCounts(values.filter(({ value }) => value.startsWith("-")));
  const isQuantity = !profile.range?.min.startsWith("-") || isShareBelow(negativeCount, sumCounts(values), TAIL_SHARE);
  if (isNumber(type) && isQuantity) candidates.push({ kind: "min", value: "0", needsExceptions: false });
  else if (min && Number(min) <= 0) candidates.push({ kind: "min", value: min, needsExceptions: true });
  if (max) candidates.push({ kind: "max", value: max, needsExceptions: true });
  return candidates;
}

function proposeChecks(counted: CountedColumn, values: ValueCount[]): Candidate[] {
  const { format, reading } = counted.column;
  // Each of these checks would show a sensitive column's values, or their form.
  if (counted.profile.sensitive || format || values.length === 0) return [];
  if (reading.type.name === "text") return proposeTextChecks(counted, values);
  return isNumber(reading.type) || isTime(reading.type) ? proposeBounds(counted, values) : [];
}

function buildExceptionSql(sql: SqlBuilder, candidate: Candidate): string {
  switch (candidate.kind) {
    case "in":
    case "not_in":
      return `${candidate.kind === "in" ? "NOT " : ""}(${sql.dialect.buildMembership("written", candidate.value)})`;
    case "pattern":
      return `NOT ${sql.matches("written", candidate.value)}`;
    default:
      return `held ${candidate.kind === "min" ? "<" : ">"} ${sql.text(candidate.value)}`;
  }
}

/** Returns the sampled valid values of each column, keyed by its index in the table. */
async function readSampleValues(
  sheet: ProfiledTable,
  columns: [Column, ...Column[]],
): Promise<Map<number, ValueCount[]>> {
  const [{ reading }] = columns;
  const frame = sheet.createFrame(`(SELECT * FROM ${SAMPLE} WHERE place IN (${columns.map(({ index }) => index)}))`);
  const text = sheet.sql.asText(sheet.parseCell(frame, 0, reading).value, reading.type);
  const rows = await sheet.queryRows(
    `SELECT * FROM (${frame.select(["place", `left(${text}, ${MAX_SAMPLE_CHARACTERS}) AS sampled`, "weight"])})
    WHERE sampled IS NOT NULL ORDER BY place, sampled`,
  );
  const values = rows.map(([index, value, count]) => ({
    index: Number(index),
    value: String(value),
    count: Number(count),
  }));
  return Map.groupBy(values, ({ index }) => index);
}

/** `batch` is a batch of `mapInBatches`, and `valueTable` has its distinct values: `written`, `held` and `weight`. */
export async function inferValueChecks(
  sheet: ProfiledTable,
  batch: CountedColumn[],
  valueTable: string,
): Promise<ValueCheck[][]> {
  const samples = await readSampleValues(sheet, batch.map(({ column }) => column) as [Column, ...Column[]]);
  const candidates = batch.map((counted) => proposeChecks(counted, samples.get(counted.column.index) ?? []));
  const sums = Array.from({ length: Math.max(...candidates.map(({ length }) => length)) }, (_, offset) => {
    const branches = candidates.flatMap(({ [offset]: candidate }, batchIndex): Branch[] =>
      candidate ? [[`${BATCH_INDEX} = ${batchIndex}`, buildExceptionSql(sheet.sql, candidate)]] : [],
    );
    return `sum(weight) FILTER (${buildCaseSql(branches)})`;
  });
  const rows = await sheet.queryRows(`SELECT ${[BATCH_INDEX, ...sums]} FROM ${valueTable} GROUP BY ${BATCH_INDEX}`);
  const exceptionCounts = new Map(rows.map(([batchIndex, ...counts]) => [Number(batchIndex), counts]));
  return batch.map(({ filledCount }, batchIndex) => {
    const checks = (candidates[batchIndex] ?? []).flatMap((candidate, offset): ValueCheck[] => {
      const { kind, value } = candidate;
      const exceptions = Number(exceptionCounts.get(batchIndex)?.[offset] ?? 0);
      const isUnused = exceptions === 0 && "needsExceptions" in candidate && candidate.needsExceptions;
      return isUnused || exceptions > MAX_EXCEPTION_SHARES[kind] * filledCount ? [] : [{ kind, value, exceptions }];
    });
    return checks.filter((check) => check === checks.find(({ kind }) => kind === check.kind));
  });
}
