import { and, count, isNotNull, sql } from "drizzle-orm";
import type { Db } from "./db.ts";
import { deliveries } from "./schema/notify.ts";

/** Goes through the small `jobs` table, because `runs` has no index on `status`. */
export function countUnfinishedJobs(db: Db): Promise<{ status: string; count: number; oldest: Date }[]> {
  return db.rows(sql`
    select status, count(*) as count, min(created_at) as oldest from runs
    where id = any(array(select run_id from jobs)) and status in ('queued', 'running') group by status`);
}

export function countRetriedDeliveries(db: Db) {
  const { kind, dueAt, error } = deliveries;
  return db
    .select({ kind, count: count() })
    .from(deliveries)
    .where(and(isNotNull(dueAt), isNotNull(error)))
    .groupBy(kind);
}
