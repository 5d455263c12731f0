// Adds a sample to a series: tests it against its expected range, and adopts a new level once that has lasted.
import type { ExpectedRange, MetricName, Observation, Sample } from "../model/monitor.ts";
import { isHoliday } from "./calendar.ts";
import { type Forecast, forecastLevel, isUsable } from "./forecast.ts";
import { forecastGrowth } from "./growth.ts";
import { SCALES } from "./scales.ts";

const NEW_LEVEL_COUNT = 7;

export interface AssessmentOptions {
  metric: MetricName;
  /** The probability that one ordinary observation of this series is taken for an outlier. */
  falseAlarmRate: number;
  holidays: string[];
  /** Each observation is of the whole table, not of one period's rows. */
  isSnapshot: boolean;
  /** The sample is old history, which is learned from but not tested. */
  isUntested?: boolean;
}

/** A type counts only where both observations have one, because a text format has none. */
function haveSameColumns({ columnTypes: left = {} }: Sample, { columnTypes: right = {} }: Sample): boolean {
  const isSame = ([name, type]: [string, string | null]) =>
    Object.hasOwn(right, name) && (!type || !right[name] || type === right[name]);
  return Object.keys(left).length === Object.keys(right).length && Object.entries(left).every(isSame);
}

function assessSchema(history: Observation[], sample: Sample): Observation {
  const baseline = history.findLast(isUsable);
  if (!baseline) return { ...sample, status: "learning" };
  const { value, columnTypes } = baseline;
  const range = { expected: value, low: value, high: value, historyCount: 1, factors: [] };
  if (haveSameColumns(baseline, sample)) return { ...sample, range, status: "expected" };
  return { ...sample, range: { ...range, columnTypes }, status: "outlier" };
}

/** Rounds a count's bounds inwards and clamps the others, which changes no result and makes them readable. */
function normalizeRange(range: ExpectedRange, metric: MetricName): ExpectedRange {
  if (metric === "mean") return range;
  const [low, high] = [Math.max(0, range.low), range.high];
  if (metric.endsWith("_count"))
    return { ...range, expected: Math.max(0, Math.round(range.expected)), low: Math.ceil(low), high: Math.floor(high) };
  return {
    ...range,
    expected: Math.max(0, range.expected),
    low,
    high: metric.endsWith("_ratio") ? Math.min(1, high) : high,
  };
}

function assessSample(history: Observation[], sample: Sample, options: AssessmentOptions): Observation {
  const { metric, falseAlarmRate, holidays, isSnapshot } = options;
  if (metric === "schema") return assessSchema(history, sample);
  if (isHoliday(sample.localTime, holidays)) return { ...sample, status: "holiday" };
  if (options.isUntested) return { ...sample, status: "learning" };
  const forecast: Forecast | undefined =
    (metric === "row_count" && isSnapshot ? forecastGrowth(history, sample, falseAlarmRate) : undefined) ??
    forecastLevel(history, sample, SCALES[metric], falseAlarmRate);
  if (!forecast) return { ...sample, status: "learning" };
  const range = normalizeRange(forecast.range, metric);
  if (sample.value < range.low || sample.value > range.high) return { ...sample, range, status: "outlier" };
  return { ...sample, range, status: "expected", ...(forecast.isTypical && { isTypical: true }) };
}

/** Whether two consecutive outliers differ from their expected values by about as much, given the series' noise. */
function haveSameLevel(earlier: Observation, later: Observation, metric: MetricName): boolean {
  if (metric === "schema") return haveSameColumns(earlier, later);
  // No rows is a failed load, however long it lasts.
  if (metric === "row_count" && later.value === 0) return false;
  const { apply } = SCALES[metric].fit;
  const { expected, high, factors } = later.range as ExpectedRange;
  if (factors.includes("growth")) return later.value > earlier.value;
  const getOffset = ({ value, range }: Observation) => apply(value) - apply((range as ExpectedRange).expected);
  const isSameSide = Math.sign(getOffset(earlier)) === Math.sign(getOffset(later));
  // A count that has fallen has more sampling noise than its range shows.
  const samplingMargin = metric.endsWith("_count") ? 3 / Math.sqrt(later.value + 1) : 0;
  const tolerance = Math.max(1.2 * (apply(high) - apply(expected)), samplingMargin);
  return isSameSide && Math.abs(getOffset(later) - getOffset(earlier)) <= tolerance;
}

/** The outliers at the end of `observations`, ignoring holidays. */
export function getOutlierStreak(observations: Observation[]): Observation[] {
  return observations.slice(observations.findLastIndex(isUsable) + 1).filter(({ status }) => status === "outlier");
}

/** The latest outliers that are at one level. */
function getLevelStreak(observations: Observation[], metric: MetricName): Observation[] {
  const streak = getOutlierStreak(observations);
  const start = streak.findLastIndex(
    (later, index) => index === 0 || !haveSameLevel(streak[index - 1] as Observation, later, metric),
  );
  return streak.slice(start);
}

/** Makes the latest outliers the series' level. It changes nothing if the latest observation is no outlier. */
export function adoptLevel(observations: Observation[], metric: MetricName): Observation[] {
  const streak = getLevelStreak(observations, metric);
  return observations.map((observation) =>
    streak.includes(observation)
      ? { ...observation, status: "adopted", ...(observation === streak[0] && { startsLevel: true }) }
      : observation,
  );
}

/** Returns `history` followed by the assessed `sample`, which must be later than all of it. */
export function appendSample(history: Observation[], sample: Sample, options: AssessmentOptions): Observation[] {
  const hasNewLevel = getLevelStreak(history, options.metric).length >= NEW_LEVEL_COUNT;
  const observations = hasNewLevel ? adoptLevel(history, options.metric) : history;
  return [...observations, assessSample(observations, sample, options)];
}
