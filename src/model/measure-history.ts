import type { Measures } from "./run-result.ts";
import type { Streak } from "./volume.ts";

/** By rule id: the measures of the latest run in which the rule failed, which are no baseline yet. */
export type FailedMeasures = Record<string, Streak & { measures: Measures[string] }>;

export interface MeasureHistory {
  measures: Measures;
  failedMeasures: FailedMeasures;
}
