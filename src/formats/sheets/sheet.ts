import type { Stream } from "../../lib/stream.ts";
/** Strings are written as text in every format. Pass a number only for Assay's own metrics, never for input data. */
export type Cell = string | number | null;

export interface Table {
  columns: string[];
  /** Batches of rows, pulled only as fast as the output is read. */
  batches: Stream<Cell[][]>;
}

export interface Sheet extends Table {
  /** Any text. It is truncated and sanitized to a valid sheet name. */
  name: string;
}

export const SHEET_MEDIA_TYPES = {
  csv: "text/csv; charset=utf-8",
  ndjson: "application/x-ndjson",
  xlsx: "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
} as const;

export type SheetFormat = keyof typeof SHEET_MEDIA_TYPES;
