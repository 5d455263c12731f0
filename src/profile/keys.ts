// Finds the minimal unique column sets, smallest first.
//
// A key has a column from every set of columns in which two rows differ. So a set is extended only by a column of a
// known difference that it does not cover. A set that covers all is tested on the rows: it is a key, or yields more.
import { countDuplicateRows, type Grouper, type Groups, getGroup } from "./groups.ts";

export const MAX_KEYS = 1000;
const MAX_OPEN_SETS = 500_000;
const MAX_NEAR_KEY_COLUMNS = 3;
/** The number of row pairs to sample for differences when a set is not unique. */
const PAIRS = 16;
/** Comparing two sets costs about as much as visiting this many rows. */
const SET_STEPS = 4;
const MIN_ROWS_FOR_NEAR_KEYS = 5;
const NEAR_SHARE = 0.05;

export interface Search<Item> {
  found: Item[];
  /** Set if the search ended early. The results are complete for sets with fewer columns than this. */
  stoppedAt?: number;
  isTimedOut?: boolean;
}

const toBit = (column: number): bigint => 1n << BigInt(column);
const listColumns = (set: bigint): number[] =>
  [...set.toString(2)].reverse().flatMap((digit, column) => (digit === "1" ? [column] : []));

interface Difference {
  set: bigint;
  columns: number[];
}

function sampleDifferences({ columns }: Grouper, groups: Groups): Difference[] {
  const stride = Math.ceil(groups.ends.length / PAIRS);
  const sets = new Set<bigint>();
  for (let index = 0; index < groups.ends.length; index += stride) {
    const [one = 0, other = 0] = getGroup(groups, index);
    sets.add(columns.reduce((set, codes, column) => (codes[one] === codes[other] ? set : set | toBit(column)), 0n));
  }
  return [...sets].map((set) => ({ set, columns: listColumns(set) }));
}

export function findKeys(grouper: Grouper, maxSteps: number, timeoutMs = Infinity): Search<number[]> {
  const limit = grouper.steps + maxSteps;
  const deadline = performance.now() + timeoutMs;
  const everyColumn = [...grouper.columns.keys()];
  if (everyColumn.length === 0 || countDuplicateRows(grouper.groupBy(everyColumn)) > 0) return { found: [] };
  const keys: bigint[] = [];
  let differences: Difference[] = [];
  // The `excluded` columns belong to the set's siblings, so that no set is visited twice.
  let open = everyColumn.map((column) => ({ set: toBit(column), excluded: toBit(column) - 1n }));
  for (let size = 1; open.length > 0; size++) {
    const nextLevel: typeof open = [];
    for (const { set, excluded } of open) {
      if (grouper.steps > limit || nextLevel.length > MAX_OPEN_SETS)
        return { found: keys.map(listColumns), stoppedAt: size };
      if (performance.now() > deadline) return { found: keys.map(listColumns), stoppedAt: size, isTimedOut: true };
      const isUncovered = (difference: Difference): boolean => {
        grouper.steps += SET_STEPS;
        return (difference.set & set) === 0n;
      };
      let uncovered = differences.find(isUncovered);
      if (!uncovered) {
        grouper.steps += SET_STEPS * keys.length;
        if (keys.some((key) => (key & set) === key)) continue;
        const newDifferences = sampleDifferences(grouper, grouper.groupBy(listColumns(set)));
        if (newDifferences.length === 0) {
          if (keys.length === MAX_KEYS) return { found: keys.map(listColumns), stoppedAt: size };
          keys.push(set);
          continue;
        }
        differences = [...differences, ...newDifferences].sort((a, b) => a.columns.length - b.columns.length);
        grouper.steps += SET_STEPS * (differences.length + PAIRS * everyColumn.length);
        uncovered = differences.find(isUncovered) as Difference;
      }
      let taken = excluded;
      for (const added of uncovered.columns.map(toBit)) {
        if ((taken & added) === 0n) nextLevel.push({ set: set | added, excluded: taken });
        taken |= added;
      }
      grouper.steps += 4 * SET_STEPS * uncovered.columns.length;
    }
    open = nextLevel;
  }
  return { found: keys.map(listColumns) };
}

/** Finds minimal sets that are unique except for a few rows. Stops after the size that exceeds `requestedCount`. */
export function findNearKeys(
  grouper: Grouper,
  maxSteps: number,
  requestedCount: number,
): Search<{ columns: number[]; surplus: number }> {
  const { rowCount, singles } = grouper;
  const limit = grouper.steps + maxSteps;
  const maxDuplicates = Math.max(1, NEAR_SHARE * rowCount);
  const distinct = singles.map((groups) => rowCount - countDuplicateRows(groups));
  const found: { columns: number[]; surplus: number }[] = [];
  const uniqueSets = new Set<string>();
  let open: number[][] = rowCount < MIN_ROWS_FOR_NEAR_KEYS ? [] : [[]];
  for (let size = 1; size <= MAX_NEAR_KEY_COLUMNS && found.length <= requestedCount; size++) {
    const nextLevel: number[][] = [];
    for (const base of open) {
      for (let column = (base.at(-1) ?? -1) + 1; column < singles.length; column++) {
        grouper.steps += 25 * SET_STEPS;
        if (grouper.steps > limit) return { found, stoppedAt: size };
        const columns = [...base, column];
        if (uniqueSets.has(`${column}`) || base.some((other) => uniqueSets.has(`${other},${column}`))) continue;
        const maxDistinctCount = columns.reduce((product, index) => product * (distinct[index] as number), 1);
        const surplus =
          maxDistinctCount < rowCount - maxDuplicates ? rowCount : countDuplicateRows(grouper.groupBy(columns));
        if (surplus <= maxDuplicates) uniqueSets.add(`${columns}`);
        else if (size < MAX_NEAR_KEY_COLUMNS) nextLevel.push(columns);
        if (surplus > 0 && surplus <= maxDuplicates) found.push({ columns, surplus });
      }
    }
    open = nextLevel;
  }
  return { found };
}
