// The types of read requests and their results. Inputs are plain data, because they are sent to a child process.
import type { RowFilter, SourceMeasurements } from "./row-filter.ts";

export const formats = ["csv", "tsv", "json", "ndjson", "parquet", "xlsx", "fixed"] as const;
export type Format = (typeof formats)[number];

/** The `sheet` that selects every sheet with the header. Excel does not allow `*` in a name. */
export const ALL_SHEETS = "*";

/** The sender's metadata for a body. `format` overrides the ruleset; the file name and content type do not. */
export interface Labels {
  format?: Format | undefined;
  charset?: string | undefined;
  fileName?: string | undefined;
  contentType?: string | undefined;
}

/** A table, query or path on a named connection. `$name` in it is a parameter reference. */
export interface SourceReference {
  connection: string;
  table?: string | undefined;
  query?: string | undefined;
  path?: string | undefined;
}

export interface FileContent extends Labels {
  kind: "file";
  path: string;
  /** It was downloaded with neither a length nor chunking, so it may have been truncated. */
  isUnframed?: boolean | undefined;
  /** The listing's `etag` for exactly these bytes. Absent if other bytes could have the same one. */
  etag?: string | undefined;
  /** The download's `Content-Encoding`. */
  contentEncoding?: string | undefined;
}

export type Input =
  | ({ kind: "bytes"; bytes: Uint8Array } & Labels)
  | FileContent
  | ({ kind: "parts"; parts: FileContent[] } & Labels)
  | ({
      kind: "reference";
      reference: SourceReference;
      connectionUrl: string;
      /** PostgreSQL relations to lock before the snapshot, as quoted names. */
      lockTables?: string[] | undefined;
    } & Labels);

/** One file's bytes, in memory or on this machine's disk. */
export type Content = Exclude<Input, { kind: "reference" | "parts" }>;

export interface RequestedColumn {
  name: string;
  aliases: string[];
  /** Fixed-width: the start, from 1, and the width. Cells keep their padding. */
  at?: [number, number] | undefined;
  /** Fixed-width: a line must not end inside this column, because the digits before the cut are a valid number. */
  isNumeric?: boolean | undefined;
  /** A nested field: `customer.email`. */
  path?: string | undefined;
}

export interface ReadSpec {
  /** Declared columns first, in their order, then those that only rules name. */
  columns: RequestedColumn[];
  /** Also read the input's other columns. They follow the requested ones, in the input's order. */
  everyColumn?: boolean | undefined;
  /** Also read the columns after the header's last name, up to the width of the widest row. */
  pastHeader?: boolean | undefined;
  /** Maps the input's column names to the ruleset's. */
  mapping?: Record<string, string> | undefined;
  /** Arrays inside each record, by the name of the table that each becomes. */
  nested?: Record<string, { each: string; columns: RequestedColumn[] }> | undefined;
  format?: Format | undefined;
  delimiter?: string | undefined;
  charset?: string | undefined;
  sheet?: string | undefined;
  /** Fixed-width: the unit of `at` and `recordLength`. The default is characters. */
  widths?: "characters" | "bytes" | undefined;
  /** Fixed-width: a record ends after this length, if no line break ends it sooner. */
  recordLength?: number | undefined;
  /** The indexes of the columns whose cells a record with the wrong number of cells keeps. */
  keyColumns?: number[] | undefined;
  /** Skip blank lines, even in a CSV file of one column. */
  skipBlankLines?: boolean | undefined;
  /** False: there is no header, and the columns are in the order of `columns`. */
  header?: boolean | undefined;
  /** Only for a database. */
  rowFilter?: RowFilter | undefined;
}

export interface SourceType {
  /** The source's own name for the type. */
  name: string;
  /** `text` also covers types whose text is in the order of their values. `unordered` covers those whose text is not. */
  kind: "text" | "citext" | "integer" | "number" | "date" | "timestamp" | "time" | "interval" | "enum" | "unordered";
  /** The labels of an enum, in order. */
  labels?: string[];
  /** An array or a composite type of PostgreSQL, whose cells are read as JSON. */
  isNested?: true;
}

export interface FoundColumn {
  name: string;
  /** `unseen`: no JSON record has it, and there are 100 or more or they spell it otherwise. Its cells read as missing. */
  presence: "present" | "absent" | "repeated" | "unseen";
  /** Set by a database. A Parquet file's types are in its parts. */
  sourceType?: SourceType | undefined;
  /** The column's zero-based index in the input. */
  position: number | null;
  /** The column is nested in the cell at `position`, under these keys. `expandNestedColumns` extracts it. */
  steps?: string[] | undefined;
  /** The column was not requested, and has no name in the header. */
  isUnnamed?: true;
  /** No record of a JSON file has the column, regardless of the record count. */
  isUnmet?: true;
}

/** One record: its metadata fields, then the raw text of a cell for each of the table's columns. */
export type StagedRecord = [
  /** The record's row number, as a spreadsheet would display it. */
  line: number,
  /** The error message if the record is unreadable. It contains no cell value, and only `keyColumns` have cells. */
  readError: string | null,
  /** The raw text of an unreadable record. It is hashed, and displayed only in flagged output. */
  raw: string | null,
  /**
   * A character for each column: `1` where the cell is a number, boolean, date or time in the source,
   * given in plain or ISO 8601 spelling, to which `format` and the separators do not apply; `2` where it is
   * a JSON object or array; `3` where a JSON record omits it; else `0`. Null: all would be `0`. The arrays that
   * a record omits follow: see `json/omissions.ts`.
   */
  typed: string | null,
  /** In a nested table: the record's number within the part, from 1, and the item's JSON pointer. */
  parent: number | null,
  pointer: string | null,
  ...cells: (string | null)[],
];

