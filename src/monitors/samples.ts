// Turns the metrics that a run measured into samples for each series.
import {
  formatMetricKey,
  type Measurement,
  type MetricKey,
  type MetricSeries,
  MONITOR_RULES,
  type RunMetrics,
  type Sample,
} from "../model/monitor.ts";

const MAX_CATEGORIES_PER_COLUMN = 8;
const VOLUME_KEY = formatMetricKey({ metric: "row_count", column: null, segment: null, category: null });

export interface SampledSeries {
  key: MetricKey;
  /** Oldest first. */
  samples: Sample[];
  /** The samples are of periods under `event_time`. */
  isPeriodic: boolean;
}

/** Keeps the categories that have a series, and adds the most frequent others up to the limit. */
function removeRareCategories(
  keys: Map<string, MetricKey>,
  totals: Map<string, number>,
  storedKeys: Set<string>,
): void {
  const categories = [...keys].filter(([, { metric }]) => metric === "category_ratio");
  const getRank = (text: string): number => (storedKeys.has(text) ? Number.MAX_VALUE : (totals.get(text) as number));
  for (const group of Map.groupBy(categories, ([, { column }]) => column).values()) {
    const ranked = group.map(([text]) => text).sort((left, right) => getRank(right) - getRank(left));
    for (const text of ranked.slice(MAX_CATEGORIES_PER_COLUMN)) keys.delete(text);
  }
}

/** `toTime` converts a period's wall-clock start to an instant. The result is keyed by `formatMetricKey`. */
export function collectSamples(
  metrics: RunMetrics,
  stored: MetricSeries[],
  { time, toTime }: { time: number; toTime: (localTime: number) => number },
): Map<string, SampledSeries> {
  const keys = new Map(stored.map(({ key }) => [formatMetricKey(key), key]));
  const storedKeys = new Set(keys.keys());
  const totals = new Map<string, number>();
  const sets = metrics.sets
    .toSorted((left, right) => (left.localTime ?? 0) - (right.localTime ?? 0))
    .map(({ localTime, metrics: entries }) => {
      const measurements = new Map<string, Measurement>();
      for (const [key, measurement] of entries) {
        const text = formatMetricKey(key);
        keys.set(text, key);
        totals.set(text, (totals.get(text) ?? 0) + measurement.value);
        measurements.set(text, measurement);
      }
      const categorizedColumns = new Set(
        entries.flatMap(([{ category, column }]) => (category === null ? [] : column)),
      );
      const times =
        localTime === null ? { time, localTime: metrics.localTime } : { time: toTime(localTime), localTime };
      return { times, measurements, categorizedColumns, isPeriodic: localTime !== null };
    });
  removeRareCategories(keys, totals, storedKeys);

  const result = new Map<string, SampledSeries>();
  for (const [text, key] of keys) {
    for (const { times, measurements, categorizedColumns, isPeriodic } of sets) {
      const rowCount = measurements.get(VOLUME_KEY)?.value;
      // A segment or a category that has vanished is measured by no query, and is the most important to see.
      const isZero =
        rowCount !== undefined &&
        (storedKeys.has(text) || result.has(text)) &&
        (key.metric === "category_ratio"
          ? categorizedColumns.has(key.column)
          : key.metric === "row_count" && !metrics.omissions[MONITOR_RULES.segments]);
      const measurement = measurements.get(text) ?? (isZero ? { value: 0, sampleSize: rowCount } : undefined);
      if (measurement)
        result.getOrInsert(text, { key, samples: [], isPeriodic }).samples.push({ ...measurement, ...times });
    }
  }
  return result;
}
