// Words that stand for a missing value, and which of them are the table's convention.

/** Matches common placeholders for a missing value. */
export const PLACEHOLDER = "(?i)#?n/?a|nan|null|none|nil|empty|missing|unknown|\\\\N|\\?|-+|\\.";

/** Placeholders in at most this share of a column's cells are exceptions. */
export const MAX_RARE_PLACEHOLDER_SHARE = 0.05;

/** These can be categories in their own right, as in a discount of "none". */
const ORDINARY_WORD = /^(?:none|nil|empty|missing|unknown)$/i;

/**
 * A table's convention for a missing value is the spelling that the most columns use, counting the empty cell as one.
 * Returns, for each column, the placeholders that differ from it.
 */
export function findStrayPlaceholders(placeholdersByColumn: string[][], blankColumnCount: number): string[][] {
  const occurrences = Map.groupBy(placeholdersByColumn.flat(), (word) => word);
  const maxColumnCount = Math.max(blankColumnCount, ...occurrences.values().map(({ length }) => length));
  return placeholdersByColumn.map((words) =>
    words.filter((word) => !ORDINARY_WORD.test(word) && (occurrences.get(word)?.length ?? 0) < maxColumnCount),
  );
}
