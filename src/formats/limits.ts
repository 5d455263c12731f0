// Bounds on an input. docs/reference/limits.md lists them.

import { AssayError } from "../lib/errors.ts";
import { formatNumber } from "../lib/format.ts";

export const MAX_COLUMNS = 16_384;
/** DuckDB's direct scan rejects a line of more bytes than this, so a longer cell always reaches our check. */
export const MAX_CELL_CHARACTERS = 2_000_000;
export const MAX_RECORD_BYTES = 8_000_000;
export const MAX_JSON_DEPTH = 64;
export const MAX_FILES = 10_000;
/** The number of leading records that are searched for the header. */
export const HEADER_SEARCH_RECORDS = 100;

export function createTooLargeError(subject: string, limit: number, unit: string, advice = ""): AssayError {
  return new AssayError("too_large", `${subject} has more than ${formatNumber(limit)} ${unit}.${advice}`, {
    limit,
  });
}

export function checkColumnCount(count: number): void {
  if (count > MAX_COLUMNS) throw createTooLargeError("The input", MAX_COLUMNS, "columns");
}

/** Real data compresses by up to about 30 to 1, and a decompression bomb by 1,000 to 1. */
export function checkUnpackedSize(unpackedBytes: number, packedBytes: number): void {
  const limit = Math.max(64 * 2 ** 20, 200 * packedBytes);
  if (unpackedBytes > limit)
    throw createTooLargeError("Unpacked, the input", limit, "bytes", " Send it as plain CSV or JSON.");
}
