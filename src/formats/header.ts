// Finds the header among the first records of a CSV file or a sheet.
import { AssayError } from "../lib/errors.ts";
import { type ColumnRequest, createHeaderMatcher } from "./columns.ts";
import { countFilled, findHeaderByShape, isSecondHeaderRow } from "./header-shape.ts";
import { isBlank } from "./text.ts";
import { findRowAboveHeader } from "./title-rows.ts";

export interface HeaderChoice {
  /** The index of the header's last record. */
  index: number;
  names: string[];
  /** The record above `index` is part of the header. */
  hasTwoRows?: boolean;
  /** The number of requested columns that the header matches. */
  matchCount: number;
  /** The index of an earlier record that also looks like a header, and whose rows would be skipped. */
  conflictingIndex?: number | undefined;
}

type Matcher = (name: string) => number[];

/** A title block can match one or two columns and have one line of values below, so more than that is required. */
function isHeaderWithRows(block: string[][], matchCount: number, maxMatchCount: number): boolean {
  const [names = [], ...below] = block;
  const rows = below.filter((cells) => countFilled(cells) * 2 > countFilled(names));
  return matchCount > 1 && matchCount * 2 > maxMatchCount && rows.length > 1;
}

/** A column is named by its lower cell, by its upper cell if that is alone, or by both, as in `Stock Opening`. */
function mergeHeaderRows(upper: string[], lower: string[], match: Matcher): string[] {
  let group = "";
  return Array.from({ length: Math.max(upper.length, lower.length) }, (_, position) => {
    const [upperName = "", lowerName = ""] = [upper[position], lower[position]];
    // A merged cell's text is in its first column.
    if (!isBlank(upperName)) group = upperName.trim();
    if (isBlank(lowerName)) return upperName;
    const fullName = `${group} ${lowerName.trim()}`.trim();
    const isRepeated = lower.indexOf(lowerName) !== lower.lastIndexOf(lowerName);
    return match(fullName).length > 0 || (isRepeated && match(lowerName).length === 0) ? fullName : lowerName;
  });
}

/** Returns the header that ends at `index` and has two rows, unless its lower row has a value below a column's name. */
function tryTwoRowHeader(records: string[][], index: number, match: Matcher): HeaderChoice | undefined {
  const [upper, lower] = [records[index - 1], records[index]];
  if (!upper || !lower) return undefined;
  const names = mergeHeaderRows(upper, lower, match);
  const matched = new Set(names.flatMap(match));
  const losesColumn = upper.flatMap(match).some((column) => !matched.has(column));
  return losesColumn ? undefined : { index, names, hasTwoRows: true, matchCount: matched.size };
}

function chooseHeaderByShape(records: string[][], match: Matcher): HeaderChoice | undefined {
  const index = findHeaderByShape(records);
  if (index === undefined) return undefined;
  const [names = [], lower = [], firstRow] = records.slice(index);
  return isSecondHeaderRow(names, lower, firstRow)
    ? { index: index + 1, names: mergeHeaderRows(names, lower, match), hasTwoRows: true, matchCount: 0 }
    : { index, names, matchCount: 0 };
}

/** Selects the first record, or pair, that matches the most requested columns. Returns undefined if all are empty. */
export function chooseHeader(records: string[][], request: ColumnRequest): HeaderChoice | undefined {
  const match = createHeaderMatcher(request);
  let best: HeaderChoice = { index: -1, names: [], matchCount: 0 };
  for (const [index, names] of records.entries()) {
    const matchCount = new Set(names.flatMap(match)).size;
    if (matchCount > best.matchCount) {
      const conflictingIndex = isHeaderWithRows(records.slice(best.index, index), best.matchCount, matchCount)
        ? best.index
        : best.conflictingIndex;
      best = { index, names, matchCount, conflictingIndex };
    }
    if (matchCount === request.columns.length) break;
  }
  if (best.matchCount > 0 && best.matchCount === request.columns.length) return best;
  const { index: bestIndex, conflictingIndex } = best;
  const byShape = best.matchCount > 0 ? undefined : chooseHeaderByShape(records, match);
  for (const index of [0, 1].map((offset) => (byShape?.index ?? bestIndex) + offset)) {
    const pair = tryTwoRowHeader(records, index, match);
    if (pair && pair.matchCount > best.matchCount) best = { ...pair, conflictingIndex };
  }
  return best.matchCount > 0 ? best : byShape;
}

/** Throws if records above the header are data, because they would be skipped as titles. */
export function assertOnlyTitlesAbove(
  records: string[][],
  { index, names, hasTwoRows, matchCount, conflictingIndex }: HeaderChoice,
  getLine: (recordIndex: number) => number,
): void {
  const line = getLine(index);
  if (conflictingIndex !== undefined) {
    const message = `Lines ${getLine(conflictingIndex)} and ${line} both look like a header, so the rows between them would go unchecked. Give the file one header, or send its parts apart.`;
    throw new AssayError("unreadable_input", message, { line });
  }
  const merged = hasTwoRows ? records.toSpliced(index - 1, 2, names) : records;
  const rowIndex = matchCount > 0 ? findRowAboveHeader(merged, hasTwoRows ? index - 1 : index) : undefined;
  if (rowIndex === undefined) return;
  const message = `Line ${getLine(rowIndex)} looks like a data row, but it is above the header on line ${line} and would go unchecked. Move the header above the rows, or delete the line if it is a title.`;
  throw new AssayError("unreadable_input", message, { line: getLine(rowIndex) });
}
