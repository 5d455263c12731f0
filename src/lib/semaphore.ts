import { AssayError } from "./errors.ts";

/** How many runs may wait for a connection or a child process. */
export const MAX_WAITING_RUNS = 1000;

/** Grants a fixed number of permits, first in, first out. With one permit it is a mutex. */
export class Semaphore {
  #permitCount: number;
  readonly #maxWaiterCount: number;
  readonly #waiters = new Set<() => void>();

  constructor(permitCount: number, maxWaiterCount = Infinity) {
    this.#permitCount = permitCount;
    this.#maxWaiterCount = maxWaiterCount;
  }

  get isLocked(): boolean {
    return this.#permitCount === 0;
  }

  /** `signal` cancels only the wait. A permit that was granted is held until `release`. */
  async acquire(signal?: AbortSignal): Promise<void> {
    signal?.throwIfAborted();
    if (!this.isLocked) {
      this.#permitCount -= 1;
      return;
    }
    if (this.#waiters.size >= this.#maxWaiterCount)
      throw new AssayError("unavailable", "Too many runs are waiting. Try again shortly.");
    const { promise, resolve, reject } = Promise.withResolvers<void>();
    const cancel = (): void => {
      this.#waiters.delete(resolve);
      reject(signal?.reason);
    };
    this.#waiters.add(resolve);
    signal?.addEventListener("abort", cancel);
    await promise.finally(() => signal?.removeEventListener("abort", cancel));
  }

  release(): void {
    const [next] = this.#waiters;
    if (next && this.#waiters.delete(next)) next();
    else this.#permitCount += 1;
  }

  async runExclusive<Result>(work: () => Promise<Result>): Promise<Result> {
    await this.acquire();
    try {
      return await work();
    } finally {
      this.release();
    }
  }
}
