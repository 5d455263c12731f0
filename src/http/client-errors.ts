// Requests that Node's HTTP parser rejects never reach the application, so their responses are written here.
import { randomUUID } from "node:crypto";
import { STATUS_CODES } from "node:http";
import type { Duplex } from "node:stream";
import { AssayError } from "../lib/errors.ts";
import { createProblemResponse, PROBLEM_TYPE } from "./problem.ts";

/** Enough for a filter with 10,000 anomaly ids. */
const MAX_HEADER_KILOBYTES = 512;
export const MAX_HEADER_BYTES = MAX_HEADER_KILOBYTES * 1024;
/** Closing a socket with unread input resets it, and the client would then lose the response. */
const DRAIN_TIMEOUT_MS = 2000;

function describeClientError(code: string | undefined): AssayError {
  if (code !== "HPE_HEADER_OVERFLOW") return new AssayError("invalid_request", `The request cannot be read (${code}).`);
  const advice = "Split the values among several requests, or send them in the JSON body of a POST that takes them.";
  return new AssayError("too_large", `The URL and headers exceed the limit of ${MAX_HEADER_KILOBYTES} KB. ${advice}`);
}

const rejectedSockets = new WeakSet<Duplex>();

/** The listener for a server's `clientError` event, which repeats for each further chunk of a rejected request. */
export async function respondToClientError({ code }: NodeJS.ErrnoException, socket: Duplex): Promise<void> {
  if (rejectedSockets.has(socket)) return;
  rejectedSockets.add(socket);
  if (!socket.writable || !code?.startsWith("HPE_")) return void socket.destroy();
  const response = createProblemResponse(describeClientError(code), randomUUID());
  const body = await response.text();
  const head = [
    `HTTP/1.1 ${response.status} ${STATUS_CODES[response.status]}`,
    `content-type: ${PROBLEM_TYPE}`,
    `content-length: ${Buffer.byteLength(body)}`,
    "connection: close",
  ];
  socket.end(`${head.join("\r\n")}\r\n\r\n${body}`);
  setTimeout(() => socket.destroy(), DRAIN_TIMEOUT_MS).unref();
}
