import type { State } from "./anomaly.ts";
import { hashJson } from "./anomaly-identity.ts";
import { SUBJECT_DIGITS } from "./finding.ts";

export interface StoredAnomaly extends Pick<State, "status" | "assigned"> {
  id: string;
  series: string;
  subject: string;
  identityId: string;
  marks: string[];
  keyColumns: string[];
}

export interface Move {
  anomaly: StoredAnomaly;
  series: string;
  subject: string;
}

/** Apply the lists in this order. */
export interface CarryOverPlan {
  /** Anomalies whose marks change with the key although their values do not. */
  remarked: { anomaly: StoredAnomaly; marks: string[] }[];
  /** Live anomalies without a decision whose id goes to one that has a decision. They are also `evicted`. */
  replaced: StoredAnomaly[];
  /** Anomalies that hold an id which now belongs to another. */
  evicted: Move[];
  carried: Move[];
}

/** The subject under which an anomaly is stored after eviction. A later run can compute it from its `identityId`. */
export const getEvictedSubject = (subject: string, salt: string): string => hashJson([subject, salt], SUBJECT_DIGITS);
