// Batches work that has a high fixed cost. One batch is processed at a time, while the next collects members.
import { setTimeout } from "node:timers/promises";

export interface Batch<Member, Result> {
  members: Member[];
  result: Promise<Result>;
}

interface BatcherOptions<Member> {
  isFull(members: Member[]): boolean;
  /** After this time, a batch stops waiting for the previous batch. */
  timeoutMs?: number;
}

export class Batcher<Member, Result> {
  readonly #options: BatcherOptions<Member>;
  readonly #latest = new Map<string, Batch<Member, Result> & { isOpen: boolean }>();

  constructor(options: BatcherOptions<Member>) {
    this.#options = options;
  }

  /** Adds `member` to the open batch for `key`. Only the first member's `processBatch` is called. */
  join(key: string, member: Member, processBatch: (members: Member[]) => Promise<Result>): Batch<Member, Result> {
    const { isFull, timeoutMs } = this.#options;
    const previous = this.#latest.get(key);
    if (previous?.isOpen && !isFull(previous.members)) {
      previous.members.push(member);
      return previous;
    }
    const waits: Promise<unknown>[] = [Promise.allSettled([previous?.result])];
    if (previous && timeoutMs) waits.push(setTimeout(timeoutMs));
    const result = Promise.race(waits)
      .then(() => {
        batch.isOpen = false;
        return processBatch(batch.members);
      })
      .finally(() => this.#latest.get(key) === batch && this.#latest.delete(key));
    const batch: Batch<Member, Result> & { isOpen: boolean } = { members: [member], result, isOpen: true };
    this.#latest.set(key, batch);
    return batch;
  }
}
