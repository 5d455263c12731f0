// Statistics of a segment's two-by-two contingency table: failing or passing, against inside or outside.
import { gammaln } from "simple-statistics";

/** The counts may be fractional, where correlated rows count as less than one observation each. */
export interface Counts {
  failing: number;
  passing: number;
}

/** Each cell gets half a row more, so that an empty cell gives a finite ratio. */
export function computeOddsRatio(inside: Counts, total: Counts): number {
  const computeOdds = (side: keyof Counts): number => (inside[side] + 0.5) / (total[side] - inside[side] + 0.5);
  return computeOdds("failing") / computeOdds("passing");
}

const computeLogBinomial = (size: number, chosen: number): number =>
  gammaln(size + 1) - gammaln(chosen + 1) - gammaln(size - chosen + 1);

/**
 * The natural logarithm of an upper bound on the one-sided p-value of Fisher's exact test. The terms of the
 * hypergeometric tail fall at least as fast as its first two, so a geometric series bounds their sum.
 */
export function computeLogPValue(inside: Counts, total: Counts): number {
  const [failingOutside, passingOutside] = [total.failing - inside.failing, total.passing - inside.passing];
  const termRatio = (failingOutside * inside.passing) / ((inside.failing + 1) * (passingOutside + 1));
  if (termRatio >= 1) return 0;
  const firstTerm =
    computeLogBinomial(total.failing, inside.failing) +
    computeLogBinomial(total.passing, inside.passing) -
    computeLogBinomial(total.failing + total.passing, inside.failing + inside.passing);
  return Math.min(0, firstTerm - Math.log1p(-termRatio));
}
