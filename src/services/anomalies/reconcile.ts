// Reconciles the stored anomalies with the findings of a batch of finished runs.

import { isDeepStrictEqual } from "node:util";
import { buildAnomalyId, buildSeries, type DatasetPartition, type Series } from "../../model/anomaly-identity.ts";
import type { Changes, Tracking } from "../../model/tracking.ts";
import { selectLiveIds } from "../../store/anomalies/comparison.ts";
import { type PastState, selectCurrentStates, selectLastEventId } from "../../store/anomalies/events.ts";
import { lockDataset } from "../../store/anomalies/locks.ts";
import { findLastTrackedRun } from "../../store/anomalies/provenance.ts";
import {
  type CountedSeries,
  isActiveVersion,
  type SeriesRow,
  saveSeries,
  selectSeriesOfRun,
} from "../../store/anomalies/series.ts";
import { BATCH_ROWS } from "../../store/anomalies/sql.ts";
import { type AnomalyChange, AnomalyWriter, SYSTEM_ACTOR } from "../../store/anomalies/writer.ts";
import type { Db } from "../../store/db.ts";
import { selectOpenCells } from "../../store/notify/routing.ts";
import { selectOwnerIds } from "../../store/owners.ts";
import type { Context } from "../context.ts";
import { countUnrouted } from "../outbox/unrouted.ts";
import { applyResolutions, applyRuleSnoozes, applyRunDiffs } from "./apply.ts";
import { carryOverAnomalies } from "./carry-over.ts";
import { diffAnomalies, listUnresolved } from "./diff.ts";
import { type IncidentTracking, trackSpikes } from "./incident-tracking.ts";
import { findActivePartitions } from "./partitions.ts";
import { createRunDiff, type FinishedRun, type RunDiff, selectIndependentDiffs } from "./run-diff.ts";

export interface Reconciliation {
  /** By run id. A run that is absent conflicts with another of the batch, and needs a later transaction. */
  trackings: Map<string, Tracking>;
  /** For each run that has few findings, by its id: the states of their anomalies, which its response shows. */
  states?: Map<string, Map<string, PastState>>;
  /** Pass it to `finishWriting` last in the transaction. */
  writer?: AnomalyWriter;
}

/** The default size of a page of findings. */
const MAX_PRELOADED_STATES = 100;

/** What the runs of a batch have in common. */
interface Batch extends DatasetPartition {
  runs: FinishedRun[];
  /** By rule id. */
  series: Map<string, Series>;
}

/** Keyed by series id. */
type StoredSeries = Map<string, CountedSeries>;

const listSeriesIds = ({ series }: Batch): string[] => Array.from(series.values(), ({ id }) => id);

async function loadStoredSeries(tx: Db, batch: Batch): Promise<StoredSeries> {
  const counted = await selectSeriesOfRun(tx, batch, listSeriesIds(batch), [...batch.series.keys()]);
  return new Map(counted.map((series) => [series.row.id, series]));
}

/** Resolves the anomalies of removed rules, and returns the series whose partitions are no longer active. */
async function closeOtherSeries(writer: AnomalyWriter, batch: Batch, stored: StoredSeries, { run, cause }: RunDiff) {
  const { tx } = writer;
  const others = [...stored.values()].filter(({ row }) => row.dataset === batch.dataset);
  const removed = others.filter(({ row, live }) => live > 0 && !batch.series.has(row.rule)).map(({ row }) => row.id);
  if (removed.length > 0 && (await isActiveVersion(tx, run.ruleset, run.version))) {
    const resolution = { reason: "rule_removed", run: cause } as const;
    await applyResolutions(writer, new Map((await selectLiveIds(tx, removed)).map((id) => [id, resolution])));
  }
  // A null partition is a partition too, because a ruleset may add or remove `partition`.
  const isEarlier = ({ rule, partition, past }: SeriesRow) =>
    !past && batch.series.has(rule) && partition !== batch.series.get(rule)?.partition;
  const earlier = others.map(({ row }) => row).filter(isEarlier);
  const active = await findActivePartitions(tx, earlier, writer.cause.at);
  return earlier.filter(({ partition }) => !active.has(partition)).map((row) => ({ ...row, past: true }));
}

/** The series that the runs change, or that must exist for their anomalies. */
function listChangedSeries(runDiffs: RunDiff[], stored: StoredSeries): SeriesRow[] {
  const described = new Map<string, SeriesRow>();
  for (const { series, ruleDiffs } of runDiffs) {
    const opened = ruleDiffs.filter(({ findings }) => findings.unmatchedCount > 0).map((ruleDiff) => ruleDiff.series);
    for (const row of series) {
      const before = stored.get(row.id)?.row;
      const isNeeded = before ? before !== row : row.fullReadAt !== null || opened.includes(row);
      if (isNeeded && !described.get(row.id)?.resolvable) described.set(row.id, row);
    }
  }
  return [...described.values()].filter((row) => !isDeepStrictEqual(stored.get(row.id)?.row, row));
}

function countChanges({ ruleDiffs }: RunDiff, changes: AnomalyChange[] = []): Changes {
  const count = (expectedType: string) =>
    changes.reduce((total, { type, ids }) => total + (type === expectedType ? ids.length : 0), 0);
  let foundAgain = 0;
  for (const { unchanged, revisited, outdated } of ruleDiffs) {
    foundAgain += revisited.length + outdated.filter(({ resolved }) => !resolved).length;
    for (const sighting of unchanged.values()) foundAgain += sighting.count;
  }
  const reopened = count("reopened");
  return { new: count("opened"), continuing: foundAgain - reopened, reopened, resolved: count("resolved") };
}

