// Computes the expected range of a sample from earlier observations only.
import { median } from "simple-statistics";
import type { ExpectedRange, Observation, Sample } from "../model/monitor.ts";
import { DAY_MS, getHour, getWeekday, isWeekendDay } from "./calendar.ts";
import { fitNoise, getCriticalValue } from "./noise.ts";
import { fitPatterns, type Point } from "./patterns.ts";
import { type Departure, findRecurrence } from "./recurrences.ts";
import type { Scale } from "./scales.ts";

export const MIN_HISTORY_COUNT = 7;
/** Eight of each weekday. A series with more than one observation a day is fitted on three weeks of them. */
const WINDOW_COUNT = 56;
const INTRADAY_WINDOW_DAYS = 21;
const NEIGHBOUR_COUNT = 6;
/** Runs that are closer together are started by hand or by a load, and have no daily cycle to wait for. */
const MIN_SCHEDULE_INTERVAL_MS = 14 * 60_000;
const IDLE_SHARE = 0.03;

export interface Forecast {
  range: ExpectedRange;
  /** Whether the sample is within the range of an ordinary day, with no allowance for a month end or a recurrence. */
  isTypical: boolean;
}

export const isUsable = ({ status }: Observation): boolean => status !== "outlier" && status !== "holiday";

/** The median time between the latest observations, in milliseconds. */
export function getInterval(history: Sample[]): number {
  const recent = history.slice(-15);
  return median(recent.slice(1).map(({ time }, index) => time - (recent[index] as Sample).time));
}

function toPoints(history: Observation[], scale: Scale): Point[] {
  let levelIndex = 0;
  return history.map((observation) => {
    if (observation.startsLevel) levelIndex += 1;
    return { observation, value: scale.fit.apply(observation.value), levelIndex };
  });
}

/** Days or hours with hardly any rows follow neither the level nor the noise of the others, so each kind is fitted alone. */
function selectPointsOfSameActivity(points: Point[], sample: Sample): Point[] {
  return [getWeekday, getHour].reduce((selected, getIndex) => {
    const groups = Map.groupBy(selected, ({ observation }) => getIndex(observation.localTime));
    const medians = new Map(
      [...groups].map(([index, group]) => [index, median(group.map(({ observation }) => observation.value))]),
    );
    const idleLimit = IDLE_SHARE * Math.max(...medians.values());
    const isIdle = ({ localTime }: Sample) => (medians.get(getIndex(localTime)) ?? idleLimit) < idleLimit;
    const alike = selected.filter(({ observation }) => isIdle(observation) === isIdle(sample));
    return idleLimit >= 1 && alike.length >= 2 ? alike : selected;
  }, points);
}

/** A schedule that runs several times a day must first have shown two nights, and then a weekend. */
function lacksDailyCycle(history: Observation[], sample: Sample, interval: number, scale: Scale): boolean {
  if (interval < MIN_SCHEDULE_INTERVAL_MS || interval >= DAY_MS / 2) return false;
  const earlier = history.filter(({ time }) => time <= sample.time - 2 * DAY_MS);
  const isWeekend = isWeekendDay(sample.localTime);
  return !earlier.some(({ localTime }) => !scale.isCount || isWeekendDay(localTime) === isWeekend);
}

/** Returns undefined while there is too little history. */
export function forecastLevel(
  history: Observation[],
  sample: Sample,
  scale: Scale,
  falseAlarmRate: number,
): Forecast | undefined {
  const allPoints = toPoints(history, scale);
  const usable = allPoints.filter(({ observation }) => isUsable(observation));
  if (usable.length < MIN_HISTORY_COUNT) return undefined;
  const interval = getInterval(history);
  if (lacksDailyCycle(history, sample, interval, scale)) return undefined;
  const windowStart = sample.time - INTRADAY_WINDOW_DAYS * DAY_MS;
  const recent = usable.filter(
    ({ observation }, index) => index >= usable.length - WINDOW_COUNT || observation.time >= windowStart,
  );
  const training = scale.isCount ? selectPointsOfSameActivity(recent, sample) : recent;
  const patterns = fitPatterns(training, scale);
  const noise = fitNoise(patterns, scale);
  const criticalValue = getCriticalValue(falseAlarmRate, noise.degreesOfFreedom);

  const getBounds = (offset: number) => {
    const expected = scale.fit.invert(noise.level + patterns.getEffect(sample) + offset);
    // An offset is estimated from few observations, so it adds noise of its own.
    const margin = criticalValue * noise.getDeviation(expected, sample) * (offset === 0 ? 1 : 1.25);
    const minChange = scale.getMinChange(expected, sample, interval / 1000);
    const [low, high] = [-margin, margin].map((shift) => scale.noise.invert(scale.noise.apply(expected) + shift));
    return {
      expected,
      low: scale.ignoresDecrease ? 0 : Math.min(low as number, expected - minChange),
      high: Math.max(high as number, expected + minChange),
    };
  };

  const trainedWeekdays = new Set(training.map(({ observation }) => getWeekday(observation.localTime)));
  const isComparable = ({ observation }: Point): boolean => trainedWeekdays.has(getWeekday(observation.localTime));
  const getLevel = ({ value, observation }: Point): number => value - patterns.getEffect(observation);
  const measureDeparture = (index: number): Departure | undefined => {
    const point = allPoints[index] as Point;
    const neighbours = allPoints
      .slice(Math.max(0, index - NEIGHBOUR_COUNT), index + NEIGHBOUR_COUNT + 1)
      .filter(
        (other) =>
          other !== point &&
          other.levelIndex === point.levelIndex &&
          isComparable(other) &&
          isUsable(other.observation),
      );
    if (neighbours.length < 3 || !isComparable(point)) return undefined;
    const offset = getLevel(point) - median(neighbours.map(getLevel));
    const expected = scale.fit.invert(point.value - offset);
    const error = scale.noise.apply(point.observation.value) - scale.noise.apply(expected);
    return { offset, score: error / (noise.getDeviation(expected, point.observation) + 1e-9) };
  };
  const isYoung = sample.time - (recent[0] as Point).observation.time < 21 * DAY_MS;
  const recurrence = findRecurrence(history, sample, measureDeparture, { isIntraday: interval < DAY_MS / 2, isYoung });

  const ordinary = getBounds(0);
  const candidates = recurrence.offsets.map(getBounds);
  const factors = new Set(patterns.factors);
  if (candidates.some(({ expected }) => expected < ordinary.low || expected > ordinary.high))
    factors.add(recurrence.factor);
  if (recent[0]?.levelIndex !== recent.at(-1)?.levelIndex) factors.add("new_level");
  const { expected } = candidates.reduce((best, next) =>
    Math.abs(next.expected - sample.value) < Math.abs(best.expected - sample.value) ? next : best,
  );
  return {
    range: {
      expected,
      low: Math.min(...candidates.map(({ low }) => low)),
      high: Math.max(...candidates.map(({ high }) => high)),
      historyCount: patterns.points.length,
      factors: [...factors],
    },
    isTypical: sample.value >= ordinary.low && sample.value <= ordinary.high,
  };
}
