// Orders changes against lists by when the changes became visible, so that `unchangedSince` is exact.
import { type SQL, sql } from "drizzle-orm";
import type { Db } from "../db.ts";
import { bindTime, openingId } from "./sql.ts";

/** The first key of the advisory locks that committing transactions hold. The second is the backend's process id. */
const COMMIT_LOCK_CLASS = sql.raw("1634956153");

/** The lock is taken before `clock` is read and held until commit, which `waitForCommits` relies on. */
export async function recordCommit(tx: Db, id: string, clock: { now(): Date }): Promise<void> {
  await tx.rows(sql`select pg_advisory_xact_lock(${COMMIT_LOCK_CLASS}, pg_backend_pid())`);
  await tx.rows(sql`insert into anomaly_commits values (${id}, ${bindTime(clock.now())})`);
}

/** Waits for transactions that have recorded their commit time. A later query sees every change recorded before the call. */
export async function waitForCommits(db: Db): Promise<void> {
  await db.rows(sql`
    select pg_advisory_xact_lock_shared(${COMMIT_LOCK_CLASS}, objid::integer) from pg_locks
    where locktype = 'advisory' and classid = ${COMMIT_LOCK_CLASS} and objsubid = 2 and mode = 'ExclusiveLock' and granted
      and database = (select oid from pg_database where datname = current_database())`);
}

/** When the revision of anomaly `a` became visible. Without a commit row, the time of its last event stands in. */
export const changedAt: SQL = sql`coalesce(
  (select committed_at from anomaly_commits where id = coalesce(a.commit_id,
    (select commit_id from anomaly_openings where id = ${openingId} and a.revision = 1))),
  (select max(at) from anomaly_events where anomaly_id = a.id and type <> 'commented'),
  a.first_seen_at)`;

export async function deleteCommitsBefore(db: Db, limit: Date): Promise<void> {
  await db.rows(sql`delete from anomaly_commits where committed_at < ${bindTime(limit)}`);
}
