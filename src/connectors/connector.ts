// The interfaces that a connector implements. Its `index.ts` imports its driver on demand, to keep start-up fast.
import type { Content, Input, ParameterValues, ReadContext, ReadSpec, Table } from "../model/table.ts";

export type ReferenceInput = Extract<Input, { kind: "reference" }>;
export type TransferOptions = Partial<Pick<ReadContext, "onProgress">> & { signal?: AbortSignal | undefined };

export interface DirectoryEntry {
  /** A subdirectory's name ends in `/`, and it has none of the other properties. */
  name: string;
  sizeBytes?: number | undefined;
  modifiedAt?: Date | undefined;
  /** An opaque value that changes when the file does. */
  etag?: string | undefined;
}

/** `unreadable` means that the connection may write to the path but not read it. */
export type ExistingFile = { state: "absent" | "unreadable" } | { state: "present"; fingerprint: string };

export interface SaveOptions {
  /** The hash of the content. An S3 object stores it as metadata, which becomes its fingerprint. */
  sha256?: string;
  /** Makes S3 reject the write if the object exists. */
  onlyIfAbsent?: boolean;
  signal?: AbortSignal | undefined;
}

/** Paths are relative to the connection's root, with `/` as the separator. */
export interface FileSource {
  /** Lists the entries directly in `directory`, which is "" or ends in `/`. A protocol without listings omits it. */
  listDirectory?(directory: string): Promise<DirectoryEntry[]>;
  /** Returns undefined when there is no file at `path`. */
  fetchFile(path: string, context: ReadContext): Promise<Content | undefined>;
  /** Throws if a fetched file, or one at `paths`, has changed. A source that fetches copies omits it. */
  assertUnchanged?: (paths?: Iterable<string>) => void;
}

export interface FileDestination {
  inspectFile(path: string): Promise<ExistingFile>;
  /** Creates or replaces the file atomically. */
  saveFile(path: string, localPath: string, options?: SaveOptions): Promise<void>;
}

export interface FileConnector {
  kind: "file";
  /** The URL schemes that select this connector. The first is its name. */
  schemes: [string, ...string[]];
  openSource(url: string, options: TransferOptions): Promise<FileSource>;
  /** A read-only connector omits it. */
  openDestination?(url: string, options: TransferOptions): Promise<FileDestination>;
}

/** Reads all of a run's tables on one connection, in one transaction if the database supports that. */
export interface Snapshot {
  /** With `spec.rowFilter`, it reads the query that `applyRowFilter` returns, and sets `sourceMeasurements`. */
  readTable(input: ReferenceInput, spec: ReadSpec, params: ParameterValues): Promise<Table>;
  close(): Promise<void>;
}

export interface TableContent {
  /** Every column is created as text, because flagged rows hold values that do not parse as their types. */
  columns: string[];
  /** UTF-8 CSV with a header. An empty cell without quotes is NULL. */
  csvPath: string;
}

/** Each query's rows start with the table's schema and name. */
export interface CatalogQueries {
  /** Then the table's type, which for a view contains `VIEW`. */
  tables: string;
  /** Then the column's name and type, in column order. */
  columns: string;
  /**
   * Then `primary`, `unique` or `foreign`, the key's name, its column, and the referenced schema, table and column, in
   * key order. A database that declares no keys omits it.
   */
  keys?: string;
}

/** Runs read-only queries with small results, each on a connection of its own. */
export interface CatalogClient {
  defaultSchema: string | undefined;
  /** The type name with which `CAST` gives text. */
  textType: string;
  quoteIdentifier(name: string): string;
  /** Without `schema`, the queries cover all that the connection's URL does, except system schemas. */
  buildQueries(schema: string | undefined): CatalogQueries;
  fetchRows(sql: string): Promise<unknown[][]>;
}

export interface DatabaseConnector {
  kind: "database";
  /** The URL schemes that select this connector. The first is its name. */
  schemes: [string, ...string[]];
  /** The schema of an unqualified table name, if it does not depend on the URL. */
  defaultSchema?: string;
  /** Returns the same text for all URLs that reach the same tables. */
  getServerId(url: URL): string;
  openSnapshot(url: string, context: ReadContext): Promise<Snapshot>;
  openCatalog(url: string, signal: AbortSignal): Promise<CatalogClient>;
  /** Creates the table, or atomically replaces one that an earlier call created. A read-only connector omits it. */
  saveTable?(url: string, table: string, content: TableContent, signal?: AbortSignal): Promise<void>;
}

export type Connector = FileConnector | DatabaseConnector;
