// Opens a DuckDB instance that can access only the given files, and translates its errors so that none quotes a cell.
import { type DuckDBConnection, DuckDBInstance, type DuckDBResult } from "@duckdb/node-api";
import { AssayError } from "../../../lib/errors.ts";
import { NO_EXTENSIONS } from "../../../sql/shared-duckdb.ts";
import { RAISED_ERROR_PREFIX } from "../../compile/sql/query.ts";
import { createEvaluationError, type Row } from "../query-backend.ts";
import { duckdbDialect } from "./dialect.ts";

export interface SandboxOptions {
  memoryLimitMegabytes: number;
  /** The directory that DuckDB spills to. */
  workDirectory: string;
  /** The directory that stores file scans across runs. DuckDB itself cannot access it. */
  cacheDirectory?: string | undefined;
  readable?: { directories: string[]; files: string[] };
  settings?: Record<string, string>;
}

export const SET_UTC_SQL = "SET GLOBAL TimeZone = 'UTC'; SET GLOBAL Calendar = 'gregorian'";

const MEGABYTES_PER_THREAD = 64;
/** Each thread reserves a vector for each query node. DuckDB counts all of them, although few are used. */
const SQL_CHARACTERS_PER_MEGABYTE = 2000;
const USED_VECTOR_RATIO = 0.25;
/** Most queries then need the same settings, which need not be set again. */
const VECTOR_STEP_MEGABYTES = 16;

/** Returns settings that fit `sql` into `megabytes`. One thread per core could run out of memory on a large host. */
export function buildMemorySettingsSql(megabytes: number, sql = ""): string {
  const vectors = VECTOR_STEP_MEGABYTES * Math.floor(sql.length / SQL_CHARACTERS_PER_MEGABYTE / VECTOR_STEP_MEGABYTES);
  const threads = Math.max(1, Math.floor(megabytes / (MEGABYTES_PER_THREAD + vectors * USED_VECTOR_RATIO)));
  return `SET threads = least(current_setting('threads'), ${threads});
    SET memory_limit = concat(${megabytes} + current_setting('threads') * ${vectors}, 'MiB')`;
}

const createInstance = (): Promise<DuckDBInstance> => DuckDBInstance.create(":memory:", NO_EXTENSIONS);
let spareInstance: Promise<DuckDBInstance> | undefined;

/** Creates the instance that the next run will use, which takes a tenth of the time of a directory's re-run. */
export function prepareInstance(): void {
  spareInstance ??= createInstance();
}

export async function openSandboxedInstance({
  memoryLimitMegabytes,
  workDirectory,
  readable,
  settings,
}: SandboxOptions): Promise<DuckDBInstance> {
  const opening = spareInstance ?? createInstance();
  spareInstance = undefined;
  const instance = await opening;
  const settingsSql = Object.entries({ temp_directory: `${workDirectory}/spill`, ...settings }).map(
    ([name, value]) => `SET GLOBAL ${name} = ${duckdbDialect.text(value)}`,
  );
  const formatList = (paths: string[]): string => `[${paths.map(duckdbDialect.text).join(", ")}]`;
  const connection = await instance.connect();
  await connection.run(`
    ${settingsSql.join("; ")};
    ${buildMemorySettingsSql(memoryLimitMegabytes)};
    ${SET_UTC_SQL};
    SET allowed_directories = ${formatList([workDirectory, ...(readable?.directories ?? [])])};
    SET allowed_paths = ${formatList(readable?.files ?? [])};
    SET enable_external_access = false;`);
  connection.closeSync();
  return instance;
}

/** Prevents changes to any setting except those of `buildMemorySettingsSql`. */
export async function lockConfiguration(connection: DuckDBConnection): Promise<void> {
  await connection.run("SET allowed_configs = ['threads', 'memory_limit']; SET lock_configuration = true");
}

export async function* readResultBatches(result: DuckDBResult): AsyncIterable<Row[]> {
  for (let chunk = await result.fetchChunk(); chunk?.rowCount; chunk = await result.fetchChunk()) yield chunk.getRows();
}

/** DuckDB's messages can quote cells, so only their kind is passed on. */
export function translateDuckdbError(error: unknown): AssayError {
  if (error instanceof AssayError) return error;
  const [message = ""] = String((error as Error).message)
    .replace(/^Failed to [\w ]+: /, "")
    .split("\n");
  const [kind = "unknown"] = /^[A-Za-z ]+? Error/.exec(message) ?? [];
  const [, raised] = new RegExp(`^Invalid Input Error: ${RAISED_ERROR_PREFIX}(\\w+)$`).exec(message) ?? [];
  if (raised) return createEvaluationError(raised);
  if (/More than one row returned by a subquery/.test(message)) return createEvaluationError("several");
  if (kind === "Out of Range Error" || /^Conversion Error: Could not cast value/.test(message)) {
    return createEvaluationError("overflow");
  }
  if (kind === "Out of Memory Error")
    return new AssayError("limit_reached", "The run needs more memory or disk than its limit allows.");
  if (/^IO Error.*(?:No space left|Could not write)/.test(message))
    return new AssayError("unavailable", "The disk for work files is full.");
  const isGeneratedSqlError = ["Binder Error", "Parser Error", "Catalog Error"].includes(kind);
  return new AssayError(
    "internal",
    `The engine could not finish (${isGeneratedSqlError ? message.replace(/'.*'/, "…") : kind}).`,
  );
}
