// An incident is a spike of one rule's anomalies, which is notified and triaged as one item.
import { formatCount, formatNumber } from "../lib/format.ts";
import type { Status } from "./anomaly.ts";
import { type CauseReport, describeCauses } from "./causes.ts";

export const incidentStatuses = ["open", "ended"] as const;

export interface Incident extends CauseReport {
  id: string;
  ruleset: string;
  dataset: string;
  partition: string | null;
  rule: string;
  description: string;
  status: (typeof incidentStatuses)[number];
  maintainer: string | null;
  /** The run in which it started. The causes are those of the rule's `failed` rows in that run. */
  runId: string;
  failed: number;
  startedAt: Date;
  endedAt: Date | null;
  /** The number of its anomalies. */
  count: number;
  /** The median number of the rule's new anomalies in the runs before it. */
  usualCount: number;
  /** The number of its anomalies in each status, among those that the reader may access. */
  statusCounts: Record<Status, number>;
}

/** Returns sentences of plain text. `start` is the formatted start time. */
export function describeIncident(incident: Incident, start: string): string[] {
  const { count, usualCount, status, causes } = incident;
  const usualText = usualCount === 0 ? "none" : formatNumber(Math.ceil(usualCount));
  return [
    `Started ${start}, with ${formatCount(count, "anomaly", "anomalies")} in all where a run usually adds ${usualText}.`,
    ...(status === "ended" ? ["It has ended."] : []),
    ...(causes.length === 0 ? ["No segment of the data explains them."] : []),
    ...describeCauses(incident),
  ];
}
