// Reads a run's flagged rows. These queries use only stored columns, never an expression from the ruleset.
import { createReadStream } from "node:fs";
import { join } from "node:path";
import type { DuckDBConnection, DuckDBInstance } from "@duckdb/node-api";
import { duckdbDialect } from "../engine/backends/duckdb/dialect.ts";
import {
  lockConfiguration,
  openSandboxedInstance,
  readResultBatches,
  translateDuckdbError,
} from "../engine/backends/duckdb/instance.ts";
import { buildPartsSql, COPY_LINES_OPTIONS, type FilePart } from "../engine/backends/duckdb/parts.ts";
import type { Row } from "../engine/backends/query-backend.ts";
import { flaggedFiles, type Layout } from "../engine/execute/flagged/layout.ts";
import { AssayError } from "../lib/errors.ts";
import type { OutputConstraint } from "./selection.ts";

const { text } = duckdbDialect;

/** The file is not opened until it is read, which may be never. */
export async function* readInBlocks(path: string): AsyncGenerator<Buffer> {
  yield* createReadStream(path, { highWaterMark: 2 ** 20 });
}

export interface OpenRowsOptions {
  /** The directory that contains the flagged files. Temporary files are also written to it. */
  directory: string;
  memoryLimitMegabytes: number;
  signal?: AbortSignal | undefined;
}

export class FlaggedRows {
  readonly layout: Layout;
  readonly cellsPath: string;
  /** The SQL relation with each row's check results. */
  readonly flagsRelation: string;
  /** The SQL relation with each row's check results and its input cells. */
  readonly joinedRelation: string;
  readonly #options: OpenRowsOptions;
  readonly #instance: DuckDBInstance;
  readonly #connection: DuckDBConnection;
  readonly #interrupt = (): void => this.#connection.interrupt();
  #pendingQuery: Promise<unknown> = Promise.resolve();

  private constructor(
    layout: Layout,
    options: OpenRowsOptions,
    instance: DuckDBInstance,
    connection: DuckDBConnection,
  ) {
    this.layout = layout;
    this.#options = options;
    this.#instance = instance;
    this.#connection = connection;
    this.cellsPath = join(options.directory, flaggedFiles.cells);
    this.flagsRelation = `read_parquet(${text(join(options.directory, flaggedFiles.rows))}, hive_partitioning = false)`;
    const part = layout.kept && ({ ...layout.kept, path: this.cellsPath } as FilePart);
    this.joinedRelation = part
      ? `(${buildPartsSql([part], { width: layout.cellCount, hasNulls: layout.isFromDatabase })}) POSITIONAL JOIN ${this.flagsRelation}`
      : this.flagsRelation;
    options.signal?.addEventListener("abort", this.#interrupt);
  }

  static async open(layout: Layout, options: OpenRowsOptions): Promise<FlaggedRows> {
    const { directory: workDirectory, memoryLimitMegabytes } = options;
    const instance = await openSandboxedInstance({ memoryLimitMegabytes, workDirectory });
    const connection = await instance.connect();
    await lockConfiguration(connection);
    return new FlaggedRows(layout, options, instance, connection);
  }

  async #runQuery<Result>(work: () => Promise<Result>): Promise<Result> {
    const { signal } = this.#options;
    signal?.throwIfAborted();
    const result = work();
    this.#pendingQuery = result.catch(() => undefined);
    return result.catch((error: unknown) =>
      Promise.reject(signal?.aborted ? signal.reason : translateDuckdbError(error)),
    );
  }

  async queryAggregates(columns: string[], where = "true"): Promise<Row> {
    const sql = `SELECT ${columns.join(", ")} FROM ${this.joinedRelation} WHERE ${where}`;
    return (await this.#runQuery(() => this.#connection.runAndReadAll(sql))).getRows()[0] ?? [];
  }

  async *streamBatches(sql: string): AsyncIterable<Row[]> {
    const batches = readResultBatches(await this.#runQuery(() => this.#connection.stream(sql)))[Symbol.asyncIterator]();
    for (;;) {
      const { done, value } = await this.#runQuery(() => batches.next());
      if (done) return;
      yield value;
    }
  }

  getWorkPath(): string {
    return join(this.#options.directory, "output");
  }

  /** Writes the query's rows in order, and returns the file's path. */
  async copy(sql: string, options: string): Promise<string> {
    await this.#runQuery(() => this.#connection.run(`COPY (${sql}) TO ${text(this.getWorkPath())} (${options})`));
    return this.getWorkPath();
  }

  /** Writes each row's single text value as a line, without quoting. */
  writeLines(sql: string): Promise<string> {
    return this.copy(sql, COPY_LINES_OPTIONS);
  }

  async assertConstraints(title: string, constraints: OutputConstraint[]): Promise<void> {
    if (constraints.length === 0) return;
    const found = await this.queryAggregates(
      constraints.flatMap(({ test }) => [`count(*) FILTER (${test})`, `min(row_index) FILTER (${test})`]),
    );
    const problems = constraints.flatMap(({ problem }, index) => {
      const [count, first] = [Number(found[2 * index]), found[2 * index + 1]];
      return count === 0 ? [] : `In ${count === 1 ? `row ${first}` : `${count} rows, from row ${first}`}, ${problem}.`;
    });
    if (problems.length > 0)
      throw new AssayError("unwritable_output", `${title} cannot be written. ${problems.slice(0, 10).join(" ")}`);
  }

  close(): void {
    this.#options.signal?.removeEventListener("abort", this.#interrupt);
    // A download can be aborted while another thread still uses the connection.
    void this.#pendingQuery.then(() => {
      this.#connection.closeSync();
      this.#instance.closeSync();
    });
  }
}
