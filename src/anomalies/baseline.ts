// The sizes that a dataset's full runs are compared with, and how each run updates them.

import { BASELINE_RUN_COUNT, type Baseline, type Streak, type Volume } from "../model/volume.ts";
import { findVolumeDrops, isSameVolume, type VolumeDrop } from "./volume.ts";

const LASTING_RUN_COUNT = 3;
/** Three days, less ten minutes, because a nightly run does not start at the same instant each night. */
const LASTING_MS = (3 * 24 * 60 - 10) * 60_000;
const DAYS_PER_WEEK = 7;

export interface Observation {
  runId: string;
  /** The run's `asOf`, else when it began to read. */
  observedAt: Date;
  /** The run's `$today`. */
  date: string;
  volume: Volume;
  /** False for an empty input that the ruleset does not allow, which never becomes a baseline. */
  isEligible: boolean;
}

export interface VolumeAssessment {
  /** The run is suspect if there are any. */
  drops: VolumeDrop[];
  /** The run is not suspect only because a smaller size has become a baseline. */
  isBaselineLowered: boolean;
  nextBaseline: Baseline;
}

export function extendStreak(streak: Streak | null | undefined, runId: string, observedAt: Date): Streak {
  const { firstRunId = runId, since = observedAt.toISOString(), runCount = 0 } = streak ?? {};
  return { firstRunId, since, runCount: runCount + 1 };
}

export const hasStreakLasted = ({ since, runCount }: Streak, observedAt: Date): boolean =>
  runCount >= LASTING_RUN_COUNT && observedAt.getTime() - Date.parse(since) >= LASTING_MS;

const appendVolume = (volumes: Volume[], volume: Volume): Volume[] => [...volumes, volume].slice(-BASELINE_RUN_COUNT);

interface VolumeOptions {
  thresholdPercent: number;
  /** Someone accepted the `dataset.volume_drop` anomaly of the current streak. */
  isAccepted: boolean;
  /** A monitor has learned the row count's range, so the row count is not compared with the baseline. */
  isRowCountMonitored?: boolean;
}

export function assessVolume(
  observation: Observation,
  baseline: Baseline,
  { thresholdPercent, isAccepted, isRowCountMonitored }: VolumeOptions,
): VolumeAssessment {
  const { runId, observedAt, date, volume, isEligible } = observation;
  const findDrops = (baselines: Volume[]) =>
    findVolumeDrops(volume, baselines, thresholdPercent).filter(
      ({ kind }) => !isRowCountMonitored || (kind !== "rows" && kind !== "scope"),
    );
  const isSameSize = (other: Volume | undefined) => !!other && isSameVolume(volume, other, thresholdPercent);
  const today = Temporal.PlainDate.from(date);
  const weekAgo = today.subtract({ days: DAYS_PER_WEEK }).toString();
  const acceptedStreak = isAccepted && baseline.streak?.isEligible ? baseline.streak : null;
  const volumes = acceptedStreak ? appendVolume(baseline.volumes, acceptedStreak.volume) : baseline.volumes;
  const weekdayVolumes = baseline.weekdayVolumes[today.dayOfWeek] ?? [];
  const suspectVolumes = Object.fromEntries(Object.entries(baseline.suspectVolumes).filter(([day]) => day >= weekAgo));
  const next: Baseline = { ...baseline, volumes, suspectVolumes, streak: null };

  const acceptVolume = (isForWeekdayOnly: boolean): VolumeAssessment => {
    if (isEligible && !isForWeekdayOnly) next.volumes = appendVolume(volumes, volume);
    // Larger runs join an existing weekday baseline too, so that it expires once the weekday is no longer small.
    if (isEligible && (isForWeekdayOnly || weekdayVolumes.length > 0)) {
      next.weekdayVolumes = { ...next.weekdayVolumes, [today.dayOfWeek]: appendVolume(weekdayVolumes, volume) };
    }
    return { drops: [], isBaselineLowered: findDrops(baseline.volumes).length > 0, nextBaseline: next };
  };

  if (findDrops(volumes).length === 0) return acceptVolume(false);
  const drops = findDrops([...volumes, ...weekdayVolumes]);
  if (drops.length === 0) return acceptVolume(true);
  const continued = isSameSize(baseline.streak?.volume) ? baseline.streak : null;
  const streak = { volume, isEligible, ...continued, ...extendStreak(continued, runId, observedAt) };
  if (isEligible && hasStreakLasted(streak, observedAt)) return acceptVolume(false);
  if (isEligible && isSameSize(suspectVolumes[weekAgo])) return acceptVolume(true);
  const nextBaseline = { ...next, suspectVolumes: { ...suspectVolumes, [date]: volume }, streak };
  return { drops, isBaselineLowered: false, nextBaseline };
}
