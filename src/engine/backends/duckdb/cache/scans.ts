// Scans only the files of a directory whose scan is not cached.
//
// A scan evaluates what depends on a single row. Its other inputs, such as rules, small lookups, parameters and the
// date, are inlined in its SQL, and so are part of its cache key.
import { statSync } from "node:fs";
import type { Part, Table } from "../../../../model/table.ts";
import { ROW } from "../../../compile/sql/frame.ts";
import { buildRowRanges, type LoadOptions, type RowRange } from "../../query-backend.ts";
import { duckdbDialect } from "../dialect.ts";
import { type Database, loadParts } from "../load.ts";
import { PART } from "../parts.ts";
import { buildCacheKey, type CacheDirectory } from "./directory.ts";

type CachedPart = Extract<Part, { kind: "known" }>;
type Extent = Pick<RowRange, "rowCount" | "firstLine">;

interface FileScan {
  part: CachedPart;
  key: string;
  /** The scan's Parquet file, in the run's work directory. */
  path?: string | undefined;
  extent?: Extent | undefined;
  isNew?: true;
}

/** Each thread buffers a whole row group, and the default size uses too much memory for wide rows. */
const ROWS_PER_GROUP = 8192;

const { text } = duckdbDialect;

export const isCachedPart = (part: Part): part is CachedPart => part.kind === "known";

async function scanAndCacheFiles(
  database: Database,
  cache: CacheDirectory,
  scans: FileScan[],
  table: Table,
  loadOptions: LoadOptions,
) {
  const parts: Part[] = [];
  for (const { part } of scans) parts.push(await part.open());
  const rowRanges = await loadParts(database, "scanned", { ...table, parts }, loadOptions);
  const copies = scans.map((scan, index) => {
    const { firstRow, rowCount, firstLine } = rowRanges[index] as RowRange;
    scan.path = cache.createWorkPath();
    scan.extent = { rowCount, firstLine };
    scan.isNew = true;
    const rows = `SELECT COLUMNS(lambda name: name <> ${text(PART)}) FROM scanned
      WHERE rowid >= ${firstRow - 1} AND rowid < ${firstRow - 1 + rowCount}`;
    return `COPY (${rows}) TO ${text(scan.path)} (FORMAT parquet, ROW_GROUP_SIZE ${ROWS_PER_GROUP})`;
  });
  await database.runTogether(copies);
  for (const { part, key, path, extent } of scans) {
    await part.assertUnchanged();
    cache.putFile(`${key}.parquet`, path as string);
    cache.putValue(key, { ...extent, byteCount: statSync(path as string).size });
  }
}

/** The scans of a directory's files, in order. A file is referred to by its index. */
export class CachedScans {
  readonly database: Database;
  readonly cache: CacheDirectory;
  /** The key of the scan's SQL. */
  readonly programKey: string;
  readonly files: { key: string; path: string }[];
  readonly rowRanges: RowRange[];
  readonly #relationName: string;
  /** The files whose rows are also in the table `scanned`, which is quicker to read. */
  readonly #scannedFiles: number[];

  private constructor(database: Database, cache: CacheDirectory, name: string, programKey: string, scans: FileScan[]) {
    this.database = database;
    this.cache = cache;
    this.programKey = programKey;
    this.files = scans.map(({ key, path }) => ({ key, path: path as string }));
    this.rowRanges = buildRowRanges(scans.map(({ part, extent }) => ({ ...(extent as Extent), file: part.file })));
    this.#relationName = name;
    this.#scannedFiles = [...scans.keys()].filter((file) => scans[file]?.isNew);
  }

  /** Creates the view `name`. */
  static async load(database: Database, cache: CacheDirectory, name: string, table: Table, loadOptions: LoadOptions) {
    const programKey = buildCacheKey("scan", loadOptions.scan?.("", []), loadOptions.native);
    const scans = table.parts.filter(isCachedPart).map((part): FileScan => {
      const key = buildCacheKey(programKey, part.key);
      const extent = cache.getValue<Extent & { byteCount: number }>(key);
      return { part, key, path: extent && cache.getFile(`${key}.parquet`, extent.byteCount), extent };
    });
    const uncachedScans = scans.filter(({ path }) => !path);
    if (uncachedScans.length > 0) await scanAndCacheFiles(database, cache, uncachedScans, table, loadOptions);
    const cachedScans = new CachedScans(database, cache, name, programKey, scans);
    await database.run(`CREATE VIEW ${name} AS ${cachedScans.#buildRowsSql([...scans.keys()])}`);
    return cachedScans;
  }

  getRowRange(file: number): RowRange {
    return this.rowRanges[file] as RowRange;
  }

  #buildRowsSql(files: number[]): string {
    const firstRows = files.map((file) => this.getRowRange(file).firstRow);
    const [first = 0] = this.#scannedFiles;
    const isScannedRange = (file: number, index: number) =>
      file === this.#scannedFiles[index] && file === first + index;
    if (files.length === this.#scannedFiles.length && files.every(isScannedRange))
      return `SELECT rowid + ${firstRows[0]} AS ${ROW}, * FROM scanned`;
    const paths = files.map((file) => text(this.files[file]?.path as string));
    return `SELECT [${firstRows}][CAST(file_index AS BIGINT) + 1] + file_row_number AS ${ROW}, *
      FROM read_parquet([${paths}], hive_partitioning = false)`;
  }

  /** Makes `query` read only the rows of `files`, which must not be empty. They keep their row numbers. */
  restrictQuery(query: string, files: number[]): string {
    return `WITH ${this.#relationName} AS NOT MATERIALIZED (${this.#buildRowsSql(files)}) ${query}`;
  }
}
