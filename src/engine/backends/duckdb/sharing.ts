// Batches concurrent runs that need the same query, because query setup costs ten times as much as checking 100 rows.
import { LRUCache } from "lru-cache";
import { Batcher } from "../../../lib/batcher.ts";
import type { Row } from "../query-backend.ts";
import type { SessionPool } from "./sessions.ts";

const MAX_SHARED_CHARACTERS = 1024 * 1024;
const MAX_CACHED_RESULTS = 256;

export class SharedQueries {
  /** Caches the results of queries that read only lookups. */
  readonly resultCache = new LRUCache<string, Row[]>({ max: MAX_CACHED_RESULTS });
  readonly sessions: SessionPool;
  /** Each batch member is one run's records, as JSON. */
  readonly #batcher = new Batcher<string, Row[]>({
    isFull: (inputs) => inputs.reduce((sum, { length }) => sum + length, 0) >= MAX_SHARED_CHARACTERS,
  });

  constructor(sessions: SessionPool) {
    this.sessions = sessions;
  }

  /** The first parameter of `sql` is a list of runs, and its last column is the 1-based index of the row's run. */
  async query(sql: string, input: string, otherParameters: string[]): Promise<Row[]> {
    const runBatch = (inputs: string[]): Promise<Row[]> =>
      this.sessions.query(sql, [`[${inputs.join(",")}]`, ...otherParameters]);
    const { members, result } = this.#batcher.join([sql, ...otherParameters].join("\n"), input, runBatch);
    const runNumber = members.length;
    try {
      return (await result).filter((row) => Number(row.at(-1)) === runNumber);
    } catch (error) {
      // Another run's data may have caused the error, so this run is retried alone.
      if (members.length > 1) return runBatch([input]);
      throw error;
    }
  }
}
