// Loads a person's view of their owners' anomalies, for Slack's Home tab and slash command.

import { AssayError } from "../../lib/errors.ts";
import { liveStatuses, type Status } from "../../model/anomaly.ts";
import type { AnomalyFilter } from "../../model/anomaly-filter.ts";
import type { Card } from "../../notify/policy/digest.ts";
import { selectLiveTotals } from "../../store/anomalies/metrics.ts";
import { selectOwnerRows } from "../../store/notify/owners.ts";
import type { Principal } from "../access.ts";
import { authorizeAnomalyFilter, listAccessibleOwners } from "../anomalies/authorize.ts";
import { loadAnomalyPage } from "../anomalies/history.ts";
import type { Context } from "../context.ts";
import { loadRuleset } from "../library/rulesets.ts";
import type { Page, PageRequest } from "../paging.ts";
import { getSlackPrincipal, type Person, requireKnownGroups } from "./people.ts";
import { loadRulesWithReviewers } from "./review.ts";
import { searchAnomalies } from "./search.ts";
import { loadCards } from "./view.ts";

export type OwnerCounts = { name: string } & Record<(typeof liveStatuses)[number], number>;

export interface OwnerOverview {
  /** One entry for each of their owners that has an anomaly. */
  ownerCounts: OwnerCounts[];
  listCards(status: Status, page: PageRequest): Promise<Page<Card>>;
  /** Searches the unresolved anomalies. */
  searchCards(text: string, limit: number): Promise<{ items: Card[]; hasMore: boolean }>;
}

/** Returns undefined for a person with no owner. Rules in review are excluded, because they go to the reviewer. */
export async function loadOwnerOverview(context: Context, person: Person): Promise<OwnerOverview | undefined> {
  const principal = await getSlackPrincipal(context, person);
  if (principal.owners.length === 0) return undefined;
  const series = (await loadRulesWithReviewers(context)).flatMap((rule) => (rule.review === null ? rule.series : []));
  const ownFilter = await authorizeAnomalyFilter<AnomalyFilter>(context, principal, "read", { series });
  const totals = await selectLiveTotals(context.store, ownFilter, ["owner"]);
  const ownerIds = [...new Set(totals.map(({ group }) => group[0]))];
  const rows = await selectOwnerRows(
    context.store,
    ownerIds.filter((id) => typeof id === "string"),
  );
  const ownerCounts = ownerIds.map((id) => {
    // A fallback recipient also has anomalies whose owner is unregistered or absent.
    const name = rows.find((row) => row.id === id)?.name ?? (id || "No owner");
    const count = (status: string) => totals.find((row) => row.group[0] === id && row.status === status)?.count ?? 0;
    return { name, ...Object.fromEntries(liveStatuses.map((status) => [status, count(status)])) } as OwnerCounts;
  });
  return {
    ownerCounts: ownerCounts.sort((a, b) => b.open - a.open || a.name.localeCompare(b.name)),
    async listCards(status, page) {
      const { items, nextCursor } = await loadAnomalyPage(context, { ...ownFilter, status: [status] }, page);
      return { items: await loadCards(context, items), nextCursor };
    },
    async searchCards(text, limit) {
      const { items, hasMore } = await searchAnomalies(
        context,
        { ...ownFilter, status: [...liveStatuses] },
        text,
        limit,
      );
      if (items.length === 0) requireKnownGroups(principal);
      return { items: await loadCards(context, items), hasMore };
    },
  };
}

/** The people of a ruleset's owner may run it on its own source. */
export async function authorizeSlackRun(context: Context, person: Person, ruleset: string): Promise<Principal> {
  const principal = await getSlackPrincipal(context, person);
  function refuseRun(): never {
    requireKnownGroups(principal);
    throw new AssayError("forbidden", `None of your owners has a ruleset "${ruleset}".`);
  }
  const { plan } = await loadRuleset(context, ruleset).catch((error) => {
    if (error.code === "not_found") refuseRun();
    throw error;
  });
  if (!(await listAccessibleOwners(context, principal))?.includes(plan.outline.owner ?? "")) refuseRun();
  if (!plan.outline.source)
    throw new AssayError("invalid_request", `"${ruleset}" names no source, so its data has to be sent to Assay.`);
  return { ...principal, roles: ["submit"], rulesets: [ruleset], owners: null };
}

/** Returns the owners that an anomaly can be assigned to. A person who belongs to no owner gets none. */
export async function listAssignableOwners(context: Context, person: Person): Promise<{ id: string; name: string }[]> {
  if ((await getSlackPrincipal(context, person)).owners.length === 0) return [];
  return (await selectOwnerRows(context.store)).sort((a, b) => a.name.localeCompare(b.name));
}
