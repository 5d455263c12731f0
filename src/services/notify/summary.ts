// Builds a parent owner's summary of the owners below it.
import { type AnomalyFilter, addUtcDays, DAY_MS, formatUtcDay } from "../../model/anomaly-filter.ts";
import { SUMMARY_DAYS, type SummaryRow } from "../../model/digest.ts";
import { selectDescendants } from "../../store/notify/owners.ts";
import { systemPrincipal } from "../access.ts";
import { getAnomalyMetrics } from "../anomalies/metrics.ts";
import type { Context } from "../context.ts";

const COUNT_FIELDS = ["open", "acknowledged", "snoozed", "new", "resolved"] as const;

/** Returns a row for each child of `parent` that has something to report, with the most open first. */
export async function buildSummary(
  context: Context,
  parent: string,
  filter: Pick<AnomalyFilter, "series">,
): Promise<SummaryRow[]> {
  const now = context.clock.now();
  const rowsByOwner = new Map<string, SummaryRow>();
  for (const { id, name, parent: ownParent } of await selectDescendants(context.store, parent)) {
    const emptyRow = { owner: id, name, open: 0, acknowledged: 0, snoozed: 0, new: 0, resolved: 0, oldestDays: null };
    // A deeper descendant shares the row of its parent, which is listed before it.
    rowsByOwner.set(id, rowsByOwner.get(ownParent as string) ?? emptyRow);
  }
  const owners = { owner: [...rowsByOwner.keys()], below: false };
  const from = formatUtcDay(addUtcDays(now, 1 - SUMMARY_DAYS));
  const { items } = await getAnomalyMetrics(context, systemPrincipal, { ...filter, ...owners }, { by: "owner", from });
  for (const metrics of items) {
    const row = rowsByOwner.get(metrics.owner as string) as SummaryRow;
    for (const field of COUNT_FIELDS) row[field] += metrics[field];
    if (!metrics.oldestFirstSeenAt) continue;
    const days = Math.floor((now.getTime() - metrics.oldestFirstSeenAt.getTime()) / DAY_MS);
    row.oldestDays = Math.max(row.oldestDays ?? 0, days);
  }
  return [...new Set(rowsByOwner.values())]
    .filter((row) => COUNT_FIELDS.some((field) => row[field] > 0))
    .sort((a, b) => b.open - a.open || a.name.localeCompare(b.name));
}
