// Decides whether a rule's new anomalies in one run are a spike.
import { median } from "simple-statistics";

export const MIN_INCIDENT_ANOMALIES = 50;
export const HISTORY_RUN_COUNT = 30;
const SPIKE_FACTOR = 10;
/** Spikes do not raise the median, unless there are so many that they may be the rule's normal level. */
const MAX_IGNORED_SPIKES = 7;

/** An earlier run of the rule under its current definition. */
export interface RuleRun {
  newCount: number;
  incidentId: string | undefined;
}

export interface Spike {
  usualCount: number;
  /** The incident of the run before, which this spike continues if that is still open. */
  previousIncidentId: string | undefined;
}

/** `history` is newest first, and has up to `HISTORY_RUN_COUNT + 1` runs. The oldest is ignored, as it may be a backlog. */
export function detectSpike(newCount: number, history: RuleRun[]): Spike | undefined {
  if (newCount < MIN_INCIDENT_ANOMALIES || history.length === 0) return undefined;
  const runs = history.slice(0, -1);
  const quietRuns = runs.filter(({ incidentId }) => incidentId === undefined);
  const counts = (runs.length - quietRuns.length > MAX_IGNORED_SPIKES ? runs : quietRuns).map((run) => run.newCount);
  const usualCount = counts.length > 0 ? median(counts) : 0;
  return newCount >= SPIKE_FACTOR * usualCount ? { usualCount, previousIncidentId: history[0]?.incidentId } : undefined;
}
