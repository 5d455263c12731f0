// Merges a run's samples into a series. A sample can be new, or can revise an observation, as late rows do.
import { MAX_OBSERVATIONS, MAX_VOLUME_OBSERVATIONS, type Observation, type Sample } from "../model/monitor.ts";
import { type AssessmentOptions, appendSample, getOutlierStreak } from "./series.ts";

/** Older periods are history: they are neither revised nor, apart from the row count's, tested on a first run. */
const RECENT_PERIOD_COUNT = 14;

export interface MergedSeries {
  observations: Observation[];
  /** The outliers to report: those at the end, or else any that no run has reported. Oldest first. */
  outliers: Observation[];
}

const isWithinRange = ({ range }: Observation, value: number): boolean =>
  !range || (value >= range.low && value <= range.high);

/**
 * A period keeps the value that it was first seen with, so that every observation is equally mature. It is revised only
 * to clear an outlier or to show a new one. Fewer rows count only if the input has an earlier period whole, because a
 * daily file holds only a few late rows of earlier days.
 */
function selectPeriodChanges(stored: Observation[], samples: Sample[]): Sample[] {
  const recent = new Map(stored.slice(-RECENT_PERIOD_COUNT).map((observation) => [observation.time, observation]));
  const sizes = new Map(stored.map(({ time, sampleSize }) => [time, sampleSize]));
  const lastTime = stored.at(-1)?.time ?? Number.NEGATIVE_INFINITY;
  let hasWholePeriod = false;
  return samples.filter(({ time, value, sampleSize }) => {
    const previous = recent.get(time);
    const isWhole = sampleSize >= (sizes.get(time) ?? Number.POSITIVE_INFINITY);
    hasWholePeriod ||= isWhole && sampleSize > 0;
    if (!previous) return time > lastTime;
    if (value === previous.value || !(isWhole || hasWholePeriod)) return false;
    return previous.status === "outlier" || (previous.status === "expected" && !isWithinRange(previous, value));
  });
}

const toSample = ({ status, range, isTypical, startsLevel, ...sample }: Observation): Sample => sample;

export function mergeSamples(
  stored: Observation[],
  samples: Sample[],
  options: AssessmentOptions & { isVolume: boolean },
): MergedSeries {
  const changes = options.isSnapshot ? samples : selectPeriodChanges(stored, samples);
  const start = changes[0]?.time ?? Number.POSITIVE_INFINITY;
  const later = new Map(
    stored.filter(({ time }) => time >= start).map((observation) => [observation.time, observation]),
  );
  const pending = new Map([...later.values().map(toSample), ...changes].map((sample) => [sample.time, sample]));
  const ordered = [...pending.values()].sort((left, right) => left.time - right.time);
  const maxCount = options.metric === "row_count" ? MAX_VOLUME_OBSERVATIONS : MAX_OBSERVATIONS;
  const untestedCount = stored.length === 0 && !options.isVolume ? ordered.length - RECENT_PERIOD_COUNT : 0;

  let observations = stored.filter(({ time }) => time < start);
  for (const [index, sample] of ordered.entries()) {
    const previous = later.get(sample.time);
    if (previous?.status === "adopted" && previous.value === sample.value) observations.push(previous);
    else observations = appendSample(observations, sample, { ...options, isUntested: index < untestedCount });
  }

  const streak = getOutlierStreak(observations);
  const isUnreported = ({ time, status }: Observation): boolean =>
    stored.length > 0 && status === "outlier" && time >= start && later.get(time)?.status !== "outlier";
  return {
    observations: observations.slice(-maxCount),
    outliers: streak.length > 0 ? streak : observations.filter(isUnreported),
  };
}
