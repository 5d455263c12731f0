// The durable queue of runs. A job is one row of `jobs`, which one process at a time leases.
import type { Clock } from "../lib/clock.ts";
import { AssayError } from "../lib/errors.ts";
import type { Logger } from "../lib/log.ts";
import type { Config } from "../model/config.ts";
import type { Db } from "../store/db.ts";
import * as jobs from "../store/jobs.ts";
import type { Store } from "../store/open.ts";
import { findRun, hasEnded, type RunRow, saveRun } from "../store/runs.ts";
import { Attempt } from "./attempt.ts";
import { Leases } from "./leases.ts";
import { type AttemptResult, decideRetry } from "./retry-policy.ts";
import { WorkerPool } from "./worker-pool.ts";

const POLL_INTERVAL_MS = 500;

export interface JobPayload extends Pick<jobs.JobRow, "request" | "files"> {
  /** Copies the input files to the blob store, under the keys in `files`. */
  uploadFiles(): Promise<void>;
}

export interface ClaimedJob {
  job: jobs.JobRow;
  run: RunRow;
}

export interface JobHandler {
  executeJob(claimed: ClaimedJob, attempt: Attempt): Promise<unknown>;
  /** Converts what an attempt threw to the error that its run may show. */
  convertError(thrown: unknown): AssayError;
  /** Ends `run` in the transaction that ends its lease. Returns undefined if it had already ended. */
  saveFailedRun(tx: Db, run: RunRow, error: AssayError): Promise<RunRow | undefined>;
  /** Receives the result of `saveFailedRun` after the commit. */
  recordFailedRun(run: RunRow): void;
  deleteFile(key: string): Promise<unknown>;
}

interface Dependencies {
  config: Config;
  store: Store;
  log: Logger;
  clock: Clock;
}

const createLeaseExpiredError = () =>
  new AssayError("unavailable", "Storing the input took longer than the job's lease. Send it again.");

export class JobQueue implements AsyncDisposable {
  readonly #config: Config;
  readonly #store: Store;
  readonly #log: Logger;
  readonly #clock: Clock;
  readonly #leases: Leases;
  readonly #workers: WorkerPool<ClaimedJob>;
  #handler!: JobHandler;

