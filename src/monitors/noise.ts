// Estimates a series' current level and noise from how well each observation was predicted by those before it.
import { probit } from "simple-statistics";
import type { Measurement } from "../model/monitor.ts";
import type { Patterns, Point } from "./patterns.ts";
import type { Scale } from "./scales.ts";

/** A steady series is best predicted by a long average, and one that wanders by a short one. */
const LEVEL_WINDOWS = [56, 14, 3];
/** A shorter window must reduce the squared errors by this factor, or chance would select it. */
const MIN_IMPROVEMENT = 0.85;

export interface NoiseModel {
  /** The current level on the fit scale, without the trend and the calendar effects. */
  level: number;
  /** The standard deviation of a prediction, on the noise scale. */
  getDeviation(expected: number, measurement: Measurement): number;
  degreesOfFreedom: number;
}

function predictEach({ points, getEffect }: Patterns, scale: Scale, window: number) {
  const errors: { squaredError: number; samplingVariance: number; squaredUnit: number }[] = [];
  let [start, sum] = [0, 0];
  const levels = points.map(({ value, observation }) => value - getEffect(observation));
  for (const [index, { observation, value, levelIndex }] of points.entries()) {
    while (start < index && (index - start > window || (points[start] as Point).levelIndex !== levelIndex))
      sum -= levels[start++] as number;
    const count = index - start;
    const level = levels[index] as number;
    if (count > 0) {
      const expected = scale.fit.invert(value - level + sum / count);
      const signedError = scale.noise.apply(observation.value) - scale.noise.apply(expected);
      const error = scale.ignoresDecrease ? Math.SQRT2 * Math.max(0, signedError) : signedError;
      errors.push({
        // The average's own error is removed here, and is added back for the prediction that is asked for.
        squaredError: error ** 2 / (1 + 1 / count),
        samplingVariance: scale.getSamplingDeviation(observation) ** 2,
        squaredUnit: scale.getExcessUnit(expected) ** 2,
      });
    }
    sum += level;
  }
  const count = Math.min(points.length - start, window);
  const level = levels.slice(-count).reduce((total, value) => total + value, 0) / count;
  const loss = errors.reduce((total, error) => total + (error.squaredError / error.squaredUnit) * (1 + 1 / window), 0);
  return { errors, level, count, loss };
}

export function fitNoise(patterns: Patterns, scale: Scale): NoiseModel {
  const predictions = LEVEL_WINDOWS.map((window) => predictEach(patterns, scale, window));
  const selected = predictions.reduce((best, next) => (next.loss < MIN_IMPROVEMENT * best.loss ? next : best));
  const { errors, level, count } = selected;
  const degreesOfFreedom = Math.max(2, errors.length - patterns.parameterCount - 1);
  // The effects were fitted to these same points, which makes their errors smaller than that of a prediction.
  const inflation = Math.max(1, errors.length) / Math.min(degreesOfFreedom + 1, Math.max(1, errors.length));
  let [squaredErrors, samplingVariances, excessSum, weightSum] = [0, 0, 0, 0];
  for (const { squaredError, samplingVariance, squaredUnit } of errors) {
    squaredErrors += (inflation * squaredError) / squaredUnit;
    samplingVariances += samplingVariance / squaredUnit;
  }
  // An observation whose noise is mostly sampling says little about the excess, so it weighs less.
  const meanVariance = squaredErrors / Math.max(1, errors.length);
  for (const { squaredError, samplingVariance, squaredUnit } of errors) {
    const weight = 1 / (meanVariance + samplingVariance / squaredUnit + Number.EPSILON) ** 2;
    excessSum += (weight * (inflation * squaredError - samplingVariance)) / squaredUnit;
    weightSum += weight;
  }
  const excessVariance = Math.max(0, excessSum / weightSum || 0);
  // The factor keeps a series that is only a little steadier than a Poisson count at that distribution's range.
  const samplingWeight = scale.isCount ? Math.min(1, (3 * squaredErrors) / samplingVariances || 0) : 1;
  const estimationFactor = 1 + 1 / count + patterns.parameterCount / patterns.points.length;
  return {
    level,
    degreesOfFreedom,
    getDeviation: (expected, measurement) =>
      Math.sqrt(
        estimationFactor *
          (samplingWeight * scale.getSamplingDeviation(measurement) ** 2 +
            excessVariance * scale.getExcessUnit(expected) ** 2),
      ),
  };
}

/** Below this, Student's quantiles are so large that a young monitor would miss a table that halved. */
const MIN_DEGREES_OF_FREEDOM = 12;

/** The two-sided quantile of Student's t distribution, by Wallace's approximation. */
export function getCriticalValue(falseAlarmRate: number, degreesOfFreedom: number): number {
  const normal = probit(1 - falseAlarmRate / 2);
  const degrees = Math.max(degreesOfFreedom, MIN_DEGREES_OF_FREEDOM);
  return Math.sqrt(degrees * Math.expm1((normal ** 2 * (degrees - 1.5)) / (degrees - 1) ** 2));
}