/** The rows of one file or query, in order. */
export type Part = { file?: string | undefined } & (
  | { kind: "memory"; records: StagedRecord[] }
  | {
      /** `StagedRecord`s as UTF-8 CSV: no header, commas, `"` doubled, LF, null unquoted and empty. */
      kind: "staged";
      path: string;
    }
  | {
      /** UTF-8 with `"` as its quote, in which every record after the skipped lines is a row. */
      kind: "csv";
      path: string;
      delimiter: string;
      skipLines: number;
      /** Cells in a record, and the index among them of each of the table's columns. */
      width: number;
      cellIndexes: (number | null)[];
      firstLine: number;
      typed: string | null;
      /** Called when the engine's strict scan rejects the file. */
      restage: () => Promise<Part>;
    }
  | {
      kind: "parquet";
      path: string;
      /** The file's field for each of the table's columns. */
      fields: (ParquetField | null)[];
    }
  | {
      /** One file of a multi-file source. It is not read if the engine has cached its scan results. */
      kind: "known";
      /** The cache key, which changes with the file's bytes and with the read options. */
      key: string;
      /** The approximate size of its rows as text. */
      textByteCount: number;
      /** Set for a Parquet file. */
      fields?: (ParquetField | null)[] | undefined;
      open: () => Promise<Part>;
      /** Throws if the opened file is not the one that `key` identifies. Call it once the file has been scanned. */
      assertUnchanged: () => Promise<void>;
    }
);

export interface ParquetField {
  /** The engine's name for the field. Duplicate names get a numeric suffix. */
  name: string;
  /** The field's name in the file. */
  written: string;
  /** It has decimals too wide for the engine, which would read them as floats. */
  isRounded: boolean;
  /** The engine's name for its type. It is empty for a `constant`. */
  type: string;
  /** The names of the structs that contain the field, from the outermost. */
  parents?: string[] | undefined;
  /** A struct's fields. */
  children?: ParquetField[] | undefined;
  /** An INT96 is an instant in UTC, though the engine reads it as a local time. */
  isInt96?: boolean | undefined;
  /** The value of a partition column, which is in the file's path instead of its rows. */
  constant?: string | null | undefined;
}

export interface Table {
  /** One for each requested column, in order, followed by the other columns if `everyColumn` is set. */
  columns: FoundColumn[];
  /** Every name in the input, to suggest from when a column is absent. */
  header: string[];
  /** For a typed source, the type of each name in `header`. */
  headerTypes?: (string | undefined)[] | undefined;
  parts: Part[];
  /** A nested table has one part for each of this table's. */
  nested: Record<string, Table>;
  /** Throws if a file has changed since it was opened. Call it once the parts have been scanned. */
  assertUnchanged?: (() => void) | undefined;
  /** Workbooks in which a sheet with the same header was not read. */
  omittedSheets?: { file?: string | undefined; read: string; omitted: string[] }[] | undefined;
  /** Set when a download may have been truncated: between two records, or also within the last one. */
  possibleTruncation?: "between_records" | "within_record" | undefined;
  /** Set when the read had a `rowFilter`. */
  sourceMeasurements?: SourceMeasurements | undefined;
}

export type ParameterValues = Record<string, string | string[] | null>;

/** One file of a multi-file source, which is fetched only if it must be read. */
export interface ListedFile {
  name: string;
  etag: string | undefined;
  /** Its connection, name and labels, and all that the listing says of it. */
  version: string;
  /** Returns the same content on every call. */
  fetch(): Promise<Content>;
  /** Throws if the fetched content has changed on disk. */
  assertUnchanged(): void;
}

/** Wraps `read` with the scan cache. */
export type ScanCache = (file: ListedFile, spec: ReadSpec, read: () => Promise<Table>) => Promise<Table>;

export interface ReadContext {
  /** A private directory that is deleted when the run ends. If undefined, every input is small and stays in memory. */
  workDirectory?: string | undefined;
  signal: AbortSignal;
  /** Every input of the run, so that a database can lock all of its tables before it takes a snapshot. */
  inputs?: Input[] | undefined;
  /** Reads a Parquet file's schema. The engine provides it. */
  describeParquet: (path: string) => Promise<ParquetField[]>;
  /** Writes each `StagedRecord` of a part as a line of JSON. Only a staged part's have a line. The engine provides it. */
  exportRecords: (part: Part, width: number, path: string) => Promise<void>;
  onProgress?: ((progress: { bytes: number; rows?: number }) => void) | undefined;
  recall?: ScanCache | undefined;
  /** Receives each record, which the table then does not retain. Only for use without `workDirectory`. */
  onRecord?: ((record: StagedRecord) => void) | undefined;
}

/** Reads the tables of one run. Those of one database come from one snapshot. */
export interface Reader {
  read(input: Input, spec: ReadSpec, params: ParameterValues, recall?: ScanCache): Promise<Table>;
  close(): Promise<void>;
}

export type Destination = { connection: string; path?: string | undefined; table?: string | undefined };
