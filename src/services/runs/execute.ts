// The single execution path of a run, whether a request, a job or a schedule started it.
import { decideResolutions } from "../../anomalies/resolution.ts";
import { AssayError } from "../../lib/errors.ts";
import type { Attempt } from "../../queue/attempt.ts";
import type { Db } from "../../store/db.ts";
import type { Context } from "../context.ts";
import { type OutputWriter, withOutputWriter } from "../output/writer.ts";
import { type CheckedRun, checkDataset, loadBaseline, writeOutputs } from "./check-dataset.ts";
import { tracksWatermark } from "./checkpoints.ts";
import { planIncrementalRun } from "./incremental.ts";
import { assessMonitor } from "./observe-metrics.ts";
import { persistRun } from "./persist.ts";
import type { PreparedRun } from "./prepare.ts";
import { type RunResult, RunResultBuilder } from "./result.ts";

const decideRun = async (context: Context, db: Db, checked: CheckedRun) =>
  decideResolutions(checked.evidence, await loadBaseline(db, checked), await assessMonitor(context, db, checked));

async function finishRun(context: Context, checked: CheckedRun, attempt: Attempt, outputWriter?: OutputWriter) {
  // The decision depends on the baseline and the monitor's series, so it is made again under the dataset's lock.
  const decide = (db: Db) => decideRun(context, db, checked);
  const outputs = outputWriter && (await writeOutputs(outputWriter, checked, await decide(context.store), attempt));
  attempt.onProgress({ phase: "saving", rows: checked.evidence.summary.rowCount });

  const startResult = async (db: Db) => new RunResultBuilder(checked, await decide(db), outputs, context.clock.now());
  if (checked.prepared.request.dryRun) return (await startResult(context.store)).build();
  return persistRun(context, checked, startResult);
}

/** Returns undefined, and stores nothing, if the run must read every row. */
async function executeIncrementalRun(
  context: Context,
  prepared: PreparedRun,
  attempt: Attempt,
): Promise<RunResult | undefined> {
  for (const trustsIndexes of [true, false]) {
    const incremental = await planIncrementalRun(context, prepared, trustsIndexes);
    if (!incremental) return undefined;
    await using checked = await checkDataset(context, incremental.prepared, attempt, undefined).catch((err) => {
      // A stored key may not fit a column whose type has changed. Any other cause fails the full run too.
      if (!(err instanceof AssayError) || err.code !== "source_refused") throw err;
      context.log.warn({ err, runId: prepared.run.id }, "row filter refused");
      return undefined;
    });
    if (!checked || incremental.requiresFullRun(checked, await decideRun(context, context.store, checked)))
      return undefined;
    if (!incremental.requiresScan(checked)) return await finishRun(context, checked, attempt);
  }
  return undefined;
}

/**
 * Checks the data, then stores the run, its findings and their effect on anomalies in one transaction. It throws
 * `conflict` if the run was cancelled or another worker finished it. A failure stores nothing: see `failRun`.
 */
export async function executeRun(context: Context, prepared: PreparedRun, attempt: Attempt): Promise<RunResult> {
  const incrementalResult = tracksWatermark(prepared) && (await executeIncrementalRun(context, prepared, attempt));
  if (incrementalResult) return incrementalResult;
  return withOutputWriter(context, prepared, async (outputWriter) => {
    await using checked = await checkDataset(context, prepared, attempt, outputWriter);
    // Without `await`, `checked` would be disposed of while the run is still being stored.
    return await finishRun(context, checked, attempt, outputWriter);
  });
}
