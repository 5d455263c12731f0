// Applies one run's metrics to a dataset's series, and derives its alerts and the results of the monitor's rules.
import {
  formatMetricKey,
  getMonitorRule,
  isPeriodicMetric,
  type MetricKey,
  type MetricSeries,
  MONITOR_RULES,
  type MonitorSettings,
  type Observation,
  type RunMetrics,
} from "../model/monitor.ts";
import { type Alert, type Deviation, followsRowCount, groupDeviations } from "./alerts.ts";
import { getFalseAlarmRate } from "./budget.ts";
import { DAY_MS } from "./calendar.ts";
import { MIN_HISTORY_COUNT } from "./forecast.ts";
import { mergeSamples } from "./merge.ts";
import { collectSamples } from "./samples.ts";
import { adoptLevel, getOutlierStreak } from "./series.ts";

const MAX_IDLE_MS = 90 * DAY_MS;

export interface MonitorInputs {
  settings: MonitorSettings;
  metrics: RunMetrics;
  /** The run's `asOf` or its own time. */
  time: number;
  /** Converts a wall-clock time in the monitor's time zone to an instant. */
  toTime(localTime: number): number;
  /** The subject of an alert that this series leads. */
  getSubject(key: MetricKey): string;
  /** `isAccepted` is about the anomaly of the series' `alert`. A series that is no longer measured is dropped. */
  stored: (MetricSeries & { isAccepted: boolean; isMeasured: boolean })[];
}

export interface MonitorAssessment {
  period: MonitorSettings["period"];
  /** Every series to keep. */
  series: MetricSeries[];
  alerts: (Alert & { subject: string })[];
  /** By rule id: undefined if the rule was evaluated, else the reason. A rule that is absent had nothing to measure. */
  reasons: Map<string, string | undefined>;
  /** The subjects of alerts that have ended because their values became the new level, or are no longer measured. */
  adoptedSubjects: Set<string>;
  /** The run's own row count, unless the monitor counts by period. */
  rowCount: Observation | undefined;
}

const isVolume = (key: MetricKey): boolean => getMonitorRule(key) === MONITOR_RULES.volume;

/** Makes the accepted outliers the new level. A new row count is a new level for the counts that depend on it, too. */
function applyAcceptances(stored: MonitorInputs["stored"]): MetricSeries[] {
  const volume = stored.find(({ key, isAccepted }) => isAccepted && isVolume(key));
  const levelTime =
    volume && adoptLevel(volume.observations, "row_count").findLast(({ startsLevel }) => startsLevel)?.time;
  return stored.map(({ isAccepted, ...series }) => {
    if (isAccepted) return { ...series, observations: adoptLevel(series.observations, series.key.metric) };
    if (!followsRowCount(series.key)) return series;
    const observations = series.observations.map(
      (observation): Observation =>
        observation.time === levelTime && observation.status === "expected"
          ? { ...observation, startsLevel: true }
          : observation,
    );
    return { ...series, observations };
  });
}

function explainUntested({ status }: Observation, historyCount: number): string | undefined {
  if (status === "holiday") return "The day is one of the monitor's holidays.";
  if (status !== "learning") return undefined;
  if (historyCount >= MIN_HISTORY_COUNT) return "The monitor is learning. It has not seen enough days like this one.";
  return `The monitor is learning. It needs ${MIN_HISTORY_COUNT} earlier observations, and has ${historyCount}.`;
}

/** A generator, so that the caller can let other work run between series. Its return value is the assessment. */
export function* assessMetrics(inputs: MonitorInputs): Generator<void, MonitorAssessment> {
  const { settings, metrics, time } = inputs;
  const stored = applyAcceptances(inputs.stored.filter(({ isMeasured }) => isMeasured));
  const sampled = collectSamples(metrics, stored, inputs);
  const seriesByKey = new Map(stored.map((series) => [formatMetricKey(series.key), series]));
  const deviations: Deviation[] = [];
  const reasons: MonitorAssessment["reasons"] = new Map(Object.entries(metrics.omissions));
  let rowCount: Observation | undefined;

  for (const [text, { key, samples, isPeriodic }] of sampled) {
    const falseAlarmRate = getFalseAlarmRate(settings.sensitivity, {
      isVolume: isVolume(key),
      seriesCount: sampled.size,
    });
    const { observations, outliers } = mergeSamples(seriesByKey.get(text)?.observations ?? [], samples, {
      ...{ metric: key.metric, falseAlarmRate, holidays: settings.holidays },
      ...{ isSnapshot: !isPeriodic, isVolume: isVolume(key) },
    });
    seriesByKey.set(text, { key, observations });
    if (outliers.length > 0) deviations.push({ key, outliers, isPeriodic });
    const index = isPeriodic ? observations.length - 1 : observations.findIndex((one) => one.time === time);
    const observation = observations[index];
    const rule = getMonitorRule(key);
    if (observation && (reasons.get(rule) || !reasons.has(rule)))
      reasons.set(rule, explainUntested(observation, index));
    if (isVolume(key) && !isPeriodic) rowCount = observation;
    yield;
  }
  // A series that this run could not measure is no evidence that its alert has ended.
  for (const [text, { key, observations }] of seriesByKey) {
    if (sampled.has(text)) continue;
    const outliers = getOutlierStreak(observations);
    const isPeriodic = settings.period !== null && isPeriodicMetric(key.metric);
    if (outliers.length > 0) deviations.push({ key, outliers, isPeriodic });
    else if (time - (observations.at(-1)?.time ?? 0) > MAX_IDLE_MS) seriesByKey.delete(text);
    else seriesByKey.set(text, { key, observations });
  }

  const alerts = groupDeviations(deviations).map((alert) => {
    const subject = inputs.getSubject(alert.deviations[0].key);
    for (const { key } of alert.deviations) {
      const text = formatMetricKey(key);
      seriesByKey.set(text, { ...(seriesByKey.get(text) as MetricSeries), alert: { rule: alert.rule, subject } });
    }
    return { ...alert, subject };
  });
  const adoptedSubjects = inputs.stored.flatMap(({ key, alert, observations, isMeasured }) => {
    const lastTime = observations.at(-1)?.time;
    const last = seriesByKey
      .get(formatMetricKey(key))
      ?.observations.find((observation) => observation.time === lastTime);
    return alert && (!isMeasured || last?.status === "adopted") ? alert.subject : [];
  });
  return {
    period: settings.period,
    series: [...seriesByKey.values()],
    alerts,
    reasons,
    adoptedSubjects: new Set(adoptedSubjects),
    rowCount,
  };
}
