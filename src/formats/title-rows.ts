// Distinguishes data rows above a header from titles, by comparing their cells with the rows below the header.
import { isBlank } from "./text.ts";

type CellKind = "date" | "number" | "code" | "text";

interface ColumnSample {
  kinds: Set<CellKind>;
  maxWordCount: number;
}

/** How many cells of a record fit their columns, and how many do not. Text that fits is no evidence. */
interface Comparison {
  filledCount: number;
  matchCount: number;
  mismatchCount: number;
}

/** A comment, a separator hint or a label such as `Printed:`. */
const TITLE_CELL = /^(#\D|sep=)|:$/i;

const countWords = (cell: string): number => cell.trim().split(/\s+/).length;
const isFilled = (cells: string[] = []): boolean => !cells.every(isBlank);

export function getCellKind(cell: string): CellKind {
  const text = cell.trim();
  if (/^\d{1,4}([-/.])\d\d?\1\d{1,4}\b/.test(text)) return "date";
  if (/\d/.test(text) && !/\p{L}/u.test(text)) return "number";
  return /[\d@]/.test(text) && !/\s/.test(text) ? "code" : "text";
}

function sampleColumn(rows: string[][], columnIndex: number): ColumnSample {
  const cells = rows.map((row) => row[columnIndex] ?? "").filter((cell) => !isBlank(cell));
  return { kinds: new Set(cells.map(getCellKind)), maxWordCount: Math.max(0, ...cells.map(countWords)) };
}

function compareRecord(cells: string[], columns: ColumnSample[]): Comparison {
  const comparison = { filledCount: 0, matchCount: 0, mismatchCount: 0 };
  for (const [columnIndex, cell] of cells.entries()) {
    if (isBlank(cell)) continue;
    const [kind, column] = [getCellKind(cell), columns[columnIndex]];
    comparison.filledCount += 1;
    if (!column || (column.kinds.size > 0 && !column.kinds.has(kind))) comparison.mismatchCount += 1;
    else if (kind !== "text") comparison.matchCount += 1;
    // A title, even one with a delimiter in it, fills a narrow file's columns with phrases.
    else if (columns.length <= 2 && countWords(cell) > column.maxWordCount) comparison.mismatchCount += 1;
  }
  return comparison;
}

/** The index of the first record above `headerIndex` that is a data row, if there is one. */
export function findRowAboveHeader(records: string[][], headerIndex: number): number | undefined {
  if (!records.slice(0, headerIndex).some(isFilled)) return undefined;
  const width = (records[headerIndex] ?? []).findLastIndex((cell) => !isBlank(cell)) + 1;
  const rowsBelow = records.slice(headerIndex + 1);
  const columns = Array.from({ length: width }, (_, columnIndex) => sampleColumn(rowsBelow, columnIndex));

  const candidates = records.slice(0, headerIndex).map((cells) => {
    const { filledCount, matchCount, mismatchCount } = compareRecord(cells, columns);
    const isWide = filledCount * 2 > width || (cells.length >= width && matchCount > 0 && mismatchCount === 0);
    if (!isWide || TITLE_CELL.test(cells[0]?.trim() ?? "") || mismatchCount > matchCount) return undefined;
    if (matchCount === 0 && filledCount < width) return undefined;
    return { hasEvidence: matchCount > 1 || (matchCount > mismatchCount && width > 2), matchCount };
  });
  const rowIndex = candidates.findIndex((candidate, index) => {
    if (!candidate) return false;
    if (candidate.hasEvidence || candidates[index + 1]) return true;
    // A lone record that could be either is a title when an empty row separates it, or when it is one cell of text.
    return records.slice(index, headerIndex).every(isFilled) && (width > 1 || candidate.matchCount > 0);
  });
  return rowIndex === -1 ? undefined : rowIndex;
}
