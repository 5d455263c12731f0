// Connects the job queue to the execution of runs.
import { mkdtempDisposable } from "node:fs/promises";
import { join } from "node:path";
import type { Attempt } from "../../queue/attempt.ts";
import type { ClaimedJob, JobHandler } from "../../queue/job-queue.ts";
import { getBlobStore } from "../blob-store.ts";
import type { Context } from "../context.ts";
import { loadRuleset } from "../library/rulesets.ts";
import { toPublicError } from "../public-error.ts";
import { executeRun } from "./execute.ts";
import { resolveRunInputs } from "./inputs.ts";
import { decodeJobPayload } from "./job-payload.ts";
import { saveFailedRun } from "./persist.ts";

async function executeJob(context: Context, { job, run }: ClaimedJob, attempt: Attempt): Promise<void> {
  await using directory = await mkdtempDisposable(join(context.scratchDirectory, "job-"));
  const request = await decodeJobPayload(context, job, directory.path, attempt.signal);
  const ruleset = await loadRuleset(context, run.ruleset, run.version, run.uses);
  const inputs = resolveRunInputs(request, ruleset.plan.outline, context.config.connections);
  await executeRun(context, { run, request, ruleset, inputs, isJob: true }, attempt);
}

export function createJobHandler(context: Context): JobHandler {
  return {
    executeJob: (claimed, attempt) => executeJob(context, claimed, attempt),
    convertError: toPublicError,
    saveFailedRun: (tx, run, error) => saveFailedRun(context, tx, run, error),
    recordFailedRun: (run) => context.metrics.recordRun(run),
    deleteFile: (key) => getBlobStore(context, "uploads").delete(key),
  };
}
