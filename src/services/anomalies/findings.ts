// Presents a run's findings as anomalies, in the state that they had when the run finished.

import { type Status, WHOLE_SERIES } from "../../model/anomaly.ts";
import { buildAnomalyId, buildSeries, type DatasetPartition } from "../../model/anomaly-identity.ts";
import type { Finding } from "../../model/finding.ts";
import type { Outline } from "../../model/outline.ts";
import type { Tracking } from "../../model/tracking.ts";
import { type PastState, selectStatesAsOf } from "../../store/anomalies/events.ts";
import type { Context } from "../context.ts";

export interface RunAnomaly extends DatasetPartition, Omit<Finding, "subject" | "rowSubjects" | "marks"> {
  id: string;
  status: Status;
  snoozedUntil: Date | null;
  firstSeenAt: Date;
  lastSeenAt: Date;
}

export interface PresentedRun extends DatasetPartition {
  /** The outline of the version that ran. */
  outline: Pick<Outline, "rules">;
  /** When the run finished. */
  at: Date;
  /** Null for a dry run, or with `track=false`: its findings then show as open and new. */
  tracking: Tracking | null;
}

export async function presentFindings(
  context: Context,
  run: PresentedRun,
  findings: Finding[],
  knownStates?: Map<string, PastState>,
): Promise<RunAnomaly[]> {
  if (findings.length === 0) return [];
  const { tracking, outline } = run;
  const at = tracking ? new Date(tracking.at) : run.at;
  const seriesByRule = new Map(
    [...new Set(findings.map(({ rule }) => rule))].map((id) => [
      id,
      buildSeries(run, outline.rules.find((rule) => rule.id === id) ?? { id, partitioned: true }),
    ]),
  );
  const anomalies = findings.map(({ subject, rowSubjects: _rows, marks: _marks, ...finding }): RunAnomaly => {
    const {
      id: series,
      ruleset,
      dataset,
      partition,
    } = seriesByRule.get(finding.rule) as DatasetPartition & { id: string };
    const id = buildAnomalyId(series, tracking?.flooded.includes(finding.rule) ? WHOLE_SERIES : subject);
    return {
      id,
      ruleset,
      dataset,
      partition,
      status: "open",
      snoozedUntil: null,
      ...finding,
      firstSeenAt: at,
      lastSeenAt: at,
    };
  });
  if (!tracking) return anomalies;

  const ids = anomalies.map(({ id }) => id);
  const states = knownStates
    ? ids.flatMap((id) => knownStates.get(id) ?? [])
    : await selectStatesAsOf(context.store, ids, tracking.lastEvent);
  // Retention may have deleted an anomaly since, and a later run opened it anew.
  const statesById = new Map(states.filter(({ firstSeenAt }) => firstSeenAt <= at).map((state) => [state.id, state]));
  return anomalies.map((anomaly) => {
    const state = statesById.get(anomaly.id);
    const hasSnoozeEnded = state?.snoozedUntil && state.snoozedUntil <= at;
    return { ...anomaly, ...state, ...(hasSnoozeEnded && { status: "open", snoozedUntil: null }) };
  });
}
