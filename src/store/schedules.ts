import { and, eq, gt, inArray, isNotNull, lte, or } from "drizzle-orm";
import type { Db } from "./db.ts";
import { schedules } from "./schema/jobs.ts";

export type ScheduleRow = typeof schedules.$inferSelect;

export async function findSchedule(db: Db, id: string): Promise<ScheduleRow | undefined> {
  const [schedule] = await db.select().from(schedules).where(eq(schedules.id, id));
  return schedule;
}

/** Locks the schedule's id until commit, whether or not the schedule exists, and returns the schedule. */
export async function lockSchedule(tx: Db, id: string): Promise<ScheduleRow | undefined> {
  await tx.raw("select pg_advisory_xact_lock(hashtextextended($1, 0))", [`schedule ${id}`]);
  return findSchedule(tx, id);
}

export async function saveSchedule(db: Db, schedule: ScheduleRow): Promise<void> {
  await db.insert(schedules).values(schedule).onConflictDoUpdate({ target: schedules.id, set: schedule });
}

export async function removeSchedule(db: Db, id: string): Promise<void> {
  await db.delete(schedules).where(eq(schedules.id, id));
}

export function selectSchedules(
  db: Db,
  filter: { ruleset: string | undefined; rulesets: string[] | null; aboveId: string | undefined },
  limit: number,
): Promise<ScheduleRow[]> {
  const conditions = and(
    filter.ruleset === undefined ? undefined : eq(schedules.ruleset, filter.ruleset),
    filter.rulesets ? inArray(schedules.ruleset, filter.rulesets) : undefined,
    filter.aboveId === undefined ? undefined : gt(schedules.id, filter.aboveId),
  );
  return db.select().from(schedules).where(conditions).orderBy(schedules.id).limit(limit);
}

/** Returns the schedules that are due or have an unfinished run. */
export function selectActiveSchedules(db: Db, now: Date): Promise<ScheduleRow[]> {
  const isActive = or(lte(schedules.nextAt, now), isNotNull(schedules.openRunId));
  return db.select().from(schedules).where(isActive).orderBy(schedules.nextAt);
}
