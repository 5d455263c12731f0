// Finds the segments of one or two columns that are far more common among failing rows than among passing ones.
//
// As in MacroBase's DIFF, only values that are frequent among the failing rows are counted among the passing ones.
// Each cause's rows are removed before the next is sought, so a segment that merely overlaps a cause is not reported.
import { type Counts, computeLogPValue, computeOddsRatio } from "./contingency.ts";
import {
  addRow,
  countRows,
  countSharedRows,
  createRowSet,
  intersectRows,
  type RowSet,
  subtractRows,
} from "./row-set.ts";

const MAX_CAUSES = 5;
/** A cause covers at least this fraction of the failing rows, and exceeds its fraction of the passing ones by as much. */
const MIN_SUPPORT = 0.1;
const MIN_SEGMENT_ROWS = 5;
const MIN_ODDS_RATIO = 3;
/** The probability of reporting any cause for scattered failures is at most this. */
const SIGNIFICANCE = 0.0005;
/** The probability of adding a needless second column to a cause is about this. */
const REFINEMENT_SIGNIFICANCE = 0.02;

/** Null is a missing value. Undefined is a value that is unknown or cannot be shown, and is in no segment. */
export type SampleRow = (string | null | undefined)[];

export interface Sample {
  /** The candidates, as indexes into each row. Of segments with the same rows, the one with the earlier column wins. */
  columns: number[];
  failing: SampleRow[];
  passing: SampleRow[];
  /** The number of independent observations among `failing`, if some of its rows fail together. */
  failingUnitCount?: number | undefined;
}

export interface Condition {
  column: number;
  value: string | null;
}

export interface FoundSegment {
  conditions: Condition[];
  failingRatio: number;
  passingRatio: number;
}

type RowSets = Record<keyof Counts, RowSet>;
type Segment = RowSets & { conditions: Condition[] };

function countValues(rows: SampleRow[], column: number, counts = new Map<string | null, number>()) {
  for (const row of rows) {
    const value = row[column];
    if (value !== undefined) counts.set(value, (counts.get(value) ?? 0) + 1);
  }
  return counts;
}

function selectRows(rows: SampleRow[], isSelected: (row: SampleRow) => boolean): RowSet {
  const selected = createRowSet(rows.length);
  for (let index = 0; index < rows.length; index += 1)
    if (isSelected(rows[index] as SampleRow)) addRow(selected, index);
  return selected;
}

const intersectSets = (first: RowSets, second: RowSets): RowSets => ({
  failing: intersectRows(first.failing, second.failing),
  passing: intersectRows(first.passing, second.passing),
});

class SegmentSearch {
  readonly #sample: Sample;
  readonly #significance: number;
  readonly #minCount: number;
  /** The weight of one failing row as evidence. */
  readonly #weight: number;
  readonly #singles: Segment[];
  #remaining: RowSets;
  #testableValueCount: number | undefined;

