// Starts the runs of schedules, and follows each to its end.
import { isDeepStrictEqual } from "node:util";
import { getScheduleSubmitter, type RunRequest, toSubmittedSource } from "../../model/run-request.ts";
import type { ScheduleAlerts, ScheduleDefinition, Source } from "../../model/schedule.ts";
import {
  DURATION_HISTORY_LENGTH,
  formatFailureAlert,
  formatLateAlert,
  formatOverlapAlert,
  formatSlowAlert,
} from "../../schedules/alerts.ts";
import { getNextTick } from "../../schedules/timing.ts";
import type { Db } from "../../store/db.ts";
import { findRun, hasEnded } from "../../store/runs.ts";
import { type ScheduleRow, selectActiveSchedules } from "../../store/schedules.ts";
import { systemPrincipal } from "../access.ts";
import type { Context } from "../context.ts";
import type { Ruleset } from "../library/types.ts";
import { toPublicError } from "../public-error.ts";
import { encodeJobPayload } from "../runs/job-payload.ts";
import { type PreparedRun, prepareRun } from "../runs/prepare.ts";
import { changeSchedule, findMaintainer } from "./change.ts";

export function buildScheduledRequest(id: string, definition: ScheduleDefinition): RunRequest {
  const { cron: _cron, windows: _windows, paused: _paused, source, tables = {}, ...options } = definition;
  const toTableEntry = ([name, table]: [string, Source]) => [name, toSubmittedSource(table)];
  return {
    ...options,
    data: source && toSubmittedSource(source),
    tables: Object.fromEntries(Object.entries(tables).map(toTableEntry)),
    ownDataset: id,
  };
}

/** With `ruleset` it only validates the definition against that ruleset, and registers no dataset. */
export function prepareScheduled(
  context: Context,
  id: string,
  definition: ScheduleDefinition,
  ruleset?: Ruleset,
): Promise<PreparedRun> {
  const submitter = { ...systemPrincipal, id: getScheduleSubmitter(id) };
  return prepareRun(context, submitter, { ...buildScheduledRequest(id, definition), track: ruleset && false }, ruleset);
}

/** An alert whose value in `changes` is `undefined` is cleared. */
function withAlerts(
  schedule: ScheduleRow,
  changes: { [Kind in keyof ScheduleAlerts]: string | undefined },
): ScheduleRow {
  const troubles = Object.entries({ ...schedule.troubles, ...changes }).filter(([, message]) => message);
  return { ...schedule, troubles: Object.fromEntries(troubles) };
}

/** Returns the schedule, updated for the current state of its open run. */
export async function updateForOpenRun(tx: Db, schedule: ScheduleRow, now: Date): Promise<ScheduleRow> {
  const run = schedule.openRunId && (await findRun(tx, schedule.openRunId));
  if (!run) return { ...schedule, openRunId: null };
  const elapsedMs = (run.finishedAt ?? now).getTime() - run.createdAt.getTime();
  const slow = formatSlowAlert(schedule, run.createdAt, elapsedMs);
  if (!hasEnded(run)) {
    const missed = run.status === "queued" ? formatLateAlert(schedule, run.createdAt, now) : undefined;
    return withAlerts(schedule, { ...(slow && { slow }), ...(missed && { missed }) });
  }
  const closed = { ...schedule, openRunId: null };
  if (run.error) return withAlerts(closed, { failed: formatFailureAlert(schedule, run.createdAt, run.error.message) });
  const durationsMs = [...schedule.durationsMs, elapsedMs].slice(-DURATION_HISTORY_LENGTH);
  return withAlerts({ ...closed, durationsMs }, { failed: undefined, slow });
}

export async function startRun(context: Context, tx: Db, schedule: ScheduleRow, prepared: PreparedRun) {
  await context.queue.enqueueInTransaction(tx, prepared.run, encodeJobPayload(context, prepared));
  return { ...schedule, openRunId: prepared.run.id, lastRunId: prepared.run.id };
}

/** One run covers all the ticks that have passed. */
async function fireTick(context: Context, tx: Db, schedule: ScheduleRow, tick: Date, prepared: PreparedRun | Error) {
  const now = context.clock.now();
  const moved = { ...schedule, nextAt: getNextTick(schedule.definition, now > tick ? now : tick) };
  if (schedule.openRunId) return withAlerts(moved, { missed: formatOverlapAlert(schedule, tick) });
  const updated = withAlerts(moved, { missed: formatLateAlert(schedule, tick, now) });
  if (prepared instanceof Error)
    return withAlerts(updated, { failed: formatFailureAlert(schedule, tick, prepared.message) });
  return startRun(context, tx, updated, prepared);
}

async function processSchedule(context: Context, polled: ScheduleRow, now: Date, mayFire: boolean): Promise<void> {
  const tick = polled.nextAt && polled.nextAt <= now ? polled.nextAt : undefined;
  const prepared =
    tick && mayFire
      ? await prepareScheduled(context, polled.id, polled.definition).catch((thrown) => {
          const publicError = toPublicError(thrown);
          // The tick stays due, so the next poll retries it.
          if (publicError.code === "unavailable") throw publicError;
          context.log.warn({ err: publicError.cause, schedule: polled.id }, "scheduled run refused");
          return publicError;
        })
      : undefined;
  await changeSchedule(context, polled.id, await findMaintainer(context, polled.ruleset), async (locked, tx) => {
    // Another process has been here first, or the schedule was replaced meanwhile.
    if (!locked || !isDeepStrictEqual(locked, polled)) return locked;
    const schedule = await updateForOpenRun(tx, locked, now);
    if (tick && prepared) return fireTick(context, tx, schedule, tick, prepared);
    const missed = tick && formatLateAlert(schedule, tick, now);
    return missed ? withAlerts(schedule, { missed }) : schedule;
  });
  if (prepared) context.queue.wakeWorker();
}

async function processSchedules(context: Context, mayFire: boolean): Promise<void> {
  const now = context.clock.now();
  for (const schedule of await selectActiveSchedules(context.store, now)) {
    await processSchedule(context, schedule, now, mayFire).catch((err) =>
      context.log.warn({ err, schedule: schedule.id }, "schedule not tended"),
    );
  }
}

export const runDueSchedules = (context: Context) => processSchedules(context, true);

/** An API process starts no runs, but it detects the ticks that no worker has taken. */
export const watchSchedules = (context: Context) => processSchedules(context, false);
