// Recognizes a header by its shape, for an input in which no requested column is named.
import { isBlank } from "./text.ts";
import { getCellKind } from "./title-rows.ts";

/** How many records after the first wide one can still be the header. */
const MAX_TITLE_RECORDS = 10;

export const countFilled = (cells: string[]): number =>
  cells.reduce((count, cell) => count + (isBlank(cell) ? 0 : 1), 0);

export function trimTrailingBlanks(cells: string[]): string[] {
  return cells.slice(0, cells.findLastIndex((cell) => !isBlank(cell)) + 1);
}

const isValue = (cell: string | undefined): boolean =>
  !isBlank(cell) && /^(?:number|date)$/.test(getCellKind(cell as string));
const hasOnlyNames = (cells: string[]): boolean => !cells.some(isValue);

/** Whether `lower` names the columns that merged cells of `upper` span, and is blank below its other names. */
export function isSecondHeaderRow(upper: string[], lower: string[] = [], firstRow: string[] = []): boolean {
  const width = Math.max(trimTrailingBlanks(upper).length, trimTrailingBlanks(lower).length);
  const positions = Array.from({ length: width }, (_, position) => position);
  const spanned = positions.filter((position) => isBlank(upper[position]));
  return (
    hasOnlyNames([...upper, ...lower]) &&
    countFilled(upper) > 1 &&
    positions.some((position) => isBlank(lower[position])) &&
    spanned.every((position) => !isBlank(lower[position]) && !isBlank(lower[position - 1])) &&
    spanned.some((position) => isValue(firstRow[position]))
  );
}

/** Whether `names`, and not the earlier `cells`, is the header. Data can also fill columns that have no name. */
function isHeaderBelowTitle(cells: string[], names: string[], nextRow: string[] = []): boolean {
  if (!hasOnlyNames(names) || countFilled(names) <= countFilled(cells)) return false;
  if (trimTrailingBlanks(names).length <= trimTrailingBlanks(cells).length) return false;
  const isAboveValues = nextRow.some((cell, position) => isValue(cell) && !isBlank(names[position]));
  return isAboveValues || countFilled(cells) === 1 || !hasOnlyNames(cells);
}

/** Returns the index of the header's first record, or undefined when every record is empty. */
export function findHeaderByShape(records: string[][]): number | undefined {
  const widths = records
    .map(countFilled)
    .filter((width) => width > 0)
    .sort((a, b) => a - b);
  const medianWidth = widths[Math.floor(widths.length / 2)];
  if (medianWidth === undefined) return undefined;
  // A record of at most half the median row width is a title.
  const wideIndex = records.findIndex((cells) => trimTrailingBlanks(cells).length * 2 > medianWidth);
  const wideRecord = records[wideIndex] as string[];
  if (isSecondHeaderRow(wideRecord, records[wideIndex + 1], records[wideIndex + 2])) return wideIndex;
  const following = records.slice(wideIndex + 1, wideIndex + 1 + MAX_TITLE_RECORDS);
  const offset = following.findIndex((cells) => countFilled(cells) > countFilled(wideRecord));
  const widerRecord = following[offset];
  const isTitle = widerRecord && isHeaderBelowTitle(wideRecord, widerRecord, records[wideIndex + offset + 2]);
  // Where most rows are no wider than the first record, a wider one is a ragged row.
  return isTitle && countFilled(wideRecord) < medianWidth ? wideIndex + offset + 1 : wideIndex;
}
