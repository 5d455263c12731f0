// Finds the allowed value that a failing value is a typing error of. It runs for every failing value against every
// allowed value, so nearly all pairs are rejected by two integer comparisons.
const MAX_EDITS = 2;
const MIN_CHARACTERS = 4;

/** A bit for each character that occurs, modulo 32. One edit clears at most one bit and sets at most one. */
function buildCharacterMask(text: string): number {
  let mask = 0;
  for (let index = 0; index < text.length; index += 1) mask |= 1 << text.charCodeAt(index);
  return mask;
}

function hasOverTwoBits(mask: number): boolean {
  const withoutLowestBit = mask & (mask - 1);
  return (withoutLowestBit & (withoutLowestBit - 1)) !== 0;
}

/** Whether the Levenshtein distance between the suffixes that start at these indexes is at most `edits`. */
function isWithinEdits(left: string, right: string, edits: number, leftStart = 0, rightStart = 0): boolean {
  if (Math.abs(left.length - leftStart - (right.length - rightStart)) > edits) return false;
  let leftIndex = leftStart;
  let rightIndex = rightStart;
  while (leftIndex < left.length && left.charCodeAt(leftIndex) === right.charCodeAt(rightIndex)) {
    leftIndex += 1;
    rightIndex += 1;
  }
  if (leftIndex === left.length || rightIndex === right.length) return true;
  return (
    edits > 0 &&
    (isWithinEdits(left, right, edits - 1, leftIndex + 1, rightIndex + 1) ||
      isWithinEdits(left, right, edits - 1, leftIndex + 1, rightIndex) ||
      isWithinEdits(left, right, edits - 1, leftIndex, rightIndex + 1))
  );
}

export class SuggestionIndex {
  readonly #candidates: string[];
  readonly #lowerCased: string[];
  readonly #masks: Int32Array;

  constructor(candidates: string[]) {
    this.#candidates = candidates;
    this.#lowerCased = candidates.map((candidate) => candidate.toLowerCase());
    this.#masks = Int32Array.from(this.#lowerCased, buildCharacterMask);
  }

  /** The first of the nearest candidates. Short codes and numbers get none, since each is near many others. */
  findNearest(value: string): string | undefined {
    const text = value.trim().toLowerCase();
    if (text.length < MIN_CHARACTERS || /\d/.test(text)) return undefined;
    const mask = buildCharacterMask(text);
    const masks = this.#masks;
    let maxEdits = Math.min(MAX_EDITS, text.length - MIN_CHARACTERS + 1);
    let nearest: string | undefined;
    for (let index = 0; index < masks.length && maxEdits >= 0; index += 1) {
      const candidateMask = masks[index] as number;
      if (hasOverTwoBits(mask & ~candidateMask) || hasOverTwoBits(candidateMask & ~mask)) continue;
      while (maxEdits >= 0 && isWithinEdits(text, this.#lowerCased[index] as string, maxEdits)) {
        nearest = this.#candidates[index];
        maxEdits -= 1;
      }
    }
    return nearest;
  }
}
