// Chooses how many rows the scan retains for the search for causes.
import { estimateTextBytes } from "../../formats/part-size.ts";
import type { Table } from "../../model/table.ts";

/** The sample holds between a quarter of this many bytes of the input and all of them. */
const MAX_SAMPLE_BYTES = 8 * 1024 * 1024;

/** The interval is in the key of cached scans, so it is a power of four, which seldom changes as a directory grows. */
export function chooseSampleInterval({ parts }: Table): number {
  const byteCount = parts.reduce((sum, part) => sum + estimateTextBytes(part), 0);
  return 4 ** Math.max(0, Math.ceil(Math.log2(byteCount / MAX_SAMPLE_BYTES) / 2));
}
