// Trino's client protocol: the client posts a statement, and each response has the URI of the next page.
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { AssayError } from "../../lib/errors.ts";
import { sendRequest, toNetworkError } from "../files/http.ts";
import { type Connection, parseConnection } from "./connection.ts";
import { createTrinoStatusError, QueryFailure } from "./errors.ts";

const RETRIED_STATUSES = [429, 502, 503, 504];
const INITIAL_BACKOFF_MS = 75;
const MAX_BACKOFF_MS = 5000;
/** The time limit for retrying one request. Trino abandons a query that has not been polled for five minutes. */
const RETRY_TIMEOUT_MS = 120_000;
const CANCEL_TIMEOUT_MS = 1500;

export interface Page {
  columns: { name: string; type: string }[];
  rows: unknown[][];
}

interface QueryResults {
  id: string;
  nextUri?: string;
  columns?: Page["columns"];
  data?: Page["rows"];
  error?: ConstructorParameters<typeof QueryFailure>[1];
}

type Attempt = { results: QueryResults } | { trouble: unknown; waitMs?: number };

const activeCancellers = new Set<() => Promise<void>>();

/** Cancels every running query. Call it before the process exits, or the queries keep running in the cluster. */
export async function cancelQueries(): Promise<void> {
  await Promise.all([...activeCancellers].map((cancel) => cancel()));
}

/** `Retry-After` is a number of seconds or a date. */
const parseRetryAfterMs = (retryAfter = ""): number =>
  (/^\d+$/.test(retryAfter) ? 1000 * Number(retryAfter) : Date.parse(retryAfter) - Date.now()) || 0;

export class TrinoClient {
  readonly #connection: Connection;
  readonly #signal: AbortSignal | undefined;

  constructor(connectionUrl: string, signal?: AbortSignal) {
    this.#connection = parseConnection(connectionUrl);
    this.#signal = signal;
  }

  /** Uses only the path and query of `uri`, so that credentials are sent only to the connection's host. */
  #send(method: string, uri: string, signal: AbortSignal | undefined, sql?: string): ReturnType<typeof sendRequest> {
    const { origin, headers } = this.#connection;
    const { pathname, search } = new URL(uri, origin);
    const body = sql === undefined ? undefined : Buffer.from(sql);
    return sendRequest(new URL(origin + pathname + search), { method, headers, body }, signal ? { signal } : {});
  }

  async #attempt(uri: string, sql?: string): Promise<Attempt> {
    try {
      const response = await this.#send(sql === undefined ? "GET" : "POST", uri, this.#signal, sql);
      const { statusCode = 0, headers } = response;
      if (statusCode !== 200) {
        response.resume();
        const failure = createTrinoStatusError(statusCode, sql === undefined);
        const isRetryable = RETRIED_STATUSES.includes(statusCode);
        return isRetryable
          ? { trouble: failure, waitMs: parseRetryAfterMs(headers["retry-after"]) }
          : { trouble: failure };
      }
      const body = await text(response);
      // Under load, Trino can send a 200 with no body. Repeating a POST is safe, as explained below.
      if (body === "")
        return { trouble: new AssayError("source_unavailable", "Trino sent an empty response."), waitMs: 0 };
      const results = JSON.parse(body) as QueryResults | null;
      if (typeof results?.id !== "string") throw new SyntaxError();
      return { results };
    } catch (error) {
      if (error instanceof SyntaxError)
        return { trouble: new AssayError("source_refused", "The connection's server does not respond as Trino does.") };
      const failure = error instanceof AssayError ? error : toNetworkError(error, {});
      // Fetching a page is idempotent, and a query does not start until its first page is fetched.
      const isRetryable = sql === undefined || (failure as Error).message.includes("ECONNRESET");
      return isRetryable ? { trouble: failure, waitMs: 0 } : { trouble: failure };
    }
  }

  async #request(uri: string, sql?: string): Promise<QueryResults> {
    const deadline = Date.now() + RETRY_TIMEOUT_MS;
    for (let backoffMs = INITIAL_BACKOFF_MS; ; backoffMs = Math.min(2 * backoffMs, MAX_BACKOFF_MS)) {
      const attempt = await this.#attempt(uri, sql);
      if ("results" in attempt) return attempt.results;
      this.#signal?.throwIfAborted();
      const waitMs = Math.max(attempt.waitMs ?? RETRY_TIMEOUT_MS, backoffMs);
      if (Date.now() + waitMs >= deadline) throw attempt.trouble;
      await setTimeout(waitMs, undefined, { signal: this.#signal });
    }
  }

  /** Cancels the query if iteration stops early. Throws `QueryFailure` when Trino reports an error. */
  async *fetchPages(sql: string): AsyncGenerator<Page> {
    let next: string | undefined;
    const cancel = async (): Promise<void> => {
      if (next === undefined) return;
      // If the cancellation fails, the cluster abandons the query after its own timeout.
      await this.#send("DELETE", next, AbortSignal.timeout(CANCEL_TIMEOUT_MS)).then(
        (response) => response.resume(),
        () => undefined,
      );
    };
    activeCancellers.add(cancel);
    try {
      do {
        const { id, nextUri, columns, data, error } = await (next
          ? this.#request(next)
          : this.#request("/v1/statement", sql));
        next = nextUri;
        if (error) throw new QueryFailure(id, error);
        if (columns) yield { columns, rows: data ?? [] };
      } while (next);
    } finally {
      await cancel();
      activeCancellers.delete(cancel);
    }
  }
}
