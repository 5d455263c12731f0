import * as fc from "fast-check";
import { expect, test } from "vitest";
import { assessVolume } from "../../../src/anomalies/baseline.ts";
import { createBaseline } from "../../../src/model/volume.ts";

const MONDAY = Date.parse("2026-01-05T02:00:00Z");
const DAY_MS = 86_400_000;

/** The indexes of the days on which a nightly run of that many rows is suspect. */
function findSuspectDays(rowCounts: number[]): number[] {
  let baseline = createBaseline();
  return rowCounts.flatMap((rowCount, day) => {
    const observedAt = new Date(MONDAY + day * DAY_MS);
    const volume = { rows: { data: Math.round(rowCount) } };
    const date = observedAt.toISOString().slice(0, 10);
    const observation = { runId: String(day), observedAt, date, volume, isEligible: rowCount > 0 };
    const { drops, nextBaseline } = assessVolume(observation, baseline, { thresholdPercent: 20, isAccepted: false });
    baseline = nextBaseline;
    return drops.length > 0 ? [day] : [];
  });
}

const isWeekend = (day: number) => day % 7 >= 5;
const createDays = (count: number, getRowCount) => Array.from({ length: count }, (_, day) => getRowCount(day));

test.for([
  ["steady", () => 1],
  ["growing", (day) => 1.005 ** day],
  ["weekday and weekend", (day) => (isWeekend(day) ? 0.3 : 1)],
  ["growing, with a Sunday smaller than its Saturday", (day) => 1.002 ** day * ([0.5, 0.2][(day % 7) - 5] ?? 1)],
  ["slowly shrinking", (day) => 0.997 ** day],
])("over a year, a table that is %s warns at most twice", async ([, getTrend]) => {
  const noise = fc.array(fc.integer({ min: -80, max: 80 }), { minLength: 365, maxLength: 365 });
  const property = fc.property(fc.integer({ min: 50, max: 5_000_000 }), noise, (size, perMille) => {
    const rowCounts = createDays(365, (day) => size * getTrend(day) * (1 + perMille[day] / 1000));
    expect(findSuspectDays(rowCounts).length).toBeLessThanOrEqual(2);
  });
  await fc.assert(property, { seed: 12, numRuns: 20 });
});

test("a drop is over 20% and at least ten rows, from the smallest of the last seven runs", () => {
  expect(
    [
      [100, 80],
      [100, 79],
      [30, 21],
      [30, 20],
    ].map(findSuspectDays),
  ).toEqual([[], [1], [], [1]]);
  expect(findSuspectDays([85, ...Array(6).fill(100), 70])).toEqual([]);
  expect(findSuspectDays([85, ...Array(7).fill(100), 70])).toEqual([8]);
});

test("a weekend's size is a baseline for that weekday alone", () => {
  const rowCounts = createDays(28, (day) => (isWeekend(day) || day === 22 ? 300 : 1000));
  expect(findSuspectDays(rowCounts)).toEqual([5, 6, 22]);
});

test("only one size can last or recur, and an empty input never does", () => {
  expect(findSuspectDays([1000, 300, 300, 300, 300])).toEqual([1, 2, 3]);
  expect(findSuspectDays([1000, 300, 300, 600, 600, 600, 600])).toEqual([1, 2, 3, 4, 5]);
  expect(findSuspectDays([1000, 300, ...Array(6).fill(1000), 600])).toEqual([1, 8]);
  expect(findSuspectDays([1000, ...Array(10).fill(0), 500])).toHaveLength(11);
});
