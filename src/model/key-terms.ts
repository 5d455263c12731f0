import type { Finding } from "./finding.ts";

/** An index entry holds about 2,700 bytes. */
const MAX_TERM_CHARACTERS = 500;

/** Separates the terms of an anomaly in the store. No term contains it. */
export const TERM_SEPARATOR = "\u001f";

/** Normalizes a cell for the store's index. Search terms are normalized in the same way, so that they match. */
export function toIndexTerm(text: string): string {
  const truncated = text.length > MAX_TERM_CHARACTERS ? [...text].slice(0, MAX_TERM_CHARACTERS).join("") : text;
  return truncated.replaceAll("\0", "\uFFFD").replaceAll(TERM_SEPARATOR, "\uFFFD").normalize().trim();
}

const PADDED_NUMBER = /^(?:\+|(-))?0*(\d+?)(?:\.0*|(\.\d*[1-9])0*)?$/;

/** Also normalizes case and numeric padding, because a ruleset may treat `007` as `7`, and `AB` as `ab`. */
export const toLooseTerm = (text: string) => toIndexTerm(text).toLowerCase().replace(PADDED_NUMBER, "$1$2$3");

/** Parses a search term as `column=value`. Returns undefined if it has no column name. */
export function splitKey(text: string): { name: string; value: string } | undefined {
  const separatorIndex = text.indexOf("=");
  return separatorIndex < 1
    ? undefined
    : { name: text.slice(0, separatorIndex), value: text.slice(separatorIndex + 1) };
}

export const toPairTerm = (name: string, value: string) => `${name}=${toIndexTerm(value)}`;

/** The index term of anomalies that affect rows whose keys they do not list. */
export const KEYS_UNLISTED = "\u0001unlisted";

/** Builds an anomaly's search terms from its members' key cells: loose values, and exact `column=value` pairs. */
export function buildKeyTerms({ rule, key, members, count }: Pick<Finding, "rule" | "key" | "members" | "count">): {
  values: string[];
  pairs: string[];
} {
  const listsAll = members.length > 0 && members.length >= count && rule !== "dataset.shape";
  const values = listsAll ? [] : [KEYS_UNLISTED];
  const pairs: string[] = [];
  for (const cells of members.length > 1 ? members.map((member) => member.key) : [key]) {
    for (const name in cells) {
      const value = cells[name];
      if (value == null) continue;
      const pair = toPairTerm(name, value);
      if (pairs.includes(pair)) continue;
      values.push(toLooseTerm(value));
      pairs.push(pair);
    }
  }
  return { values, pairs };
}
