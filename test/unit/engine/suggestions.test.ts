import * as fc from "fast-check";
import { distance } from "fastest-levenshtein";
import { expect, test } from "vitest";
import { SuggestionIndex } from "../../../src/engine/compile/checks/suggestions.ts";

test("a suggestion is the first candidate at the smallest edit distance", async () => {
  const word = fc.string({ unit: fc.constantFrom(..."abcBé!"), minLength: 2, maxLength: 7 });
  const matchesExhaustiveSearch = (value, candidates) => {
    const distances = candidates.map((candidate) => distance(value.toLowerCase(), candidate.toLowerCase()));
    const smallest = Math.min(...distances);
    const isNear = value.length >= 4 && smallest <= Math.min(2, value.length - 3);
    const expected = isNear ? candidates[distances.indexOf(smallest)] : undefined;
    expect(new SuggestionIndex(candidates).findNearest(value)).toBe(expected);
  };
  await fc.assert(fc.property(word, fc.array(word, { minLength: 40 }), matchesExhaustiveSearch), { numRuns: 300 });
});