  constructor(sample: Sample, significance: number) {
    const { columns, failing, failingUnitCount = failing.length } = sample;
    this.#sample = sample;
    this.#significance = significance;
    this.#minCount = Math.max(MIN_SEGMENT_ROWS, MIN_SUPPORT * failing.length);
    this.#weight = failingUnitCount / failing.length;
    this.#remaining = this.#selectSets(() => true);
    this.#singles = columns.flatMap((column) =>
      [...countValues(failing, column)]
        .filter(([, count]) => count >= this.#minCount)
        .map(([value]) => ({ conditions: [{ column, value }], ...this.#selectSets((row) => row[column] === value) })),
    );
  }

  #selectSets(isSelected: (row: SampleRow) => boolean): RowSets {
    const { failing, passing } = this.#sample;
    return { failing: selectRows(failing, isSelected), passing: selectRows(passing, isSelected) };
  }

  #countShared(first: RowSets, second: RowSets): Counts {
    return {
      failing: this.#weight * countSharedRows(first.failing, second.failing),
      passing: countSharedRows(first.passing, second.passing),
    };
  }

  /** Bonferroni's correction must count every value that could have been frequent among failing rows by chance. */
  #countTestableValues(): number {
    const { columns, failing, passing } = this.#sample;
    this.#testableValueCount ??= columns
      .flatMap((column) => [...countValues(passing, column, countValues(failing, column)).values()])
      .filter((count) => count >= this.#minCount).length;
    return this.#testableValueCount;
  }

  /** Returns the log p-value of a segment of `columnCount` columns, or undefined if it is not a cause. */
  #testSegment(inside: Counts, total: Counts, columnCount: number): number | undefined {
    const excess = inside.failing / total.failing - inside.passing / total.passing;
    if (!(excess >= MIN_SUPPORT) || computeOddsRatio(inside, total) < MIN_ODDS_RATIO) return undefined;
    const logPValue = computeLogPValue(inside, total);
    if (logPValue > Math.log(this.#significance)) return undefined;
    const testCount = this.#countTestableValues() ** columnCount / columnCount;
    return logPValue <= Math.log(this.#significance / 2 / testCount) ? logPValue : undefined;
  }

  /** Whether a pair explains more than one of its values alone, whose rows `parent` counts. */
  #isRefinement(pair: Counts, parent: Counts): boolean {
    return (
      computeOddsRatio(pair, parent) >= MIN_ODDS_RATIO &&
      computeLogPValue(pair, parent) <= Math.log(REFINEMENT_SIGNIFICANCE / this.#singles.length)
    );
  }

  /** Returns the most significant cause among the remaining rows, and removes its rows. */
  takeBestSegment(): Segment | undefined {
    const remaining = this.#remaining;
    const total = this.#countShared(remaining, remaining);
    const candidates = this.#singles
      .map((single) => ({
        single,
        rows: intersectSets(single, remaining),
        counts: this.#countShared(single, remaining),
      }))
      .filter(({ rows }) => countRows(rows.failing) >= this.#minCount);
    let best: { members: Segment[]; logPValue: number } | undefined;
    const consider = (members: Segment[], counts: Counts): void => {
      const logPValue = this.#testSegment(counts, total, members.length);
      if (logPValue !== undefined && logPValue < (best?.logPValue ?? 0)) best = { members, logPValue };
    };
    for (const { single, counts } of candidates) consider([single], counts);
    for (const [index, first] of candidates.entries()) {
      for (const second of candidates.slice(index + 1)) {
        if (countSharedRows(first.rows.failing, second.rows.failing) < this.#minCount) continue;
        const counts = this.#countShared(first.rows, second.rows);
        if (this.#isRefinement(counts, first.counts) && this.#isRefinement(counts, second.counts))
          consider([first.single, second.single], counts);
      }
    }
    if (!best) return undefined;
    const rows = best.members.reduce<RowSets>(intersectSets, best.members[0] as Segment);
    this.#remaining = {
      failing: subtractRows(remaining.failing, rows.failing),
      passing: subtractRows(remaining.passing, rows.passing),
    };
    return { ...rows, conditions: best.members.flatMap(({ conditions }) => conditions) };
  }
}

/** Returns the causes, best first. */
export function searchSegments(sample: Sample, significance = SIGNIFICANCE): FoundSegment[] {
  if (sample.failing.length === 0 || sample.passing.length === 0) return [];
  const search = new SegmentSearch(sample, significance);
  const segments: FoundSegment[] = [];
  while (segments.length < MAX_CAUSES) {
    const segment = search.takeBestSegment();
    if (!segment) break;
    segments.push({
      conditions: segment.conditions,
      failingRatio: countRows(segment.failing) / sample.failing.length,
      passingRatio: countRows(segment.passing) / sample.passing.length,
    });
  }
  return segments;
}

/** Returns the value that more than half of `values` have, and its count. */
export function findMajority(values: (string | undefined)[]): { value: string; count: number } | undefined {
  for (const [value, copies] of Map.groupBy(values, (text) => text))
    if (value !== undefined && 2 * copies.length > values.length) return { value, count: copies.length };
  return undefined;
}
