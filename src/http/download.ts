import type { ServerResponse } from "node:http";
import { ReadableStream } from "node:stream/web";
import type { Context } from "../services/context.ts";

/** Streams `bytes` as an attachment, and aborts the connection if they fail. `name` must need no quoting. */
export function createDownloadResponse(
  { log }: Context,
  name: string,
  mediaType: string,
  bytes: AsyncIterable<Uint8Array>,
): Response {
  async function* streamWithErrorLogging() {
    try {
      yield* bytes;
    } catch (error) {
      log.error({ err: error }, "download failed");
      // The HTTP server prints errors that it catches, and a query's error contains the bound parameters.
      throw new Error("The download was aborted.");
    }
  }
  const headers = {
    "content-type": mediaType,
    "content-disposition": `attachment; filename="${name}"`,
    // Otherwise the server sends a stream that fails early as a truncated but successful response.
    "transfer-encoding": "chunked",
  };
  return new Response(ReadableStream.from(streamWithErrorLogging()), { headers });
}

/** Returns a signal that aborts when the response has been sent or the client has disconnected. */
export function createResponseEndSignal(response: ServerResponse): AbortSignal {
  const controller = new AbortController();
  if (response.closed) controller.abort();
  response.once("close", () => controller.abort());
  return controller.signal;
}
