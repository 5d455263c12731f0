import type { Format, Labels, ReadSpec, Table } from "../model/table.ts";
import { readCsv } from "./csv/read.ts";
import { readFixed } from "./fixed/read.ts";
import { isOldOffice, isZip, startsWith } from "./format.ts";
import { readJson } from "./json/read.ts";
import { readParquet } from "./parquet.ts";
import type { ReadRequest } from "./read-request.ts";

export interface FormatDefinition {
  /** The file name extensions that select the format, in lower case. */
  extensions: string[];
  mediaTypePattern?: RegExp;
  /** Recognizes unlabelled input by its first bytes. */
  hasSignature?(head: Uint8Array): boolean;
  /** A binary format is read through the work directory, and is unreadable if it is truncated. */
  isBinary: boolean;
  /** The reader follows `path` and `each` itself. Otherwise it returns the cells that contain them. */
  readsNestedData: boolean;
  read(reading: ReadRequest): Promise<Table>;
}

export const FORMATS: Record<Format, FormatDefinition> = {
  csv: {
    extensions: ["csv"],
    mediaTypePattern: /^text\/csv\b/i,
    isBinary: false,
    readsNestedData: false,
    read: readCsv,
  },
  tsv: {
    extensions: ["tsv", "tab"],
    mediaTypePattern: /^text\/tab-separated-values\b/i,
    isBinary: false,
    readsNestedData: false,
    read: ({ spec, ...reading }) => readCsv({ ...reading, spec: { ...spec, delimiter: spec.delimiter ?? "\t" } }),
  },
  json: {
    extensions: ["json"],
    mediaTypePattern: /^application\/([\w.-]+\+)?json\b/i,
    isBinary: false,
    readsNestedData: true,
    read: (reading) => readJson(reading, "json"),
  },
  ndjson: {
    extensions: ["ndjson", "jsonl"],
    mediaTypePattern: /^application\/(x-)?(ndjson|jsonl|jsonlines)\b/i,
    isBinary: false,
    readsNestedData: true,
    read: (reading) => readJson(reading, "ndjson"),
  },
  parquet: {
    extensions: ["parquet"],
    mediaTypePattern: /^application\/(x-|vnd\.apache\.)?parquet\b/i,
    hasSignature: (head) => startsWith(head, "PAR1\x15"),
    isBinary: true,
    readsNestedData: false,
    read: readParquet,
  },
  xlsx: {
    extensions: ["xlsx", "xlsm"],
    mediaTypePattern: /^application\/vnd\.openxmlformats-officedocument\.spreadsheetml\.sheet\b/i,
    hasSignature: (head) => isZip(head) || isOldOffice(head),
    isBinary: true,
    readsNestedData: false,
    read: async (reading) => (await import("./xlsx/read.ts")).readXlsx(reading),
  },
  fixed: { extensions: [], isBinary: false, readsNestedData: false, read: readFixed },
};

const FORMAT_NAMES = Object.keys(FORMATS) as Format[];

export function detectFormat(labels: Labels, spec: ReadSpec, head: Uint8Array): Format {
  const extension = labels.fileName?.toLowerCase().match(/\.(\w+?)(\.gz|\.zstd?|\.zip)?$/)?.[1] ?? "";
  return (
    labels.format ??
    spec.format ??
    FORMAT_NAMES.find((name) => FORMATS[name].extensions.includes(extension)) ??
    FORMAT_NAMES.find((name) => FORMATS[name].mediaTypePattern?.test(labels.contentType ?? "")) ??
    FORMAT_NAMES.find((name) => FORMATS[name].hasSignature?.(head)) ??
    "csv"
  );
}
