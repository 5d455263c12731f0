// Metrics in Prometheus's text format. Gauges are read from the store, so every process gives the same.

import { Gauge, Registry } from "prom-client";
import { outstandingStatuses } from "../../model/anomaly.ts";
import { deliveryStatuses } from "../../model/delivery.ts";
import { severities } from "../../model/outline.ts";
import { deliveryKinds } from "../../notify/channels/registry.ts";
import { selectActiveIds } from "../../store/documents.ts";
import { countRetriedDeliveries, countUnfinishedJobs } from "../../store/metrics.ts";
import { authorizeUnlimited, type Principal } from "../access.ts";
import { countAnomalies } from "../anomalies/counts.ts";
import type { Context } from "../context.ts";
import { countOutboxDeliveries } from "../notify/deliveries.ts";
import { listUnrouted } from "../notify/unrouted.ts";

export const METRICS_TYPE = Registry.PROMETHEUS_CONTENT_TYPE;

type Labels = Record<string, string>;

function listLabelCombinations(choices: Record<string, readonly string[]>): Labels[] {
  return Object.entries(choices).reduce<Labels[]>(
    (partial, [name, values]) => partial.flatMap((labels) => values.map((value) => ({ ...labels, [name]: value }))),
    [{}],
  );
}

/** An expected label set with no count is reported as 0, so that an alert on it can clear. */
function createGauge<Label extends string>(
  name: string,
  help: string,
  expected: Record<Label, readonly string[]>,
  counts: (Record<NoInfer<Label>, string> & { count: number })[],
): Gauge {
  const labelNames = Object.keys(expected) as Label[];
  const metric = new Gauge<string>({ name, help, labelNames, registers: [] });
  for (const labels of listLabelCombinations(expected)) metric.set(labels, 0);
  for (const row of counts) metric.labels(...labelNames.map((label) => row[label])).inc(row.count);
  return metric;
}

export async function scrapeMetrics(context: Context, principal: Principal): Promise<string> {
  authorizeUnlimited(principal, "read");
  const { store, clock } = context;
  const [rulesets, anomalies, jobs, deliveries, retried, unrouted] = await Promise.all([
    selectActiveIds(store, "ruleset"),
    countAnomalies(context, principal, { status: [...outstandingStatuses] }, ["ruleset", "severity", "status"]),
    countUnfinishedJobs(store),
    countOutboxDeliveries(context),
    countRetriedDeliveries(store),
    listUnrouted(context, principal),
  ]);
  const waits = jobs
    .filter(({ status }) => status === "queued")
    .map(({ oldest }) => ({ count: (clock.now().getTime() - oldest.getTime()) / 1000 }));
  const gauges = [
    createGauge(
      "assay_anomalies",
      "Outstanding anomalies.",
      { ruleset: rulesets, severity: severities, status: outstandingStatuses },
      anomalies,
    ),
    createGauge("assay_anomalies_unrouted", "Open anomalies that reach nobody.", { ruleset: rulesets }, unrouted),
    createGauge("assay_queue_depth", "Jobs that have not ended.", { status: ["queued", "running"] }, jobs),
    createGauge("assay_queue_oldest_seconds", "The age of the oldest queued job.", {}, waits),
    createGauge(
      "assay_deliveries",
      "Deliveries that the outbox holds.",
      { kind: deliveryKinds, status: deliveryStatuses },
      deliveries,
    ),
    createGauge(
      "assay_deliveries_retrying",
      "Deliveries that failed and will be tried again.",
      { kind: deliveryKinds },
      retried,
    ),
  ];
  for (const ruleset of rulesets) context.metrics.initializeCounters(ruleset);
  const registry = Registry.merge([context.metrics.registry]);
  for (const metric of gauges) registry.registerMetric(metric);
  return registry.metrics();
}
