import { describe, expect, test } from "vitest";
import { createRandom, simulateCalendar, TUNING_CALENDARS, WARM_UP_DAYS } from "../../../bench/monitors/calendars.mjs";
import { detectWithAssay } from "../../../bench/monitors/detectors.mjs";
import { appendSample } from "../../../src/monitors/series.ts";

const MONDAY = Date.UTC(2026, 0, 5);
const HOUR_MS = 3_600_000;

/** Returns the indexes of the values that are outliers. */
function findOutliers(values: number[], { stepHours = 24, ...options } = {}) {
  const settings = { metric: "row_count", falseAlarmRate: 0.001, holidays: [], isSnapshot: true, ...options };
  let observations = [];
  return values.flatMap((value, index) => {
    const time = MONDAY + index * stepHours * HOUR_MS;
    observations = appendSample(observations, { time, localTime: time, value, sampleSize: 1000 }, settings);
    return observations.at(-1).status === "outlier" ? [index] : [];
  });
}

function createValues(count: number, getMean: (index: number) => number, noise = 0.02) {
  const { normal } = createRandom(count);
  return Array.from({ length: count }, (_, index) => Math.round(getMean(index) * (1 + noise * normal())));
}

const getWeeklyMean = (day: number) => (day % 7 >= 5 ? 300 : 1000);
const accumulate = (increments: number[]) =>
  increments.map((_, end) => increments.slice(0, end + 1).reduce((a, b) => a + b, 1e6));

test.each([0, 1, 50, 1_000_000])("a constant count of %i has no outlier", (value) => {
  expect(findOutliers(Array(40).fill(value))).toEqual([]);
});

test("a small table that has always had one size alerts when it halves, but not for one more row", () => {
  expect(findOutliers([...Array(10).fill(50), 51, 25])).toEqual([11]);
});

test("the first seven observations are never outliers", () => {
  expect(findOutliers([1000, 1000, 1000, 1000, 1000, 1000, 1])).toEqual([]);
});

test.each([8, 15, 22, 43])("a weekday with a weekend's count alerts on day %i, and no weekend does", (day) => {
  expect(findOutliers(createValues(50, getWeeklyMean).with(day, 300))).toEqual([day]);
});

test("a second short load still alerts, and the recovery does not", () => {
  expect(findOutliers([...createValues(30, () => 1000), 500, 500, 1000, 1000])).toEqual([30, 31]);
});

test("seven outliers that agree become the level, but seven that disagree or are empty do not", () => {
  const history = createValues(30, () => 1000);
  const listDays = (count: number) => Array.from({ length: count }, (_, index) => 30 + index);
  expect(findOutliers([...history, ...createValues(12, () => 2000)])).toEqual(listDays(7));
  expect(findOutliers([...history, ...createValues(9, (day) => (day % 2 ? 200 : 600))])).toEqual(listDays(9));
  expect(findOutliers([...history, ...Array(9).fill(0)])).toEqual(listDays(9));
});

test("a holiday is neither tested nor learned from", () => {
  const values = [...createValues(30, () => 1000), 10, 1000, 10];
  expect(findOutliers(values, { holidays: ["02-04"] })).toEqual([32]);
});

test("a month end alerts only the first time, and a month end that fails to rise alerts once it is established", () => {
  const isMonthEnd = (day: number) => new Date(MONDAY + (day + 1) * 24 * HOUR_MS).getUTCDate() === 1;
  expect(findOutliers(createValues(180, (day) => (isMonthEnd(day) && day < 170 ? 3000 : 1000)))).toEqual([26, 176]);
});

test("an hourly series learns the time of day and the weekend", () => {
  const getMean = (hour: number) => (hour % 24 < 8 ? 0.2 : 1) * getWeeklyMean(Math.floor(hour / 24));
  const values = createValues(24 * 15, getMean).with(24 * 3 + 12, 200);
  const outliers = findOutliers(values, { stepHours: 1 });
  expect(outliers).toContain(24 * 3 + 12);
  expect(outliers.length).toBeLessThanOrEqual(2);
});

describe("a table that only grows", () => {
  const increments = createValues(40, getWeeklyMean);

  test("alerts when a load is missed, whether or not the next one makes it up", () => {
    expect(findOutliers(accumulate(increments.with(30, 0)))).toEqual([30]);
    expect(findOutliers(accumulate(increments.with(30, 0).with(31, 2000)))).toEqual([30]);
  });

  test("alerts until a loss of rows is restored", () => {
    const counts = accumulate(increments).map((count, day) => (day === 30 || day === 31 ? count - 50_000 : count));
    expect(findOutliers(counts)).toEqual([30, 31]);
  });

  test("adopts a loss of rows that lasts, and then sees a missed load again", () => {
    const counts = accumulate(createValues(60, getWeeklyMean).with(50, 0));
    expect(findOutliers(counts.map((count, day) => (day >= 30 ? count - 50_000 : count)))).toEqual([
      30, 31, 32, 33, 34, 35, 36, 50,
    ]);
  });
});

test("a ratio alerts beyond its sampling noise", () => {
  const ratios = createValues(30, () => 20, 0.2).map((count) => count / 1000);
  expect(findOutliers([...ratios, 0.03, 0.1], { metric: "missing_ratio" })).toEqual([31]);
});

test("an age alerts only when it rises", () => {
  const ages = [...Array(10).fill(86_400), 0, 86_400, 2 * 86_400];
  expect(findOutliers(ages, { metric: "freshness" })).toEqual([12]);
});

test.each(["flat", "weekly", "growing", "month-end"])(
  "the %s calendar has at most three errors in 504 days",
  (name) => {
    const days = simulateCalendar(TUNING_CALENDARS[name], 50);
    const alerts = detectWithAssay(days);
    expect(days.filter(({ isIncident }) => isIncident).length).toBeGreaterThan(20);
    expect(
      days.filter(({ isIncident }, day) => day >= WARM_UP_DAYS && isIncident !== alerts[day]).length,
    ).toBeLessThanOrEqual(3);
  },
);
