import { getSystemErrorMap } from "node:util";
import { AssayError } from "../lib/errors.ts";

export const exitCodes = { pass: 0, warn: 0, fail: 1, error: 2 } as const;

export const createUsageError = (message: string): AssayError => new AssayError("invalid_request", message);

const HINT_BY_CODE: Record<string, string> = {
  ENOENT: "Check the path.",
  ENOTDIR: "Check the path.",
  EISDIR: "Name a file.",
  EACCES: "Check its permissions.",
  ENOSPC: "Free some space, or set TMPDIR to a larger disk.",
};

/** Formats `error` as one line, with a suggested fix if one is known. */
export function describeError(error: unknown): string {
  if (error instanceof AssayError) return error.message;
  const { errno = 0, code = "", path, syscall, message, cause, name } = error as NodeJS.ErrnoException;
  if (name === "AbortError") return "Stopped before the end.";
  const systemMessage = syscall && getSystemErrorMap().get(errno)?.[1];
  if (systemMessage) return `${path ?? `Cannot ${syscall}`}: ${systemMessage}. ${HINT_BY_CODE[code] ?? ""}`;
  // Drizzle's own message would list every bound value.
  return cause instanceof Error ? describeError(cause) : message;
}
