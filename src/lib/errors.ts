/** Maps each error code to its HTTP status. */
export const HTTP_STATUS_BY_CODE = {
  invalid_request: 400,
  unauthenticated: 401,
  forbidden: 403,
  not_found: 404,
  conflict: 409,
  cancelled: 409,
  expired: 410,
  too_large: 413,
  invalid_ruleset: 422,
  invalid_parameter: 422,
  unreadable_input: 422,
  /** The source responded, but lacks the table or rejects the query. It is not retryable. */
  source_refused: 422,
  limit_reached: 422,
  /** A value does not fit its template, width or format. */
  unwritable_output: 422,
  rate_limited: 429,
  internal: 500,
  /** The source is unreachable or closed the connection. It is retryable. */
  source_unavailable: 502,
  unavailable: 503,
} as const;

export type ErrorCode = keyof typeof HTTP_STATUS_BY_CODE;

/** The message and details are returned to callers, so they must never contain a cell value or a secret. */
export class AssayError extends Error {
  readonly code: ErrorCode;
  readonly details: Record<string, unknown>;

  constructor(code: ErrorCode, message: string, details: Record<string, unknown> = {}) {
    super(message);
    this.name = "AssayError";
    this.code = code;
    this.details = details;
  }
}
