// The types of monitors: their settings, what a run measures, and the series that are stored.

export const metricNames = [
  "row_count",
  "freshness",
  "schema",
  "missing_ratio",
  "category_ratio",
  "mean",
  "spread",
  "distinct_count",
] as const;
export type MetricName = (typeof metricNames)[number];

export const sensitivities = ["low", "medium", "high"] as const;
export type Sensitivity = (typeof sensitivities)[number];

export const MONITOR_RULES = {
  schema: "monitor.schema",
  volume: "monitor.volume",
  freshness: "monitor.freshness",
  columns: "monitor.columns",
  segments: "monitor.segments",
} as const;

export const isMonitorRule = (ruleId: string): boolean => Object.values<string>(MONITOR_RULES).includes(ruleId);

export const periods = ["hour", "day", "week"] as const;
export const PERIOD_MS = { hour: 3_600_000, day: 86_400_000, week: 7 * 86_400_000 };

/** How many observations a series retains. The row count's are enough to find the last quarter's end. */
export const MAX_VOLUME_OBSERVATIONS = 400;
export const MAX_OBSERVATIONS = 100;
export const MAX_SEGMENTS = 100;

export interface MonitorSettings {
  /** The length of one observation under `event_time`. Null if each run is one. */
  period: (typeof periods)[number] | null;
  sensitivity: Sensitivity;
  /** `YYYY-MM-DD`, or `MM-DD` for every year. */
  holidays: string[];
  /** The time zone of weekdays, periods and holidays. */
  timezone: string;
}

/** Identifies a series within a dataset and partition. */
export interface MetricKey {
  metric: MetricName;
  column: string | null;
  segment: Record<string, string | null> | null;
  category: string | null;
}

export interface Measurement {
  /** `freshness` is in seconds, a ratio is from 0 to 1, and `schema` is the column count. */
  value: number;
  /** How many rows or values `value` was computed from. */
  sampleSize: number;
  /** For a `mean`, the standard deviation of the values. */
  spread?: number;
  /** For `schema`, the type of each column, or null where the source has no types. */
  columnTypes?: Record<string, string | null>;
}

export interface Sample extends Measurement {
  /** Epoch milliseconds. For a period, its start. */
  time: number;
  /** The wall-clock time in the monitor's time zone, as if it were UTC. */
  localTime: number;
}

/** The patterns that shaped a range. */
export const rangeFactors = ["weekday", "hour", "trend", "month_end", "recurring", "growth", "new_level"] as const;
export type RangeFactor = (typeof rangeFactors)[number];

export interface ExpectedRange {
  expected: number;
  low: number;
  high: number;
  /** How many earlier observations it was learned from. */
  historyCount: number;
  factors: RangeFactor[];
  /** For a `schema` that has changed, the columns that were expected. */
  columnTypes?: Measurement["columnTypes"];
}

/** `adopted` is an outlier that someone accepted, or that belongs to a level that has lasted. */
export const observationStatuses = ["learning", "holiday", "expected", "outlier", "adopted"] as const;

export interface Observation extends Sample {
  status: (typeof observationStatuses)[number];
  range?: ExpectedRange;
  /** The value is within the range that holds on an ordinary day, so a fit need not test it for being an outlier. */
  isTypical?: true;
  /** Earlier observations still show the series' patterns, but no longer its level. */
  startsLevel?: true;
}

export interface MetricSeries {
  key: MetricKey;
  /** Oldest first. */
  observations: Observation[];
  /** The anomaly that reports its latest observations, while they are outliers. */
  alert?: { rule: string; subject: string };
}

/** The metrics of one observation: a run, or one period under `event_time`. */
export interface MetricSet {
  /** The period's start as a wall-clock time, or null for the run itself. */
  localTime: number | null;
  metrics: [MetricKey, Measurement][];
}

export interface RunMetrics {
  /** The run's `asOf` or its own time, as a wall-clock time. */
  localTime: number;
  sets: MetricSet[];
  /** By rule id: why the run could not measure the rule's metrics. */
  omissions: Record<string, string>;
}

export const formatMetricKey = ({ metric, column, segment, category }: MetricKey): string =>
  JSON.stringify([metric, column, segment, category]);

/** A sensitive column contributes only the metrics that count. */
export const showsValues = (metric: MetricName): boolean => metric !== "missing_ratio" && metric !== "distinct_count";

/** The other metrics describe a run, also under `event_time`. */
export const isPeriodicMetric = (metric: MetricName): boolean => metric !== "freshness" && metric !== "schema";

export function getMonitorRule({ metric, segment }: MetricKey): string {
  if (segment) return MONITOR_RULES.segments;
  if (metric === "row_count") return MONITOR_RULES.volume;
  return metric === "schema" || metric === "freshness" ? MONITOR_RULES[metric] : MONITOR_RULES.columns;
}
