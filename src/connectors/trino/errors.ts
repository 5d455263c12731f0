// Trino's messages can contain a cell, a user or a host, so only the error name is reported.
import { AssayError, type ErrorCode } from "../../lib/errors.ts";

interface QueryError {
  message?: string;
  errorName: string;
  errorType: string;
  errorLocation?: unknown;
}

const ERROR_MAPPINGS: [RegExp, ErrorCode, string][] = [
  [/^PERMISSION_DENIED$/, "source_refused", "the connection's user lacks a permission"],
  [/^NOT_SUPPORTED$/, "source_refused", "it has no way to run a part of the query, such as a correlated subquery"],
  [/^INVALID_SESSION_PROPERTY$/, "source_refused", "it does not accept one of the connection's session properties"],
  [/^(USER_CANCELED|ADMINISTRATIVELY_KILLED)$/, "source_refused", "the query was stopped in the cluster"],
  [
    /^QUERY_TEXT_TOO_LARGE$/,
    "limit_reached",
    "the query is longer than its query.max-length. Put large lookups and tables in the cluster",
  ],
  [
    /^(QUERY_HAS_TOO_MANY_STAGES|COMPILER_ERROR|OPTIMIZER_TIMEOUT|QUERY_EXCEEDED_COMPILER_LIMIT)$/,
    "limit_reached",
    "the rules make too large a query. Run them in parts, by their tags",
  ],
  [/^EXCEEDED_/, "limit_reached", "the query passed one of the cluster's limits"],
];

export class QueryFailure extends AssayError {
  readonly errorName: string;
  /** True when the statement is invalid, or unsupported by Trino. */
  readonly isStatementError: boolean;
  /** A private field is not logged, and does not leave the process. */
  readonly #serverMessage: string;

  constructor(queryId: string, { message = "", errorName, errorType, errorLocation }: QueryError) {
    const [, code, cause] =
      ERROR_MAPPINGS.find(([names]) => names.test(errorName)) ??
      (errorType === "USER_ERROR"
        ? [0, "source_refused", "the statement failed"]
        : [0, "source_unavailable", "the cluster or a system behind it failed, or is busy"]);
    super(code, `Trino refused: ${cause} (${errorName}, query ${queryId}).`);
    this.errorName = errorName;
    this.isStatementError = code === "source_refused" && (errorName === "NOT_SUPPORTED" || Boolean(errorLocation));
    this.#serverMessage = message;
  }

  /** Returns Trino's original message. Call it only when the message cannot contain a cell value. */
  getServerMessage(): string {
    return this.#serverMessage;
  }
}

export function createTrinoStatusError(status: number, hasStarted: boolean): AssayError {
  if (status === 401 || status === 403)
    return new AssayError("source_refused", `Trino did not accept the connection's login (status ${status}).`);
  // A coordinator that has restarted no longer knows its queries.
  const isRetryable = status >= 500 || [408, 429, ...(hasStarted ? [404, 410] : [])].includes(status);
  return new AssayError(
    isRetryable ? "source_unavailable" : "source_refused",
    `Trino responded with the status ${status}.`,
  );
}
