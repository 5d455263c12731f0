// The state transitions of an anomaly. A function returns undefined when the state does not change.

import {
  type EventType,
  OPEN,
  type Route,
  type State,
  type Status,
  type Transition,
  type TriageAction,
  type TriageStatus,
} from "../model/anomaly.ts";
import { type Finding, MAX_MEMBERS } from "../model/finding.ts";
import type { ResolutionReason } from "../model/resolution-reasons.ts";

export function applyTriageAction(state: State, action: TriageAction, actorId: string): Transition | undefined {
  if (action.verb === "comment") return { state, event: "commented" };
  if (state.status === "resolved") return undefined;
  const setStatus = (status: Status & EventType, snoozedUntil: string | null = null): Transition | undefined => {
    if (state.status === status && state.snoozedUntil === snoozedUntil) return undefined;
    const undo = { status: state.status, snoozedUntil: state.snoozedUntil, actorId };
    return { state: { ...state, status, snoozedUntil, undo }, event: status };
  };
  switch (action.verb) {
    case "acknowledge":
      return setStatus("acknowledged");
    case "accept":
      return setStatus("accepted");
    case "snooze":
      return setStatus("snoozed", action.until.toISOString());
    case "assign": {
      if (state.owner === action.owner) return undefined;
      const undo = { owner: state.owner, assigned: state.assigned, actorId };
      return { state: { ...state, owner: action.owner, assigned: true, undo }, event: "assigned" };
    }
    case "undo": {
      if (state.undo?.actorId !== actorId) return undefined;
      const { actorId: _actorId, ...previous } = state.undo;
      return { state: { ...state, ...previous, undo: null }, event: "undone" };
    }
  }
}

export function applyResolution(state: State, reason: ResolutionReason): Transition | undefined {
  const { status, snoozedUntil } = state;
  if (status === "resolved") return undefined;
  // An acknowledgement promises a fix, so it ends with one.
  const isFulfilled = status === "acknowledged" && (reason === "fixed" || reason === "recovered");
  const retainedDecision = status === "open" || isFulfilled ? null : { status, snoozedUntil };
  return {
    state: { ...state, status: "resolved", snoozedUntil: null, undo: null, retainedDecision },
    event: "resolved",
    reason,
  };
}

export function applyRoute(state: State, { owner, awaitedOwner }: Route): Transition {
  if (state.assigned || state.owner === owner) return { state: { ...state, awaitedOwner } };
  return { state: { ...state, owner, awaitedOwner }, event: "rerouted" };
}

type Rows = Pick<Finding, "marks" | "count">;

/** Returns whether the finding has a row or a value that was not there when someone acknowledged or accepted it. */
function hasUnseenRows(before: Rows, current: Rows): boolean {
  if (current.count > before.count) return true;
  const storedMarks = new Set(before.marks);
  // Only the lowest marks are stored, so a large group that shrinks reveals higher marks that it always had.
  const highestMark =
    before.marks.length >= MAX_MEMBERS && current.count < before.count ? before.marks.at(-1) : undefined;
  return current.marks.some((mark) => !storedMarks.has(mark) && (highestMark === undefined || mark < highestMark));
}

const isAcknowledgedOrAccepted = ({ status }: TriageStatus) => status === "acknowledged" || status === "accepted";

export interface FindingContext {
  now: Date;
  /** The ids of the registered owners. */
  registered: Pick<ReadonlySet<string>, "has">;
  /** Compared by type, every row of the finding equals a stored row, although their text differs. */
  isReformatted: boolean;
}

function getStatusOnReopen(decision: TriageStatus | null, hasChanged: boolean, now: Date): TriageStatus {
  if (decision?.snoozedUntil) return new Date(decision.snoozedUntil) > now ? decision : OPEN;
  return decision && !hasChanged ? decision : OPEN;
}

/** Returns the transition of a stored anomaly that a run has found again. */
export function applyFinding(
  stored: State,
  before: Rows,
  finding: Rows & Pick<Finding, "severity">,
  route: Route,
  { now, registered: registeredOwners, isReformatted }: FindingContext,
): Transition {
  // The assignee can be deleted while the anomaly is resolved. Routing then chooses the owner again.
  const assigned = stored.assigned && registeredOwners.has(stored.owner ?? "");
  const routed = applyRoute({ ...stored, assigned, severity: finding.severity }, route);
  const { state } = routed;
  const hasChanged = !isReformatted && hasUnseenRows(before, finding);
  if (stored.status === "resolved") {
    const reopenedStatus = getStatusOnReopen(stored.retainedDecision, hasChanged, now);
    return { state: { ...state, ...reopenedStatus, retainedDecision: null }, event: "reopened" };
  }
  if (hasChanged) {
    const reason = finding.count > before.count ? "rows_gained" : "values_changed";
    if (isAcknowledgedOrAccepted(state)) return { state: { ...state, ...OPEN, undo: null }, event: "changed", reason };
    // Undoing a snooze must not bring back an acknowledgement of the old values.
    const undo =
      state.undo && "status" in state.undo && isAcknowledgedOrAccepted(state.undo)
        ? { ...state.undo, ...OPEN }
        : state.undo;
    return { state: { ...state, undo }, event: "changed", reason };
  }
  if (finding.count < before.count) return { state, event: "changed", reason: "rows_lost" };
  return stored.severity === finding.severity ? routed : { state, event: "changed", reason: "severity_changed" };
}
