// The channel-independent content of a digest.

import type { Status } from "../../model/anomaly.ts";
import {
  type Comment,
  type Counts,
  type Group,
  type Progress,
  type Reason,
  reasons,
  type SummaryRow,
  type TriageEvent,
} from "../../model/digest.ts";
import type { Cells } from "../../model/finding.ts";
import type { Incident } from "../../model/incident.ts";
import { severities } from "../../model/outline.ts";
import { isNotifiedResolution } from "../../model/resolution-labels.ts";

export const MAX_CARDS_PER_GROUP = 5;

export interface CardRow {
  key: Cells;
  values: Cells;
}

/** The current state of an anomaly, for display. `key` and `values` are those of its first row. */
export interface Card extends CardRow {
  id: string;
  revision: number;
  heading: string;
  owner: string | null;
  /** The name under which `owner` is registered. */
  ownerName?: string | undefined;
  /** Distinguishes the cards of one record in several active partitions. */
  partition?: string | null | undefined;
  /** The name that the ruleset gave, if the anomaly has another owner because that name is not registered. */
  unregisteredOwner?: string | undefined;
  status: Status;
  snoozedUntil: Date | null;
  firstSeenAt: Date;
  members: CardRow[];
  suggestion?: Cells | undefined;
  message: string;
  /** The number of affected rows. */
  count: number;
  /** The URL of the record in its source system. */
  link?: string | undefined;
  /** A URL of the anomaly in the console, for a channel that links to it. */
  page?: string | undefined;
  /** It is a monitor's alert, which has a message and a chart in place of rows. */
  isAlert?: boolean | undefined;
  reason?: Reason | undefined;
  /** The event that produced the current status. */
  triageEvent?: (TriageEvent & { note: string | null }) | undefined;
  /** The latest note. */
  comment?: Comment | undefined;
}

export interface GroupView extends Omit<Group, "shown"> {
  heading: string;
  cards: Card[];
  /** `page` is the URL of its anomalies in the console. */
  incident?: (Incident & { page: string | undefined }) | undefined;
  progress: Progress[];
}

export interface DigestView {
  id: string;
  owner: { id: string; name: string };
  createdAt: Date;
  /** The view includes every change up to this time. */
  readAt: Date;
  timezone: string;
  /** The URL of the owner's anomaly list in the console. */
  page?: string | undefined;
  groups: GroupView[];
  summary?: SummaryRow[] | null;
}

export function sumCounts(groups: { counts: Counts }[]): Counts {
  const sum = (reason: Reason) => groups.reduce((total, { counts }) => total + (counts[reason] ?? 0), 0);
  return Object.fromEntries(reasons.map((reason) => [reason, sum(reason)])) as Counts;
}

export const sumPendingCounts = (counts: Counts): number =>
  reasons.reduce((total, reason) => total + (isNotifiedResolution(reason) ? 0 : (counts[reason] ?? 0)), 0);

/** A digest that an earlier version stored lacks the counts of newer reasons. */
export const sumReasonCounts = (counts: Counts): number =>
  Object.values(counts).reduce((total, count) => total + count, 0);

/** Orders incidents first, then by severity, then cost, then pending count. Groups that contain only resolved anomalies sort last. */
export function compareGroupPriority(a: Group, b: Group): number {
  const [pendingA, pendingB] = [sumPendingCounts(a.counts), sumPendingCounts(b.counts)];
  return (
    Math.sign(pendingB) - Math.sign(pendingA) ||
    Number(!a.incidentId) - Number(!b.incidentId) ||
    severities.indexOf(a.severity) - severities.indexOf(b.severity) ||
    b.cost - a.cost ||
    pendingB - pendingA ||
    `${a.ruleset}/${a.rule}`.localeCompare(`${b.ruleset}/${b.rule}`, "en")
  );
}
