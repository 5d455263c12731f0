import type { Table } from "../../model/table.ts";
import { createErrorRecord } from "../part-writer.ts";
import { type ReadRequest, readDecodedText } from "../read-request.ts";
import { findArrayHeader, readArrays } from "./arrays.ts";
import { NestedTables } from "./nested-tables.ts";
import { resolveJsonPath } from "./path.ts";
import { type JsonRecord, readJsonRecords, readNdjsonRecords, readSmallJsonRecords } from "./records.ts";
import { addRemainingKeys, JsonRows } from "./rows.ts";
import type { JsonObject } from "./values.ts";
import { assertNotWrapper } from "./wrapper.ts";

const MAX_SMALL_BYTES = 256 * 1024;

async function* filterObjects(batches: AsyncIterable<JsonRecord[]>): AsyncGenerator<JsonObject[]> {
  for await (const batch of batches) yield batch.flatMap((record) => ("value" in record ? [record.value] : []));
}

/** Adds a record and its nested items. Returns an error message instead if the record is invalid. */
function addRecord(object: JsonObject, line: number, rows: JsonRows, nested: NestedTables): string | undefined {
  const items = nested.extractItems((steps) => resolveJsonPath(object, steps));
  if (typeof items === "string") return items;
  rows.add(object, line, null, null, items.omittedArrays);
  nested.addItems(items, line, rows.writer.count);
  return undefined;
}

export async function readJson(reading: ReadRequest, format: "json" | "ndjson"): Promise<Table> {
  const { content, spec, context } = reading;
  // A nested table can reject a valid record, which then needs its raw text.
  const isSmall = content.kind === "bytes" && content.bytes.length <= MAX_SMALL_BYTES && !spec.nested;
  const readRecords = format === "ndjson" ? readNdjsonRecords : isSmall ? readSmallJsonRecords : readJsonRecords;
  const batches = () => readRecords(readDecodedText(reading));
  const rows = new JsonRows(spec.everyColumn ? await addRemainingKeys(spec, filterObjects(batches())) : spec, context);
  const nested = new NestedTables(spec.nested, context);
  let first: JsonRecord | undefined;
  for await (const batch of batches()) {
    first ??= batch[0];
    const header = rows.writer.count === 0 && !spec.nested && findArrayHeader(batch[0], spec);
    if (header) return readArrays(batches(), header, reading);
    for (const record of batch) {
      const errorMessage =
        "readError" in record ? record.readError : addRecord(record.value, record.line, rows, nested);
      if (errorMessage) rows.writer.add(createErrorRecord(record.line, errorMessage, record.raw, rows.columns.length));
    }
    await rows.writer.flush();
    await nested.flush();
  }
  if (rows.writer.count === 1 && first && "value" in first) assertNotWrapper(first.value, spec);
  return { ...(await rows.finish()), nested: await nested.finish(rows.writer.count) };
}
