import { expect, test } from "vitest";
import { isSearchCurrent } from "../../../src/engine/execute/rerun/cached-causes.ts";

/** Returns 100 files of 1,000 rows, ten of them failing. `changedFailedCounts` replace the first files. */
function buildSizes(...changedFailedCounts) {
  const entries = Array.from({ length: 100 }, (_, index) => [
    index < changedFailedCounts.length ? `new ${index}` : `old ${index}`,
    { rowCount: 1000, failedCounts: new Map([["rule", changedFailedCounts[index] ?? 10]]) },
  ]);
  return new Map(entries);
}

test.each([
  ["no file changed", [], 1000, true],
  ["one file changed", [12], 300, true],
  ["one file has enough failures to be a cause", [110], 300, false],
  ["six files changed", [10, 10, 10, 10, 10, 10], 300, false],
  ["a common value was counted among all failing rows", [12], 1000, false],
])("whether an earlier search for causes is reused when %s", (_, changedFailedCounts, sampleSize, expected) => {
  const reports = new Map([["rule", { causes: [], commonValue: { values: {}, count: sampleSize, sampleSize } }]]);
  const cached = { result: { reports }, groupSizes: buildSizes() };
  expect(isSearchCurrent(cached, buildSizes(...changedFailedCounts), ["rule"])).toBe(expected);
});
