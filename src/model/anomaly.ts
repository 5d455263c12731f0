import { SUBJECT_DIGITS } from "./finding.ts";
import type { Severity } from "./outline.ts";

export interface Route {
  owner: string | null;
  /** The owner that the finding named, while nobody is registered under that name. */
  awaitedOwner: string | null;
}

/** The statuses of anomalies that still need a fix. */
export const outstandingStatuses = ["open", "acknowledged", "snoozed"] as const;

export const liveStatuses = [...outstandingStatuses, "accepted"] as const;

export const statuses = [...liveStatuses, "resolved"] as const;

export type Status = (typeof statuses)[number];

export const eventTypes = [
  "opened",
  "changed",
  "rerouted",
  "resolved",
  "reopened",
  "acknowledged",
  "snoozed",
  "snooze_ended",
  "accepted",
  "assigned",
  "commented",
  "undone",
] as const;

export type EventType = (typeof eventTypes)[number];

export interface TriageStatus {
  status: Status;
  /** An ISO 8601 time, set if and only if the status is `snoozed`. */
  snoozedUntil: string | null;
}

export interface Assignment {
  owner: string | null;
  /** True when the owner was assigned manually, which overrides routing. */
  assigned: boolean;
}

export interface State extends TriageStatus, Assignment, Route {
  severity: Severity;
  /** What the last action replaced, while that action is in effect. Only `actorId`, who took it, can undo it. */
  undo: ((TriageStatus | Assignment) & { actorId: string }) | null;
  /** While it is resolved: the decision that applies again if it reopens. */
  retainedDecision: TriageStatus | null;
}

export interface Transition {
  state: State;
  /** Undefined when only the message or the evidence was updated. */
  event?: EventType;
  reason?: string;
}

export type TriageAction =
  | { verb: "acknowledge" | "accept" | "comment" | "undo" }
  | { verb: "snooze"; until: Date }
  | { verb: "assign"; owner: string };

/** The subject of the single anomaly that represents a whole series. */
export const WHOLE_SERIES = "0".repeat(SUBJECT_DIGITS);

export const OPEN: TriageStatus = { status: "open", snoozedUntil: null };

export function getSnoozeEndTransition(state: State): Transition | undefined {
  return state.status === "snoozed" ? { state: { ...state, ...OPEN, undo: null }, event: "snooze_ended" } : undefined;
}
