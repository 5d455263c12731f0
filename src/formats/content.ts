import { randomUUID } from "node:crypto";
import { createReadStream } from "node:fs";
import { open, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { AssayError } from "../lib/errors.ts";
import type { Content, ReadContext } from "../model/table.ts";

const CHUNK_BYTES = 256 * 1024;

/** A parser holds the records of one chunk at a time, so large buffers are split like files. */
function* splitBytes(bytes: Uint8Array): Iterable<Uint8Array> {
  for (let start = 0; start < bytes.length; start += CHUNK_BYTES) yield bytes.subarray(start, start + CHUNK_BYTES);
}

export function readContentChunks(content: Content): Iterable<Uint8Array> | AsyncIterable<Uint8Array> {
  return content.kind === "bytes"
    ? splitBytes(content.bytes)
    : createReadStream(content.path, { highWaterMark: CHUNK_BYTES });
}

export async function getContentSize(content: Content): Promise<number> {
  return content.kind === "bytes" ? content.bytes.length : (await stat(content.path)).size;
}

export const createChangedFileError = (name: string): AssayError =>
  new AssayError("source_unavailable", `The file "${name}" changed while it was being read.`);

/** Returns the first 8 bytes, which are enough to detect the file's format and byte order mark. */
export async function readContentHead(content: Content): Promise<Uint8Array> {
  if (content.kind === "bytes") return content.bytes.subarray(0, 8);
  await using file = await open(content.path);
  const { buffer, bytesRead } = await file.read(Buffer.alloc(8), 0, 8, 0);
  return buffer.subarray(0, bytesRead);
}

export function createWorkPath({ workDirectory }: Pick<ReadContext, "workDirectory">): string {
  if (workDirectory === undefined) throw new Error("This input needs a work directory.");
  return join(workDirectory, randomUUID());
}

/** Returns a path that the engine can scan. It copies a file whose name has `*`, `?` or `[`, which are glob syntax. */
export async function ensureScannablePath(content: Content, context: ReadContext): Promise<string> {
  if (content.kind === "file" && !/[*?[]/.test(content.path)) return content.path;
  const path = createWorkPath(context);
  await writeFile(path, readContentChunks(content), { signal: context.signal });
  return path;
}
