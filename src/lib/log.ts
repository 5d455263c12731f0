import { DrizzleQueryError } from "drizzle-orm/errors";
import { type DestinationStream, destination, type Logger, pino, stdTimeFunctions } from "pino";

export type { Logger };

/** Drizzle wraps the store's errors in one whose message lists every bound value. */
export function unwrapQueryError(error: unknown): unknown {
  return error instanceof DrizzleQueryError ? error.cause : error;
}

/** Libraries attach requests, rows and credentials to their errors, so only these fields are logged. */
function describeError(thrown: unknown) {
  const error = unwrapQueryError(thrown);
  if (!(error instanceof Error)) return { type: typeof error };
  return { type: error.name, code: (error as { code?: unknown }).code, message: error.message, stack: error.stack };
}

const MAX_UNWRITTEN_BYTES = 16 * 2 ** 20;

/** A full disk must not crash the service. Lines are buffered up to a limit, and each new line retries the write. */
function createStderrStream(): DestinationStream {
  const stream = destination({ fd: 2, sync: false, maxLength: MAX_UNWRITTEN_BYTES });
  return stream.on("error", () => {}).on("drop", () => stream.write(""));
}

/** Creates a logger that writes JSON lines. Log an error as `{ err }`. */
export function createLogger(level: string, stream: DestinationStream = createStderrStream()): Logger {
  return pino(
    {
      level,
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      serializers: { err: describeError },
    },
    stream,
  );
}
