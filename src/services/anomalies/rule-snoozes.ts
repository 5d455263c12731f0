// A snooze of a whole rule covers its anomalies in every dataset, and those still to come.

import { applyTriageAction } from "../../anomalies/lifecycle.ts";
import { AssayError } from "../../lib/errors.ts";
import { didYouMean } from "../../lib/nearest-match.ts";
import { getSnoozeEndTransition, type State, type Transition } from "../../model/anomaly.ts";
import type { CellFilter } from "../../model/anomaly-filter.ts";
import { selectMatchingIds, selectRuleTotals } from "../../store/anomalies/history.ts";
import { lockRuleset } from "../../store/anomalies/locks.ts";
import {
  deleteRuleSnooze,
  type RuleSnoozeRow,
  saveRuleSnooze,
  selectRuleSnoozes,
} from "../../store/anomalies/rule-snoozes.ts";
import type { AnomalyWriter } from "../../store/anomalies/writer.ts";
import { authorize, type Principal } from "../access.ts";
import type { Context } from "../context.ts";
import { loadRuleset } from "../library/rulesets.ts";
import { authorizeAnomalyFilter } from "./authorize.ts";
import { withAnomalyWriter } from "./transaction.ts";
import { requireFuture } from "./triage.ts";

export type RuleSnooze = RuleSnoozeRow;
type RuleName = Pick<RuleSnooze, "ruleset" | "rule">;

function authorizeForRule(principal: Principal, { ruleset }: RuleName): void {
  authorize(principal, "triage", ruleset);
  if (principal.owners) {
    throw new AssayError("forbidden", "Snoozing a whole rule takes a key that is not limited to some owners.");
  }
}

/** Deletes the rule's snooze, and lets `decide` choose the transition of each open or snoozed anomaly. */
async function removeRuleSnooze(
  writer: AnomalyWriter,
  { ruleset, rule }: RuleName,
  decide: (state: State, wasCovered: boolean) => Transition | undefined,
): Promise<RuleSnooze | undefined> {
  const { tx } = writer;
  await lockRuleset(tx, ruleset);
  const removedSnooze = await deleteRuleSnooze(tx, ruleset, rule);
  const ids = await selectMatchingIds(tx, { ruleset: [ruleset], rule: [rule], status: ["open", "snoozed"] });
  const until = removedSnooze?.until.toISOString();
  await writer.change(ids, ({ state }) => decide(state, state.snoozedUntil === until));
  return removedSnooze;
}

/** Replaces any earlier snooze of the rule. Anomalies that are acknowledged, accepted or snoozed for longer stay so. */
export async function snoozeRule(
  context: Context,
  principal: Principal,
  name: RuleName,
  { until, note = null }: { until: Date; note?: string | null | undefined },
): Promise<RuleSnooze> {
  authorizeForRule(principal, name);
  requireFuture(context, until);
  const rules = (await loadRuleset(context, name.ruleset)).plan.outline.rules.map(({ id }) => id);
  if (!rules.includes(name.rule)) {
    throw new AssayError("not_found", `"${name.ruleset}" has no rule "${name.rule}".${didYouMean(name.rule, rules)}`);
  }
  return withAnomalyWriter(context, { actor: principal, note }, async (writer) => {
    await removeRuleSnooze(writer, name, (state, wasCovered) => {
      const endsSooner = state.snoozedUntil !== null && new Date(state.snoozedUntil) < until;
      const transition =
        state.status === "open" || wasCovered || endsSooner
          ? applyTriageAction(state, { verb: "snooze", until }, principal.id)
          : undefined;
      return transition && { ...transition, reason: "rule_snoozed" };
    });
    const snooze = { ...name, until, note, actorId: principal.id, actor: principal.name, createdAt: writer.cause.at };
    await saveRuleSnooze(writer.tx, snooze);
    return snooze;
  });
}

/** Ends the snooze early and reopens the anomalies that it covered. It is a no-op if there is none. */
export async function endRuleSnooze(context: Context, principal: Principal, name: RuleName): Promise<void> {
  authorizeForRule(principal, name);
  await withAnomalyWriter(context, { actor: principal }, (writer) =>
    removeRuleSnooze(writer, name, (state, wasCovered) => (wasCovered ? getSnoozeEndTransition(state) : undefined)),
  );
}

export async function listRuleSnoozes(context: Context, principal: Principal, ruleset: string): Promise<RuleSnooze[]> {
  authorize(principal, "read", ruleset);
  const snoozes = await selectRuleSnoozes(context.store, ruleset, context.clock.now());
  if (!principal.owners) return snoozes;
  // A key that is limited to owners sees the snoozes of its own anomalies, and a note only if it is about no others.
  const filter = { ruleset: [ruleset], rule: snoozes.map(({ rule }) => rule) };
  const countByRule = async (counted: CellFilter) =>
    new Map((await selectRuleTotals(context.store, counted)).map(({ rule, count }) => [rule, count]));
  const ownCounts = await countByRule(await authorizeAnomalyFilter(context, principal, "read", filter));
  const totalCounts = await countByRule(filter);
  return snoozes
    .filter(({ rule }) => ownCounts.has(rule))
    .map((snooze) =>
      ownCounts.get(snooze.rule) === totalCounts.get(snooze.rule) ? snooze : { ...snooze, note: null },
    );
}
