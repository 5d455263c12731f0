// Infers the domain of a categorical column: its values, without their misspellings.

import { distance } from "fastest-levenshtein";
import { sumCounts, type ValueCount } from "./frequencies.ts";

const MAX_DOMAIN_SIZE = 100;
/** A longer list is proposed only if it excludes some value. */
const MAX_CLEAN_DOMAIN_SIZE = 12;
export const MAX_VALUE_CHARACTERS = 300;
const MIN_ROWS_PER_VALUE = 5;
/** The share of values that occur once estimates how often a new row brings a new value (Good-Turing). */
const MAX_SINGLETON_SHARE = 0.02;
const MIN_TOP_SHARE = 0.8;
/** A value is at least this many times as common as each of its typos. */
const MIN_TYPO_RATIO = 8;
/** The same ratio for codes of two characters, where one edit is half of the value. */
const MIN_CODE_TYPO_RATIO = 100;
const MAX_EDIT_SHARE = 0.25;
/** Short codes are one edit apart by chance, unless the column has very few of them. */
const MAX_CODE_CHARACTERS = 4;
const MAX_SPARSE_CODES = 3;

/** Values with the same fingerprint differ only in case, accents, spacing or punctuation between words. */
const getFingerprint = (value: string): string =>
  value.length < 2
    ? value
    : value
        .normalize("NFKD")
        .toLowerCase()
        .replace(/(?<=\p{Script=Latin})\p{M}+|(?<=\p{L})[.,']|(?<=\p{L})[-_](?=\p{L})|(?<!\d)\s+|\s+(?!\d)/gu, "");

/** `ward-1` and `ward-12`, or `type a` and `type b`, are members of a series rather than typos of each other. */
const getSeriesName = (value: string): string => value.replace(/\d+\p{L}?|(?<=[ _-])(?:\p{L}|[IVX]+)$|[+-]$/gu, "");

function isTypo(candidate: ValueCount, original: ValueCount, domainSize: number): boolean {
  const { length } = original.value;
  if (length < 2 || original.count < (length > 2 ? MIN_TYPO_RATIO : MIN_CODE_TYPO_RATIO) * candidate.count)
    return false;
  if (length <= MAX_CODE_CHARACTERS && domainSize > MAX_SPARSE_CODES) return false;
  const maxEdits = Math.max(1, MAX_EDIT_SHARE * length);
  return (
    Math.abs(length - candidate.value.length) <= maxEdits &&
    distance(candidate.value, original.value) <= maxEdits &&
    getSeriesName(candidate.value) !== getSeriesName(original.value)
  );
}

/**
 * `values` are the column's most common values, in descending order of count. Returns the allowed values, or undefined
 * if the column is not categorical. Values that `isRejected` returns true for are left out.
 */
export function inferDomain(
  values: ValueCount[],
  filledCount: number,
  isRejected: (value: string) => boolean,
): string[] | undefined {
  if (sumCounts(values.slice(0, MAX_DOMAIN_SIZE)) < MIN_TOP_SHARE * filledCount) return undefined;
  const domain = new Map<string, ValueCount>();
  for (const candidate of values) {
    if (candidate.value.length > MAX_VALUE_CHARACTERS) return undefined;
    const fingerprint = getFingerprint(candidate.value);
    if (isRejected(candidate.value) || domain.has(fingerprint)) continue;
    if (domain.values().some((original) => isTypo(candidate, original, domain.size))) continue;
    if (domain.set(fingerprint, candidate).size > MAX_DOMAIN_SIZE) return undefined;
  }
  const allowed = [...domain.values()];
  const singletonCount = allowed.filter(({ count }) => count === 1).length;
  const isClosed =
    filledCount >= MIN_ROWS_PER_VALUE * allowed.length &&
    (allowed.length <= MAX_CLEAN_DOMAIN_SIZE || singletonCount <= MAX_SINGLETON_SHARE * filledCount);
  const isUseful = allowed.length < values.length || (allowed.length > 1 && allowed.length <= MAX_CLEAN_DOMAIN_SIZE);
  return isClosed && isUseful && allowed.length > 0 ? allowed.map(({ value }) => value).sort() : undefined;
}
