import { AssayError } from "../lib/errors.ts";
import { unwrapQueryError } from "../lib/log.ts";

function createGenericError(error: unknown): AssayError {
  if ((error as NodeJS.ErrnoException | undefined)?.code === "ENOSPC") {
    return new AssayError("unavailable", "The service's disk is full.", { retryAfterSeconds: 60 });
  }
  return new AssayError("internal", "Something failed inside Assay. Its log has the cause.");
}

/** Converts a thrown value to an error that a caller may see. With the code `internal`, `cause` is for the log. */
export function toPublicError(thrown: unknown, details?: Record<string, unknown>): AssayError {
  const error = unwrapQueryError(thrown);
  const { code, message, details: own } = error instanceof AssayError ? error : createGenericError(error);
  const publicError = new AssayError(code, message, { ...own, ...details });
  publicError.cause = (error instanceof AssayError && error.cause) || error;
  return publicError;
}
