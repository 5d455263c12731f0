// Where an output only adds columns to a plain CSV file, the file's records pass through unparsed.
// DuckDB pairs two files on one thread only, which is several times slower.
import { createReadStream } from "node:fs";
import { cellColumn, RAW } from "../engine/compile/sql/frame.ts";
import type { Layout } from "../engine/execute/flagged/layout.ts";
import type { Selection } from "./selection.ts";

const BLOCK_BYTES = 256 * 1024;
const CELL = '(?:"[^"]*(?:""[^"]*)*"|[^",\\n][^,\\n]*|)';
const RECORD = new RegExp(`${CELL}(?:,${CELL})*\\r?\\n`, "y");

/** Returns the number of leading columns that are the input's unmodified cells: either all of its cells, or 0. */
export function countPassthroughColumns({ kept, mayHoldFormulas }: Layout, { columns, exact }: Selection): number {
  if (kept?.kind !== "csv" || kept.delimiter !== "," || kept.skipLines === 0 || (mayHoldFormulas && !exact)) return 0;
  const isInPlace = columns.every(({ sql, cell }, index) =>
    index < kept.width
      ? cell !== undefined && sql === cellColumn(cell) && kept.cellIndexes[cell] === index
      : cell === undefined && sql !== RAW,
  );
  return isInPlace && columns.length >= kept.width ? kept.width : 0;
}

/** Yields batches of a CSV file's records without line endings, decoded as Latin-1 to preserve the bytes. */
async function* readRawRecords(path: string, skipCount: number): AsyncGenerator<string[]> {
  let [text, toSkip] = ["", skipCount];
  const parseChunk = (chunk: string): string[] => {
    const records: string[] = [];
    text += chunk;
    let [start, quote] = [0, text.indexOf('"')];
    for (let end = text.indexOf("\n"); end !== -1; end = text.indexOf("\n", start)) {
      if (quote !== -1 && quote < end) {
        RECORD.lastIndex = start;
        if (!RECORD.test(text)) break;
        end = RECORD.lastIndex - 1;
        quote = text.indexOf('"', end);
      }
      if (toSkip > 0) toSkip -= 1;
      else records.push(text.slice(start, text[end - 1] === "\r" ? end - 1 : end));
      start = end + 1;
    }
    text = text.slice(start);
    return records;
  };
  for await (const block of createReadStream(path, { highWaterMark: BLOCK_BYTES }))
    yield parseChunk(block.toString("latin1"));
  if (text) yield parseChunk("\n");
}

/** Each record at `addedPath` has 1 or 0, for whether its row is selected, followed by the cells to append. */
export async function* appendCsvColumns(
  inputPath: string,
  skipCount: number,
  addedPath: string,
): AsyncGenerator<Uint8Array> {
  const additions = readRawRecords(addedPath, 0);
  const rowCountError = new Error("The kept input and its flags have different numbers of rows.");
  let [added, index]: [string[] | undefined, number] = [[], 0];
  const refill = async (): Promise<void> => {
    while (added?.length === index) [added, index] = [(await additions.next()).value, 0];
  };
  try {
    for await (const records of readRawRecords(inputPath, skipCount)) {
      let text = "";
      for (const record of records) {
        if (added?.length === index) await refill();
        const addition = added?.[index++];
        // Blank lines can follow the last row.
        if (addition === undefined && record !== "") throw rowCountError;
        if (addition?.startsWith("1")) text += `${record}${addition.slice(1)}\n`;
      }
      if (text) yield Buffer.from(text, "latin1");
    }
    await refill();
    if (added) throw rowCountError;
  } finally {
    await additions.return(undefined);
  }
}
