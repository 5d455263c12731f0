// Compares a run's metrics with its dataset's stored series, and stores the result.
import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { toInstant } from "../../lib/time-zones.ts";
import { buildAnomalyId, buildSeries, type DatasetPartition } from "../../model/anomaly-identity.ts";
import { SUBJECT_DIGITS } from "../../model/finding.ts";
import {
  formatMetricKey,
  getMonitorRule,
  isPeriodicMetric,
  type MetricKey,
  metricNames,
  showsValues,
} from "../../model/monitor.ts";
import { assessMetrics, type MonitorAssessment } from "../../monitors/assess.ts";
import type { MonitorPlan, Plan } from "../../rules/plan.ts";
import type { Db } from "../../store/db.ts";
import { replacePartitionSeries, selectPartitionSeries } from "../../store/monitors.ts";
import type { Context } from "../context.ts";
import { packSeries, type SeriesContent, unpackSeries } from "../monitors/content.ts";
import { keyedHash } from "../secret.ts";
import type { CheckedRun } from "./check-dataset.ts";

const MAX_BLOCKING_MS = 20;

const getLocation = ({ prepared: { run }, evidence }: CheckedRun): DatasetPartition => ({
  ruleset: run.ruleset,
  dataset: run.dataset,
  partition: evidence.summary.partition,
});

const getSubject = (secret: string, key: MetricKey): string =>
  keyedHash(secret, "monitor subject", formatMetricKey(key)).slice(0, SUBJECT_DIGITS);

function getEventTime({ fields }: Plan, { settings, times }: MonitorPlan, key: MetricKey): SeriesContent["eventTime"] {
  const column = fields[times[0]?.field ?? -1]?.label;
  return settings.period && column && isPeriodicMetric(key.metric) ? { column, period: settings.period } : null;
}

const listRevealedColumns = ({ key, eventTime }: Omit<SeriesContent, "observations">): string[] => [
  ...(key.column !== null && showsValues(key.metric) ? [key.column] : []),
  ...Object.keys(key.segment ?? {}),
  ...(eventTime ? [eventTime.column] : []),
];

/** Whether the monitor, as it is now defined and masked, still measures the series. */
function isMeasured(plan: Plan, monitor: MonitorPlan, content: SeriesContent): boolean {
  const { key, eventTime } = content;
  const getLabels = (indexes: number[]) => indexes.map((index) => plan.fields[index]?.label);
  const columns = getLabels(key.metric === "freshness" ? monitor.times.map(({ field }) => field) : monitor.fields);
  const revealed = listRevealedColumns(content);
  return (
    isDeepStrictEqual(eventTime, getEventTime(plan, monitor, key)) &&
    (key.column === null || columns.includes(key.column)) &&
    (key.segment === null || isDeepStrictEqual(Object.keys(key.segment).sort(), getLabels(monitor.by).sort())) &&
    !plan.fields.some(({ sensitive, label }) => sensitive && revealed.includes(label))
  );
}

/** Returns undefined unless the run is an observation. It changes nothing: see `saveMonitorSeries`. */
export async function assessMonitor({ secret }: Context, db: Db, checked: CheckedRun) {
  const { plan, evidence } = checked;
  const [{ monitor }, { metrics }] = [plan, evidence.summary];
  if (!monitor || !metrics) return undefined;
  const rows = await selectPartitionSeries(db, getLocation(checked));
  const steps = assessMetrics({
    settings: monitor.settings,
    metrics,
    time: evidence.observedAt.getTime(),
    toTime: (localTime) => toInstant(localTime, monitor.settings.timezone),
    getSubject: (key) => getSubject(secret, key),
    stored: rows.map(({ content, isAccepted }) => {
      const series = unpackSeries(secret, content);
      return { ...series, isAccepted, isMeasured: isMeasured(plan, monitor, series) };
    }),
  });
  for (let [step, yieldedAt] = [steps.next(), performance.now()]; ; step = steps.next()) {
    if (step.done) return step.value;
    if (performance.now() - yieldedAt < MAX_BLOCKING_MS) continue;
    await yieldToEventLoop();
    yieldedAt = performance.now();
  }
}

export function saveMonitorSeries({ secret }: Context, tx: Db, checked: CheckedRun, { series }: MonitorAssessment) {
  const { plan } = checked;
  const location = getLocation(checked);
  const getAnomalyId = (id: string, subject: string): string => {
    const partitioned = plan.outline.rules.find((rule) => rule.id === id)?.partitioned ?? true;
    return buildAnomalyId(buildSeries(location, { id, partitioned }).id, subject);
  };
  const rows = series.map(({ key, observations, alert }) => {
    const eventTime = getEventTime(plan, plan.monitor as MonitorPlan, key);
    return {
      ...location,
      id: getAnomalyId(getMonitorRule(key), getSubject(secret, key)),
      rank: `${Number(key.segment !== null)} ${key.metric === "freshness" ? "" : (key.column ?? "")} ${metricNames.indexOf(key.metric)}`,
      revealedColumns: listRevealedColumns({ key, eventTime }),
      alertId: alert ? getAnomalyId(alert.rule, alert.subject) : null,
      content: packSeries(secret, { key, observations, ...(alert && { alert }), eventTime }),
    };
  });
  return replacePartitionSeries(tx, location, rows);
}
