import { randomUUID } from "node:crypto";
import { createWriteStream, type WriteStream } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { finished } from "node:stream/promises";

type WriteCallback = (file: WriteStream) => Promise<void>;

interface Options {
  flags?: string;
  mode?: number;
  flush?: boolean;
  highWaterMark?: number;
}

/**
 * Settles only after the file is closed. A failed `pipeline` does not wait for the file to open, so the file could
 * appear after its caller had removed it.
 */
export async function writeFileStream(path: string, write: WriteCallback, options: Options = {}): Promise<void> {
  const file = createWriteStream(path, options);
  const closed = finished(file);
  const settled = Promise.allSettled([closed]);
  try {
    await write(file);
    // Flushing can fail too.
    await closed;
  } finally {
    file.destroy();
    await settled;
  }
}

/** Replaces `path` atomically, by writing a temporary file in the same directory and renaming it. */
export async function replaceFile(path: string, write: WriteCallback, options?: Options): Promise<void> {
  const temporaryPath = join(dirname(path), `.${randomUUID()}.partial`);
  try {
    await writeFileStream(temporaryPath, write, { ...options, flags: "wx" });
    await rename(temporaryPath, path);
  } finally {
    await rm(temporaryPath, { force: true });
  }
}