  constructor({ config, store, log, clock }: Dependencies) {
    this.#config = config;
    this.#store = store;
    this.#log = log;
    this.#clock = clock;
    this.#leases = new Leases(store, log, config.ASSAY_LEASE_SECONDS);
    this.#workers = new WorkerPool({
      pollIntervalMs: POLL_INTERVAL_MS,
      claimTask: async (activeJobs) => (this.#hasCapacity(activeJobs) ? this.claimJob() : undefined),
      executeTask: (claimed) => this.executeJob(claimed),
      onClaimError: (err) => log.warn({ err }, "cannot claim jobs"),
    });
  }

  /** Every process calls this before any other method. One with the `api` role claims no jobs. */
  async start(handler: JobHandler): Promise<void> {
    this.#handler = handler;
    // An embedded store has one process, so any lease in it belongs to a process that has died.
    if (this.#store.kind === "embedded") await this.#reclaimLeases("all");
    if (this.#config.ASSAY_ROLE !== "api") this.#workers.start();
    this.wakeWorker();
  }

  /** Stops claiming, and returns this process's jobs to the queue. */
  async [Symbol.asyncDispose](): Promise<void> {
    await this.#workers.stop();
    await this.#leases.interruptAll();
  }

  wakeWorker(): void {
    this.#workers.wake();
  }

  async assertNotFull(db: Db = this.#store): Promise<void> {
    const limit = this.#config.ASSAY_MAX_QUEUED_RUNS;
    if ((await jobs.countJobs(db)) < limit) return;
    const message = `The queue is at its limit of ${limit} runs. Try again shortly.`;
    throw new AssayError("unavailable", message, { retryAfterSeconds: 10 });
  }

  async enqueue(run: RunRow, payload: JobPayload): Promise<void> {
    const lease = { runId: run.id, attempt: 0 };
    await this.#storeJob(lease, payload, (tx) => this.#makeAvailable(tx, lease, run));
    this.wakeWorker();
  }

  /** For a payload without files. It ignores the queue's limit. Call `wakeWorker` after the commit. */
  async enqueueInTransaction(tx: Db, run: RunRow, { request, files }: JobPayload): Promise<void> {
    const lease = { runId: run.id, attempt: 0 };
    await jobs.insertJob(tx, { ...lease, request, files }, this.#config.ASSAY_LEASE_SECONDS);
    await this.#makeAvailable(tx, lease, run);
  }

  /** Turns an `execution` that is in progress in this process into a job, without restarting it. */
  async adopt(run: RunRow, payload: JobPayload, attempt: Attempt, execution: Promise<unknown>) {
    const lease = { runId: run.id, attempt: 1 };
    await this.#storeJob(lease, payload, async (tx) => {
      // This waits if `execution` is saving the run, so it must come before the job's row is locked.
      if (!(await saveRun(tx, run))) throw new AssayError("conflict", `The run ${run.id} has already ended.`);
      const isLeased = await jobs.renewLease(tx, lease, this.#config.ASSAY_LEASE_SECONDS, attempt.progress);
      if (!isLeased) throw createLeaseExpiredError();
    });
    return { completion: this.#superviseAttempt(lease, attempt, execution) };
  }

  claimJob(): Promise<ClaimedJob | undefined> {
    return this.#store.transaction(async (tx) => {
      while (true) {
        const job = await jobs.leaseNextJob(tx, this.#config.ASSAY_LEASE_SECONDS);
        if (!job) return undefined;
        const isUnfinished = await jobs.setRunStartTime(tx, job.runId, this.#clock.now());
        if (isUnfinished) return { job, run: (await findRun(tx, job.runId)) as RunRow };
        await jobs.endLease(tx, job);
      }
    });
  }

  /** Never rejects. */
  executeJob(claimed: ClaimedJob): Promise<void> {
    const lease = { runId: claimed.job.runId, attempt: claimed.job.attempt };
    const attempt = new Attempt();
    this.#log.info(lease, "attempt begun");
    return this.#superviseAttempt(lease, attempt, this.#handler.executeJob(claimed, attempt));
  }

  /** Call it after the run is stored as cancelled. Another process notices at its next heartbeat. */
  async cancelJob(runId: string): Promise<void> {
    this.#leases.findAttempt(runId)?.cancel();
    await this.#deleteJobAndFiles(runId).catch((err) => this.#log.warn({ err, runId }, "job not deleted"));
  }

  /** Requeues jobs whose lease has expired, and deletes those that a crash left after their run had ended. */
  async recoverJobs(): Promise<void> {
    await this.#reclaimLeases("expired");
    for (const { runId, files } of await jobs.selectFinishedJobs(this.#store)) {
      await this.#deleteJobAndFiles(runId, files);
    }
  }

  /** A job that waits for a lock on its source uses no capacity. */
  #hasCapacity(activeJobs: ClaimedJob[]): boolean {
    const unblockedJobs = activeJobs.filter(({ run }) => !this.#leases.findAttempt(run.id)?.progress.lock);
    return unblockedJobs.length < this.#config.ASSAY_LARGE_RUNS;
  }

  /** Stores the job's row, then its files, then calls `commitRun`. If any step fails, nothing is retained. */
  async #storeJob(lease: jobs.Lease, payload: JobPayload, commitRun: (tx: Db) => Promise<void>): Promise<void> {
    const { request, files } = payload;
    const insertJob = async (tx: Db) => {
      await jobs.lockQueue(tx);
      await this.assertNotFull(tx);
      await jobs.insertJob(tx, { ...lease, request, files }, this.#config.ASSAY_LEASE_SECONDS);
    };
    if (files.length === 0) return this.#store.transaction((tx) => insertJob(tx).then(() => commitRun(tx)));

    await this.#store.transaction(insertJob);
    await this.#leases.hold(lease, new Attempt(), async () => {
      try {
        await payload.uploadFiles();
        await this.#store.transaction(commitRun);
      } catch (error) {
        await this.#deleteUncommittedJob(lease.runId, files).catch((err) => this.#log.warn({ err }, "job not deleted"));
        throw error;
      }
    });
  }

  async #makeAvailable(tx: Db, lease: jobs.Lease, run: RunRow): Promise<void> {
    if (!(await jobs.endLease(tx, lease))) throw createLeaseExpiredError();
    await saveRun(tx, run);
    await jobs.requeueJob(tx, run.id, 0);
  }

  /** A commit whose response was lost may have succeeded, in which case the job needs its files. */
  async #deleteUncommittedJob(runId: string, files: string[]): Promise<void> {
    const run = await this.#store.transaction(async (tx) => {
      await jobs.lockJob(tx, runId);
      return findRun(tx, runId);
    });
    if (!run || hasEnded(run)) await this.#deleteJobAndFiles(runId, files);
  }

  async #deleteJobAndFiles(runId: string, files?: string[]): Promise<void> {
    const keys = files ?? (await jobs.findJob(this.#store, runId))?.files ?? [];
    for (const key of keys) await this.#handler.deleteFile(key);
    await jobs.deleteJob(this.#store, runId);
  }

  #superviseAttempt(lease: jobs.Lease, attempt: Attempt, execution: Promise<unknown>): Promise<void> {
    return this.#leases.hold(lease, attempt, async () => {
      const result = await execution.then(
        (): AttemptResult => ({ kind: "completed" }),
        (thrown) => (attempt.isInterrupted ? ({ kind: "interrupted" } as const) : this.#reportFailure(lease, thrown)),
      );
      await this.#finalizeAttempt(lease, result);
    });
  }

  async #reportFailure(lease: jobs.Lease, thrown: unknown): Promise<AttemptResult> {
    const error = this.#handler.convertError(thrown);
    // Cancelling deletes a job's input, which can break an attempt that has not yet seen the cancellation.
    const isUnexpected =
      error.code === "internal" &&
      (await findRun(this.#store, lease.runId).catch(() => undefined))?.status !== "cancelled";
    this.#log[isUnexpected ? "error" : "info"]({ ...lease, err: error.cause }, "attempt failed");
    return { kind: "failed", error };
  }

  /** Never rejects: if the store is unavailable, `recoverJobs` finalizes the attempt once its lease has expired. */
  async #finalizeAttempt(lease: jobs.Lease, result: AttemptResult): Promise<void> {
    try {
      const { isFinished, failedRun } = await this.#store.transaction((tx) => this.#requeueOrFail(tx, lease, result));
      if (failedRun) this.#handler.recordFailedRun(failedRun);
      if (isFinished) await this.#deleteJobAndFiles(lease.runId);
      else this.wakeWorker();
    } catch (err) {
      this.#log.warn({ ...lease, err }, "attempt not finalized");
    }
  }

  /** A process that has lost `lease` changes nothing. */
  async #requeueOrFail(tx: Db, lease: jobs.Lease, result: AttemptResult) {
    const job = await jobs.endLease(tx, lease);
    if (!job) return { isFinished: false };
    const run = await findRun(tx, lease.runId);
    if (!run || hasEnded(run)) return { isFinished: true };

    const decision = decideRetry(job, result, this.#config.ASSAY_RETRY_SECONDS);
    if ("error" in decision) {
      return { isFinished: true, failedRun: await this.#handler.saveFailedRun(tx, run, decision.error) };
    }
    if (!(await jobs.setRunStartTime(tx, run.id, null))) return { isFinished: true };
    await jobs.requeueJob(tx, run.id, decision.delaySeconds, decision.retryState);
    return { isFinished: false };
  }

  async #reclaimLeases(scope: "all" | "expired"): Promise<void> {
    for (const lease of await jobs.selectLeases(this.#store, scope, this.#leases.listRunIds())) {
      this.#log.warn(lease, "job taken back");
      await this.#finalizeAttempt(lease, { kind: "crashed" });
    }
  }
}
