// Finds functional dependencies: columns whose value determines another's, in all or most rows.
import type { Codes, Grouper, Groups } from "./groups.ts";
import type { Search } from "./keys.ts";

const MAX_EXCEPTION_SHARE = 0.1;
/** Knowing `from` must eliminate this share of the errors made by always predicting the most common `to`. */
const MIN_GAIN = 0.75;
/** The minimum number of rows that repeat a `from` value. With fewer, agreement may be coincidental. */
const MIN_REPEATS = 8;
const MIN_REPEAT_SHARE = 0.1;
/** A weak dependency allows far more exceptions, so it needs many large groups to rule out chance. */
const WEAK = { maxExceptionShare: 0.5, minGain: 0.45, minGroups: 20, minGroupSize: 5, minCoverage: 0.95 };
/** A pair is abandoned once this many rows show clearly more exceptions than are allowed. */
const PROBE_ROWS = 10_000;
const PROBE_MARGIN = 0.2;
/** A repeated minority value with this share of its group is a second fact rather than an error. */
const MIN_RIVAL_SHARE = 0.2;
const MAX_LISTED_ROWS = 10;

/** The counts are those of a `determines` rule with `flag: minority` and `missing: skip`. */
export interface FoundDependency {
  from: number;
  to: number;
  /** It has more exceptions than a near-dependency may have. */
  isWeak: boolean;
  checked: number;
  exceptions: number;
  /** The first exceptions. */
  rows: number[];
  /** The rows that repeat the `from` of an earlier row, and so are evidence. */
  repeats: number;
  /** The exceptions whose value is a rival of their group's most common value. */
  rivals: number;
  /** The rows with no `to`, whose group has one. */
  fillable: number;
}

/** Whether more than `maxShare` of the repeated rows differ from their group's most common `to`. It exits early. */
function hasTooManyExceptions(grouper: Grouper, { rows, ends }: Groups, to: Codes, maxShare: number): boolean {
  const { counts } = grouper;
  const maxMisses = Math.max(1, maxShare * (rows.length - ends.length));
  let [start, misses, repeats, groupCount] = [0, 0, 0, 0];
  for (const end of ends) {
    let [maxCount, filledCount] = [0, 0];
    for (let index = start; index < end; index++) {
      const code = to[rows[index] as number] as number;
      if (code === 0) continue;
      filledCount++;
      maxCount = Math.max(maxCount, ++(counts[code] as number));
    }
    for (let index = start; index < end; index++) counts[to[rows[index] as number] as number] = 0;
    grouper.steps += end - start;
    misses += filledCount - maxCount;
    repeats += Math.max(0, filledCount - 1);
    const isHopeless =
      ++groupCount >= WEAK.minGroups && repeats > PROBE_ROWS && misses > (maxShare + PROBE_MARGIN) * repeats;
    if (misses > maxMisses || isHopeless) return true;
    start = end;
  }
  return misses > Math.max(1, maxShare * repeats);
}

/** `tableCounts` is a zeroed scratch array. As in the rule, it breaks a tie by a value's count in the whole table. */
function measureDependency(grouper: Grouper, { rows, ends }: Groups, from: Codes, to: Codes, tableCounts: Int32Array) {
  const { counts, rowCount } = grouper;
  const totals = { checked: 0, exceptions: 0, repeats: 0, rivals: 0, fillable: 0, misses: 0 };
  for (let row = 0; row < rowCount; row++) {
    if (from[row] === 0 || to[row] === 0) continue;
    totals.checked++;
    (tableCounts[to[row] as number] as number)++;
  }
  const exceptionRows: number[] = [];
  let start = 0;
  for (const end of ends) {
    let [maxRank, modeCode, maxCount, filledCount] = [0, -1, 0, 0];
    for (let index = start; index < end; index++) {
      const code = to[rows[index] as number] as number;
      if (code === 0) continue;
      filledCount++;
      maxCount = Math.max(maxCount, ++(counts[code] as number));
      const rank = (counts[code] as number) * (rowCount + 1) + (tableCounts[code] as number);
      if (rank >= maxRank) [maxRank, modeCode] = [rank, rank > maxRank ? code : -1];
    }
    for (let index = start; index < end && maxCount < filledCount; index++) {
      const code = to[rows[index] as number] as number;
      if (code === 0 || code === modeCode) continue;
      exceptionRows.push(rows[index] as number);
      if ((counts[code] as number) >= Math.max(2, MIN_RIVAL_SHARE * filledCount)) totals.rivals++;
    }
    for (let index = start; index < end; index++) counts[to[rows[index] as number] as number] = 0;
    totals.repeats += Math.max(0, filledCount - 1);
    totals.misses += filledCount - maxCount;
    if (filledCount > 0) totals.fillable += end - start - filledCount;
    start = end;
  }
  tableCounts.fill(0);
  grouper.steps += rowCount + rows.length;
  const firstRows = [...Int32Array.from(exceptionRows).sort().subarray(0, MAX_LISTED_ROWS)];
  return { ...totals, exceptions: exceptionRows.length, rows: firstRows };
}

