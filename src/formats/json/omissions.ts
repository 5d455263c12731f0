// How `StagedRecord`'s `typed` text records what a JSON record omits, as opposed to what it sets to null.

/** A column's character where the record has no such key. */
export const OMITTED_KEY = "3";

/** Follows the columns' characters where the record lacks the array of the nested table at `index`. */
export const formatOmittedArray = (index: number): string => `/${OMITTED_KEY}:${index}/`;
