// The interface that both stores implement. Their rows have one shape: `bigint` is a number where that is exact,
// `timestamptz` a Date, `date` its text, and `bytea` a Uint8Array.
import { AssayError } from "../lib/errors.ts";

export type RowMode = "object" | "array";

export interface Connection {
  /** Without parameters the text may hold several statements, whose rows are joined. */
  query(text: string, params: unknown[], rowMode: RowMode): Promise<unknown[]>;
  /** `target` is a quoted table with its columns; `blocks` are whole lines in COPY's text format. */
  copy(target: string, blocks: AsyncIterable<string>): Promise<void>;
  /** Inside a transaction, this is a savepoint. */
  transaction<T>(work: (connection: Connection) => Promise<T>): Promise<T>;
  /** Only the embedded store's transactions have it. */
  scheduler?: Scheduler;
}

/** Lets a long transaction share the embedded store's one session. */
export interface Scheduler {
  /**
   * If the transaction has written nothing, releases the session while `work` uses `store` outside the transaction, and
   * then continues. Otherwise `store` is undefined.
   */
  suspend<T>(work: (store: Connection | undefined) => Promise<T>): Promise<T>;
  /** Takes a lock that also holds while the transaction is suspended. To wait for one, the transaction restarts. */
  lock(name: string, isExclusive: boolean): void;
  /** `undo` runs outside the transaction if that fails, before its locks are released. */
  onRollback(undo: (store: Connection) => Promise<void>): void;
}

export interface Driver extends Connection {
  close(): Promise<void>;
}

/** How long a query may wait for a connection. */
export const CONNECTION_TIMEOUT_SECONDS = 60;

export class StoreError extends Error {
  override name = "StoreError";
  /** The SQLSTATE. */
  readonly code: string;

  constructor(code: string, message: string) {
    super(message);
    this.code = code;
  }
}

const formatUnavailableMessage = (cause: string): string => `The store is not available (${cause}). Try again shortly.`;

export const createStoreUnavailableError = (cause: string): AssayError =>
  new AssayError("unavailable", formatUnavailableMessage(cause));

/** A caller that does not retry the transaction reports this as a transient error. */
export class DeadlockError extends AssayError {
  constructor() {
    super("unavailable", formatUnavailableMessage("deadlock detected"));
  }
}

/** PostgreSQL quotes the offending value in messages of class 22, and in every error's detail. */
export function toStoreError({ code = "XX000", message }: { code?: string | undefined; message: string }): Error {
  // These are socket and client codes, then SQLSTATEs for a lost connection, insufficient resources and shutdown.
  if (/^(E[A-Z_]+$|CONNECT|QUEUE_TIMEOUT)/.test(code)) return createStoreUnavailableError(code);
  if (/^(08|53|57P)/.test(code)) return createStoreUnavailableError(message);
  // These occur when the server has become a standby.
  if (/^(25006|40001)/.test(code)) return createStoreUnavailableError(message);
  if (code === "40P01") return new DeadlockError();
  if (code === "22021" || code === "22P05") {
    return new AssayError("invalid_request", "Text that is to be stored cannot hold a NUL character.");
  }
  return new StoreError(code, code.startsWith("22") ? message.replace(/".*"/s, "…") : message);
}
