// Determines which rules are in review, and their reviewers.
import { type RuleSeries, selectRuleSeries } from "../../store/notify/notices.ts";
import type { Context } from "../context.ts";
import { getActiveEntries } from "../library/active-plans.ts";

/** The active version decides, so review begins and ends on publishing. For a rule not in it, the last run does. */
export async function loadRulesWithReviewers(context: Context): Promise<RuleSeries[]> {
  const rules = await selectRuleSeries(context.store);
  const activeEntries = await getActiveEntries(context);
  for (const stored of rules) {
    const active = activeEntries.get(stored.ruleset);
    if (!active) continue;
    stored.rulesetOwner = active.owner;
    if (active.reviewers.has(stored.rule)) stored.review = active.reviewers.get(stored.rule) ?? null;
  }
  return rules;
}

export function indexRulesBySeries(rules: RuleSeries[]): Map<string, RuleSeries> {
  return new Map(rules.flatMap((rule) => rule.series.map((seriesId) => [seriesId, rule])));
}
