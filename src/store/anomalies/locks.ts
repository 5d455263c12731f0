import { sql } from "drizzle-orm";
import { unwrapQueryError } from "../../lib/log.ts";
import { DeadlockError, StoreError } from "../connection.ts";
import type { Db } from "../db.ts";

const buildLockKey = (name: string) => sql`hashtextextended(${name}, 0)`;

/** Holds the lock until commit. With `isExclusive`, the run and the dataset's other runs wait for each other. */
export async function lockDataset(tx: Db, ruleset: string, dataset: string, isExclusive: boolean): Promise<void> {
  const [rulesetLock, datasetLock] = [`ruleset ${ruleset}`, `dataset ${ruleset} ${dataset}`];
  // A suspended run's staged anomalies would collide with another run's, so its lock is always exclusive.
  tx.scheduler?.lock(rulesetLock, false);
  tx.scheduler?.lock(datasetLock, true);
  const lock = sql.raw(isExclusive ? "pg_advisory_xact_lock" : "pg_advisory_xact_lock_shared");
  await tx.rows(sql`
    select pg_advisory_xact_lock_shared(${buildLockKey(rulesetLock)}), ${lock}(${buildLockKey(datasetLock)})`);
}

/** Until the transaction ends, a statement fails when it has waited `timeoutMs` for a lock. */
export async function setLockTimeout(tx: Db, timeoutMs: number): Promise<void> {
  await tx.raw("select set_config('lock_timeout', $1, true)", [String(timeoutMs)]);
}

/** Waits until no run of the ruleset is writing anomalies, and blocks new ones until commit. */
export async function lockRuleset(tx: Db, ruleset: string): Promise<void> {
  const name = `ruleset ${ruleset}`;
  tx.scheduler?.lock(name, true);
  await tx.rows(sql`select pg_advisory_xact_lock(${buildLockKey(name)})`);
}

const MAX_ATTEMPTS = 20;

const isDuplicateAnomalyError = (error: unknown): boolean =>
  error instanceof StoreError && error.code === "23505" && error.message.includes("anomalies_pkey");

/**
 * Runs a transaction or savepoint that writes anomalies. Partial runs and triage actions run concurrently, so two may
 * insert the same anomaly or deadlock. The one that fails is retried, and then sees the other's writes.
 */
export async function retryOnWriteConflict<Result>(
  db: Db,
  work: (tx: Db, hasDeadlocked: boolean) => Promise<Result>,
): Promise<Result> {
  let hasDeadlocked = false;
  for (let attempt = 1; ; attempt += 1) {
    try {
      return await db.transaction((tx) => work(tx, hasDeadlocked));
    } catch (error) {
      const cause = unwrapQueryError(error);
      if (attempt === MAX_ATTEMPTS || !(cause instanceof DeadlockError || isDuplicateAnomalyError(cause))) throw error;
      hasDeadlocked ||= cause instanceof DeadlockError;
    }
  }
}
