// Parses and validates the text of a lookup. It does not use the store.

import { AssayError } from "../lib/errors.ts";
import { foldName } from "../lib/fold-name.ts";
import type { Content, StagedRecord } from "../model/table.ts";
import { readFile } from "./file.ts";
import { parseJsonWithStringNumbers } from "./json/values.ts";

export interface LookupMetadata {
  format: "csv" | "json";
  columns: string[];
  rowCount: number;
}

/** A JSON list of plain values is a lookup with the one column `value`. */
export function wrapScalarList(text: string): string {
  const list = /^\s*\[\s*[^\s{[\]]/.test(text) ? parseJsonWithStringNumbers(text) : undefined;
  return Array.isArray(list) ? JSON.stringify(list.map((value) => ({ value }))) : text;
}

/** Throws if any row is unreadable, because skipping that row would drop an allowed value. */
export async function inspectLookup(text: string): Promise<LookupMetadata> {
  const format = /^\s*[[{]/.test(text) ? "json" : "csv";
  const createLookupError = (cause: string) =>
    new AssayError("unreadable_input", `The lookup cannot be used. ${cause}`);
  let rowCount = 0;
  const onRecord = ([line, errorMessage]: StagedRecord): void => {
    if (errorMessage) throw createLookupError(`Line ${line}: ${errorMessage}`);
    rowCount += 1;
  };
  const context = {
    signal: new AbortController().signal,
    describeParquet: async () => [],
    exportRecords: async () => {},
    onRecord,
  };
  const content: Content = { kind: "bytes", bytes: Buffer.from(text), format, charset: "utf-8" };
  const table = await readFile(content, { columns: [], everyColumn: true, skipBlankLines: true }, context);

  if (table.columns.length === 0) throw createLookupError("It has no columns. Send CSV with a header, or a JSON list.");
  // Both cases would yield the wrong list of values, and a `not_in` rule would pass silently.
  if (/^\s*\{/.test(text) && rowCount === 1) throw createLookupError("It is one JSON object. Send a JSON list.");
  if (table.columns[0]?.isUnnamed)
    throw createLookupError("Its first column, which rules take as its values, has no name. Name it, or leave it out.");
  const seen = new Set<string>();
  const repeated = table.header.map(foldName).find((name) => name !== "" && seen.size === seen.add(name).size);
  if (repeated) throw createLookupError(`It has the column "${repeated}" twice.`);
  return { format, columns: table.columns.map(({ name }) => name), rowCount };
}
