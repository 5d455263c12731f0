// Retains a run's flagged rows and saves its named outputs.
import { rm } from "node:fs/promises";
import { AssayError } from "../../lib/errors.ts";
import type { RunRequest } from "../../model/run-request.ts";
import type { CheckSummary } from "../../model/run-result.ts";
import { createFlaggedDirectory } from "../../output/write.ts";
import type { RetainedOutputRow } from "../../store/outputs.ts";
import type { RunRow } from "../../store/runs.ts";
import type { RunOutput } from "../../store/schema/runs.ts";
import type { Context } from "../context.ts";
import type { Ruleset } from "../library/types.ts";
import { listOutputsToSave } from "./authorize.ts";
import { discardOutput, retainOutput } from "./retention.ts";
import { saveOutputs } from "./save.ts";

export interface OutputWriter {
  /** For `CheckJob.flaggedDirectory`. */
  directory: string;
  savesOutputs: boolean;
  /** Retains the rows that the engine wrote to `directory`, and saves the named outputs if `maySave`. */
  finish(summary: CheckSummary, maySave: boolean, signal: AbortSignal | undefined): Promise<RunOutput>;
}

/** `work` receives no writer when the run has no output. */
export async function withOutputWriter<T>(
  context: Context,
  { run, request, ruleset: { plan } }: { run: RunRow; request: RunRequest; ruleset: Ruleset },
  work: (writer?: OutputWriter) => Promise<T>,
): Promise<T> {
  const toSave = listOutputsToSave(plan, request);
  if (!request.output && toSave.length === 0) return work();
  const directory = await createFlaggedDirectory(context.scratchDirectory);
  let kept: RetainedOutputRow | undefined;
  const finish: OutputWriter["finish"] = async ({ params }, maySave, signal) => {
    const hours = request.keepHours ?? context.config.ASSAY_OUTPUT_HOURS;
    if (request.output) kept = await retainOutput(context, directory, hours, signal);
    return {
      kept: kept ? { id: kept.id, expiresAt: kept.expiresAt.toISOString() } : null,
      names: plan.output.named.map(({ name }) => name),
      saved: await saveOutputs(context, maySave ? toSave : [], { run, params, directory, signal }),
    };
  };
  try {
    return await work({ directory, savesOutputs: toSave.length > 0, finish });
  } catch (error) {
    // If the commit may have succeeded despite the error, the rows are retained until they expire.
    const isRolledBack = error instanceof AssayError && error.code !== "unavailable";
    if (kept && isRolledBack) await discardOutput(context, kept).catch(() => {});
    throw error;
  } finally {
    await rm(directory, { recursive: true, force: true });
  }
}