/** One query serves the responses of all the runs that have few findings. */
async function loadStates(tx: Db, runDiffs: RunDiff[]): Promise<Map<string, Map<string, PastState>>> {
  const smallDiffs = runDiffs.filter(({ findingCount }) => findingCount <= MAX_PRELOADED_STATES);
  const ids = smallDiffs
    .flatMap(({ ruleDiffs }) => ruleDiffs)
    .flatMap(({ series, findings }) => findings.listSubjects().map((subject) => buildAnomalyId(series.id, subject)));
  const states = new Map((ids.length > 0 ? await selectCurrentStates(tx, ids) : []).map((state) => [state.id, state]));
  return new Map(smallDiffs.map(({ run }) => [run.runId, states]));
}

async function reconcileUnderLock(context: Context, tx: Db, batch: Batch, isExclusive: boolean) {
  const { ruleset, dataset, runs } = batch;
  const [first] = runs as [FinishedRun];
  const hasFindings = runs.some(({ summary }) => summary.findingCount > 0);
  const lock = lockDataset(tx, ruleset, dataset, isExclusive);
  if (first.carriesOver) {
    await lock;
    await carryOverAnomalies(tx, { ...first, partition: batch.partition }, context.clock.now());
  }
  // The statements are pipelined, and execute in this order.
  const [, stored, openCells, registered] = await Promise.all([
    lock,
    loadStoredSeries(tx, batch),
    selectOpenCells(tx, listSeriesIds(batch)),
    hasFindings ? selectOwnerIds(tx) : new Set<string>(),
  ]);
  const at = context.clock.now();
  const seriesByRule = new Map(
    Array.from(batch.series, ([rule, identity]) => [rule, { identity, stored: stored.get(identity.id) }]),
  );
  const compareRuns = async (db: Db) => {
    const diffs = await Promise.all(runs.map((run) => createRunDiff(run, seriesByRule)));
    await diffAnomalies(db, diffs, registered);
    return diffs;
  };
  const isLarge = first.coverage === "full" || first.summary.rowCount > BATCH_ROWS;
  const comparedDiffs = await (isLarge ? tx.interleave(compareRuns) : compareRuns(tx));
  const runDiffs = selectIndependentDiffs(comparedDiffs);
  const [{ series, ruleDiffs }] = runDiffs as [RunDiff];
  // Frees the engine's memory before a bulk load, unless a retry would inspect rows again. The caller awaits the result.
  if (first.coverage === "full" && ruleDiffs.every(({ missing }) => missing.length === 0))
    first.checked.close().catch(() => {});

  const writer = new AnomalyWriter(tx, { at, actor: SYSTEM_ACTOR });
  const hasSameVersion = async () => (await findLastTrackedRun(tx, batch))?.version === first.version;
  await applyRunDiffs(writer, runDiffs, { registered, plan: first.plan, hasSameVersion });
  const conclusiveDiff = runDiffs.find(({ run }) => !run.decision.unresolvedReason);
  const past = conclusiveDiff ? await closeOtherSeries(writer, batch, stored, conclusiveDiff) : [];
  await applyRuleSnoozes(writer, ruleset, series);
  await saveSeries(tx, [...listChangedSeries(runDiffs, stored), ...past]);

  const [lastEvent, states] = await Promise.all([hasFindings ? selectLastEventId(tx) : 0, loadStates(tx, runDiffs)]);
  const unrouted = await countUnrouted(context, tx, series, openCells.concat(writer.rollups.listCountDeltas()));
  const spikes = new Map<RunDiff, IncidentTracking>();
  for (const runDiff of runDiffs)
    spikes.set(runDiff, await trackSpikes(context, writer, runDiff, (id) => stored.has(id)));
  const changesByRun = Map.groupBy(writer.changes, ({ run }) => run);
  const buildTracking = (runDiff: RunDiff): Tracking => ({
    changes: countChanges(runDiff, changesByRun.get(runDiff.cause)),
    unresolved: listUnresolved(runDiff),
    ...spikes.get(runDiff),
    unrouted,
    at: at.toISOString(),
    lastEvent,
    flooded: runDiff.flooded,
  });
  return { writer, states, trackings: new Map(runDiffs.map((runDiff) => [runDiff.run.runId, buildTracking(runDiff)])) };
}

/**
 * `runs` have the same ruleset version, dataset, partition and rule definitions. A full run, or one that carries
 * anomalies over, must be alone. `requiresExclusiveLock` makes partial runs lock the dataset as those do.
 */
export async function reconcileRuns(
  context: Context,
  tx: Db,
  runs: FinishedRun[],
  requiresExclusiveLock: boolean,
): Promise<Reconciliation> {
  const [{ ruleset, dataset, summary, outline, coverage, carriesOver }] = runs as [FinishedRun];
  const datasetPartition = { ruleset, dataset, partition: summary.partition };
  const series = new Map(outline.rules.map((rule) => [rule.id, buildSeries(datasetPartition, rule)]));
  const batch: Batch = { ...datasetPartition, runs, series };
  const isIdle = coverage === "partial" && runs.every((run) => run.summary.findingCount === 0);
  if (isIdle && (await loadStoredSeries(tx, batch)).values().every(({ live }) => live === 0)) {
    const changes = { new: 0, continuing: 0, reopened: 0, resolved: 0 };
    const tracking = { changes, unresolved: [], at: context.clock.now().toISOString(), lastEvent: 0, flooded: [] };
    return { trackings: new Map(runs.map(({ runId }) => [runId, tracking])) };
  }
  return reconcileUnderLock(context, tx, batch, coverage === "full" || carriesOver || requiresExclusiveLock);
}
