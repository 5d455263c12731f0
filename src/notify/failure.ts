// Delivery errors and retry scheduling.
import { DAY_MS } from "../model/anomaly-filter.ts";

export const SEND_TIMEOUT_MS = 15_000;

export const FIRST_RETRY_SECONDS = 5;

/** The maximum delay for a target that signals overload without `Retry-After`. */
const MAX_THROTTLE_MS = 60_000;

export interface RetryPolicy {
  maxAgeDays: number;
  maxBackoffSeconds: number;
  /** Each backoff is shortened by a random fraction of up to this ratio. */
  jitterRatio: number;
}

/** A digest is superseded by the next day's. */
export const DIGEST_RETRIES: RetryPolicy = { maxAgeDays: 1, maxBackoffSeconds: 900, jitterRatio: 0 };

/** Standard Webhooks advises retries over several days, with jitter. */
export const WEBHOOK_RETRIES: RetryPolicy = { maxAgeDays: 3, maxBackoffSeconds: 4 * 3600, jitterRatio: 0.2 };

type ErrorDetails = Partial<Pick<DeliveryError, "isFinal" | "isOverload" | "retryAfterSeconds" | "code">>;

/** The API exposes `message`, so it must contain no secret and no free text from the receiver. */
export class DeliveryError extends Error {
  /** The error is permanent: a retry cannot succeed without a configuration change. */
  readonly isFinal: boolean;
  /** The receiver is overloaded, so the other deliveries to it wait too. */
  readonly isOverload: boolean;
  readonly retryAfterSeconds: number | undefined;
  readonly code: string | undefined;

  constructor(message: string, details: ErrorDetails = {}) {
    super(message);
    this.name = "DeliveryError";
    this.isFinal = details.isFinal ?? false;
    this.isOverload = details.isOverload ?? false;
    this.retryAfterSeconds = details.retryAfterSeconds;
    this.code = details.code;
  }
}

/**
 * Returns when the delivery is retried, and until when its whole lane is held, or undefined if it is not retried.
 * The backoff triples with each attempt, and is never shorter than `Retry-After`.
 */
export function scheduleRetry(
  error: DeliveryError,
  { attempts, createdAt }: { attempts: number; createdAt: Date },
  { maxAgeDays, maxBackoffSeconds, jitterRatio }: RetryPolicy,
  now: Date,
): { dueAt: Date; heldUntil: Date | null } | undefined {
  if (error.isFinal || now.getTime() - createdAt.getTime() >= maxAgeDays * DAY_MS) return undefined;
  const backoffSeconds = Math.min(FIRST_RETRY_SECONDS * 3 ** (attempts - 1), maxBackoffSeconds);
  const backoffMs = backoffSeconds * 1000 * (1 - jitterRatio * Math.random());
  const throttleMs = error.isOverload ? Math.min(backoffMs, MAX_THROTTLE_MS) : 0;
  const holdMs = error.retryAfterSeconds ? Math.min(error.retryAfterSeconds * 1000, DAY_MS) : throttleMs;
  const addToNow = (ms: number) => new Date(now.getTime() + ms);
  return { dueAt: addToNow(Math.max(backoffMs, holdMs)), heldUntil: holdMs > 0 ? addToNow(holdMs) : null };
}
