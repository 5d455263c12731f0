import type { UnresolvedReason } from "../model/resolution-reasons.ts";
import type { ComparedAnomaly } from "./compare.ts";
import type { AnomalyDecision, AnomalyEvidence } from "./row-resolution.ts";

/**
 * Which of a rule's anomalies the run may resolve, and why not the others. With `rows_present` the run must contain
 * their rows, and with `rows_passed` those must also have passed.
 */
export type ResolutionScope =
  { resolves: "all" } | { resolves: "rows_present" | "rows_passed" | "none"; unresolvedReason: UnresolvedReason };

/** Each set holds subjects. */
export interface RowSubjects {
  /** Filled only for the scope `rows_present`. */
  present: ReadonlySet<string>;
  /** Rows that the rule skipped for a value's type, `needs` or a fan-out. */
  blocked: ReadonlySet<string>;
  /** Keys that several rows had in an earlier run. Filled only for a suspect run. */
  repeated: ReadonlySet<string>;
}

/** Both functions are for live anomalies of the rule that the run did not find. */
export interface RuleDecision {
  scope: ResolutionScope;
  /** All its live anomalies must be read. In a suspect run, their rows are `RowSubjects.repeated`. */
  listsRepeatedKeys?: boolean;
  /** Why the anomaly stays, if that is known without inspecting its rows. */
  screenAnomaly(anomaly: ComparedAnomaly, subjects: RowSubjects): UnresolvedReason | undefined;
  /** Call it for the anomalies that pass `screenAnomaly`. */
  decideAnomaly(anomaly: ComparedAnomaly, evidence: AnomalyEvidence): AnomalyDecision;
}
