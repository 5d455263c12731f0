// The last stage of a run: one transaction stores it, its findings, its effect on anomalies and its notifications.
import { Batcher } from "../../lib/batcher.ts";
import { AssayError } from "../../lib/errors.ts";
import { lockDataset, retryOnWriteConflict, setLockTimeout } from "../../store/anomalies/locks.ts";
import { saveBaseline } from "../../store/baselines.ts";
import type { Db } from "../../store/db.ts";
import { enableTcpKeepalive } from "../../store/jobs.ts";
import { insertChunks, lockRuns, type RunRow, saveRun, saveRuns } from "../../store/runs.ts";
import { type Reconciliation, reconcileRuns } from "../anomalies/reconcile.ts";
import { finishWriting } from "../anomalies/transaction.ts";
import type { Context } from "../context.ts";
import { enqueueRunDeliveries } from "../outbox/run-deliveries.ts";
import { toPublicError } from "../public-error.ts";
import { type CheckedRun, getVolumeSeries } from "./check-dataset.ts";
import { saveMonitorSeries } from "./observe-metrics.ts";
import type { RunResult, RunResultBuilder } from "./result.ts";

type StartResult = (tx: Db) => Promise<RunResultBuilder>;

interface PendingRun {
  checked: CheckedRun;
  startResult: StartResult;
  savingSince: number;
}

type BatchOutcome = RunResult[] | "rolled_back";

const MAX_BATCH_SIZE = 32;
/** The longest that a batch waits for the previous batch, and for a lock. */
const BATCH_TIMEOUT_MS = 100;

export const createRunBatcher = () =>
  new Batcher<unknown, unknown>({ isFull: ({ length }) => length >= MAX_BATCH_SIZE, timeoutMs: BATCH_TIMEOUT_MS });

/** Runs that have the same key can share a transaction. It is undefined for a run that must be stored alone. */
function getBatchKey({ prepared: { run, request, inputs }, engineResult, carriesOver }: CheckedRun) {
  const isSmall = inputs.data.kind === "bytes" && engineResult.chunks.length <= 1;
  if (!isSmall || run.coverage !== "partial" || carriesOver) return undefined;
  const { ruleset, version, uses, dataset, options } = run;
  return JSON.stringify([
    ruleset,
    version,
    uses,
    dataset,
    engineResult.summary.partition,
    options.track,
    request.params,
  ]);
}

/** Small partial runs that end together share a transaction. If it fails, each is stored alone. */
export async function persistRun(context: Context, checked: CheckedRun, startResult: StartResult): Promise<RunResult> {
  const pending: PendingRun = { checked, startResult, savingSince: performance.now() };
  let batchKey = getBatchKey(checked);
  const batcher = context.runBatcher as Batcher<PendingRun, BatchOutcome>;
  const persistBatch = (batch: PendingRun[]) => persistRuns(context, batch);
  for (;;) {
    const outcome = await (batchKey ? batcher.join(batchKey, pending, persistBatch).result : persistBatch([pending]));
    if (outcome === "rolled_back") batchKey = undefined;
    const result = outcome !== "rolled_back" && outcome.find(({ run }) => run.id === checked.prepared.run.id);
    if (!result) continue;
    context.metrics.recordRun(result.run);
    return result;
  }
}

/** The results omit each run that conflicts with an earlier one of the batch. A lone run's failure is thrown. */
async function persistRuns(context: Context, batch: PendingRun[]): Promise<BatchOutcome> {
  // Two runs with the same rows in opposite orders would deadlock each time that one started again beside the other.
  if (batch.length === 1)
    return retryOnWriteConflict(context.store, (tx, hasDeadlocked) => writeRuns(context, tx, batch, hasDeadlocked));
  let isWriting = false;
  try {
    return await context.store.transaction(async (tx) => {
      isWriting = true;
      // A run that must wait for a lock must not delay the others.
      const [, results] = await Promise.all([
        setLockTimeout(tx, BATCH_TIMEOUT_MS),
        writeRuns(context, tx, batch, false),
      ]);
      isWriting = false;
      return results;
    });
  } catch (err) {
    // A commit that reports an error may still have succeeded, so it is not retried.
    if (!isWriting) throw err;
    context.log.debug({ err, runs: batch.length }, "run batch rolled back");
    return "rolled_back";
  }
}

const createEndedError = (ids: string[]) =>
  new AssayError("conflict", `The run ${ids.join(" or ")} has already ended.`);

