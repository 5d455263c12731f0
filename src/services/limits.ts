// Per-process admission limits. A request over a limit is rejected with a time to retry after.
import { LRUCache } from "lru-cache";
import type { Clock } from "../lib/clock.ts";
import { AssayError } from "../lib/errors.ts";
import type { Principal } from "./access.ts";

/** A token bucket for each key, which holds one second of requests. */
export class RateLimiter {
  readonly #buckets = new LRUCache<string, { tokens: number; filledAt: number }>({ max: 10_000 });
  readonly #defaultRate: number;
  readonly #clock: Clock;

  constructor(defaultRate: number, clock: Clock) {
    this.#defaultRate = defaultRate;
    this.#clock = clock;
  }

  consumeToken(principal: Principal): void {
    const rate = principal.requestsPerSecond ?? this.#defaultRate;
    const now = this.#clock.now().getTime();
    const { tokens = rate, filledAt = now } = this.#buckets.get(principal.id) ?? {};
    const available = Math.min(rate, tokens + (Math.max(0, now - filledAt) * rate) / 1000);
    if (available < 1) throw new AssayError("rate_limited", `This key is limited to ${rate} requests a second.`);
    this.#buckets.set(principal.id, { tokens: available - 1, filledAt: now });
  }
}

/** Limits the concurrent requests that carry data, each counted from before its upload until its response. */
export class RunLimiter {
  readonly #maxCount: number;
  #activeCount = 0;

  constructor(maxCount: number) {
    this.#maxCount = maxCount;
  }

  async withSlot<T>(work: () => Promise<T>): Promise<T> {
    if (this.#activeCount >= this.#maxCount) {
      const message = `The service already has ${this.#activeCount} runs in hand. Try again shortly.`;
      throw new AssayError("unavailable", message, { retryAfterSeconds: 2 });
    }
    this.#activeCount += 1;
    try {
      return await work();
    } finally {
      this.#activeCount -= 1;
    }
  }
}
