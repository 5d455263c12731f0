// Fits the trend and the weekday and hour effects of a series, and removes the observations that would distort them.
import { mean, median } from "simple-statistics";
import type { Observation, RangeFactor, Sample } from "../model/monitor.ts";
import { DAY_MS, getDayNumber, getHour, getWeekday } from "./calendar.ts";
import type { Scale } from "./scales.ts";

/** The median absolute deviation of a normal distribution, in standard deviations. */
const NORMAL_MAD = 0.6745;
const TRIM_DEVIATIONS = 3.5;
/** Each weekday has then been seen twice. */
const MIN_WEEKDAY_SPAN_DAYS = 12.5;
/** Over a shorter time, a weekly cycle looks like a trend. */
const MIN_SLOPE_DAYS = 6.5;

export interface Point {
  observation: Observation;
  /** The value on the fit scale. */
  value: number;
  /** Points with the same index are at the same level. */
  levelIndex: number;
}

export interface Patterns {
  /** The training points, without those that were trimmed. */
  points: Point[];
  /** The sum of the trend and the calendar effects at a sample's time, on the fit scale. */
  getEffect(sample: Sample): number;
  factors: RangeFactor[];
  /** How many effects were estimated from `points`. */
  parameterCount: number;
}

type Average = (values: number[]) => number;

const CYCLES = [
  { factor: "weekday", getIndex: getWeekday, length: 7 },
  { factor: "hour", getIndex: getHour, length: 24 },
] as const;

/** Pairs each point with the one half a level later, so that a change of level is never taken for a trend. */
function estimateSlope(levels: Point[][], getResidual: (point: Point) => number, average: Average): number {
  const slopes = levels.flatMap((points) => {
    const lag = Math.ceil(points.length / 2);
    return points.slice(lag).flatMap((later, index) => {
      const earlier = points[index] as Point;
      const days = (later.observation.time - earlier.observation.time) / DAY_MS;
      return days >= MIN_SLOPE_DAYS ? (getResidual(later) - getResidual(earlier)) / days : [];
    });
  });
  return slopes.length >= 4 ? average(slopes) : 0;
}

/** Backfitting: estimates each component in turn from the residuals of the others. */
function backfit(points: Point[], cycles: (typeof CYCLES)[number][], average: Average) {
  const origin = (points.at(-1) as Point).observation.time;
  const levels = [...Map.groupBy(points, ({ levelIndex }) => levelIndex).values()];
  const effects = cycles.map(({ length }) => new Float64Array(length));
  const groups = cycles.map(({ getIndex }) =>
    Map.groupBy(points, ({ observation }) => getIndex(observation.localTime)),
  );
  const levelValues: number[] = [];
  let slope = 0;
  const getEffect = ({ time, localTime }: Sample): number =>
    cycles.reduce(
      (sum, { getIndex }, index) => sum + (effects[index]?.[getIndex(localTime)] as number),
      (slope * (time - origin)) / DAY_MS,
    );
  const getResidual = ({ observation, value, levelIndex }: Point): number =>
    value - getEffect(observation) - (levelValues[levelIndex] ?? 0);
  const fitLevels = (): void => {
    for (const level of levels) {
      const { levelIndex } = level[0] as Point;
      levelValues[levelIndex] = (levelValues[levelIndex] ?? 0) + average(level.map(getResidual));
    }
  };
  fitLevels();
  for (let pass = 0; pass < (cycles.length > 0 ? 2 + Math.sign(levels.length - 1) : 1); pass += 1) {
    for (const [index, cycleEffects] of effects.entries()) {
      for (const [position, group] of groups[index] ?? [])
        cycleEffects[position] = (cycleEffects[position] as number) + average(group.map(getResidual));
    }
    slope += estimateSlope(levels, getResidual, average);
    fitLevels();
  }
  const sumOfSquares = points.reduce((sum, point) => sum + getResidual(point) ** 2, 0);
  const parameterCount = groups.reduce((sum, { size }) => sum + size - 1, 0);
  return { getEffect, getResidual, slope, sumOfSquares, parameterCount };
}

/** Fits the cycles that explain more than they would by chance, by Akaike's criterion with a doubled penalty. */
function fitCycles(points: Point[], candidates: (typeof CYCLES)[number][]) {
  let best = { ...backfit(points, [], mean), cycles: candidates.slice(0, 0) };
  for (const cycle of candidates.toReversed()) {
    const cycles = [...best.cycles, cycle];
    const fit = backfit(points, cycles, mean);
    const penalty = (3 * (fit.parameterCount - best.parameterCount)) / points.length;
    if (fit.sumOfSquares * Math.exp(penalty) < best.sumOfSquares) best = { ...fit, cycles };
  }
  return best;
}

/** Removes points that were never tested, or that only a month end explained, if a robust fit finds them far out. */
function trimPoints(points: Point[], cycles: (typeof CYCLES)[number][], scale: Scale): Point[] {
  if (points.every(({ observation }) => observation.isTypical)) return points;
  const { getResidual } = backfit(points, cycles, median);
  const deviations = points.map((point) => {
    const { observation } = point;
    const expected = scale.fit.invert(point.value - getResidual(point));
    const error = Math.abs(scale.noise.apply(observation.value) - scale.noise.apply(expected));
    return {
      excess: error / scale.getExcessUnit(expected),
      isSampling: error <= TRIM_DEVIATIONS * scale.getSamplingDeviation(observation),
    };
  });
  // A median fits some points exactly, and those say nothing about the noise.
  const exactCount = cycles.length > 0 ? Math.min(7, points.length >> 1) : 1;
  const errors = deviations.map(({ excess }) => excess).sort((left, right) => left - right);
  const limit = (TRIM_DEVIATIONS * median(errors.slice(exactCount >> 1))) / NORMAL_MAD;
  const latestLevel = points.at(-1)?.levelIndex;
  return points.filter(({ observation, levelIndex }, index) => {
    const { excess, isSampling } = deviations[index] as (typeof deviations)[number];
    const isAdopted = observation.status === "adopted" && levelIndex === latestLevel;
    return observation.isTypical || isAdopted || isSampling || excess <= limit;
  });
}

export function fitPatterns(allPoints: Point[], scale: Scale): Patterns {
  const dayCount = new Set(allPoints.map(({ observation }) => getDayNumber(observation.localTime))).size;
  const spanDays = ((allPoints.at(-1) as Point).observation.time - (allPoints[0] as Point).observation.time) / DAY_MS;
  const isIntraday = allPoints.length >= 2 * dayCount;
  const candidates = CYCLES.filter(({ factor }) =>
    isIntraday ? spanDays >= 1.5 : factor === "weekday" && spanDays >= MIN_WEEKDAY_SPAN_DAYS,
  );
  const points = trimPoints(allPoints, candidates, scale);
  const { getEffect, slope, cycles, sumOfSquares, parameterCount } = fitCycles(points, candidates);
  const factors: RangeFactor[] = cycles.map(({ factor }) => factor);
  if (Math.abs(slope) * spanDays > 2 * Math.sqrt(sumOfSquares / points.length) + 1e-9) factors.push("trend");
  return { points, getEffect, factors, parameterCount };
}
