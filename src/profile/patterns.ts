// Infers the dominant format of a text column, as an RE2 pattern.

import { escapeRegex } from "../rules/date-format.ts";
import { isShareBelow, rankGroups, sumCounts, type ValueCount } from "./frequencies.ts";

const MIN_ROWS = 20;
const MAX_TOKENS = 24;
/** The share of cells that may differ from a single dominant format. */
const MAX_DEVIANT_SHARE = 1 / 3;
/** A format with this share of the cells is legitimate beside the most common one. */
const MIN_ALTERNATIVE_SHARE = 0.15;
/** The share of cells that may differ where the evidence is weaker: several formats, free words, or a fixed length. */
const MAX_RARE_SHARE = 0.03;
const MAX_VOCABULARY_SIZE = 12;
const MIN_VOCABULARY_SHARE = 0.9;
/** A word with this share of its token is an alternative, not a typo. */
const MIN_WORD_SHARE = 0.03;
/** The same share for a code of two letters. */
const MIN_CODE_SHARE = 0.01;

/** A number with its fraction, a word, or any other character. */
const TOKEN = /[0-9]+(?:\.[0-9]+)?|[\p{L}\p{M}]+|./gsu;
const LETTER_CLASSES: [RegExp, string][] = [
  [/^[A-Z]+$/, "[A-Z]"],
  [/^[a-z]+$/, "[a-z]"],
  [/^[A-Za-z]+$/, "[A-Za-z]"],
];

/** UTF-8 that was decoded as Latin-1 or Windows-1252. */
const MOJIBAKE = /[ÂÃ][\u0080-\u00bf]/;
const INVALID_CHARACTER = /[\u0080-\u009f\ufffd]/;

interface TokenizedValue {
  tokens: string[];
  count: number;
}

const classifyToken = (token: string): string =>
  /^[0-9]/.test(token) ? "9" : /^[\p{L}\p{M}]/u.test(token) ? "a" : token;

const escapeLiteral = (text: string): string =>
  text === "-" ? text : escapeRegex(text).replace(/\p{C}/gu, (c) => `\\x{${c.codePointAt(0)?.toString(16)}}`);

const countMatches = (values: ValueCount[], regex: RegExp): number =>
  sumCounts(values.filter(({ value }) => regex.test(value)));

/** A short token varies in length by nature, as `7` and `42` do, so its length is fixed only if it never differs. */
function inferQuantifier(values: ValueCount[]): string {
  const [{ key: length = 0, count = 0 } = {}] = rankGroups(values, ({ value }) => [...value].length);
  const deviantShare = 1 - count / sumCounts(values);
  if (deviantShare > (length > 2 ? 2 * MAX_RARE_SHARE : 0)) return "+";
  return length > 1 ? `{${length}}` : "";
}

function inferNumberPattern(values: ValueCount[]): string {
  const fractionShare = countMatches(values, /\./) / sumCounts(values);
  if (fractionShare === 0) return `\\d${inferQuantifier(values)}`;
  return fractionShare === 1 ? "\\d+\\.\\d+" : "\\d+(?:\\.\\d+)?";
}

/** `isFree` is true for words that have neither a small vocabulary nor a fixed length, such as street names. */
function inferWordPattern(values: ValueCount[]): { pattern: string; isFree: boolean } {
  const total = sumCounts(values);
  const words = rankGroups(values, ({ value }) => value);
  const [first, second] = words;
  const minWordShare = (first?.key.length ?? 0) > 2 ? MIN_WORD_SHARE : MIN_CODE_SHARE;
  const isConstant =
    first && first.count >= MIN_VOCABULARY_SHARE * total && (second?.count ?? 0) < minWordShare * total;
  if (isConstant && first.key.length > 1) return { pattern: first.key, isFree: false };
  const [, letterClass] =
    LETTER_CLASSES.find(([regex], index) => {
      const maxDeviantShare = index < LETTER_CLASSES.length - 1 ? MAX_RARE_SHARE : 0;
      return countMatches(values, regex) >= (1 - maxDeviantShare) * total;
    }) ?? [];
  const quantifier = inferQuantifier(values);
  const hasVocabulary = sumCounts(words.slice(0, MAX_VOCABULARY_SIZE)) >= MIN_VOCABULARY_SHARE * total;
  // RE2 expands a counted Unicode class into a program that can exceed its size limit.
  const pattern = letterClass ? letterClass + quantifier : "[\\pL\\pM]+";
  return { pattern, isFree: quantifier === "+" && !hasVocabulary };
}

/** All `values` have the same sequence of token classes. */
function inferFormat(values: TokenizedValue[]): { pattern: string; isFree: boolean } {
  const parts = (values[0]?.tokens ?? []).map((token, index) => {
    const tokenClass = classifyToken(token);
    if (tokenClass !== "a" && tokenClass !== "9") return { pattern: escapeLiteral(token), isFree: false };
    const tokenValues = values.map(({ tokens, count }) => ({ value: tokens[index] as string, count }));
    return tokenClass === "a"
      ? inferWordPattern(tokenValues)
      : { pattern: inferNumberPattern(tokenValues), isFree: false };
  });
  return { pattern: parts.map(({ pattern }) => pattern).join(""), isFree: parts.some(({ isFree }) => isFree) };
}

/** Only values with digits have a format. The number of words in a name or a sentence varies by nature. */
export function inferPattern(sample: ValueCount[]): string | undefined {
  const total = sumCounts(sample);
  if (total < MIN_ROWS) return undefined;
  const tokenized = sample.map(({ value, count }) => ({ tokens: value.match(TOKEN) ?? [], count }));
  const groups = rankGroups(tokenized, ({ tokens }) => tokens.map(classifyToken).join("")).filter(
    ({ key, count }) => count >= MIN_ALTERNATIVE_SHARE * total && key.includes("9") && key.length <= MAX_TOKENS,
  );
  const [dominant] = groups;
  if (!dominant) return undefined;
  const acceptFormats = (accepted: typeof groups): string | undefined => {
    const formats = accepted.map(({ items }) => inferFormat(items));
    const deviantCount = total - sumCounts(accepted);
    const maxShare = formats.length > 1 || formats[0]?.isFree ? 2 * MAX_RARE_SHARE : MAX_DEVIANT_SHARE;
    const isDominant = deviantCount === 0 || isShareBelow(deviantCount, total, maxShare);
    return isDominant ? formats.map(({ pattern }) => pattern).join("|") : undefined;
  };
  return acceptFormats([dominant]) ?? acceptFormats(groups);
}

/** Returns a pattern that rejects the traces of a wrong character encoding, if `sample` has any. */
export function inferEncodingPattern(sample: ValueCount[]): string | undefined {
  const hasMojibake = countMatches(sample, MOJIBAKE) > 0;
  if (!hasMojibake && countMatches(sample, INVALID_CHARACTER) === 0) return undefined;
  return `[^${hasMojibake ? "ÂÃ" : ""}\\x{80}-\\x{9f}\\x{fffd}]*`;
}
