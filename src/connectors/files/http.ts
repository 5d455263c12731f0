// Shared by the HTTPS, S3 and Trino connectors. Network errors are replaced, because their messages name the host.
import { request as httpRequest, type IncomingMessage } from "node:http";
import { request as httpsRequest } from "node:https";
import { pipeline } from "node:stream/promises";
import { AssayError } from "../../lib/errors.ts";
import { writeFileStream } from "../../lib/write-file.ts";
import type { TransferOptions } from "../connector.ts";

export const IDLE_TIMEOUT_MS = 60_000;

export function toNetworkError(error: unknown, { signal }: TransferOptions): unknown {
  if (signal?.aborted) return signal.reason;
  const { code = "no answer" } = error as NodeJS.ErrnoException;
  return new AssayError("source_unavailable", `The source could not be reached, or broke off (${code}).`);
}

export function createStatusError(status: number, path: string, detail = ""): AssayError {
  const isTransient = status >= 500 || status === 408 || status === 429 || detail === "RequestTimeout";
  const message = `The source responded with ${status}${detail && ` ${detail}`} for "${path}".`;
  return new AssayError(isTransient ? "source_unavailable" : "source_refused", message);
}

/** Unlike `fetch`, this neither follows redirects nor decompresses a body without a limit. */
export function sendRequest(
  url: URL,
  { body, ...options }: { method: string; headers: Record<string, string>; body?: Buffer | undefined },
  { signal }: TransferOptions,
): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    const request = (url.protocol === "https:" ? httpsRequest : httpRequest)(url, {
      ...options,
      signal,
      timeout: IDLE_TIMEOUT_MS,
    });
    request.on("response", resolve);
    request.on("timeout", () => request.destroy(new Error("The request timed out.")));
    request.on("error", (error) => reject(toNetworkError(error, { signal })));
    request.end(body);
  });
}

/** A body with neither a length nor chunking ends when the connection closes, for whatever reason (RFC 9112, 6.3). */
export function isUnframed({ headers }: IncomingMessage): boolean {
  return headers["content-length"] === undefined && !/chunked\s*$/i.test(headers["transfer-encoding"] ?? "");
}

export async function downloadBody(
  response: IncomingMessage,
  localPath: string,
  options: TransferOptions,
): Promise<void> {
  async function* readChunks() {
    let bytes = 0;
    try {
      for await (const chunk of response) {
        bytes += chunk.length;
        options.onProgress?.({ bytes });
        yield chunk;
      }
    } catch (error) {
      throw toNetworkError(error, options);
    }
  }
  await writeFileStream(localPath, (file) => pipeline(readChunks, file), { mode: 0o600 }).finally(() =>
    response.destroy(),
  );
}
