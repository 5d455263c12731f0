// Finds the anomalies whose notifications go to someone other than their owner, or to nobody.

import type { DelegatedCell } from "../../model/anomaly-filter.ts";
import {
  listReachableOwners,
  type Recipients,
  type RoutingKey,
  resolveRecipients,
} from "../../notify/policy/recipients.ts";
import { type CountCell, selectRedirectedCells } from "../../store/notify/routing.ts";
import { selectIdsWithDescendants } from "../../store/owners.ts";
import { canAccessRuleset, type Principal } from "../access.ts";
import { authorizeAnomalyFilter, listAccessibleOwners } from "../anomalies/authorize.ts";
import type { Context } from "../context.ts";
import { loadDirectory } from "../outbox/directory.ts";
import { logUnrouted, sumCellCounts } from "../outbox/unrouted.ts";
import { listMaintainedCells } from "./incidents.ts";
import { indexRulesBySeries, loadRulesWithReviewers } from "./review.ts";

export type RoutedCell = CountCell & Pick<RoutingKey, "ruleset" | "rule"> & Recipients;

/** The cells, of any status, whose owner is unreachable or whose rule is in review. */
export async function listRedirectedCells(context: Context): Promise<RoutedCell[]> {
  const [directory, rules] = await Promise.all([loadDirectory(context), loadRulesWithReviewers(context)]);
  const rulesBySeries = indexRulesBySeries(rules);
  const reviewedSeriesIds = rules.flatMap(({ review, series }) => (review ? series : []));
  const cells = await selectRedirectedCells(context.store, listReachableOwners(directory), reviewedSeriesIds);
  return cells.flatMap((cell) => {
    const rule = rulesBySeries.get(cell.series);
    if (!rule) return [];
    return { ...cell, ruleset: rule.ruleset, rule: rule.rule, ...resolveRecipients(directory, { ...rule, ...cell }) };
  });
}

/** The cells that are sent to `owners`, or to their descendants, as reviewer, fallback recipient or maintainer. */
export async function listDelegatedCells(context: Context, owners: string[]): Promise<DelegatedCell[]> {
  if (owners.length === 0) return [];
  const recipients = new Set(await selectIdsWithDescendants(context.store, owners));
  const redirected = (await listRedirectedCells(context)).filter(
    ({ primary, fallbacks }) => recipients.has(primary ?? "") || fallbacks.some((id) => recipients.has(id)),
  );
  return [...redirected, ...(await listMaintainedCells(context, recipients))]
    .filter(({ owner }) => !recipients.has(owner))
    .map(({ series, owner, severity }) => ({ series, owner, severity }));
}

/** The open anomalies that reach nobody, among those that `principal` may read. */
export async function listUnrouted(context: Context, principal: Principal): Promise<RoutedCell[]> {
  await authorizeAnomalyFilter(context, principal, "read", {});
  const reach = await listAccessibleOwners(context, principal);
  return (await listRedirectedCells(context))
    .filter(({ status, isUnrouted }) => status === "open" && isUnrouted)
    .filter(({ ruleset, owner }) => canAccessRuleset(principal, ruleset) && (reach?.includes(owner) ?? true));
}

export function logUnroutedCells(context: Context, cells: RoutedCell[]): void {
  const unrouted = cells.filter(({ status, isUnrouted }) => status === "open" && isUnrouted);
  for (const [ruleset, group] of Map.groupBy(unrouted, (cell) => cell.ruleset)) {
    logUnrouted(context, { ruleset, unrouted: sumCellCounts(group) });
  }
}

/** The daily report, which also covers rulesets that no longer run. */
export async function reportUnrouted(context: Context): Promise<void> {
  const { config, log } = context;
  const status = (await loadDirectory(context)).contacts.get(config.ASSAY_DEFAULT_OWNER ?? "")?.status;
  if (config.ASSAY_DEFAULT_OWNER && status !== "reachable") {
    const fields = { owner: config.ASSAY_DEFAULT_OWNER, status: status ?? "unregistered" };
    log.warn(fields, "ASSAY_DEFAULT_OWNER names an owner that cannot be reached");
  }
  logUnroutedCells(context, await listRedirectedCells(context));
}
