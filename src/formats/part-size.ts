import { statSync } from "node:fs";
import type { Part } from "../model/table.ts";

const PARQUET_COMPRESSION_RATIO = 4;

/** Estimates the size of a part's rows as text. A part in memory is too small to count. */
export function estimateTextBytes(part: Part): number {
  if (part.kind === "memory") return 0;
  if (part.kind === "known") return part.textByteCount;
  return statSync(part.path).size * (part.kind === "parquet" ? PARQUET_COMPRESSION_RATIO : 1);
}
