// How each metric is transformed, so that one model serves counts, ratios, ages and numbers.
import type { Measurement, MetricName } from "../model/monitor.ts";

interface Transform {
  apply(value: number): number;
  invert(transformed: number): number;
}

export interface Scale {
  /** The scale on which the level, the trend and calendar effects add up. */
  fit: Transform;
  /** The scale on which noise is about normal. */
  noise: Transform;
  /** The standard deviation on the noise scale that sampling alone would cause. */
  getSamplingDeviation(measurement: Measurement): number;
  /** Any further noise is proportional to this, on the noise scale. */
  getExcessUnit(expected: number): number;
  /** The smallest change that is worth an alert, however steady the series is. */
  getMinChange(expected: number, measurement: Measurement, intervalSeconds: number): number;
  /** A count can be steadier than a Poisson variable, as that of a reference table is, and can be idle on some days. */
  isCount?: true;
  ignoresDecrease?: true;
}

const identity: Transform = { apply: (value) => value, invert: (value) => value };
/** The offset makes the logarithm of a small Poisson count nearly unbiased, and defines it for zero. */
const logCount: Transform = { apply: (count) => Math.log(count + 0.5), invert: (log) => Math.exp(log) - 0.5 };
const squareRoot: Transform = {
  apply: (value) => Math.sqrt(Math.max(0, value) + 0.375),
  invert: (root) => Math.max(0, Math.max(0, root) ** 2 - 0.375),
};
const arcsine: Transform = {
  apply: (ratio) => Math.asin(Math.sqrt(ratio)),
  invert: (angle) => Math.sin(Math.min(Math.max(angle, 0), Math.PI / 2)) ** 2,
};
const TINY = 1e-12;
const logarithm: Transform = {
  apply: (value) => Math.log(value + TINY),
  invert: (log) => Math.max(0, Math.exp(log) - TINY),
};

const count: Scale = {
  fit: logCount,
  noise: squareRoot,
  getSamplingDeviation: () => 0.5,
  getExcessUnit: (expected) => Math.sqrt(Math.max(expected, 1)) / 2,
  getMinChange: (expected) => Math.max(2, 0.05 * expected),
  isCount: true,
};

const ratio: Scale = {
  fit: arcsine,
  noise: arcsine,
  getSamplingDeviation: ({ sampleSize }) => 0.5 / Math.sqrt(sampleSize),
  getExcessUnit: () => 1,
  getMinChange: (expected) => 0.01 + 0.1 * Math.min(expected, 1 - expected),
};

export const SCALES: Record<Exclude<MetricName, "schema">, Scale> = {
  row_count: count,
  missing_ratio: ratio,
  category_ratio: ratio,
  // Distinct values of a large input are estimated, so only a large change is certain.
  distinct_count: { ...count, getMinChange: (expected) => Math.max(3, 0.4 * expected) },
  freshness: {
    fit: identity,
    noise: squareRoot,
    getSamplingDeviation: () => 0,
    getExcessUnit: () => 1,
    getMinChange: (expected, _, intervalSeconds) => Math.max(3600, intervalSeconds / 2, 0.25 * expected),
    ignoresDecrease: true,
  },
  mean: {
    fit: identity,
    noise: identity,
    getSamplingDeviation: ({ spread = 0, sampleSize }) => spread / Math.sqrt(sampleSize),
    getExcessUnit: () => 1,
    getMinChange: (expected, { spread = 0 }) => Math.max(0.1 * spread, 1e-9 * Math.abs(expected)),
  },
  spread: {
    fit: logarithm,
    noise: logarithm,
    // Amounts are usually heavy-tailed, so this is three times the error of a normal sample's standard deviation.
    getSamplingDeviation: ({ sampleSize }) => 3 / Math.sqrt(2 * sampleSize),
    getExcessUnit: () => 1,
    getMinChange: (expected) => 0.6 * expected + TINY,
  },
};
