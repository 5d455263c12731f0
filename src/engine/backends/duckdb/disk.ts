// The backend for inputs of any size. Each run has its own DuckDB instance, which spills to the work directory.

import type { DuckDBConnection, DuckDBInstance, DuckDBVector } from "@duckdb/node-api";
import { waitForAll } from "../../../lib/wait-for-all.ts";
import type { ParquetField, ScanCache, Table } from "../../../model/table.ts";
import { ROW } from "../../compile/sql/frame.ts";
import type { TableProgram } from "../../compile/table-program.ts";
import type {
  ColumnTypes,
  LoadOptions,
  QueryBackend,
  ResultListener,
  Row,
  RowRange,
  StagedRows,
} from "../query-backend.ts";
import { type RowCounts, readUncached } from "../query-backend.ts";
import { countOutcomes, countRecords } from "../results.ts";
import { CacheDirectory } from "./cache/directory.ts";
import { createScanCache } from "./cache/layouts.ts";
import { CachedScans, isCachedPart } from "./cache/scans.ts";
import {
  buildMemorySettingsSql,
  lockConfiguration,
  openSandboxedInstance,
  readResultBatches,
  type SandboxOptions,
  translateDuckdbError,
} from "./instance.ts";
import { loadParts } from "./load.ts";
import { dialectForManyRows } from "./many-rows.ts";
import { buildNativeCells } from "./native.ts";
import { describeParquet } from "./parquet.ts";
import { StagedFile } from "./staged-file.ts";

const MAX_CONCURRENT_STATEMENTS = 2;

export class DiskBackend implements QueryBackend {
  readonly dialect = dialectForManyRows;
  readonly isInMemory = false;
  readonly getRowNumber = Number;
  readonly recall: ScanCache;
  /** Set once the data has been loaded through the scan cache. */
  cachedScans: CachedScans | undefined;
  readonly #cache: CacheDirectory | undefined;
  readonly #instance: DuckDBInstance;
  readonly #connection: DuckDBConnection;
  readonly #sandbox: SandboxOptions;
  #settingsSql: string;

  private constructor(instance: DuckDBInstance, connection: DuckDBConnection, sandbox: SandboxOptions) {
    this.#instance = instance;
    this.#connection = connection;
    this.#sandbox = sandbox;
    this.#settingsSql = buildMemorySettingsSql(sandbox.memoryLimitMegabytes);
    const { cacheDirectory, workDirectory } = sandbox;
    this.#cache = cacheDirectory === undefined ? undefined : new CacheDirectory(cacheDirectory, workDirectory);
    this.recall = this.#cache ? createScanCache(this.#cache) : readUncached;
  }

  static async open(sandbox: SandboxOptions): Promise<DiskBackend> {
    // `in_clause` turns a long list into a join, and a scan with a join may reorder its rows.
    // `type_pushdown` passes a TRY_CAST to the CSV reader, which then fails at the first invalid value.
    // The other two find nothing that a frame has not already shared, and are quadratic in the column count.
    const instance = await openSandboxedInstance({
      ...sandbox,
      settings: {
        disabled_optimizers: "in_clause,type_pushdown,common_subexpressions,projection_placement",
        ...sandbox.settings,
      },
    });
    const connection = await instance.connect();
    await lockConfiguration(connection);
    return new DiskBackend(instance, connection, sandbox);
  }

  /** Returns the number of rows written. */
  async run(sql: string): Promise<number> {
    try {
      const settingsSql = buildMemorySettingsSql(this.#sandbox.memoryLimitMegabytes, sql);
      if (settingsSql !== this.#settingsSql) await this.#connection.run(settingsSql);
      this.#settingsSql = settingsSql;
      return Number((await this.#connection.runAndReadAll(sql)).getRows()[0]?.[0] ?? 0);
    } catch (error) {
      throw translateDuckdbError(error);
    }
  }

  /** Runs small statements concurrently. It settles only after all have ended, even if one fails. */
  async runTogether(statements: string[]): Promise<void> {
    const pendingStatements = [...statements];
    const runPending = async (): Promise<void> => {
      const connection = await this.#instance.connect();
      try {
        for (let sql = pendingStatements.pop(); sql; sql = pendingStatements.pop()) await connection.run(sql);
      } finally {
        connection.closeSync();
      }
    };
    await waitForAll(Array.from({ length: MAX_CONCURRENT_STATEMENTS }, runPending)).catch((error) =>
      Promise.reject(translateDuckdbError(error)),
    );
  }

  readonly describeParquet = (path: string): Promise<ParquetField[]> => describeParquet(this.#connection, path);

  readonly getNativeCells = buildNativeCells;

  /** DuckDB supports every rule. */
  validateRules(): void {}

  load(name: string, table: Table, loadOptions: LoadOptions): Promise<RowRange[]> {
    // If a file changed during the scan, that error replaces the scan's own, since it is the cause.
    return this.#scanTable(name, table, loadOptions).finally(table.assertUnchanged);
  }

  async #scanTable(name: string, table: Table, loadOptions: LoadOptions): Promise<RowRange[]> {
    if (this.#cache && table.parts.some(isCachedPart)) {
      this.cachedScans = await CachedScans.load(this, this.#cache, name, table, loadOptions);
      return this.cachedScans.rowRanges;
    }
    const rowRanges = await loadParts(this, `${name}_rows`, table, loadOptions);
    // Numbering rows during the scan would make it serial; a table's rowid is free.
    await this.run(`CREATE VIEW ${name} AS SELECT rowid + 1 AS ${ROW}, * FROM ${name}_rows`);
    return rowRanges;
  }

  async materialize(name: string, sql: string): Promise<void> {
    await this.run(`CREATE TABLE ${name} AS ${sql}`);
  }

  async *batches(sql: string): AsyncIterable<Row[]> {
    try {
      yield* readResultBatches(await this.#connection.stream(sql));
    } catch (error) {
      throw translateDuckdbError(error);
    }
  }

  /** Yields a vector for each column, a batch at a time, which allocates far less than `batches`. */
  async *readVectors(sql: string): AsyncIterable<DuckDBVector[]> {
    try {
      for await (const chunk of await this.#connection.stream(sql))
        yield Array.from({ length: chunk.columnCount }, (_, index) => chunk.getColumnVector(index));
    } catch (error) {
      throw translateDuckdbError(error);
    }
  }

  async readResults(program: TableProgram, counts: RowCounts, { onRelation }: ResultListener): Promise<void> {
    const { result, words, recordCountsSql } = program;
    await this.materialize(result.name, result.sql);
    if (recordCountsSql) await countRecords(this, program, recordCountsSql, counts);
    else {
      const sql = `SELECT ${words.map((_, index) => `word${index}`)}, count(*) FROM ${result.name} GROUP BY ALL`;
      for await (const batch of this.batches(sql))
        for (const row of batch) countOutcomes(program, row, Number(row[words.length]), counts);
    }
    await onRelation();
  }

  stageRows(columns: ColumnTypes): StagedRows {
    return new StagedFile((sql) => this.run(sql), this.#sandbox, columns);
  }

  close(): void {
    this.#connection.closeSync();
    this.#instance.closeSync();
  }
}
