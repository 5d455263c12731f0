// Extends a partial run's decisions to the rows that it was told are deleted, and to those that it asked a source for.
import { MAX_MEMBERS } from "../model/finding.ts";
import type { RuleOutline } from "../model/outline.ts";
import { type ComparedAnomaly, getRowSubjects } from "./compare.ts";
import type { RuleDecision } from "./rule-decision.ts";

/** The digits of a subject that an anomaly's id contains. */
const ID_DIGITS = 16;

export const getIdSubject = (anomalyId: string): string => anomalyId.replaceAll("-", "").slice(-ID_DIGITS);

/** The anomalies all of whose rows an incremental run or a recheck asked its source for. */
export interface RunTargets {
  /** By rule id, from `getIdSubject`. */
  subjectsByRule: ReadonlyMap<string, ReadonlySet<string>>;
  /** The source's own row count. It is not measured if every requested row was found. */
  sourceRowCount: number | undefined;
}

/** Decides the targeted anomalies as `full` does, because a full run would have seen the same rows of theirs. */
export function addTargets(
  partial: RuleDecision,
  full: RuleDecision,
  subjects: ReadonlySet<string>,
  isSourceCounted: boolean,
): RuleDecision {
  const isTarget = ({ subject }: ComparedAnomaly) => subjects.has(subject.slice(0, ID_DIGITS));
  return {
    scope: partial.scope,
    listsRepeatedKeys: true,
    screenAnomaly: (anomaly, rowSubjects) =>
      isTarget(anomaly)
        ? full.screenAnomaly(anomaly, { ...rowSubjects, repeated: new Set() })
        : partial.screenAnomaly(anomaly, rowSubjects),
    decideAnomaly(anomaly, evidence) {
      if (!isTarget(anomaly)) return partial.decideAnomaly(anomaly, evidence);
      if (!isSourceCounted && evidence.rows.length === 0) return { unresolvedReason: "unverified_read" };
      return full.decideAnomaly(anomaly, evidence);
    },
  };
}

/** `deletedSubjects` are those of the run's `deletedKeys`. `hasSameKey` is false if they would name other rows. */
export function addDeletions(
  partial: RuleDecision,
  rule: RuleOutline,
  deletedSubjects: ReadonlySet<string>,
  hasSameKey: (anomaly: ComparedAnomaly) => boolean,
): RuleDecision {
  const countRemaining = (anomaly: ComparedAnomaly) =>
    getRowSubjects(anomaly).filter((subject) => !deletedSubjects.has(subject)).length;
  // One row alone is no duplicate.
  const maxRemaining = ["unique", "grain"].includes(rule.kind) ? 1 : 0;
  const isDeleted = (anomaly: ComparedAnomaly) => {
    const [listedCount, remainingCount] = [getRowSubjects(anomaly).length, countRemaining(anomaly)];
    return (
      remainingCount <= Math.min(maxRemaining, listedCount - 1) && listedCount < MAX_MEMBERS && hasSameKey(anomaly)
    );
  };
  const { scope } = partial;
  const isSearchedByRow = rule.about === "row" && scope.resolves === "none";
  return {
    scope: isSearchedByRow ? { ...scope, resolves: "rows_present" } : scope,
    listsRepeatedKeys: rule.about === "group",
    screenAnomaly(anomaly, rowSubjects) {
      if (!isDeleted(anomaly)) return partial.screenAnomaly(anomaly, rowSubjects);
      return anomaly.superseded ? "superseded" : undefined;
    },
    decideAnomaly(anomaly, evidence) {
      if (!isDeleted(anomaly)) return partial.decideAnomaly(anomaly, evidence);
      const { count } = evidence.finding;
      // The finding may list only some of its rows, and a remaining key may belong to several.
      const isComplete =
        countRemaining(anomaly) === 0 ? count <= MAX_MEMBERS : count === getRowSubjects(anomaly).length;
      return isComplete || rule.about === "row" ? { reason: "row_deleted" } : { unresolvedReason: "needs_full_run" };
    },
  };
}
