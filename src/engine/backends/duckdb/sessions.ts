// A pool of in-process DuckDB connections, each with a cache of prepared statements.
import { availableParallelism } from "node:os";
import type { DuckDBConnection, DuckDBPreparedStatement } from "@duckdb/node-api";
import { LRUCache } from "lru-cache";
import { AssayError } from "../../../lib/errors.ts";
import { MAX_WAITING_RUNS, Semaphore } from "../../../lib/semaphore.ts";
import { connectSharedDuckDb } from "../../../sql/shared-duckdb.ts";
import { type Row, TooLargeForMemory } from "../query-backend.ts";
import { SET_UTC_SQL, translateDuckdbError } from "./instance.ts";

/** Node's thread pool has four threads, shared by file I/O, DNS and these queries. */
const CONNECTIONS = Math.min(3, availableParallelism());
const STATEMENTS_PER_CONNECTION = 64;

interface Session {
  connection: DuckDBConnection;
  statements: LRUCache<string, DuckDBPreparedStatement>;
}

export class SessionPool {
  readonly #semaphore = new Semaphore(CONNECTIONS, MAX_WAITING_RUNS);
  readonly #idle: Session[] = [];
  readonly #timeLimitMs: number;

  constructor(timeLimitMs: number) {
    this.#timeLimitMs = timeLimitMs;
  }

  async #open(): Promise<Session> {
    const connection = await connectSharedDuckDb();
    // On a hundred rows, the optimiser takes five times as long as the query.
    await connection.run(`${SET_UTC_SQL}; PRAGMA disable_optimizer`);
    const dispose = (statement: DuckDBPreparedStatement): void => statement.destroySync();
    return { connection, statements: new LRUCache({ max: STATEMENTS_PER_CONNECTION, dispose }) };
  }

  async query(sql: string, values: string[], signal?: AbortSignal): Promise<Row[]> {
    await this.#semaphore.acquire(signal);
    let session: Session | undefined;
    let isTimedOut = false;
    const timer = setTimeout(() => {
      isTimedOut = true;
      session?.connection.interrupt();
    }, this.#timeLimitMs);
    try {
      session = this.#idle.pop() ?? (await this.#open());
      const statement = session.statements.get(sql) ?? (await session.connection.prepare(sql));
      session.statements.set(sql, statement);
      for (const [index, value] of values.entries()) statement.bindVarchar(index + 1, value);
      const result = await statement.run();
      statement.clearBindings();
      return Array.from({ length: result.chunkCount }, (_, index) => result.getChunk(index).getRows()).flat();
    } catch (error) {
      if (isTimedOut) throw new AssayError("limit_reached", "The run took longer than its time limit.");
      const failure = translateDuckdbError(error);
      // All small runs share this DuckDB's memory. A child process has its own, and can spill to disk.
      throw failure.code === "limit_reached" ? new TooLargeForMemory() : failure;
    } finally {
      clearTimeout(timer);
      if (session) this.#idle.push(session);
      this.#semaphore.release();
    }
  }

  close(): void {
    for (const { connection } of this.#idle.splice(0)) connection.closeSync();
  }
}
