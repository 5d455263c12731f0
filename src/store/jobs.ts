import { and, eq, getTableColumns, inArray, isNotNull, isNull, lt, lte, notInArray, or, sql } from "drizzle-orm";
import type { Db } from "./db.ts";
import { type JobProgress, jobs } from "./schema/jobs.ts";
import { runs } from "./schema/runs.ts";

const { request: _request, ...stateColumns } = getTableColumns(jobs);

export type JobRow = typeof jobs.$inferSelect;
export type JobState = Omit<JobRow, "request">;
export type RetryState = Pick<JobRow, "failures" | "crashes" | "lastError">;
export type Lease = Pick<JobRow, "runId" | "attempt">;

const isUnfinished = inArray(runs.status, ["queued", "running"]);
const buildFutureTime = (seconds: number) => sql`clock_timestamp() + make_interval(secs => ${seconds})`;
const isLeased = ({ runId, attempt }: Lease) =>
  and(eq(jobs.runId, runId), eq(jobs.attempt, attempt), isNotNull(jobs.leaseUntil));

export function countJobs(db: Db): Promise<number> {
  return db.rows<{ count: number }>(sql`select count(*) from ${jobs}`).then(([row]) => row?.count ?? 0);
}

/** Holds an advisory lock until commit, so concurrent inserts cannot exceed `ASSAY_MAX_QUEUED_RUNS`. */
export async function lockQueue(tx: Db): Promise<void> {
  await tx.raw("select pg_advisory_xact_lock(hashtext('assay jobs'))");
}

/** A machine that loses power closes no socket, and by default its transaction would keep its locks for hours. */
export async function enableTcpKeepalive(tx: Db): Promise<void> {
  await tx.raw(`set local tcp_keepalives_idle = 15; set local tcp_keepalives_interval = 5;
    set local tcp_keepalives_count = 3; set local tcp_user_timeout = '30s'`);
}

export async function insertJob(
  db: Db,
  job: Pick<JobRow, "runId" | "request" | "files" | "attempt">,
  leaseSeconds: number,
): Promise<void> {
  await db.insert(jobs).values({ ...job, leaseUntil: buildFutureTime(leaseSeconds) });
}

export async function findJob(db: Db, runId: string): Promise<JobState | undefined> {
  const [job] = await db.select(stateColumns).from(jobs).where(eq(jobs.runId, runId));
  return job;
}

/** Waits for any transaction that is updating the job. */
export async function lockJob(tx: Db, runId: string): Promise<void> {
  await tx.select({ runId: jobs.runId }).from(jobs).where(eq(jobs.runId, runId)).for("update");
}

export async function deleteJob(db: Db, runId: string): Promise<void> {
  await db.delete(jobs).where(eq(jobs.runId, runId));
}

/** Leases the available job that has waited longest. Concurrent transactions skip each other's jobs. */
export async function leaseNextJob(tx: Db, seconds: number): Promise<JobRow | undefined> {
  // The cast rounds as the column does, so a job is available in the millisecond in which it was enqueued.
  const isAvailable = lte(jobs.availableAt, sql`clock_timestamp()::timestamptz(3)`);
  const hasUnfinishedRun = sql`exists (select from ${runs} where ${runs.id} = ${jobs.runId} and ${isUnfinished})`;
  const nextRunId = tx
    .select({ runId: jobs.runId })
    .from(jobs)
    .where(and(isNull(jobs.leaseUntil), isAvailable, hasUnfinishedRun))
    .orderBy(jobs.availableAt, jobs.runId)
    .limit(1)
    .for("update", { skipLocked: true });
  const [job] = await tx
    .update(jobs)
    .set({ attempt: sql`${jobs.attempt} + 1`, leaseUntil: buildFutureTime(seconds), progress: { phase: "reading" } })
    .where(eq(jobs.runId, nextRunId))
    .returning();
  return job;
}

/** Returns false if the lease was lost or the run was cancelled. */
export async function renewLease(db: Db, lease: Lease, seconds: number, progress: JobProgress): Promise<boolean> {
  const isNotCancelled = sql`not exists (select from ${runs} where id = ${lease.runId} and status = 'cancelled')`;
  const renewed = await db
    .update(jobs)
    .set({ leaseUntil: buildFutureTime(seconds), progress })
    .where(and(isLeased(lease), isNotCancelled))
    .returning({ runId: jobs.runId });
  return renewed.length > 0;
}

/** Returns undefined if the lease had already ended. */
export async function endLease(db: Db, lease: Lease): Promise<JobState | undefined> {
  const [job] = await db
    .update(jobs)
    .set({ leaseUntil: null, progress: null })
    .where(isLeased(lease))
    .returning(stateColumns);
  return job;
}

/** Moves the job to the end of the queue, `delaySeconds` from now. */
export async function requeueJob(db: Db, runId: string, delaySeconds: number, retryState?: RetryState): Promise<void> {
  await db
    .update(jobs)
    .set({ ...retryState, availableAt: buildFutureTime(delaySeconds) })
    .where(eq(jobs.runId, runId));
}

/** Marks the run as running, or as queued if `startedAt` is null. Returns false if it has ended or was never stored. */
export async function setRunStartTime(db: Db, runId: string, startedAt: Date | null): Promise<boolean> {
  const marked = await db
    .update(runs)
    .set({ status: startedAt ? "running" : "queued", startedAt })
    .where(and(eq(runs.id, runId), isUnfinished))
    .returning({ id: runs.id });
  return marked.length > 0;
}

export function selectLeases(db: Db, scope: "all" | "expired", excludedRunIds: string[]): Promise<Lease[]> {
  const isInScope = scope === "all" ? isNotNull(jobs.leaseUntil) : lt(jobs.leaseUntil, sql`clock_timestamp()`);
  return db
    .select({ runId: jobs.runId, attempt: jobs.attempt })
    .from(jobs)
    .where(and(isInScope, notInArray(jobs.runId, excludedRunIds)));
}

/** Unleased jobs whose run has ended or was never stored. */
export function selectFinishedJobs(db: Db): Promise<Pick<JobRow, "runId" | "files">[]> {
  return db
    .select({ runId: jobs.runId, files: jobs.files })
    .from(jobs)
    .leftJoin(runs, eq(runs.id, jobs.runId))
    .where(and(isNull(jobs.leaseUntil), or(isNull(runs.id), sql`not ${isUnfinished}`)));
}
