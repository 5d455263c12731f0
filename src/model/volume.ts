export const volumeKinds = ["rows", "scope", "table", "file", "column", "rule"] as const;

export type VolumeKind = (typeof volumeKinds)[number];

/**
 * Counts by kind and name. A name may be followed by a tab and a hash of the definition that it was counted under, so
 * that counts under different definitions are never compared.
 */
export type Volume = { [Kind in VolumeKind]?: Record<string, number> } & {
  /** The labels of `key`, if no rule holds it unique and yet no two rows had the same value of it. */
  uniqueKey?: string[];
};

export const BASELINE_RUN_COUNT = 7;

/** Consecutive runs with one abnormal result. */
export interface Streak {
  firstRunId: string;
  /** ISO 8601. */
  since: string;
  runCount: number;
}

export interface Baseline {
  /** Of the last baseline runs, oldest first. */
  volumes: Volume[];
  /** Additional baselines, by ISO weekday number. */
  weekdayVolumes: Record<number, Volume[]>;
  /** The last suspect run of each date in the past week. */
  suspectVolumes: Record<string, Volume>;
  /** Set while the latest run is suspect. `volume` is that of the streak's first run. */
  streak: (Streak & { volume: Volume; isEligible: boolean }) | null;
}

export const createBaseline = (volumes: Volume[] = []): Baseline => ({
  volumes,
  weekdayVolumes: {},
  suspectVolumes: {},
  streak: null,
});

export interface DatasetBaseline {
  baseline: Baseline;
  /** Someone accepted the dataset's `dataset.volume_drop` anomaly. */
  isAccepted: boolean;
}