function removeMissingGroups({ rows, ends }: Groups, codes: Codes): Groups {
  const keptEnds: number[] = [];
  for (const [index, end] of ends.entries())
    if (codes[rows[end - 1] as number] !== 0) keptEnds.push((keptEnds.at(-1) ?? 0) + end - (ends[index - 1] ?? 0));
  if (keptEnds.length === ends.length) return { rows, ends };
  return { rows: rows.filter((row) => codes[row] !== 0), ends: Int32Array.from(keptEnds) };
}

/** How many of `rows` have a value other than the one that is most common among them. */
function countNonModeRows({ counts }: Grouper, rows: Int32Array, codes: Codes): number {
  let maxCount = 0;
  for (const row of rows) {
    const count = ++(counts[codes[row] as number] as number);
    if (codes[row] !== 0) maxCount = Math.max(maxCount, count);
  }
  const filledCount = rows.length - (counts[0] as number);
  for (const row of rows) counts[codes[row] as number] = 0;
  return filledCount - maxCount;
}

/** `columns` are the grouper's columns, with code 0 also for the cells that are not of their type. */
export function findDependencies(grouper: Grouper, columns: Codes[], maxSteps: number): Search<FoundDependency> {
  const { singles, rowCount } = grouper;
  const limit = grouper.steps + maxSteps;
  const minRepeats = Math.max(MIN_REPEATS, MIN_REPEAT_SHARE * rowCount);
  const tableCounts = new Int32Array(rowCount + 1);
  const found: FoundDependency[] = [];
  for (const [from, codes] of columns.entries()) {
    const groups = removeMissingGroups(singles[from] as Groups, codes);
    const [groupedRows, groupCount] = [groups.rows.length, groups.ends.length];
    if (groupedRows - groupCount < minRepeats) continue;
    const identifiesEntities =
      groupCount >= WEAK.minGroups &&
      groupedRows >= Math.max(WEAK.minGroupSize * groupCount, WEAK.minCoverage * rowCount);
    for (const [to, dependentCodes] of columns.entries()) {
      if (grouper.steps > limit) return { found, stoppedAt: 1 };
      const mayBeWeak = identifiesEntities && 2 * (singles[to] as Groups).ends.length >= groupCount;
      const maxShare = mayBeWeak ? WEAK.maxExceptionShare : MAX_EXCEPTION_SHARE;
      if (to === from || hasTooManyExceptions(grouper, groups, dependentCodes, maxShare)) continue;
      grouper.steps += groupedRows;
      const nonModeCount = countNonModeRows(grouper, groups.rows, dependentCodes);
      if (nonModeCount === 0) continue;
      const { misses, ...measured } = measureDependency(grouper, groups, codes, dependentCodes, tableCounts);
      const isWeak = misses > Math.max(1, MAX_EXCEPTION_SHARE * measured.repeats);
      const maxExceptions = (1 - (isWeak ? WEAK.minGain : MIN_GAIN)) * nonModeCount;
      if (measured.repeats >= minRepeats && measured.exceptions < maxExceptions)
        found.push({ from, to, isWeak, ...measured });
    }
  }
  return { found };
}
