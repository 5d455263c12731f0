// Copies rows from PostgreSQL as CSV into a file that the engine scans directly.
import { closeSync, openSync, writeFileSync } from "node:fs";
import type { Readable } from "node:stream";
import { finished } from "node:stream/promises";
import { readCsvRecords } from "../../formats/csv/records.ts";
import { PartWriter } from "../../formats/part-writer.ts";
import { readDecodedText } from "../../formats/read-request.ts";
import type { Part, ReadContext } from "../../model/table.ts";

const BATCH_BYTES = 1024 * 1024;

/** Buffers the rows, because each arrives as its own chunk and one stream write per row costs more than the COPY. */
export async function writeCopyStream(rows: Readable, path: string, { onProgress }: ReadContext): Promise<void> {
  const file = openSync(path, "w", 0o600);
  const batch = Buffer.allocUnsafe(BATCH_BYTES);
  const progress = { bytes: 0, rows: -1 };
  let bufferedBytes = 0;
  const flush = () => {
    writeFileSync(file, batch.subarray(0, bufferedBytes));
    bufferedBytes = 0;
    onProgress?.({ ...progress });
  };
  rows.on("data", (row: Buffer) => {
    try {
      if (bufferedBytes + row.length > BATCH_BYTES) flush();
      if (row.length > BATCH_BYTES) writeFileSync(file, row);
      else {
        batch.set(row, bufferedBytes);
        bufferedBytes += row.length;
      }
      progress.rows += 1;
      progress.bytes += row.length;
    } catch (error) {
      rows.destroy(error as Error);
    }
  });
  try {
    await finished(rows);
    flush();
  } finally {
    closeSync(file);
  }
}

/** The file has a header. Unlike in a CSV input, a row whose cells are all empty counts as a row. */
export function createCopyPart(
  layout: { path: string; width: number; cellIndexes: (number | null)[]; typed: string | null },
  context: ReadContext,
): Part {
  const { path, cellIndexes, typed } = layout;
  async function restage(): Promise<Part> {
    const writer = new PartWriter(context);
    let line = 0;
    for await (const batch of readCsvRecords(
      readDecodedText({ content: { kind: "file", path }, charset: "utf-8", context }),
      ",",
      0,
    )) {
      for (const { record } of batch) {
        const cells = cellIndexes.map((index) => (index === null ? null : (record[index] ?? null)));
        if (line > 0) writer.add([line, null, null, typed, null, null, ...cells]);
        line += 1;
      }
      await writer.flush();
    }
    return writer.finish();
  }
  return { kind: "csv", delimiter: ",", skipLines: 1, firstLine: 1, restage, ...layout };
}
