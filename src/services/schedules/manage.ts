import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { selectRules } from "../../engine/resolve/selection.ts";
import { AssayError } from "../../lib/errors.ts";
import type { ScheduleDefinition, Timing } from "../../model/schedule.ts";
import { checkTiming, getNextTick } from "../../schedules/timing.ts";
import type { Db } from "../../store/db.ts";
import { findSchedule, type ScheduleRow, selectSchedules } from "../../store/schedules.ts";
import { authorize, canAccessRuleset, type Principal, type Role } from "../access.ts";
import type { Context } from "../context.ts";
import { previewRuleset } from "../library/rulesets.ts";
import type { Candidate } from "../library/view.ts";
import { buildPage, decodeCursor, type PageRequest } from "../paging.ts";
import { authorizeRunSources } from "../runs/authorize-sources.ts";
import { getCoverageWarning } from "../runs/datasets.ts";
import { presentRun, type Run } from "../runs/present.ts";
import { refreshMarks } from "../sensitivity/redactions.ts";
import { changeSchedule } from "./change.ts";
import { prepareScheduled, startRun, updateForOpenRun } from "./fire.ts";

function presentSchedule({ id, definition, nextAt, lastRunId, troubles, updatedAt, updatedBy }: ScheduleRow) {
  return { id, ...definition, nextAt, lastRunId, troubles, updatedAt, updatedBy };
}

function authorizeSchedules(principal: Principal, role: Role, ruleset?: string): void {
  authorize(principal, role, ruleset);
  if (principal.owners) {
    throw new AssayError("forbidden", "A schedule checks every owner's rows, and this key is limited to some owners.");
  }
}

function requireAccessibleSchedule(principal: Principal, id: string, schedule: ScheduleRow | undefined): ScheduleRow {
  if (schedule && canAccessRuleset(principal, schedule.ruleset)) return schedule;
  throw new AssayError("not_found", `There is no schedule "${id}".`);
}

export async function getSchedule(context: Context, principal: Principal, id: string) {
  authorizeSchedules(principal, "read");
  return presentSchedule(requireAccessibleSchedule(principal, id, await findSchedule(context.store, id)));
}

export async function listSchedules(
  context: Context,
  principal: Principal,
  { ruleset, limit, cursor }: PageRequest & { ruleset?: string | undefined },
) {
  authorizeSchedules(principal, "read", ruleset);
  const filter = { ruleset, rulesets: principal.rulesets, aboveId: decodeCursor(cursor, z.string()) };
  return buildPage(
    (await selectSchedules(context.store, filter, limit + 1)).map(presentSchedule),
    limit,
    ({ id }) => id,
  );
}

const getTiming = ({ cron, timezone, windows }: Timing) => [cron, timezone, windows];

/** The part of a definition that decides what its runs read and write. */
const getDataOptions = ({ ruleset, source, tables, params, mapping, dataset, save }: ScheduleDefinition): string =>
  JSON.stringify([ruleset, source, tables, params, mapping, dataset, save]);

/**
 * Validates everything that does not require reading the source, so that errors surface now and not at the tick.
 * `candidates` are the versions that become active in the transaction that calls `write`.
 */
export async function validateSchedule(
  context: Context,
  principal: Principal,
  id: string,
  definition: ScheduleDefinition,
  candidates: Candidate[] = [],
) {
  const { ruleset, paused } = definition;
  authorizeSchedules(principal, "author", ruleset);
  const now = context.clock.now();
  checkTiming(definition, now);
  const prepared = await prepareScheduled(context, id, definition, await previewRuleset(context, ruleset, candidates));
  const { plan } = prepared.ruleset;
  selectRules(plan, new Set(), definition.tags);
  // Its runs have no key, so this is where they are held to one. An author may keep what another has set.
  const previous = (await findSchedule(context.store, id))?.definition;
  if (!previous || getDataOptions(previous) !== getDataOptions(definition))
    await authorizeRunSources(context, principal, prepared);

  const buildRow = async (before: ScheduleRow | undefined) => {
    if (before && !canAccessRuleset(principal, before.ruleset))
      throw new AssayError("forbidden", `The schedule "${id}" belongs to a ruleset out of this key's reach.`);
    // Putting it again, as a deployment may, must not drop a tick that is due.
    const isSameTiming = before && isDeepStrictEqual(getTiming(before.definition), getTiming(definition));
    const nextAt = paused ? null : (isSameTiming && before.nextAt) || getNextTick(definition, now);
    const fresh = { lastRunId: null, openRunId: null, durationsMs: [], troubles: {} };
    const past = before?.ruleset === ruleset ? before : fresh;
    return { ...past, id, ruleset, definition, nextAt, updatedAt: now, updatedBy: principal.name };
  };
  const warning = getCoverageWarning(plan, prepared.request, prepared.run.options.source);
  return {
    write: (db: Db) => changeSchedule(context, id, plan.outline.maintainer, buildRow, db),
    affectedRulesets: new Set([ruleset, previous?.ruleset ?? ruleset]),
    warnings: warning ? [warning] : [],
  };
}

export async function putSchedule(context: Context, principal: Principal, id: string, definition: ScheduleDefinition) {
  const { write, affectedRulesets, warnings } = await validateSchedule(context, principal, id, definition);
  const saved = await write(context.store);
  for (const ruleset of affectedRulesets) await refreshMarks(context, ruleset);
  return { ...presentSchedule(saved), warnings };
}

/** Its own anomalies are resolved. Its runs, and what they found, stay. */
export async function deleteSchedule(context: Context, principal: Principal, id: string): Promise<void> {
  authorizeSchedules(principal, "author");
  const { ruleset } = requireAccessibleSchedule(principal, id, await findSchedule(context.store, id));
  await changeSchedule(context, id, null, async (before) => void requireAccessibleSchedule(principal, id, before));
  await refreshMarks(context, ruleset);
}

/** Starts a run even if the schedule is paused or outside its windows. The next tick is unchanged. */
export async function runScheduleNow(context: Context, principal: Principal, id: string): Promise<Run> {
  authorizeSchedules(principal, "author");
  const seen = requireAccessibleSchedule(principal, id, await findSchedule(context.store, id));
  const prepared = await prepareScheduled(context, id, seen.definition);
  await changeSchedule(context, id, prepared.ruleset.plan.outline.maintainer, async (before, tx) => {
    const schedule = await updateForOpenRun(tx, requireAccessibleSchedule(principal, id, before), context.clock.now());
    if (schedule.openRunId) {
      throw new AssayError("conflict", "The schedule's last run has not ended.", { runId: schedule.openRunId });
    }
    return startRun(context, tx, schedule, prepared);
  });
  context.queue.wakeWorker();
  return presentRun(prepared.run);
}
