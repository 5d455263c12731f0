// Each change to a schedule is one transaction under its lock, which also updates its `schedule.*` anomalies.
import { isDeepStrictEqual } from "node:util";
import { scheduleAlertKinds } from "../../model/schedule.ts";
import { alertRules } from "../../schedules/alerts.ts";
import type { Db } from "../../store/db.ts";
import { lockSchedule, removeSchedule, type ScheduleRow, saveSchedule } from "../../store/schedules.ts";
import { raiseAnomaly, resolveAnomaly } from "../anomalies/operations.ts";
import type { Context } from "../context.ts";
import { loadRuleset } from "../library/rulesets.ts";

type OptionalSchedule = ScheduleRow | undefined;

const getAlertOperation = ({ id, ruleset }: ScheduleRow, kind: string) => ({
  ruleset,
  dataset: id,
  rule: `schedule.${kind}`,
  key: { schedule: id },
});

/** Returns null if the ruleset cannot be loaded, because that failure must still be reported. */
export function findMaintainer(context: Context, ruleset: string): Promise<string | null> {
  return loadRuleset(context, ruleset).then(
    ({ plan }) => plan.outline.maintainer,
    () => null,
  );
}

async function syncAlertAnomalies(
  context: Context,
  tx: Db,
  before: OptionalSchedule,
  after: OptionalSchedule,
  owner: string | null,
): Promise<void> {
  for (const kind of scheduleAlertKinds) {
    const [previousMessage, message] = [before?.troubles[kind], after?.troubles[kind]];
    if (after && message && message !== previousMessage) {
      await raiseAnomaly(context, { ...getAlertOperation(after, kind), ...alertRules[kind], owner, message }, tx);
    } else if (before && previousMessage && !message)
      await resolveAnomaly(context, getAlertOperation(before, kind), tx);
  }
}

/** `change` returns the new schedule, or undefined to delete it. `owner` gets any anomaly that this raises. */
export function changeSchedule<After extends OptionalSchedule>(
  context: Context,
  id: string,
  owner: string | null,
  change: (before: OptionalSchedule, tx: Db) => Promise<After>,
  db: Db = context.store,
): Promise<After> {
  return db.transaction(async (tx) => {
    const before = await lockSchedule(tx, id);
    const after = await change(before, tx);
    if (isDeepStrictEqual(before, after)) return after;
    await (after ? saveSchedule(tx, after) : removeSchedule(tx, id));
    await syncAlertAnomalies(context, tx, before, after, owner);
    return after;
  });
}
