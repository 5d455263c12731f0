// Reads tabular JSON: an array of column names, followed by an array for each row.

import type { ReadSpec, Table } from "../../model/table.ts";
import { matchHeader } from "../columns.ts";
import { createErrorRecord, formatWidthError, PartWriter } from "../part-writer.ts";
import type { ReadRequest } from "../read-request.ts";
import type { JsonRecord } from "./records.ts";
import { toStagedJsonRecord } from "./rows.ts";
import { jsonToCell } from "./values.ts";

const getArray = (record: JsonRecord | undefined) => (record && "array" in record ? record.array : undefined);

/** The first record's names, if it is an array that names a column. */
export function findArrayHeader(first: JsonRecord | undefined, spec: ReadSpec): string[] | undefined {
  const names = getArray(first)?.map((name) => jsonToCell(name) ?? "");
  return names && matchHeader(names, spec).some(({ position }) => position !== null) ? names : undefined;
}

export async function readArrays(
  batches: AsyncIterable<JsonRecord[]>,
  header: string[],
  { spec, context }: ReadRequest,
): Promise<Table> {
  const columns = matchHeader(header, spec);
  const writer = new PartWriter(context);
  let isHeader = true;
  for await (const batch of batches) {
    for (const record of batch) {
      const cells = getArray(record);
      if (isHeader) isHeader = false;
      else if (cells?.length === header.length) {
        const values = columns.map(({ position }) => (position === null ? null : cells[position]));
        writer.add(toStagedJsonRecord(values, record.line, null, null));
      } else {
        const errorMessage = cells
          ? formatWidthError(cells.length, header.length)
          : "This record is not an array, as the first one is.";
        writer.add(createErrorRecord(record.line, errorMessage, record.raw, columns.length));
      }
    }
    await writer.flush();
  }
  return { columns, header, parts: [await writer.finish()], nested: {} };
}
