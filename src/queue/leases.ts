import type { Logger } from "../lib/log.ts";
import type { Db } from "../store/db.ts";
import { type Lease, renewLease } from "../store/jobs.ts";
import type { Attempt } from "./attempt.ts";

/** Also the longest that an attempt runs on after another process has cancelled its run. */
const HEARTBEAT_INTERVAL_MS = 500;

/** The job leases that this process holds. */
export class Leases {
  readonly #store: Db;
  readonly #log: Logger;
  readonly #leaseSeconds: number;
  readonly #byRunId = new Map<string, { attempt: Attempt; completion: Promise<unknown> }>();

  constructor(store: Db, log: Logger, leaseSeconds: number) {
    this.#store = store;
    this.#log = log;
    this.#leaseSeconds = leaseSeconds;
  }

  listRunIds(): string[] {
    return [...this.#byRunId.keys()];
  }

  findAttempt(runId: string): Attempt | undefined {
    return this.#byRunId.get(runId)?.attempt;
  }

  /** Renews `lease` until `work` ends. Each heartbeat stores the progress, and cancels `attempt` if the lease is lost. */
  hold<T>(lease: Lease, attempt: Attempt, work: () => Promise<T>): Promise<T> {
    let heartbeat: Promise<void> | undefined;
    const sendHeartbeat = async () => {
      try {
        if (!(await renewLease(this.#store, lease, this.#leaseSeconds, attempt.progress))) attempt.cancel();
      } catch (err) {
        this.#log.debug({ err, runId: lease.runId }, "lease not renewed");
      }
      heartbeat = undefined;
    };
    const timer = setInterval(() => {
      heartbeat ??= sendHeartbeat();
    }, HEARTBEAT_INTERVAL_MS);
    const completion = work().finally(() => {
      clearInterval(timer);
      if (this.findAttempt(lease.runId) === attempt) this.#byRunId.delete(lease.runId);
      return heartbeat;
    });
    this.#byRunId.set(lease.runId, { attempt, completion });
    return completion;
  }

  async interruptAll(): Promise<void> {
    const leased = [...this.#byRunId.values()];
    for (const { attempt } of leased) attempt.interrupt();
    await Promise.allSettled(leased.map(({ completion }) => completion));
  }
}
