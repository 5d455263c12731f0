// A job's progress is read from the store, so any process can report it.
import { setTimeout } from "node:timers/promises";
import { findJob } from "../../store/jobs.ts";
import { findRun, hasEnded, type RunRow } from "../../store/runs.ts";
import type { Context } from "../context.ts";

const POLL_INTERVAL_MS = 250;

/** Returns undefined once the run has ended. */
export async function findProgress({ store }: Context, run: RunRow) {
  const job = hasEnded(run) ? undefined : await findJob(store, run.id);
  return job && { ...(job.progress ?? { phase: "waiting" as const }), attempt: job.attempt, lastError: job.lastError };
}

/** Yields the run's current state until it has ended, `signal` aborts or the process shuts down. */
export async function* watchRun(context: Context, initial: RunRow, signal: AbortSignal): AsyncGenerator<RunRow> {
  for (let run: RunRow | undefined = initial; run; run = await findRun(context.store, initial.id)) {
    yield run;
    if (hasEnded(run) || signal.aborted || context.runWatchers.isClosing) return;
    await setTimeout(POLL_INTERVAL_MS);
  }
}
