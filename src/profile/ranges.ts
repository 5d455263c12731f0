// Infers bounds that separate the bulk of a number or date column from its far outliers.

import { sumCounts, type ValueCount } from "./frequencies.ts";

const MIN_ROWS = 50;
const MIN_DISTINCT = 10;
/** The share of cells at each end that may be outliers. */
export const TAIL_SHARE = 0.05;
/** An outlier is further from the bulk than this many times the bulk's width. */
const GAP_WIDTHS = 3;
/** Dates advance with every load, so a bound on them leaves at least ten years. */
const MIN_TIME_GAP_MS = 10 * 365 * 86_400_000;

interface Point {
  position: number;
  count: number;
}

function findQuantileIndex(points: Point[], share: number): number {
  let remaining = share * sumCounts(points);
  return points.findIndex(({ count }) => {
    remaining -= count;
    return remaining <= 0;
  });
}

/** Extends the bulk upward until the next gap, so that a long but continuous tail stays within the bound. */
function findUpperBound(unsorted: Point[], minGap: number): number | undefined {
  const points = unsorted.toSorted((a, b) => a.position - b.position);
  const start = (points[findQuantileIndex(points, TAIL_SHARE)] as Point).position;
  const [first, ...tail] = points.slice(findQuantileIndex(points, 1 - TAIL_SHARE)) as [Point, ...Point[]];
  let end = first.position;
  if (end === start) return undefined;
  const getGap = (): number => Math.max(minGap, GAP_WIDTHS * (end - start));
  for (const { position } of tail) {
    if (position > end + getGap()) break;
    end = position;
  }
  const gap = getGap();
  const step = 10 ** Math.floor(Math.log10(gap));
  return Number((Math.floor((end + gap) / step) * step).toPrecision(15));
}

/** `sample` has canonical values. A bound is returned as a ruleset writes it, if it has a plain notation. */
export function inferBounds(sample: ValueCount[], isTime: boolean): Record<"min" | "max", string | undefined> {
  const points = sample
    .map(({ value, count }) => ({ position: isTime ? Date.parse(value.slice(0, 10)) : Number(value), count }))
    .filter(({ position }) => Number.isFinite(position));
  const inferBound = (sign: 1 | -1): string | undefined => {
    if (points.length < MIN_DISTINCT || sumCounts(points) < MIN_ROWS) return undefined;
    const signedPoints = points.map(({ position, count }) => ({ position: sign * position, count }));
    const bound = findUpperBound(signedPoints, isTime ? MIN_TIME_GAP_MS : 0);
    if (bound === undefined) return undefined;
    const text = isTime ? new Date(sign * bound).toJSON()?.split("T")[0] : String(sign * bound);
    return (isTime ? /^(?!0000)\d{4}-/ : /^-?\d{1,15}(?:\.\d{1,9})?$/).test(text ?? "") ? text : undefined;
  };
  return { min: inferBound(-1), max: inferBound(1) };
}
