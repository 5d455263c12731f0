import { integer, json, pgTable, text, uuid } from "drizzle-orm/pg-core";
import type { ErrorCode } from "../../lib/errors.ts";
import type { Progress } from "../../model/run-result.ts";
import type { ScheduleAlerts, ScheduleDefinition } from "../../model/schedule.ts";
import { bytes, instant } from "./columns.ts";

export type JobProgress = Omit<Progress, "phase"> & {
  phase: Progress["phase"] | "waiting" | "saving";
  /** The lock on a source's table that the run is waiting for. */
  lock?: string | undefined;
};

/**
 * Holds what another process needs to finish a run. The row is written before its files and deleted after them, so
 * no file is orphaned. It is also written before its run, and so has no foreign key.
 */
export const jobs = pgTable("jobs", {
  runId: uuid().primaryKey(),
  /** Encrypted, as it holds parameters and small inputs. */
  request: bytes().notNull(),
  /** The blob store keys of its input files. */
  files: json().$type<string[]>().notNull(),
  /** The fencing token: each claim increments it, so a process that lost its lease cannot update the job. */
  attempt: integer().notNull().default(0),
  /** Jobs are claimed in this order, and not before this time. It and `leaseUntil` use the store's clock. */
  availableAt: instant().notNull().defaultNow(),
  /** Null while no process holds the lease. */
  leaseUntil: instant(),
  failures: integer().notNull().default(0),
  crashes: integer().notNull().default(0),
  lastError: json().$type<{ code: ErrorCode; message: string }>(),
  progress: json().$type<JobProgress>(),
});

export const schedules = pgTable("schedules", {
  id: text().primaryKey(),
  ruleset: text().notNull(),
  definition: json().$type<ScheduleDefinition>().notNull(),
  /** Null if the schedule is paused, or its last window has passed. */
  nextAt: instant(),
  lastRunId: uuid(),
  /** The run that it has started and has not yet seen end. */
  openRunId: uuid(),
  /** The durations of its latest successful runs. */
  durationsMs: json().$type<number[]>().notNull(),
  troubles: json().$type<ScheduleAlerts>().notNull(),
  updatedAt: instant().notNull(),
  updatedBy: text().notNull(),
});
