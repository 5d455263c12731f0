// Compares runs' findings with the stored anomalies, and decides which of those are resolved. It writes nothing.
import { type ComparedAnomaly, getRowSubjects } from "../../anomalies/compare.ts";
import { countDeferred } from "../../anomalies/run-findings.ts";
import { packChunk } from "../../model/finding-chunks.ts";
import { type UnresolvedReason, unresolvedDetails } from "../../model/resolution-reasons.ts";
import type { Unresolved } from "../../model/tracking.ts";
import type { Db } from "../../store/db.ts";
import { gatherEvidence } from "./inspect.ts";
import { type DiffTarget, readStoredAnomalies } from "./read-stored.ts";
import { addFindings, type RuleDiff, type RunDiff } from "./run-diff.ts";

function keepAnomaly({ kept, unresolvedCounts }: RuleDiff, anomaly: ComparedAnomaly, reason: UnresolvedReason): void {
  unresolvedCounts.set(reason, (unresolvedCounts.get(reason) ?? 0) + 1);
  kept.push(anomaly);
}

/** Moves each `missing` anomaly to `resolutions` or `kept`. */
async function decideMissingAnomalies(tx: Db, { run, present }: RunDiff, ruleDiffs: RuleDiff[]): Promise<void> {
  const { checked, provenance } = run;
  const candidates: { ruleDiff: RuleDiff; anomaly: ComparedAnomaly }[] = [];
  const keyDiffs = ruleDiffs.filter(({ decision }) => decision.listsRepeatedKeys);
  const repeated = new Set(
    keyDiffs.flatMap(({ missing, revisited }) => [...missing, ...revisited].flatMap(getRowSubjects)),
  );
  for (const ruleDiff of ruleDiffs) {
    const { rule, decision, unreadCount, missing } = ruleDiff;
    const { scope } = decision;
    if (ruleDiff.superseded) ruleDiff.findings.markAllMatched();
    if (unreadCount > 0 && scope.resolves !== "all") ruleDiff.unresolvedCounts.set(scope.unresolvedReason, unreadCount);
    if (missing.length === 0) continue;
    const blocked = new Set(await checked.listBlockedSubjects(rule.id));
    const subjects = { present, blocked, repeated };
    for (const anomaly of missing) {
      const reason = decision.screenAnomaly(anomaly, subjects);
      if (reason) keepAnomaly(ruleDiff, anomaly, reason);
      else candidates.push({ ruleDiff, anomaly });
    }
  }
  if (candidates.length === 0) return;
  for await (const batch of gatherEvidence(tx, checked, candidates, provenance.renamedColumns)) {
    for (const [{ ruleDiff, anomaly }, evidence] of batch) {
      const outcome = ruleDiff.decision.decideAnomaly(anomaly, evidence);
      if ("reason" in outcome) ruleDiff.resolutions.getOrInsertComputed(outcome.reason, () => []).push(anomaly);
      else keepAnomaly(ruleDiff, anomaly, outcome.unresolvedReason);
    }
  }
}

async function diffTargets(tx: Db, targets: DiffTarget[], registered: ReadonlySet<string>): Promise<void> {
  if (targets.length === 0) return;
  await readStoredAnomalies(tx, targets, registered);
  for (const [runDiff, ownTargets] of Map.groupBy(targets, (target) => target.runDiff)) {
    await decideMissingAnomalies(
      tx,
      runDiff,
      ownTargets.map(({ ruleDiff }) => ruleDiff),
    );
  }
}

export function listUnresolved({ ruleDiffs }: RunDiff): Unresolved[] {
  const unresolved: Unresolved[] = [];
  for (const { rule, unresolvedCounts } of ruleDiffs) {
    for (const [reason, count] of unresolvedCounts)
      unresolved.push({ rule: rule.id, count, reason, detail: unresolvedDetails[reason] });
  }
  return unresolved;
}

/** Completes `runDiffs`. `registered` has the ids of the registered owners. */
export async function diffAnomalies(tx: Db, runDiffs: RunDiff[], registered: ReadonlySet<string>): Promise<void> {
  const [targets, runTargets]: [DiffTarget[], DiffTarget[]] = [[], []];
  for (const runDiff of runDiffs) {
    const runRules = runDiff.run.buildRunFindings(0).map(({ rule }) => rule);
    for (const ruleDiff of runDiff.ruleDiffs)
      (runRules.includes(ruleDiff.rule.id) ? runTargets : targets).push({ runDiff, ruleDiff });
  }
  await diffTargets(tx, targets, registered);
  // The findings about a run say how many resolutions are deferred, so they come after the others are decided.
  for (const runDiff of new Set(runTargets.map((target) => target.runDiff))) {
    addFindings(runDiff, packChunk(runDiff.run.buildRunFindings(countDeferred(listUnresolved(runDiff)))));
  }
  await diffTargets(tx, runTargets, registered);
}
