import { distance } from "fastest-levenshtein";

/** Returns the candidate that `word` is most likely a typo of, or undefined if none is close enough. */
export function findNearestMatch(word: string, candidates: Iterable<string>): string | undefined {
  const folded = word.trim().toLowerCase();
  let best: string | undefined;
  let bestDistance = Math.min(folded.length, Math.max(2, Math.floor(folded.length / 3)) + 1);
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - folded.length) >= bestDistance) continue;
    const editDistance = distance(folded, candidate.toLowerCase());
    if (editDistance < bestDistance) [best, bestDistance] = [candidate, editDistance];
  }
  return best;
}

/** Returns a suggestion to append to an error message, or "" if no candidate is close enough. */
export function didYouMean(word: string, candidates: Iterable<string>): string {
  const match = findNearestMatch(word, candidates);
  return match === undefined ? "" : ` Did you mean "${match}"?`;
}
