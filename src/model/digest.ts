// The types of a digest that the notification policy, the store and the API share.
import type { EventType, outstandingStatuses, Status } from "./anomaly.ts";
import type { Severity } from "./outline.ts";
import { type DisplayedResolution, notifiedResolutions } from "./resolution-labels.ts";

/** The triggers of a digest. Each one includes the content of all earlier ones. */
export const occasions = ["run", "daily", "weekly", "asked"] as const;

export type Occasion = (typeof occasions)[number];

export const getWidestOccasion = (candidates: Occasion[]): Occasion =>
  occasions.findLast((occasion) => candidates.includes(occasion)) ?? "run";

/** In the order in which a digest shows them. */
export const reasons = ["new", "back", "woken", "escalated", "unfixed", "open", ...notifiedResolutions] as const;

export type Reason = (typeof reasons)[number];

/** A recipient's role: the anomaly's owner, its rule's reviewer, an ancestor on escalation, a fallback, or its incident's maintainer. */
export const recipientRoles = ["owner", "reviewer", "parent", "fallback", "maintainer"] as const;

export type RecipientRole = (typeof recipientRoles)[number];

/** An anomaly's state relative to the last notification that one owner received about it. */
export interface NotificationFacts {
  status: Status;
  wasTold: boolean;
  /** The latest event since that notification that requires the owner's attention again. */
  stir: Extract<EventType, "reopened" | "changed" | "snooze_ended" | "assigned" | "rerouted"> | null;
  /** When it was opened, first notified, last changed by a `stir` event or last triaged. */
  touchedAt: Date;
  touchedSinceTold: boolean;
  /** The time of the last digest that listed it. It is loaded only for an acknowledged anomaly. */
  notifiedAt: Date | null;
  /** Why it was last resolved. */
  resolution: DisplayedResolution | null;
}

/** Why the primary recipient of an anomaly is not notified. */
export const fallbackCauses = ["no_owner", "unregistered", "no_address", "undeliverable"] as const;

export type FallbackCause = (typeof fallbackCauses)[number];

export type Counts = Record<Reason, number>;

/** One rule's anomalies in one digest, as they were when it was made. */
export interface Group {
  ruleset: string;
  rule: string;
  description: string;
  part: RecipientRole;
  /** Set when the group replaces a notification that its owners, or its `reviewer`, cannot receive. */
  fallback?: { cause: FallbackCause; reviewer: string | null } | undefined;
  /** Set if the group is the recipient's part of an incident. It then shows no anomaly on its own. */
  incidentId?: string | undefined;
  /** The owners of the group's anomalies. */
  owners: string[];
  /** The highest severity among the group's anomalies. */
  severity: Severity;
  /** The total cost of the unresolved anomalies. */
  cost: number;
  counts: Counts;
  shown: { id: string; reason: Reason }[];
}

/** The totals of one child of a digest's owner, including the child's descendants. */
export interface SummaryRow extends Record<(typeof outstandingStatuses)[number], number> {
  owner: string;
  name: string;
  /** `new` and `resolved` count the last `SUMMARY_DAYS` days. */
  new: number;
  resolved: number;
  /** The age of the oldest outstanding anomaly. */
  oldestDays: number | null;
}

export const SUMMARY_DAYS = 7;

export interface TriageEvent {
  type: EventType;
  /** For a `resolved` event, a `DisplayedResolution`. */
  reason: string | null;
  actorId: string;
  actor: string;
}

export interface Comment {
  actorId: string;
  actor: string;
  note: string;
}

/** The number of a group's anomalies to which one actor applied the same action. */
export type Progress = TriageEvent & { status: Status; count: number };

/** The `name` of a registered channel. It is stored as text, so a new channel needs no migration. */
export type ChannelName = string;