type StartedRun = PendingRun & { builder: RunResultBuilder };

async function writeRuns(context: Context, tx: Db, batch: PendingRun[], hasDeadlocked: boolean): Promise<RunResult[]> {
  const [{ checked: first }] = batch as [PendingRun];
  const { ruleset, dataset, options } = first.prepared.run;
  if (context.store.kind === "postgres" && first.prepared.inputs.data.kind !== "bytes") await enableTcpKeepalive(tx);
  // The baseline is read under the lock, so that it includes a run that has only just been stored.
  const { volume, metrics } = first.evidence.summary;
  if (options.track && (volume || metrics)) await lockDataset(tx, ruleset, dataset, true);
  const jobIds = batch.flatMap(({ checked: { prepared } }) => (prepared.isJob ? prepared.run.id : []));
  const endedIds = jobIds.length > 0 ? await lockRuns(tx, jobIds) : [];
  if (endedIds.length > 0) throw createEndedError(endedIds);

  const started = await Promise.all(
    batch.map(async (pending) => ({ ...pending, builder: await pending.startResult(tx) })),
  );
  const reconciliation = options.track ? await trackAnomalies(context, tx, started, hasDeadlocked) : undefined;
  const results = started
    .filter(({ builder }) => !reconciliation || builder.run.tracking)
    .map(({ builder }) => builder.build());
  for (const { run, chunks } of results) for (const chunk of chunks) chunk.states = reconciliation?.states?.get(run.id);
  const runs = results.map(({ run }) => run);
  const [isSaved] = await Promise.all([
    saveRuns(tx, runs),
    insertChunks(
      tx,
      results.flatMap(({ run, chunks }) => chunks.map((chunk) => ({ ...chunk, runId: run.id }))),
    ),
  ]);
  if (!isSaved) throw createEndedError(runs.map(({ id }) => id));
  for (const run of runs) await enqueueRunDeliveries(context, tx, run);
  if (reconciliation?.writer) await finishWriting(context, reconciliation.writer);
  return results;
}

/** Sets the `tracking` of each run that it reconciles. */
async function trackAnomalies(
  context: Context,
  tx: Db,
  batch: StartedRun[],
  hasDeadlocked: boolean,
): Promise<Reconciliation> {
  const finished = batch.flatMap(({ checked, builder: { run, summary, decision, buildRunFindings } }) => {
    const { evidence, plan, readAt, carriesOver, engineResult } = checked;
    const { provenance } = evidence;
    const { ruleset, version, dataset } = run;
    if (!provenance) return [];
    context.log.debug({ runId: run.id }, "reconciling");
    // biome-ignore format: one line for each source
    return {
      ...evidence, provenance,
      ruleset, version, dataset,
      readAt, plan, outline: plan.outline, carriesOver, checked: engineResult,
      summary, decision, buildRunFindings,
    };
  });
  const reconciliation = await reconcileRuns(context, tx, finished, hasDeadlocked);
  for (const { checked, savingSince, builder } of batch) {
    const { run, summary, decision } = builder;
    run.tracking = reconciliation.trackings.get(run.id) ?? null;
    if (decision.volume) await saveBaseline(tx, getVolumeSeries(checked), decision.volume.nextBaseline, checked.readAt);
    if (decision.monitor && checked.prepared.ruleset.isActive)
      await saveMonitorSeries(context, tx, checked, decision.monitor);
    run.finishedAt = context.clock.now();
    summary.phasesMs.saving = Math.round(performance.now() - savingSince);
  }
  return reconciliation;
}

/** Stores `run` as failed or cancelled. Returns undefined if it has already ended. */
export async function saveFailedRun(context: Context, tx: Db, run: RunRow, thrown: unknown) {
  const { code, message } = toPublicError(thrown);
  const status = code === "cancelled" ? "cancelled" : "failed";
  const failedRun: RunRow = { ...run, status, error: { code, message }, finishedAt: context.clock.now() };
  if (!(await saveRun(tx, failedRun))) return undefined;
  await enqueueRunDeliveries(context, tx, failedRun);
  return failedRun;
}

export async function failRun(context: Context, run: RunRow, thrown: unknown): Promise<void> {
  const failedRun = await context.store.transaction((tx) => saveFailedRun(context, tx, run, thrown));
  if (failedRun) context.metrics.recordRun(failedRun);
}
