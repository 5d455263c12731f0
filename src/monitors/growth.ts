// The expected range of a table that only grows. A missed load leaves its row count where it was, so the rows that
// each observation adds are forecast in place of the count itself.
import type { Observation, Sample } from "../model/monitor.ts";
import { type Forecast, forecastLevel, getInterval, isUsable, MIN_HISTORY_COUNT } from "./forecast.ts";
import { SCALES } from "./scales.ts";

const RECENT_COUNT = 28;
/** A change of so few rows is never an alert, however regular the growth has been. */
const MIN_CHANGE = 10;
/** On a day that may add no rows, this share of the table may be deleted. */
const DELETION_ALLOWANCE = 0.05;

/** The rows added between consecutive observations. A step into or out of an outlier is no ordinary growth. */
function listIncrements(history: Observation[]): Observation[] {
  return history.slice(1).flatMap((observation, index) => {
    const previous = history[index] as Observation;
    const { startsLevel, isTypical, ...fields } = observation;
    if (!isUsable(previous) || !isUsable(observation) || startsLevel) return [];
    const startsRate = previous.startsLevel && observation.status === "adopted";
    const increment = { ...fields, value: observation.value - previous.value };
    return startsRate ? { ...increment, startsLevel: true } : increment;
  });
}

function isGrowing(increments: Observation[]): boolean {
  const recent = increments.slice(-RECENT_COUNT);
  const getShare = (test: (value: number) => boolean) =>
    recent.filter(({ value }) => test(value)).length / recent.length;
  return (
    recent.length >= MIN_HISTORY_COUNT && getShare((value) => value < 0) < 0.04 && getShare((value) => value > 0) > 0.4
  );
}

/** Returns undefined unless the row count has nearly always risen. */
export function forecastGrowth(history: Observation[], sample: Sample, falseAlarmRate: number): Forecast | undefined {
  const allIncrements = listIncrements(history);
  if (!isGrowing(allIncrements)) return undefined;
  const increments = allIncrements.filter(({ value }) => value >= 0);
  const forecastIncrement = (target: Sample) =>
    forecastLevel(increments, target, SCALES.row_count, falseAlarmRate)?.range;
  const previous = history.at(-1) as Observation;
  const baseIndex = history.findLastIndex(isUsable);
  const base = history[baseIndex] as Observation;
  const next = forecastIncrement({ ...sample, value: Math.max(0, sample.value - previous.value) });
  if (!next) return undefined;

  // The rows of missed loads may arrive with this one, or never.
  const missed = history.slice(baseIndex + 1).slice(-MIN_HISTORY_COUNT);
  const missedHigh = missed.reduce((sum, target) => sum + (forecastIncrement(target)?.high ?? 0), 0);
  const getIntervalCount = ({ time }: Sample) => (sample.time - time) / (getInterval(history) || 1);
  // A run that comes early, such as a manual one, cannot expect a whole interval's rows.
  const getMinGrowth = (since: Sample) => (getIntervalCount(since) < 0.75 ? 0 : next.low);
  const start = Math.min(Math.max(previous.value, base.value), base.value + missedHigh);
  const isRepeat = getIntervalCount(previous) < 0.75 && previous !== base;
  const minGrowth = isRepeat ? 0 : getMinGrowth(previous);
  const expected = start + next.expected;
  const floor = isRepeat ? (previous.range?.low ?? base.value) : start + minGrowth;
  const low = minGrowth >= 1 || isRepeat ? floor : start * (1 - DELETION_ALLOWANCE);
  const high = base.value + missedHigh + next.high * Math.max(1, getIntervalCount(previous));
  return {
    range: {
      ...next,
      expected,
      low: Math.min(low, expected - MIN_CHANGE),
      high: Math.max(high, expected + MIN_CHANGE),
      factors: ["growth", ...next.factors.filter((factor) => factor !== "trend")],
    },
    isTypical: false,
  };
}
