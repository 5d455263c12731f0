import { AssayError } from "../../lib/errors.ts";

const SERVER_ERRORS: [number[], "source_refused" | "source_unavailable", string][] = [
  [[1044, 1045, 1130, 1698], "source_refused", "it did not accept the connection's user, password or database"],
  [[1049], "source_refused", "it has no such database"],
  [[1046], "source_refused", "the URL names no database, so write database.table"],
  [[1142, 1143, 1227, 1370], "source_refused", "the connection's user lacks a permission, or the table does not exist"],
  [[1317, 1969, 3024], "source_refused", "the query was cancelled, or ran past the connection's timeout"],
  [[1792], "source_refused", "it would write, and the transaction is read-only"],
  [[1205, 1213], "source_unavailable", "another session holds a lock on the table"],
  [[1412], "source_unavailable", "a table was truncated or rebuilt after the snapshot was taken"],
  [[1040, 1053, 1203, 1226, 1927, 4031], "source_unavailable", "it is busy, or ended the session"],
];

/** The warnings with which the server truncates a value or a result and still reports success. */
const TRUNCATION_WARNINGS = new Map([
  [1260, "a GROUP_CONCAT is longer than group_concat_max_len"],
  [1301, "a value is longer than max_allowed_packet"],
  [1931, "the query reached max_recursive_iterations or LIMIT ROWS EXAMINED"],
]);

/** `warnings` are the rows of SHOW WARNINGS. */
export function assertNotTruncated(warnings: unknown[][]): void {
  const cause = warnings.map(([, code]) => TRUNCATION_WARNINGS.get(Number(code))).find(Boolean);
  if (cause) throw new AssayError("source_refused", `MySQL truncated the result: ${cause}.`);
}

/**
 * Converts a driver error to an `AssayError`. The server's message can contain a cell, a user or a host, so it is
 * included only when `isParsing` says that the server has only parsed the statement.
 */
export function translateMysqlError(error: unknown, signal: AbortSignal, isParsing = false): unknown {
  if (signal.aborted) return signal.reason;
  if (error instanceof AssayError) return error;
  const { code = "", errno = 0, sqlMessage } = error as NodeJS.ErrnoException & { sqlMessage?: string };
  if (sqlMessage === undefined) {
    if (!code) return error;
    return /SSL|PUBLIC_KEY|AUTH|ENOENT/.test(code)
      ? new AssayError("source_refused", `The TLS or authentication handshake with MySQL failed (${code}).`)
      : new AssayError("source_unavailable", `The connection to MySQL failed (${code}).`);
  }
  const defaultCause = isParsing ? sqlMessage.replace(/X'[\da-f]*'?/g, "…") : "the statement failed";
  const [, errorCode = "source_refused", cause = defaultCause] =
    SERVER_ERRORS.find(([numbers]) => numbers.includes(errno)) ?? [];
  return new AssayError(errorCode, `MySQL refused: ${cause} (error ${errno}).`);
}
