// Message formatting that Slack and mail share. Every result is plain text, which the caller must escape.

import { formatCount, formatNumber } from "../lib/format.ts";
import { formatLocalDate, toZonedDateTime } from "../lib/time-zones.ts";
import { outstandingStatuses } from "../model/anomaly.ts";
import { DAY_MS } from "../model/anomaly-filter.ts";
import {
  type Counts,
  type FallbackCause,
  type Reason,
  reasons,
  SUMMARY_DAYS,
  type SummaryRow,
} from "../model/digest.ts";
import { describeIncident } from "../model/incident.ts";
import { isNotifiedResolution } from "../model/resolution-labels.ts";
import { type Card, type CardRow, type DigestView, type GroupView, sumCounts } from "./policy/digest.ts";

const reasonLabels: Record<Reason, string> = {
  new: "new",
  back: "back",
  woken: "back from a snooze",
  escalated: "left untouched",
  unfixed: "acknowledged but not fixed",
  open: "still open",
  fixed: "fixed",
  recovered: "recovered",
  row_deleted: "deleted",
  row_changed: "changed or deleted",
  value_missing: "now empty",
  rule_changed: "closed by a rule change",
};

const MAX_CELLS = 6;
const MAX_CELL_CHARACTERS = 60;
const MAX_NAMED_OWNERS = 3;
const MAX_INCIDENT_LINE_CHARACTERS = 300;

