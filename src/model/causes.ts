// What the failing rows of a rule have in common, and its text for readers.
import { formatNumber } from "../lib/format.ts";
import type { Cells } from "./finding.ts";

export const MIN_FAILING_ROWS = 20;

export interface Cause {
  /** One or two columns, each with a value. A missing value is null. */
  segment: Cells;
  /** The fraction of the rule's failing rows that are in the segment. */
  failingRatio: number;
  passingRatio: number;
}

/** `count` of the `sampleSize` failing rows that were examined have these `values`. */
export interface CommonValues {
  values: Cells;
  count: number;
  sampleSize: number;
}

export interface CauseReport {
  /** Best first. It is empty for scattered failures. */
  causes: Cause[];
  commonValue?: CommonValues;
  commonCorrection?: CommonValues;
}

/** By column label, the other columns whose cells a reported value of that column repeats. */
export type RepeatedColumns = Record<string, string[]>;

const formatValue = (value: string | null): string => (value === null ? "missing" : `"${value}"`);

/** Never rounds to 0% or 100% unless the ratio is exactly that. */
function formatPercent(ratio: number): string {
  if (ratio > 0 && ratio < 0.01) return "under 1%";
  return `${Math.min(Math.round(100 * ratio), ratio < 1 ? 99 : 100)}%`;
}

const formatCells = (cells: Cells, verb: string): string =>
  Object.entries(cells)
    .map(([column, value]) => `${column} ${verb} ${formatValue(value)}`)
    .join(" and ");

function formatShare({ count, sampleSize }: CommonValues, failedCount: number): string {
  return `${formatNumber(count)} of ${formatNumber(sampleSize)} ${sampleSize < failedCount ? "sampled " : ""}failing rows`;
}

/** Returns one sentence for each cause, then for a common value and a common correction. */
export function describeCauses(report: Partial<CauseReport> & { failed: number }): string[] {
  const { causes = [], commonValue, commonCorrection, failed } = report;
  const sentences = causes.map(
    ({ segment, failingRatio, passingRatio }) =>
      `Likely cause: ${formatCells(segment, "is")} in ${formatPercent(failingRatio)} of failing rows, and in ${formatPercent(passingRatio)} of passing rows.`,
  );
  if (commonValue) sentences.push(`In ${formatShare(commonValue, failed)}, ${formatCells(commonValue.values, "is")}.`);
  if (commonCorrection) {
    const correction = formatCells(commonCorrection.values, "should probably be");
    sentences.push(`In ${formatShare(commonCorrection, failed)}, ${correction}.`);
  }
  return sentences;
}
