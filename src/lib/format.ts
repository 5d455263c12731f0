/** Created on first use, because loading the locale data delays start-up. */
let numberFormat: Intl.NumberFormat | undefined;

/** Groups thousands and rounds to two decimals, as in 1,234.57. */
export function formatNumber(value: number): string {
  numberFormat ??= new Intl.NumberFormat("en-US", { maximumFractionDigits: 2 });
  return numberFormat.format(value);
}

/** Returns a count with its noun, as in "1 row" or "1,200 rows". */
export function formatCount(count: number, singular: string, plural = `${singular}s`): string {
  return `${formatNumber(count)} ${count === 1 ? singular : plural}`;
}
