// Which run's measures `previous()` compares with.

import type { MeasureHistory } from "../model/measure-history.ts";
import type { Measures } from "../model/run-result.ts";
import { extendStreak, hasStreakLasted } from "./baseline.ts";

/** Makes a failed run the baseline of each rule whose failure is accepted or has lasted, counting the run at `observedAt`. */
export function adoptFailedMeasures(
  history: MeasureHistory,
  acceptedRules: ReadonlySet<string>,
  observedAt: Date,
): MeasureHistory & { adoptedRules: string[] } {
  const measures = { ...history.measures };
  const failedMeasures = { ...history.failedMeasures };
  const adoptedRules: string[] = [];
  for (const [rule, failure] of Object.entries(history.failedMeasures)) {
    const hasLasted = hasStreakLasted({ ...failure, runCount: failure.runCount + 1 }, observedAt);
    if (!hasLasted && !acceptedRules.has(rule)) continue;
    measures[rule] = failure.measures;
    delete failedMeasures[rule];
    adoptedRules.push(rule);
  }
  return { measures, failedMeasures, adoptedRules };
}

/** The history after a full run. A suspect run's measures are never a baseline, unless its own failure is accepted. */
export function recordMeasures(
  history: MeasureHistory,
  run: { runId: string; observedAt: Date; measures: Measures; failedRules: ReadonlySet<string>; isSuspect: boolean },
): MeasureHistory {
  const measures = { ...history.measures };
  const failedMeasures = { ...history.failedMeasures };
  for (const [rule, ruleMeasures] of Object.entries(run.measures)) {
    // With no baseline the rule has nothing to protect, and it needs one in order to be evaluated.
    if (run.failedRules.has(rule) && Object.hasOwn(measures, rule)) {
      failedMeasures[rule] = {
        ...extendStreak(failedMeasures[rule], run.runId, run.observedAt),
        measures: ruleMeasures,
      };
    } else if (!run.isSuspect) {
      measures[rule] = ruleMeasures;
      delete failedMeasures[rule];
    }
  }
  return { measures, failedMeasures };
}
