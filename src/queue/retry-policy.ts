import { AssayError, type ErrorCode } from "../lib/errors.ts";
import type { JobState, RetryState } from "../store/jobs.ts";

const MAX_FAILURES = 4;
/** Crashes have their own limit, so that an input that kills its worker cannot do so forever. */
const MAX_CRASHES = 10;
const BACKOFF_FACTOR = 3;
const TRANSIENT_CODES: ErrorCode[] = ["source_unavailable", "unavailable"];

export type AttemptResult = { kind: "completed" | "interrupted" | "crashed" } | { kind: "failed"; error: AssayError };

export type RetryDecision = { error: AssayError } | { delaySeconds: number; retryState: RetryState };

/** Decides whether a job whose run is still unfinished fails or is retried. An interruption counts toward no limit. */
export function decideRetry(job: JobState, result: AttemptResult, baseDelaySeconds: number): RetryDecision {
  const failures = job.failures + Number(result.kind === "failed");
  const crashes = job.crashes + Number(result.kind === "crashed");
  const { code, message } =
    result.kind === "failed" ? result.error : new AssayError("unavailable", "The process that had the run stopped.");
  if (!TRANSIENT_CODES.includes(code) || failures >= MAX_FAILURES || crashes >= MAX_CRASHES) {
    return { error: new AssayError(code, job.attempt > 1 ? `${message} It was tried ${job.attempt} times.` : message) };
  }
  const delaySeconds = result.kind === "failed" ? baseDelaySeconds * BACKOFF_FACTOR ** job.failures : 0;
  return { delaySeconds, retryState: { failures, crashes, lastError: { code, message } } };
}
