import { rm } from "node:fs/promises";
import type { Part, ReadContext, StagedRecord } from "../model/table.ts";
import { createWorkPath } from "./content.ts";
import { FIRST_CELL } from "./part-writer.ts";
import { readDecodedText } from "./read-request.ts";
import { splitLineBatches } from "./text.ts";

/** The line of the first row of a part that has no lines of its own, as if it had a header. */
const DEFAULT_FIRST_LINE = 2;

/** The engine writes a float in a list or struct as `1.0` or `NaN`. This writes it as it is read from a column. */
const normalizeFloats = (json: string): string =>
  json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|\.0(?![\de])|NaN|-?Infinity/g, (token) => {
    if (token.startsWith('"')) return token;
    return token === ".0" ? "" : `"${token.toLowerCase().replace("inity", "")}"`;
  });

function listNestedFloatCells(part: Part): number[] {
  const fields = part.kind === "parquet" ? part.fields : [];
  return fields.flatMap((field, index) => (/(?:DOUBLE|FLOAT)[[,)]/.test(field?.type ?? "") ? FIRST_CELL + index : []));
}

/** Yields, in batches, the records of a part that has `width` columns. */
export async function* readPartRecords(
  part: Part,
  width: number,
  context: ReadContext,
): AsyncGenerator<StagedRecord[]> {
  if (part.kind === "memory") return yield part.records;
  const path = createWorkPath(context);
  await context.exportRecords(part, width, path);
  let line = part.kind === "csv" ? part.firstLine : DEFAULT_FIRST_LINE;
  const nestedFloatCells = listNestedFloatCells(part);
  const texts = readDecodedText({
    content: { kind: "file", path },
    charset: "utf-8",
    context: { ...context, onProgress: undefined },
  });
  for await (const lines of splitLineBatches(texts)) {
    const records: StagedRecord[] = JSON.parse(`[${lines.join(",")}]`);
    for (const record of records) {
      record[0] ??= line++;
      for (const index of nestedFloatCells) record[index] &&= normalizeFloats(record[index] as string);
    }
    yield records;
  }
  await rm(path);
}