/** Returns `text` on one line, truncated to `length` UTF-16 code units. */
export function truncateText(text: string, length: number): string {
  const line = text.slice(0, length + 1).replace(/[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu, " ");
  return line.length > length ? `${line.slice(0, length - 1).replace(/\p{Cs}$/u, "")}…` : line;
}

export const formatReasonCounts = (counts: Counts): string =>
  reasons
    .flatMap((reason) => (counts[reason] ? `${formatNumber(counts[reason])} ${reasonLabels[reason]}` : []))
    .join(", ");

export function formatDigestHeadline({ owner, groups, summary }: DigestView): string {
  const name = truncateText(owner.name, 100);
  if (groups.length > 0 || !summary) return `Anomalies for ${name}: ${formatReasonCounts(sumCounts(groups))}`;
  const outstanding = summary.reduce((sum, row) => sum + row.open + row.acknowledged + row.snoozed, 0);
  return `Summary for ${name}: ${formatCount(outstanding, "anomaly", "anomalies")} outstanding`;
}

export const SUMMARY_TITLE = "Owners below you";

/** Omits the counts that are zero. */
const formatCounts = <Name extends string>(counts: Record<Name, number>, names: readonly Name[]) =>
  names.flatMap((name) => (counts[name] > 0 ? `${formatNumber(counts[name])} ${name}` : [])).join(", ");

export function describeSummaryRow(row: SummaryRow): string {
  const activity = formatCounts(row, ["new", "resolved"]);
  return [
    formatCounts(row, outstandingStatuses) || "nothing outstanding",
    row.oldestDays && `oldest ${formatCount(row.oldestDays, "day")}`,
    activity && `last ${SUMMARY_DAYS} days: ${activity}`,
  ]
    .filter(Boolean)
    .join(" · ");
}

export function formatDay(time: Date, zone: string): string {
  const date = toZonedDateTime(time, zone).toPlainDate();
  const weekday = date.toLocaleString("en-US", { weekday: "short" });
  const month = date.toLocaleString("en-US", { month: "short" });
  return `${weekday} ${date.day} ${month} ${date.year}`;
}

export const buildWorkbookName = (owner: string, time: Date, zone: string): string =>
  `anomalies-${owner}-${formatLocalDate(time, zone)}.xlsx`;

export function describeGroup({ ruleset, rule, severity, counts, cost }: GroupView): string {
  const costs = cost > 0 ? [`cost ${formatNumber(cost)}`] : [];
  return [formatReasonCounts(counts), severity, ...costs, `${ruleset} / ${truncateText(rule, 100)}`].join(" · ");
}

/** Returns a line for the start of the group's incident, and one for each of its causes. */
export function describeGroupIncident({ incident }: GroupView, zone: string): string[] {
  if (!incident) return [];
  const time = toZonedDateTime(incident.startedAt, zone).toPlainTime().toString({ smallestUnit: "minute" });
  const sentences = describeIncident(incident, `${formatDay(incident.startedAt, zone)} at ${time}`);
  return sentences.map((sentence) => truncateText(sentence, MAX_INCIDENT_LINE_CHARACTERS));
}

const fallbackExplanations: Record<FallbackCause, (names: string) => string> = {
  no_owner: () => "Sent to you because these have no owner",
  unregistered: (names) => `Sent to you because no owner is registered as ${names}`,
  no_address: (names) => `Sent to you because Assay has no address for ${names}`,
  undeliverable: (names) => `Sent to you because notifications to ${names} could not be delivered`,
};

/** Explains why the recipient is notified of another owner's anomalies. */
export function describeRecipientRole({ part, owners, fallback }: GroupView): string | undefined {
  if (part === "owner") return undefined;
  const listedOwners = owners.slice(0, MAX_NAMED_OWNERS).map((owner) => truncateText(owner, 60) || "nobody");
  const remainingCount = owners.length - listedOwners.length;
  const ownerList =
    listedOwners.join(", ") + (remainingCount > 0 ? ` and ${formatCount(remainingCount, "other")}` : "");
  if (part === "maintainer") return `Sent to you as the maintainer. These are for ${ownerList}`;
  if (part === "parent") return `Escalated from ${ownerList}`;
  return [
    part === "reviewer" && `In review: these were for ${ownerList}`,
    fallback &&
      fallbackExplanations[fallback.cause](fallback.reviewer ? truncateText(fallback.reviewer, 60) : ownerList),
  ]
    .filter(Boolean)
    .join(". ");
}

/** Returns the key cells, then the other cells, as `[name, text]` pairs. `text` is null for an empty cell. */
export function listCardCells({ key, values }: CardRow): [string, string | null][] {
  return Object.entries({ ...key, ...values, ...key })
    .slice(0, MAX_CELLS)
    .map(([name, text]) => [truncateText(name, 40), text?.trim() ? truncateText(text, MAX_CELL_CHARACTERS) : null]);
}

/** An anomaly about a whole table has no members, but may have values. */
export const listCardRows = (card: Card): CardRow[] => (card.members.length > 1 ? card.members : [card]);

export function describeCard(card: Card, now: Date, includeOwner: boolean): string {
  const days = Math.floor((now.getTime() - card.firstSeenAt.getTime()) / DAY_MS);
  const suggested = listCardCells({ key: {}, values: card.suggestion ?? {} });
  return [
    card.status === (card.reason === "unfixed" ? "acknowledged" : "open") &&
      card.reason &&
      reasonLabels[isNotifiedResolution(card.reason) ? "back" : card.reason],
    days < 1 ? "under a day old" : `${formatCount(days, "day")} old`,
    card.partition && `in ${truncateText(card.partition, 40)}`,
    card.count > 1 && formatCount(card.count, "row"),
    includeOwner && `for ${truncateText(card.ownerName ?? card.owner ?? "nobody", 60)}`,
    card.unregisteredOwner && `sent here because no owner is registered as ${truncateText(card.unregisteredOwner, 60)}`,
    ...suggested.slice(0, 2).map(([name, text]) => `suggested ${name}: ${text ?? "empty"}`),
  ]
    .filter(Boolean)
    .join(" · ");
}

/** A rule's link is interpolated from the data, so only an absolute HTTP(S) URL of up to 500 characters is returned. */
export function toWebUrl(link: string | undefined): string | undefined {
  if (!link || !URL.canParse(link)) return undefined;
  const { protocol, href } = new URL(link);
  return /^https?:$/.test(protocol) && href.length <= 500 ? href : undefined;
}
