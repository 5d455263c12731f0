import { ALL_SHEETS, type FoundColumn, type ReadSpec, type StagedRecord, type Table } from "../../model/table.ts";
import { listPositionalColumns, matchHeader } from "../columns.ts";
import { combineTables } from "../combine-tables.ts";
import { assertOnlyTitlesAbove } from "../header.ts";
import { trimTrailingBlanks } from "../header-shape.ts";
import { createErrorRecord, PartWriter } from "../part-writer.ts";
import type { ReadRequest } from "../read-request.ts";
import { Archive } from "./archive.ts";
import { getHeaderNames, type SheetLayout, selectSheets } from "./select.ts";
import { getCellTexts, readSheetRows, type SheetRow } from "./sheet.ts";
import { readWorkbook, type Sheet, type Workbook } from "./workbook.ts";

/** Scans the sheet in a separate pass, because its declared dimensions are unreliable. */
async function measureWidth(archive: Archive, workbook: Workbook, sheet: Sheet, headerLine: number): Promise<number> {
  let width = 0;
  for await (const rows of readSheetRows(archive, workbook, sheet)) {
    for (const row of rows) {
      if (row.line >= headerLine) width = Math.max(width, trimTrailingBlanks(getCellTexts(row)).length);
    }
  }
  return width;
}

function toStagedRecord(row: SheetRow, columns: FoundColumn[]): StagedRecord {
  const cells = columns.map(({ position }) => (position === null ? null : row.cells.get(position)));
  if (cells.some((cell) => cell?.kind === "uncalculated")) {
    const errorMessage = "A formula in this row was saved without its result. Open the workbook and save it again.";
    return createErrorRecord(row.line, errorMessage, getCellTexts(row).join(","), columns.length);
  }
  const typed = cells.map((cell) => (cell?.kind === "typed" ? "1" : "0")).join("");
  const texts = cells.map((cell) => (cell === null ? null : (cell?.text ?? "")));
  return [row.line, null, null, typed.includes("1") ? typed : null, null, null, ...texts];
}

async function readSheet(
  archive: Archive,
  workbook: Workbook,
  layout: SheetLayout,
  { spec, context }: ReadRequest,
): Promise<Table> {
  const { sheet, records, lines } = layout;
  if (layout.header) assertOnlyTitlesAbove(records, layout.header, (index) => lines[index] ?? 0);
  const headerLine = lines[layout.header?.index ?? -1] ?? 0;
  const header = getHeaderNames(layout);
  const width = spec.pastHeader ? await measureWidth(archive, workbook, sheet, headerLine) : header.length;
  const names = Array.from({ length: width }, (_, index) => header[index] ?? "");
  const columns = layout.header ? matchHeader(names, spec) : listPositionalColumns(spec);
  const writer = new PartWriter(context);
  for await (const rows of readSheetRows(archive, workbook, sheet)) {
    for (const row of rows) if (row.line > headerLine) writer.add(toStagedRecord(row, columns));
    await writer.flush();
  }
  return { columns, header, parts: [await writer.finish()], nested: {} };
}

export async function readXlsx(reading: ReadRequest): Promise<Table> {
  const archive = await Archive.open(reading);
  try {
    const workbook = await readWorkbook(archive);
    const { selected, omitted } = await selectSheets(archive, workbook, reading.spec);
    const members = selected.map((layout) => ({
      name: layout.sheet.name,
      read: (spec: ReadSpec) => readSheet(archive, workbook, layout, { ...reading, spec }),
    }));
    if (reading.spec.sheet === ALL_SHEETS) return await combineTables(members, reading.spec, "sheets");
    const [main] = members as [(typeof members)[number]];
    const table = await main.read(reading.spec);
    if (omitted.length === 0) return table;
    return { ...table, omittedSheets: [{ read: main.name, omitted: omitted.map(({ sheet }) => sheet.name) }] };
  } finally {
    archive.close();
  }
}
