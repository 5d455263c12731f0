// Receives request bodies that contain data. A small body stays in memory; a large one streams to disk.
import { randomUUID } from "node:crypto";
import { rm } from "node:fs/promises";
import type { IncomingMessage } from "node:http";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { Busboy, type BusboyHeaders } from "@fastify/busboy";
import { SMALL_INPUT_BYTES } from "../engine/job.ts";
import { chooseCharset } from "../formats/format.ts";
import { decodeChunks } from "../formats/text.ts";
import { AssayError } from "../lib/errors.ts";
import { writeFileStream } from "../lib/write-file.ts";
import type { Content, Labels } from "../model/table.ts";
import type { Context } from "../services/context.ts";

const MAX_PARTS = 64;
/** Each part of this name is the table that its file is named after. A form cannot name its fields at run time. */
export const TABLES_PART = "tables[]";
const IDLE_TIMEOUT_MS = 60_000;
const WRITE_BUFFER_BYTES = 4 * 2 ** 20;

export type ReceivedInput = Content;

/** Yields the body's chunks. An error leaves the connection open, so that the client can receive the response. */
async function* readBodyChunks(
  incoming: IncomingMessage,
  maxMegabytes: number,
  isFile = false,
): AsyncGenerator<Buffer> {
  if (!(isFile ? /^(?:identity|gzip|zstd)?$/i : /^(?:identity)?$/i).test(incoming.headers["content-encoding"] ?? "")) {
    const message =
      "This Content-Encoding is not taken. Only a file that is the whole body may have one, and only gzip or zstd.";
    throw new AssayError("invalid_request", message);
  }
  const assertWithinLimit = (bytes: number) => {
    if (bytes > maxMegabytes * 2 ** 20)
      throw new AssayError("too_large", `The body is larger than the limit of ${maxMegabytes} MB.`);
  };
  assertWithinLimit(Number(incoming.headers["content-length"]));
  const { socket } = incoming;
  socket.setTimeout(IDLE_TIMEOUT_MS);
  let bytes = 0;
  try {
    for await (const chunk of incoming.iterator({ destroyOnReturn: false })) {
      bytes += chunk.length;
      assertWithinLimit(bytes);
      yield chunk;
    }
  } catch (error) {
    throw error instanceof AssayError ? error : new AssayError("invalid_request", "The body broke off before its end.");
  } finally {
    socket.setTimeout(0);
  }
}

/** Reads the whole body as text, in the charset of its byte order mark or content type. */
export async function readBodyText(incoming: IncomingMessage, maxMegabytes: number): Promise<string> {
  const contentType = incoming.headers["content-type"];
  if (contentType?.startsWith("multipart/")) {
    throw new AssayError("invalid_request", "Send the file itself as the body, as with curl --data-binary @FILE.");
  }
  const chunks: Buffer[] = [];
  for await (const chunk of readBodyChunks(incoming, maxMegabytes)) chunks.push(chunk);
  let text = "";
  for await (const decoded of decodeChunks(
    chunks,
    chooseCharset({ contentType }, { columns: [] }, chunks[0] ?? Buffer.of()),
  ))
    text += decoded;
  return text;
}

export class Upload {
  readonly #context: Context;
  readonly #incoming: IncomingMessage;
  readonly #paths: string[] = [];
  #completion: Promise<unknown> | undefined;

  constructor(context: Context, incoming: IncomingMessage) {
    this.#context = context;
    this.#incoming = incoming;
  }

  body({ isFile = false } = {}): AsyncIterable<Buffer> {
    return readBodyChunks(this.#incoming, this.#context.config.ASSAY_MAX_UPLOAD_MB, isFile);
  }

  /** Returns the path of a temporary file that is removed when the request ends. */
  newPath(): string {
    const path = join(this.#context.scratchDirectory, `upload-${randomUUID()}`);
    this.#paths.push(path);
    return path;
  }

  /** The parts of a multipart body by name. Any other body is the one part `data`. */
  async parts(): Promise<Record<string, ReceivedInput>> {
    const contentType = this.#incoming.headers["content-type"];
    if (/^multipart\/form-data\b/i.test(contentType ?? "")) return this.#receiveMultipart();
    return { data: await this.#receive(this.body({ isFile: true }), { contentType }) };
  }

  /** Retains the files until `completion` resolves, for a run that continues after its response. */
  keepUntil(completion: Promise<unknown>): void {
    this.#completion = completion;
  }

  async discard(): Promise<void> {
    const remove = () => Promise.all(this.#paths.map((path) => rm(path, { force: true })));
    if (this.#completion)
      this.#completion.then(remove).catch((err) => this.#context.log.warn({ err }, "upload not removed"));
    else await remove();
  }

  async #receive(source: AsyncIterable<Buffer>, labels: Labels): Promise<ReceivedInput> {
    const chunks = source[Symbol.asyncIterator]();
    const head: Buffer[] = [];
    for (let size = 0; size <= SMALL_INPUT_BYTES;) {
      const { done, value } = await chunks.next();
      if (done) return { kind: "bytes", bytes: Buffer.concat(head), ...labels };
      head.push(value);
      size += value.length;
    }
    const path = this.newPath();
    async function* readAllChunks() {
      yield* head;
      yield* { [Symbol.asyncIterator]: () => chunks };
    }
    await writeFileStream(path, (file) => pipeline(readAllChunks, file), {
      mode: 0o600,
      highWaterMark: WRITE_BUFFER_BYTES,
    });
    return { kind: "file", path, ...labels };
  }

  async #receiveMultipart(): Promise<Record<string, ReceivedInput>> {
    const parts = new Map<string, Promise<ReceivedInput>>();
    const streams: { destroy(): void }[] = [];
    try {
      const parser = new Busboy({
        headers: this.#incoming.headers as BusboyHeaders,
        isPartAFile: () => true,
        fileHwm: 2 ** 20,
      });
      parser.on("file", (partName, stream, fileName, _encoding, contentType) => {
        streams.push(stream.on("error", () => {}));
        if (partName === TABLES_PART && !fileName) return void stream.resume();
        const name = partName === TABLES_PART ? fileName.replace(/\.\w+(\.gz|\.zstd?|\.zip)?$/i, "") : partName;
        const violation = parts.has(name)
          ? `the part "${name}" twice`
          : parts.size >= MAX_PARTS && `more than ${MAX_PARTS} parts`;
        if (violation) return void parser.destroy(new AssayError("invalid_request", `The body has ${violation}.`));
        const part = this.#receive(stream, { fileName, contentType });
        parts.set(name, part);
        part.catch((error) => parser.destroy(error));
      });
      await pipeline(this.body(), parser);
      return Object.fromEntries(await Promise.all([...parts].map(async ([name, part]) => [name, await part])));
    } catch (error) {
      for (const stream of streams) stream.destroy();
      await Promise.allSettled(parts.values());
      if (error instanceof AssayError || (error as NodeJS.ErrnoException).syscall) throw error;
      throw new AssayError("invalid_request", `The multipart body cannot be read: ${(error as Error).message}.`);
    }
  }
}

/** Gives `work` the request's upload, counts it as an open run, and removes its files afterwards. */
export function withUpload<T>(
  context: Context,
  incoming: IncomingMessage,
  work: (upload: Upload) => Promise<T>,
): Promise<T> {
  const upload = new Upload(context, incoming);
  return context.runLimiter.withSlot(() => work(upload).finally(() => upload.discard()));
}
