// Decompresses an input to a file, so that a clean CSV can still be scanned directly.
import { createReadStream } from "node:fs";
import { Readable, type Transform } from "node:stream";
import { pipeline } from "node:stream/promises";
import { createBrotliDecompress, createGunzip, createInflate, createZstdDecompress, type Zlib } from "node:zlib";
import { AssayError } from "../lib/errors.ts";
import { writeFileStream } from "../lib/write-file.ts";
import type { Content, ReadContext } from "../model/table.ts";
import { createWorkPath, getContentSize, readContentHead } from "./content.ts";
import { isZip, startsWith } from "./format.ts";
import { checkUnpackedSize } from "./limits.ts";

const CHUNK_BYTES = 256 * 1024;
/** A download's encoding, around a compressed file, around an archive. */
const MAX_LAYERS = 3;

interface Codec {
  name: string;
  createDecoder(options: { chunkSize: number }): Transform & Zlib;
  hasSignature?(head: Uint8Array): boolean;
  /** The `Content-Encoding` that selects a codec with no signature. */
  contentEncoding?: string;
}

/** A layer's uncompressed bytes. An archive's member also has a name. */
export interface Layer {
  chunks: AsyncIterable<Buffer>;
  fileName?: string;
}

const CODECS: Codec[] = [
  { name: "gzip", createDecoder: createGunzip, hasSignature: (head) => startsWith(head, "\x1f\x8b") },
  {
    name: "Zstandard",
    createDecoder: createZstdDecompress,
    // pzstd starts a file with a skippable frame.
    hasSignature: (head) => startsWith(head, "\x28\xb5\x2f\xfd") || startsWith(head, "\x50\x2a\x4d\x18"),
  },
  { name: "Brotli", createDecoder: createBrotliDecompress, contentEncoding: "br" },
  { name: "deflate", createDecoder: createInflate, contentEncoding: "deflate" },
];

function findCodec(content: Content, head: Uint8Array): Codec | undefined {
  const encoding = content.kind === "file" ? content.contentEncoding?.toLowerCase() : undefined;
  return CODECS.find(({ hasSignature, contentEncoding }) => hasSignature?.(head) ?? contentEncoding === encoding);
}

export const isCompressed = (content: Content, head: Uint8Array): boolean =>
  isZip(head) || findCodec(content, head) !== undefined;

function openStreamAt(content: Content, start: number): Readable {
  return content.kind === "bytes"
    ? Readable.from([content.bytes.subarray(start)])
    : createReadStream(content.path, { start, highWaterMark: CHUNK_BYTES });
}

/** The offset of the first byte from `start` that is not zero, if there is one. */
async function skipPadding(content: Content, start: number): Promise<number | undefined> {
  let offset = start;
  for await (const chunk of openStreamAt(content, start) as AsyncIterable<Uint8Array>) {
    const index = chunk.findIndex((byte) => byte !== 0);
    if (index !== -1) return offset + index;
    offset += chunk.length;
  }
  return undefined;
}

/** zlib reads consecutive members, but stops without an error at the zeros that pad a member to a block's size. */
async function* decodeMembers(content: Content, { name, createDecoder }: Codec): AsyncGenerator<Buffer> {
  for (let offset: number | undefined = 0; offset !== undefined;) {
    const input = openStreamAt(content, offset);
    const decoder = createDecoder({ chunkSize: CHUNK_BYTES });
    try {
      yield* input.on("error", (error) => decoder.destroy(error)).pipe(decoder);
    } catch (error) {
      if (input.errored) throw error;
      throw new AssayError("unreadable_input", `The ${name} file is damaged or cut short.`);
    } finally {
      input.destroy();
    }
    offset = await skipPadding(content, offset + decoder.bytesWritten);
  }
}

async function openLayer(content: Content, context: ReadContext): Promise<Layer | undefined> {
  const head = await readContentHead(content);
  const codec = findCodec(content, head);
  if (codec) return { chunks: decodeMembers(content, codec) };
  return isZip(head) ? (await import("./zip.ts")).openZipMember(content, context) : undefined;
}

/** Returns `input` itself if it is not compressed. */
export async function decompress(input: Content, context: ReadContext): Promise<Content> {
  async function* enforceSizeLimit(chunks: AsyncIterable<Buffer>) {
    const compressedBytes = await getContentSize(input);
    let bytes = 0;
    for await (const chunk of chunks) {
      bytes += chunk.length;
      checkUnpackedSize(bytes, compressedBytes);
      yield chunk;
    }
  }
  let content = input;
  for (let layerCount = 0; layerCount < MAX_LAYERS; layerCount += 1) {
    const layer = await openLayer(content, context);
    if (!layer) break;
    const path = createWorkPath(context);
    await writeFileStream(path, (file) => pipeline(layer.chunks, enforceSizeLimit, file, { signal: context.signal }));
    const { format, charset, fileName, contentType } = content;
    content = { kind: "file", path, format, charset, fileName: layer.fileName ?? fileName, contentType };
  }
  return content;
}
