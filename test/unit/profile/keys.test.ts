import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Grouper } from "../../../src/profile/groups.ts";
import { findKeys } from "../../../src/profile/keys.ts";

const tables = fc
  .integer({ min: 1, max: 7 })
  .chain((width) =>
    fc.array(fc.array(fc.nat(2), { minLength: width, maxLength: width }), { minLength: 3, maxLength: 12 }),
  );

const createGrouper = (rows) =>
  new Grouper(
    rows[0].map((_, column) => Int32Array.from(rows, (row) => row[column])),
    rows.length,
  );

/** Finds the minimal keys by exhaustive search. */
function findMinimalKeys(rows) {
  const columns = [...rows[0].keys()];
  const sets = Array.from({ length: 2 ** columns.length }, (_, bits) => columns.filter((index) => bits & (1 << index)));
  const isUnique = (set) => new Set(rows.map((row) => set.map((index) => row[index]).join())).size === rows.length;
  return sets.filter((set) => isUnique(set) && !set.some((left) => isUnique(set.filter((index) => index !== left))));
}

const sorted = (keys) => keys.map(String).sort();

test("the search finds exactly the minimal keys, or reports the size at which it stopped", async () => {
  await fc.assert(
    fc.property(tables, fc.constantFrom(50, 500, 1e9), (rows, steps) => {
      const { found, stoppedAt = Number.POSITIVE_INFINITY } = findKeys(createGrouper(rows), steps);
      const all = findMinimalKeys(rows);
      const filterSmallKeys = (keys) => sorted(keys.filter((key) => key.length < stoppedAt));
      expect(filterSmallKeys(found)).toEqual(filterSmallKeys(all));
      expect(sorted(all)).toEqual(expect.arrayContaining(sorted(found)));
      expect(steps < 1e9 || stoppedAt === Number.POSITIVE_INFINITY).toBe(true);
    }),
    { seed: 6, numRuns: 500 },
  );
});
