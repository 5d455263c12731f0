// Exchanges many rows with DuckDB through files, which is much faster than binding or fetching them.
import { appendFileSync, createReadStream } from "node:fs";
import { rm } from "node:fs/promises";
import { createWorkPath } from "../../../formats/content.ts";
import { RUN } from "../../compile/sql/frame.ts";
import type { ColumnTypes, StagedRows } from "../query-backend.ts";
import { duckdbDialect } from "./dialect.ts";
import type { SandboxOptions } from "./instance.ts";
import { COPY_LINES_OPTIONS } from "./parts.ts";

const BUFFER_BYTES = 1024 * 1024;
/** The most that UTF-8 needs for one UTF-16 code unit. */
const BYTES_PER_CODE_UNIT = 3;
const NEWLINE = 0x0a;

const { text } = duckdbDialect;

/** Yields buffers that end at a newline. */
async function* readWholeLines(path: string): AsyncIterable<Buffer> {
  let partialLine: Buffer[] = [];
  for await (const bytes of createReadStream(path, { highWaterMark: BUFFER_BYTES }) as AsyncIterable<Buffer>) {
    const end = bytes.lastIndexOf(NEWLINE) + 1;
    if (end > 0) {
      yield Buffer.concat([...partialLine, bytes.subarray(0, end)]);
      partialLine = [];
    }
    partialLine.push(bytes.subarray(end));
  }
}

export class StagedFile implements StagedRows {
  readonly #run: (sql: string) => Promise<unknown>;
  readonly #columns: ColumnTypes;
  readonly #inputPath: string;
  readonly #outputPath: string;
  #buffer = "";
  #maxLineBytes = BUFFER_BYTES;

  constructor(run: (sql: string) => Promise<unknown>, sandbox: SandboxOptions, columns: ColumnTypes) {
    this.#run = run;
    this.#columns = columns;
    this.#inputPath = createWorkPath(sandbox);
    this.#outputPath = createWorkPath(sandbox);
  }

  add(row: object): void {
    const line = `${JSON.stringify(row)}\n`;
    this.#maxLineBytes = Math.max(this.#maxLineBytes, BYTES_PER_CODE_UNIT * line.length);
    this.#buffer += line;
    if (this.#buffer.length > BUFFER_BYTES) this.#flush();
  }

  #flush(): void {
    appendFileSync(this.#inputPath, this.#buffer);
    this.#buffer = "";
  }

  async *readLines(buildSql: (rows: string) => string): AsyncIterable<Buffer> {
    this.#flush();
    const objects = `read_ndjson_objects(${text(this.#inputPath)}, maximum_object_size = ${this.#maxLineBytes},
      compression = 'uncompressed', hive_partitioning = false)`;
    const rows = `SELECT 1 AS ${RUN}, unnest(from_json(json, ${text(JSON.stringify(this.#columns))})) FROM ${objects}`;
    await this.#run(`COPY (SELECT line FROM (${buildSql(rows)})) TO ${text(this.#outputPath)} (${COPY_LINES_OPTIONS})`);
    yield* readWholeLines(this.#outputPath);
    await Promise.all([rm(this.#inputPath), rm(this.#outputPath)]);
  }
}
