// Selects the sheets to read, and finds the others that have the same header.
import { AssayError } from "../../lib/errors.ts";
import { foldName } from "../../lib/fold-name.ts";
import { didYouMean } from "../../lib/nearest-match.ts";
import { ALL_SHEETS, type ReadSpec } from "../../model/table.ts";
import { chooseHeader, type HeaderChoice } from "../header.ts";
import { trimTrailingBlanks } from "../header-shape.ts";
import { HEADER_SEARCH_RECORDS } from "../limits.ts";
import { type Archive, createCorruptWorkbookError } from "./archive.ts";
import { getCellTexts, readSheetRows } from "./sheet.ts";
import type { Sheet, Workbook } from "./workbook.ts";

export interface SheetLayout {
  sheet: Sheet;
  /** The sheet's first records. */
  records: string[][];
  /** The line of each of `records`. */
  lines: number[];
  header: HeaderChoice | undefined;
}

async function readLayout(archive: Archive, workbook: Workbook, sheet: Sheet, spec: ReadSpec): Promise<SheetLayout> {
  const records: string[][] = [];
  const lines: number[] = [];
  let rowCount = 0;
  for await (const rows of readSheetRows(archive, workbook, sheet)) {
    for (const row of rows.slice(0, HEADER_SEARCH_RECORDS - rowCount)) {
      // One empty record stands for a gap, which separates a title from the header.
      if (row.line > (lines.at(-1) ?? 0) + 1) {
        records.push([]);
        lines.push(row.line - 1);
      }
      records.push(getCellTexts(row));
      lines.push(row.line);
      rowCount += 1;
    }
    if (rowCount === HEADER_SEARCH_RECORDS) break;
  }
  return { sheet, records, lines, header: spec.header === false ? undefined : chooseHeader(records, spec) };
}

export function getHeaderNames({ header }: SheetLayout): string[] {
  return trimTrailingBlanks(header?.names ?? []);
}

const getMatchCount = ({ header }: SheetLayout): number => header?.matchCount ?? -1;
const getWidth = ({ records }: SheetLayout): number => Math.max(0, ...records.map((cells) => cells.length));
const hasRows = ({ records, header }: SheetLayout): boolean => records.length > (header?.index ?? -1) + 1;

/** The first sheet that names half of the requested columns, else the one that names most, so a cover is skipped. */
function findMainSheet(layouts: SheetLayout[], spec: ReadSpec): SheetLayout | undefined {
  if (spec.header === false) return layouts[0];
  // With no requested columns, a cover sheet is distinguished from a table by its shape.
  if (spec.columns.length === 0) {
    return (
      layouts.find((layout) => hasRows(layout) && getHeaderNames(layout).length > 1) ??
      layouts.find(hasRows) ??
      layouts[0]
    );
  }
  const best = layouts.toSorted((a, b) => getMatchCount(b) - getMatchCount(a))[0];
  if (spec.sheet === ALL_SHEETS) return best;
  return layouts.find((layout) => getMatchCount(layout) * 2 >= spec.columns.length) ?? best;
}

function hasSameHeader(layout: SheetLayout, main: SheetLayout): boolean {
  if (!main.header) return getWidth(layout) === getWidth(main);
  if (main.header.matchCount > 0) return getMatchCount(layout) * 2 > main.header.matchCount;
  const [names, mainNames] = [layout, main].map((other) => getHeaderNames(other).map(foldName).sort().join("\0"));
  return names === mainNames;
}

export async function selectSheets(
  archive: Archive,
  workbook: Workbook,
  spec: ReadSpec,
): Promise<{ selected: SheetLayout[]; omitted: SheetLayout[] }> {
  const { sheet: name } = spec;
  if (name !== undefined && name !== ALL_SHEETS) {
    const sheet = workbook.sheets.find((other) => foldName(other.name) === foldName(name));
    if (sheet) return { selected: [await readLayout(archive, workbook, sheet, spec)], omitted: [] };
    const sheets = workbook.sheets.map((other) => other.name);
    throw new AssayError("unreadable_input", `The workbook has no sheet named "${name}".${didYouMean(name, sheets)}`, {
      sheets,
    });
  }
  const layouts: SheetLayout[] = [];
  for (const sheet of workbook.sheets) layouts.push(await readLayout(archive, workbook, sheet, spec));
  const main = findMainSheet(
    layouts.filter(({ sheet }) => !sheet.hidden),
    spec,
  );
  if (!main) throw createCorruptWorkbookError();
  const matching = layouts.filter((layout) => layout === main || hasSameHeader(layout, main));
  if (name === ALL_SHEETS) return { selected: matching, omitted: [] };
  return { selected: [main], omitted: matching.filter((layout) => layout !== main && hasRows(layout)) };
}
