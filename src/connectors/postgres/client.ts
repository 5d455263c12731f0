import postgres from "postgres";
import { AssayError } from "../../lib/errors.ts";
import { buildDriverUrl, splitPostgresUrl } from "../../lib/postgres-url.ts";

export type Sql = postgres.ReservedSql;

const DEFAULT_TIMEOUT_SECONDS = 1800;
/** Half of the default `deadlock_timeout`, so that a deadlock with a load aborts the read, and never the load. */
const LOCK_TIMEOUT_MS = 500;

export function getTimeoutSeconds(connectionUrl: string): number {
  return Number(splitPostgresUrl(connectionUrl).parameters.get("timeout")) || DEFAULT_TIMEOUT_SECONDS;
}

/** Opens one connection, which closes when `signal` aborts. `begin` starts a transaction with the URL's `timeout`. */
export function createPostgresClient(connectionUrl: string, signal: AbortSignal | undefined) {
  const timeoutSeconds = getTimeoutSeconds(connectionUrl);
  const rowSecurity = /^(on|true)$/i.test(splitPostgresUrl(connectionUrl).parameters.get("row_security") ?? "")
    ? "on"
    : "off";
  const sql = postgres(buildDriverUrl(connectionUrl, ["timeout", "writable", "row_security"]), {
    max: 1,
    max_lifetime: null,
    prepare: false,
    fetch_types: false,
    connect_timeout: 10,
    onnotice: () => {},
    connection: { application_name: "assay" },
  });
  const close = () => {
    signal?.removeEventListener("abort", close);
    return sql.end({ timeout: 0 });
  };
  signal?.addEventListener("abort", close);

  /** Reserves the connection, so that after a disconnect later statements fail and do not run in autocommit mode. */
  async function begin(mode: string, beforeSnapshot?: (sql: Sql) => Promise<void>): Promise<Sql> {
    signal?.throwIfAborted();
    const session = await sql.reserve();
    await session.unsafe(`
      BEGIN ${mode};
      SET LOCAL statement_timeout = ${Math.ceil(timeoutSeconds * 1000)};
      SET LOCAL idle_in_transaction_session_timeout = ${Math.ceil(timeoutSeconds * 1000)};
      SET LOCAL lock_timeout = ${LOCK_TIMEOUT_MS};
      -- With row_security off, a policy that would filter rows raises an error.
      SET LOCAL row_security = ${rowSecurity};
      SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = iso_8601; SET LOCAL extra_float_digits = 3;
      SET LOCAL bytea_output = hex; SET LOCAL xmlbinary = base64; SET LOCAL quote_all_identifiers = off;
      SET LOCAL standard_conforming_strings = on; SET LOCAL client_encoding = UTF8;
      -- A scan then starts at the table's first row, whoever else is scanning it.
      SET LOCAL synchronize_seqscans = off`);
    // The next statement takes the transaction's snapshot.
    await beforeSnapshot?.(session);
    // Makes the server cancel the query of a killed run, if it supports this setting.
    await session.unsafe(
      "DO $$ BEGIN SET LOCAL client_connection_check_interval = 1000; EXCEPTION WHEN OTHERS THEN NULL; END $$",
    );
    return session;
  }
  return { begin, close };
}

/** Runs `work` in a transaction on a connection of its own. The transaction is rolled back unless `work` commits. */
export async function withTransaction<Result>(
  connectionUrl: string,
  mode: string,
  signal: AbortSignal | undefined,
  work: (sql: Sql) => Promise<Result>,
): Promise<Result> {
  const client = createPostgresClient(connectionUrl, signal);
  try {
    return await work(await client.begin(mode));
  } catch (error) {
    throw translatePostgresError(error, signal);
  } finally {
    await client.close();
  }
}

export const NAME_PARTS = ["schema", "table"];

const SQLSTATE_ERRORS: [RegExp, "source_refused" | "source_unavailable", string][] = [
  [/^57014/, "source_refused", "the query was cancelled, or ran past the connection's timeout"],
  [/^25006/, "source_refused", "it would write, and the transaction is read-only"],
  [/^28/, "source_refused", "it did not accept the connection's user or password"],
  [/^3D/, "source_refused", "it has no such database"],
  [/^3F/, "source_refused", "it has no such schema"],
  [/^42501/, "source_refused", "the connection's user lacks a permission"],
  [/^22/, "source_refused", "a value or parameter does not suit its type or operation"],
  [/^55P03/, "source_unavailable", "another session holds a lock on the table"],
  [/^(08|25P03|40|53|57|58|XX)/, "source_unavailable", "it is busy, or ended the session"],
];

export function createRowSecurityError(table: string, policies: string[]): AssayError {
  const names = policies.map((name) => ` "${name}"`).join(",");
  return new AssayError(
    "source_refused",
    `The row-level security ${policies.length > 1 ? "policies" : "policy"}${names} of the table "${table}" can hide rows from the connection's user. Give that user BYPASSRLS, or add row_security=on to the connection's URL to check only the visible rows.`,
    { sqlState: "42501", rowSecurityTable: table },
  );
}

/**
 * Converts a driver error to an `AssayError`. The server's message can contain a cell, a user or a host, so it is
 * included only when `isParsing` says that the server has only parsed the statement.
 */
export function translatePostgresError(error: unknown, signal: AbortSignal | undefined, isParsing = false): unknown {
  if (signal?.aborted) return signal.reason;
  if (error instanceof AssayError) return error;
  if (!(error instanceof postgres.PostgresError)) {
    const { code, syscall, path } = error as NodeJS.ErrnoException;
    // Programming errors and local disk errors are not source errors.
    if (code === undefined || (path !== undefined && syscall !== "connect") || code === "ENOSPC") return error;
    return new AssayError("source_unavailable", `PostgreSQL could not be reached, or broke off (${code}).`);
  }
  if (error.routine === "check_enable_rls") {
    // The message has the table's name and nothing else that varies, in whatever language the server uses.
    const [, table] = /["«»]\s*(.+?)\s*["«»]/.exec(error.message) ?? [];
    return createRowSecurityError(table ?? "", []);
  }
  const [, code = "source_refused", cause = "the statement failed"] =
    SQLSTATE_ERRORS.find(([states]) => states.test(error.code)) ?? [];
  const detail = isParsing && /^(42|0A)/.test(error.code) ? error.message : cause;
  return new AssayError(code, `PostgreSQL refused: ${detail} (SQLSTATE ${error.code}).`, { sqlState: error.code });
}
