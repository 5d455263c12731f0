import type { UnresolvedReason } from "./resolution-reasons.ts";

export interface Changes {
  new: number;
  continuing: number;
  reopened: number;
  resolved: number;
}

/** Anomalies that a run did not find, and yet could not resolve. */
export interface Unresolved {
  rule: string;
  count: number;
  reason: UnresolvedReason;
  detail: string;
}

/** The result of reconciliation, which is stored with the run as JSON. */
export interface Tracking {
  changes: Changes;
  unresolved: Unresolved[];
  /** By rule id, the number of anomalies that opened or reopened, unless it is 0. */
  newCounts?: Record<string, number>;
  /** The incidents that the run opened or extended. */
  incidents?: { id: string; rule: string }[];
  /** The number of open anomalies in the run's series that have no recipient. Undefined if there were none to count. */
  unrouted?: number | undefined;
  /** The remaining fields allow the run's findings to be displayed with their state at the time of the run. */
  at: string;
  lastEvent: number;
  flooded: string[];
}
