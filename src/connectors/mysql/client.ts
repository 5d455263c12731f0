import { addAbortListener, once } from "node:events";
import { readFileSync } from "node:fs";
import { promisify } from "node:util";
import { type Connection, type ConnectionOptions, createConnection, type FieldPacket } from "mysql2";
import { AssayError } from "../../lib/errors.ts";

const DEFAULT_TIMEOUT_SECONDS = 1800;
/** A longer wait would keep an engine process idle. A job retries the run. */
const LOCK_TIMEOUT_SECONDS = 10;
const BATCH_ROWS = 256;
const SSL_MODES = ["disable", "prefer", "require", "verify-full"];

function getTlsOptions(parameters: URLSearchParams, sslMode: string): Pick<ConnectionOptions, "ssl"> {
  if (!SSL_MODES.includes(sslMode))
    throw new AssayError("source_refused", `The connection's sslmode must be one of ${SSL_MODES.join(", ")}.`);
  if (sslMode === "disable") return {};
  const isVerified = sslMode === "verify-full";
  const authorityPath = parameters.get("sslrootcert");
  const authority = authorityPath && { ca: readFileSync(authorityPath) };
  return { ssl: { rejectUnauthorized: isVerified, verifyIdentity: isVerified, ...authority } };
}

async function connect(url: URL, signal: AbortSignal | undefined, sslMode: string): Promise<Connection> {
  signal?.throwIfAborted();
  const connection = createConnection({
    host: url.hostname.replace(/^\[|\]$/g, ""),
    port: Number(url.port) || 3306,
    user: decodeURIComponent(url.username),
    password: decodeURIComponent(url.password),
    database: decodeURIComponent(url.pathname.slice(1)),
    // A server must not be able to request a file from this host.
    flags: ["-LOCAL_FILES"],
    rowsAsArray: true,
    dateStrings: true,
    jsonStrings: true,
    supportBigNumbers: true,
    bigNumberStrings: true,
    ...getTlsOptions(url.searchParams, sslMode),
  });
  try {
    await once(connection, "connect", { signal });
    return connection;
  } catch (error) {
    connection.on("error", () => {}).destroy();
    const isTlsAbsent = (error as NodeJS.ErrnoException).code === "HANDSHAKE_NO_SSL_SUPPORT";
    if (isTlsAbsent && sslMode === "prefer") return connect(url, signal, "disable");
    throw error;
  }
}

/** Overrides each server default that would change a cell or omit a row. A versioned comment selects the product. */
function buildSessionSettings(timeoutSeconds: number): string {
  // NAMES gives the session the collation that a parameter's literal has.
  return `SET NAMES utf8mb4, SESSION time_zone = '+00:00', sql_mode = 'ALLOW_INVALID_DATES', sql_auto_is_null = 0,
    sql_select_limit = 18446744073709551615, group_concat_max_len = 16777216, lock_wait_timeout = ${LOCK_TIMEOUT_SECONDS},
    wait_timeout = ${Math.ceil(timeoutSeconds)}, net_write_timeout = ${Math.ceil(timeoutSeconds)}
    /*!50708 , max_execution_time = ${Math.ceil(timeoutSeconds * 1000)} */
    /*M! , max_statement_time = ${timeoutSeconds} */`;
}

/** One connection in a read-only transaction, whose snapshot is taken at the first read of a row. */
export class MysqlSession {
  readonly #connection: Connection;
  /** Rejects on a disconnect or an abort, of which the driver does not notify every pending command. */
  readonly #failure = Promise.withResolvers<never>();
  readonly #abortListener: Disposable;

  private constructor(connection: Connection, signal: AbortSignal) {
    this.#connection = connection.on("error", this.#failure.reject);
    this.#abortListener = addAbortListener(signal, () => this.#failure.reject(signal.reason));
    this.#failure.promise.catch(() => this.close());
  }

  static async open(connectionUrl: string, signal: AbortSignal): Promise<MysqlSession> {
    const url = new URL(connectionUrl);
    const session = new MysqlSession(await connect(url, signal, url.searchParams.get("sslmode") ?? "prefer"), signal);
    try {
      await session.fetchRows(buildSessionSettings(Number(url.searchParams.get("timeout")) || DEFAULT_TIMEOUT_SECONDS));
      await session.fetchRows("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY");
      await session.fetchRows("START TRANSACTION");
      return session;
    } catch (error) {
      session.close();
      throw error;
    }
  }

  async fetchRows(sql: string): Promise<unknown[][]> {
    const [rows] = await Promise.race([this.#connection.promise().query(sql), this.#failure.promise]);
    return rows as unknown[][];
  }

  /** Parses `sql` without running it. A statement that returns no rows has no fields. */
  async describeFields(sql: string): Promise<FieldPacket[]> {
    const preparing = promisify(this.#connection.prepare).call(this.#connection, sql);
    const statement = await Promise.race([preparing, this.#failure.promise]);
    return (statement as unknown as { columns: FieldPacket[] }).columns;
  }

  /** Uses the binary protocol, because the text protocol rounds a FLOAT to six digits. */
  async streamRows(sql: string, onRows: (rows: unknown[][]) => Promise<void>): Promise<void> {
    const stream = this.#connection.execute(sql).stream({ highWaterMark: BATCH_ROWS });
    const consume = async () => {
      for await (const first of stream) {
        const rows = [first];
        for (let row = stream.read(); row !== null; row = stream.read()) rows.push(row);
        await onRows(rows);
      }
    };
    await Promise.race([consume(), this.#failure.promise]);
  }

  close(): void {
    this.#abortListener[Symbol.dispose]();
    this.#connection.destroy();
  }
}
