import { formatUnmetHeading } from "../../rules/headings.ts";
import { alertRules } from "../../schedules/alerts.ts";
import type { Context } from "../context.ts";
import { getActiveEntries } from "../library/active-plans.ts";

const alertHeadings = new Map(Object.entries(alertRules).map(([kind, { heading }]) => [`schedule.${kind}`, heading]));

type StoredRule = Record<"ruleset" | "rule" | "description", string>;

/** Returns a lookup of headings in the active rulesets. A removed rule's heading is built from its stored description. */
export async function loadHeadingLookup(context: Context): Promise<(rule: StoredRule) => string> {
  const entries = await getActiveEntries(context);
  return ({ ruleset, rule, description }) =>
    entries.get(ruleset)?.headings.get(rule) ?? alertHeadings.get(rule) ?? formatUnmetHeading(description);
}
