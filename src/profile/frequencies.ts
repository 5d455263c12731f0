// Weighted values, from which rules are inferred.

export interface ValueCount {
  value: string;
  count: number;
}

export const sumCounts = (items: { count: number }[]): number => items.reduce((sum, { count }) => sum + count, 0);

/** Groups `items` by `getKey`. The groups are sorted by their total count, largest first. */
export function rankGroups<Item extends { count: number }, Key>(
  items: Item[],
  getKey: (item: Item) => Key,
): { key: Key; items: Item[]; count: number }[] {
  return [...Map.groupBy(items, getKey)]
    .map(([key, members]) => ({ key, items: members, count: sumCounts(members) }))
    .sort((a, b) => b.count - a.count);
}

const Z_95 = 1.96;

/** Whether `count / total` is at most `maxShare` with 95% confidence (Wilson), so that a small table proves little. */
export function isShareBelow(count: number, total: number, maxShare: number): boolean {
  const margin = Z_95 * Math.sqrt((count * (total - count)) / total + Z_95 ** 2 / 4);
  return (count + Z_95 ** 2 / 2 + margin) / (total + Z_95 ** 2) <= maxShare;
}
