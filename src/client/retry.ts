// Repeats a request that failed for a transient reason, if repeating it cannot apply it twice.
import { setTimeout as sleep } from "node:timers/promises";
import { AssayError } from "../lib/errors.ts";

export const DEFAULT_RETRY_COUNT = 5;
const BASE_DELAY_MS = 100;
/** A longer `Retry-After` is reported to the caller instead of being waited for. */
const MAX_DELAY_MS = 60_000;

export interface RetryOptions {
  retryCount: number;
  /** Repeating the request has no further effect, even if the server has already applied it. */
  isIdempotent: boolean;
  signal: AbortSignal | undefined;
}

/** `Retry-After` contains either seconds or an HTTP date. */
export function parseRetryAfter({ headers }: Response): { retryAfterSeconds?: number } {
  const text = headers.get("retry-after") ?? "";
  const seconds = /^\d+$/.test(text) ? Number(text) : (Date.parse(text) - Date.now()) / 1000;
  return seconds >= 0 ? { retryAfterSeconds: seconds } : {};
}

/** A rate limit rejects a request before it has any effect. An error with a `runId` is the final result of that run. */
const isRetryable = ({ code, details }: AssayError, isIdempotent: boolean): boolean =>
  details.runId === undefined && (code === "rate_limited" || (code === "unavailable" && isIdempotent));

export async function withRetries<Result>(
  sendRequest: () => Promise<Result>,
  { retryCount, isIdempotent, signal }: RetryOptions,
): Promise<Result> {
  for (let attempt = 0; ; attempt += 1) {
    try {
      return await sendRequest();
    } catch (error) {
      if (!(error instanceof AssayError) || attempt >= retryCount || !isRetryable(error, isIdempotent)) throw error;
      const requestedMs = 1000 * Number(error.details.retryAfterSeconds ?? 0);
      if (requestedMs > MAX_DELAY_MS) throw error;
      const backoffMs = Math.min(BASE_DELAY_MS * 2 ** attempt, MAX_DELAY_MS);
      await sleep(requestedMs + backoffMs * (0.5 + Math.random() / 2), undefined, { signal });
    }
  }
}
