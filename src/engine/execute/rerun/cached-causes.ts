// Decides whether an earlier search for causes still describes a directory. A search reads every file's scan.
import { MIN_FAILING_ROWS } from "../../../model/causes.ts";
import type { CauseSearchResult } from "../causes/find-causes.ts";

/** Half the share of a rule's failing rows that a cause needs, so the changed files alone cannot hold one. */
const MAX_CHANGED_RATIO = 0.05;

/** By a group's cache key, its row count and each rule's count of failing rows. */
export type GroupSizes = Map<string, { rowCount: number; failedCounts: Map<string, number> }>;

export interface CachedSearch {
  result: CauseSearchResult;
  groupSizes: GroupSizes;
}

/** Sums the groups of `sizes`, and those of them that `others` lacks. Without `ruleId`, it counts all rows. */
function countRows(sizes: GroupSizes, others: GroupSizes, ruleId?: string): { total: number; changed: number } {
  const counts = { total: 0, changed: 0 };
  for (const [key, { rowCount, failedCounts }] of sizes) {
    const count = ruleId === undefined ? rowCount : (failedCounts.get(ruleId) ?? 0);
    counts.total += count;
    if (!others.has(key)) counts.changed += count;
  }
  return counts;
}

/** Use it only where the search reads a sample, so that its ratios are estimates in any run. */
export function isSearchCurrent({ result, groupSizes }: CachedSearch, currentSizes: GroupSizes, ruleIds: string[]) {
  return [undefined, ...ruleIds].every((ruleId) => {
    const counts = [countRows(groupSizes, currentSizes, ruleId), countRows(currentSizes, groupSizes, ruleId)];
    if (counts.every(({ total, changed }) => changed === 0 || total < MIN_FAILING_ROWS)) return true;
    const report = ruleId === undefined ? undefined : result.reports.get(ruleId);
    // A count among all failing rows is exact, and must stay so.
    const sampleSize = (report?.commonValue ?? report?.commonCorrection)?.sampleSize ?? 0;
    return counts.every(
      ({ total, changed }) => total >= MIN_FAILING_ROWS && total > sampleSize && changed <= MAX_CHANGED_RATIO * total,
    );
  });
}
