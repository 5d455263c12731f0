// Writes one output of a run from the directory that contains its flagged rows. It does not use the store.

import { mkdir, mkdtemp, readFile, realpath } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { flaggedFiles, type Layout } from "../engine/execute/flagged/layout.ts";
import { SHEET_MEDIA_TYPES } from "../formats/sheets/sheet.ts";
import { replaceFile } from "../lib/write-file.ts";
import type { OutputFormat } from "../rules/output-plan.ts";
import { writeCsv, writeTableCsv } from "./csv.ts";
import { writeFixed } from "./fixed.ts";
import { FlaggedRows, type OpenRowsOptions } from "./rows.ts";
import { buildSelection, type OutputRequest, type Selection } from "./selection.ts";
import { writeNdjson, writeParquet, writeWorkbook } from "./typed.ts";

type Writer = (rows: FlaggedRows, selection: Selection) => Promise<AsyncIterable<Uint8Array>>;

export const OUTPUT_FORMATS: Record<OutputFormat, { write: Writer; extension: string; mediaType: string }> = {
  csv: { write: writeCsv, extension: "csv", mediaType: SHEET_MEDIA_TYPES.csv },
  fixed: { write: writeFixed, extension: "txt", mediaType: "text/plain; charset=utf-8" },
  ndjson: { write: writeNdjson, extension: "ndjson", mediaType: SHEET_MEDIA_TYPES.ndjson },
  parquet: { write: writeParquet, extension: "parquet", mediaType: "application/vnd.apache.parquet" },
  xlsx: { write: writeWorkbook, extension: "xlsx", mediaType: SHEET_MEDIA_TYPES.xlsx },
};

export interface Output {
  format: OutputFormat;
  columns: string[];
  bytes: AsyncIterable<Uint8Array>;
  /** Call it whether or not the bytes were read. */
  close(): void;
}

/** Creates a private directory for `CheckJob.flaggedDirectory`. */
export async function createFlaggedDirectory(scratchDirectory: string): Promise<string> {
  await mkdir(scratchDirectory, { recursive: true, mode: 0o700 });
  return realpath(await mkdtemp(join(scratchDirectory, "flagged-")));
}

/** Throws validation errors before any byte is produced. A directory supports one open output at a time. */
export async function openOutput(
  options: OpenRowsOptions,
  request: OutputRequest,
  isForTable = false,
): Promise<Output> {
  const layout: Layout = JSON.parse(await readFile(join(options.directory, flaggedFiles.layout), "utf8"));
  const selection = buildSelection(layout, isForTable ? { ...request, exact: true } : request);
  const { title, format, columns, misfits } = selection;
  const rows = await FlaggedRows.open(layout, options);
  try {
    await rows.assertConstraints(title, misfits);
    const bytes = await (isForTable ? writeTableCsv : OUTPUT_FORMATS[format].write)(rows, selection);
    return { format, columns: columns.map(({ name }) => name), bytes, close: () => rows.close() };
  } catch (error) {
    rows.close();
    throw error;
  }
}

/** Replaces the file at `path` atomically. */
export async function saveOutput(output: Output, path: string, signal?: AbortSignal): Promise<void> {
  await replaceFile(path, (file) => pipeline(output.bytes, file, { signal })).finally(() => output.close());
}
