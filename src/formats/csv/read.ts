import type { Part, StagedRecord, Table } from "../../model/table.ts";
import { ensureScannablePath, readContentHead } from "../content.ts";
import { startsWith } from "../format.ts";
import { createTooLargeError, HEADER_SEARCH_RECORDS } from "../limits.ts";
import { createErrorRecord, FIRST_CELL, formatWidthError, PartWriter } from "../part-writer.ts";
import { type ReadRequest, readDecodedText } from "../read-request.ts";
import { countLineFeeds, isBlank } from "../text.ts";
import { isCleanCsv } from "./clean.ts";
import { type CsvLayout, findLayout } from "./layout.ts";
import { type CsvRecord, readCsvRecords } from "./records.ts";

/** A sample ends at either limit. Cells can contain line breaks, so it allows ten lines for each searched record. */
const SAMPLE_CHARACTERS = 1024 * 1024;
const SAMPLE_LINES = 10 * HEADER_SEARCH_RECORDS;

async function readSample(reading: ReadRequest): Promise<Buffer> {
  let text = "";
  for await (const chunk of readDecodedText(reading)) {
    text += chunk;
    if (text.length < SAMPLE_CHARACTERS && countLineFeeds(text) < SAMPLE_LINES) continue;
    // A truncated last record would appear to have too few cells.
    return Buffer.from(text.slice(0, text.lastIndexOf("\n") + 1 || undefined));
  }
  return Buffer.from(text);
}

async function* skipLeadingCharacters(texts: AsyncIterable<string>, characters: number): AsyncGenerator<string> {
  let remainingCount = characters;
  for await (const text of texts) {
    if (remainingCount < text.length) yield text.slice(remainingCount);
    remainingCount = Math.max(0, remainingCount - text.length);
  }
}

function toStagedRecord(
  { record: cells, raw }: CsvRecord,
  line: number,
  layout: CsvLayout,
  keyColumns: number[] = [],
): StagedRecord {
  const { columns, minCells, maxCells, paddedCells, delimiter } = layout;
  const hasValidWidth = cells.length >= minCells && cells.length <= maxCells;
  if (hasValidWidth || (cells.length === paddedCells && cells.slice(maxCells).every(isBlank))) {
    const staged: StagedRecord = [line, null, null, null, null, null];
    for (const { position } of columns) staged.push(position === null ? null : (cells[position] ?? null));
    return staged;
  }
  // The parser's raw text keeps only the first byte of a delimiter.
  const rawText = Buffer.byteLength(delimiter) === 1 ? raw.replace(/[\r\n]$/, "") : cells.join(delimiter);
  const staged = createErrorRecord(line, formatWidthError(cells.length, minCells), rawText, columns.length);
  for (const index of keyColumns) staged[FIRST_CELL + index] = cells[columns[index]?.position ?? -1] ?? null;
  return staged;
}

/** In a file of one column, `""` is how programs write a row whose cell is empty. */
const isEmptyRow = ({ record, raw }: CsvRecord, { maxCells, isBlankLineRow }: CsvLayout): boolean =>
  record.every(isBlank) && !(maxCells === 1 && record.length === 1 && (isBlankLineRow || raw.trim().startsWith('"')));

/** The slow path: parses and numbers every record in JavaScript, and writes it to a staged part. */
async function stageRecords(reading: ReadRequest, layout: CsvLayout, skipCharacters: number): Promise<Part> {
  const writer = new PartWriter(reading.context);
  const lacksHeader = reading.spec.header !== false && layout.skipLines === 0;
  let line = layout.skipLines;
  for await (const batch of readCsvRecords(
    skipLeadingCharacters(readDecodedText(reading), skipCharacters),
    layout.delimiter,
    line + 1,
  )) {
    for (const record of batch) {
      line += 1;
      if (isEmptyRow(record, layout)) continue;
      if (lacksHeader) throw createTooLargeError("The input", HEADER_SEARCH_RECORDS - 1, "empty rows above its header");
      writer.add(toStagedRecord(record, line, layout, reading.spec.keyColumns));
    }
    await writer.flush();
  }
  return writer.finish();
}

async function createPart(reading: ReadRequest, layout: CsvLayout, start: Buffer): Promise<Part> {
  const { content, context, charset, spec } = reading;
  const { delimiter, skipLines, skipBytes, firstRowCells: width = 0 } = layout;
  const restage = () => stageRecords(reading, layout, start.toString("utf8", 0, skipBytes).length);
  const isDirect =
    context.workDirectory !== undefined &&
    /^utf-?8$/i.test(charset) &&
    (skipLines > 0 || spec.header === false) &&
    width >= Math.max(1, layout.minCells) &&
    width <= layout.maxCells;
  if (!isDirect) return restage();
  const path = await ensureScannablePath(content, context);
  const bomBytes = startsWith(await readContentHead(content), "\xef\xbb\xbf") ? 3 : 0;
  if (!(await isCleanCsv(path, bomBytes, layout, context.signal))) return restage();
  const cellIndexes = layout.columns.map(({ position }) => (position !== null && position < width ? position : null));
  return {
    kind: "csv",
    path,
    delimiter,
    skipLines,
    width,
    cellIndexes,
    firstLine: skipLines + 1,
    typed: null,
    restage,
  };
}

export async function readCsv(reading: ReadRequest): Promise<Table> {
  const start = await readSample(reading);
  const layout = findLayout(start, reading.spec);
  return {
    columns: layout.columns,
    header: layout.header,
    parts: [await createPart(reading, layout, start)],
    nested: {},
  };
}
