// hucre streams only a workbook of one table, so the sheets are written here and zipped by yazl.
import { PassThrough } from "node:stream";
import { pipeline } from "node:stream/promises";
import { ZipFile } from "yazl";
import type { Stream } from "../../lib/stream.ts";
import type { Cell, Sheet } from "../sheets/sheet.ts";
import { getSheetPath, renderIndexParts, renderRowXml, renderSheetStart, SHEET_END } from "./workbook-xml.ts";

const MAX_SHEET_ROWS = 1_048_576;
const MAX_NAME_CHARACTERS = 31;

function createUniqueName(requestedName: string, usedNames: string[]): string {
  const folded = new Set(["history", ...usedNames.map((name) => name.toLowerCase())]);
  const allowed = requestedName.replace(/[*?:/\\[\]'\p{Cc}]/gu, "_").trim() || "Sheet";
  for (let copy = 1; ; copy += 1) {
    const suffix = copy === 1 ? "" : ` (${copy})`;
    const name = allowed.slice(0, MAX_NAME_CHARACTERS - suffix.length) + suffix;
    if (!folded.has(name.toLowerCase())) return name;
  }
}

/** Yields the XML of each worksheet that the table needs. Consume each one fully before requesting the next. */
async function* renderWorksheets({ columns, batches }: Sheet, maxRows: number): AsyncGenerator<AsyncGenerator<string>> {
  const source = (async function* () {
    for await (const rows of batches) if (rows.length > 0) yield rows;
  })();
  const readBatch = async (): Promise<Cell[][]> => (await source.next()).value ?? [];
  let pendingRows = await readBatch();

  async function* renderWorksheet() {
    yield renderSheetStart(columns, pendingRows);
    for (let rowCount = 1; pendingRows.length > 0 && rowCount < maxRows;) {
      const rows = pendingRows.slice(0, maxRows - rowCount);
      yield rows.map((row) => renderRowXml(row, ++rowCount)).join("");
      pendingRows = rows.length < pendingRows.length ? pendingRows.slice(rows.length) : await readBatch();
    }
    yield SHEET_END;
  }

  try {
    do yield renderWorksheet();
    while (pendingRows.length > 0);
  } finally {
    await source.return();
  }
}

/** Writes a workbook in constant memory. A table that exceeds `maxRows` continues in a sheet named `name (2)`. */
export async function* writeXlsx(sheets: Stream<Sheet>, maxRows = MAX_SHEET_ROWS): AsyncGenerator<Uint8Array> {
  const zip = new ZipFile();
  const output = zip.outputStream as PassThrough;
  const abortController = new AbortController();

  async function writeEntries() {
    const names: string[] = [];
    for await (const sheet of sheets) {
      for await (const xml of renderWorksheets(sheet, maxRows)) {
        const entry = new PassThrough();
        zip.addReadStream(entry, getSheetPath(names.length));
        names.push(createUniqueName(sheet.name, names));
        await pipeline(xml, entry, { signal: abortController.signal });
      }
    }
    for (const [path, xml] of renderIndexParts(names)) zip.addBuffer(Buffer.from(xml), path);
    zip.end();
  }

  zip.on("error", (error) => output.destroy(error));
  writeEntries().catch((error) => output.destroy(error));
  try {
    yield* output;
  } finally {
    abortController.abort();
  }
}
