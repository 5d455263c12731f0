import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import { AssayError } from "../lib/errors.ts";
import type { Content, Format, ReadContext, ReadSpec, Table } from "../model/table.ts";
import { decompress, isCompressed } from "./compression.ts";
import { getContentSize, readContentHead } from "./content.ts";
import { chooseCharset, startsWith } from "./format.ts";
import { expandNestedColumns, readWithNestedData } from "./nested-cells.ts";
import { readWithPartitionColumns } from "./partitions.ts";
import { detectFormat, FORMATS } from "./registry.ts";

/** Truncating a compressed file, Parquet or a JSON array makes it unreadable, so only other text can hide it. */
async function findPossibleTruncation(content: Content, spec: ReadSpec): Promise<Table["possibleTruncation"]> {
  if (content.kind !== "file" || !content.isUnframed) return undefined;
  const head = await readContentHead(content);
  const format = detectFormat(content, spec, head);
  if (isCompressed(content, head) || FORMATS[format].isBinary) return undefined;
  if (format === "json" || format === "ndjson") {
    return format === "json" && /^\s*\[/.test(new TextDecoder().decode(head)) ? undefined : "between_records";
  }
  const tail = await buffer(
    createReadStream(content.path, { start: Math.max(0, (await getContentSize(content)) - 2) }),
  );
  return /[\r\n]\0?$/.test(tail.toString("latin1")) ? "between_records" : "within_record";
}

/** The detector is slow to load, and most reads do not need it. */
const rejectOtherKind = async (content: Content, format: Format): Promise<void> =>
  (await import("./file-kind.ts")).rejectOtherKind(content, format);

async function parseFile(content: Content, spec: ReadSpec, context: ReadContext): Promise<Table> {
  const head = await readContentHead(content);
  const format = detectFormat(content, spec, head);
  const charset = chooseCharset(content, spec, head);
  // A lone bracket on the first line opens a JSON array, whatever the file is called.
  const isJsonArray = format === "ndjson" && (startsWith(head, "[\n") || startsWith(head, "[\r"));
  const { readsNestedData, read } = FORMATS[isJsonArray ? "json" : format];
  const readTable = (tableSpec: ReadSpec) => read({ content, spec: tableSpec, context, charset });
  let table: Table;
  try {
    // JSON that has an array for each row is a table of cells too.
    table = await (readsNestedData
      ? expandNestedColumns(await readTable(spec), { columns: spec.columns }, context)
      : readWithNestedData(spec, context, readTable));
  } catch (error) {
    if (error instanceof AssayError) await rejectOtherKind(content, format);
    throw error;
  }
  // A document that is all text, as a PDF can be, reads as a table that has none of the requested columns.
  const requestedColumns = table.columns.slice(0, spec.columns.length);
  if (requestedColumns.every(({ presence }) => presence !== "present")) await rejectOtherKind(content, format);
  return table;
}

/** Reads one file of any format. */
export async function readFile(input: Content, spec: ReadSpec, context: ReadContext): Promise<Table> {
  const content = await decompress(input, context);
  const table = await readWithPartitionColumns(input, spec, context, (fileSpec) =>
    parseFile(content, fileSpec, context),
  );
  const possibleTruncation = await findPossibleTruncation(input, spec);
  return possibleTruncation ? { ...table, possibleTruncation } : table;
}
