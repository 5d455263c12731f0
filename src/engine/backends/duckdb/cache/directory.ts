// Stores files and values across runs and restarts. Each is replaced atomically, and a run reads a file through its own
// hard link, so none is read half written or deleted while in use.
import { createHash, hash } from "node:crypto";
import {
  closeSync,
  fstatSync,
  futimesSync,
  globSync,
  linkSync,
  mkdirSync,
  openSync,
  readFileSync,
  readSync,
  renameSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { readdir, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { deserialize, serialize } from "node:v8";
import { crc32 } from "node:zlib";
import { version as getDuckdbVersion } from "@duckdb/node-api";
import { createWorkPath } from "../../../../formats/content.ts";
import { packagePath } from "../../../../lib/paths.ts";

/** Longer than a week, so that a weekly run still hits the cache. */
const MAX_UNUSED_DAYS = 8;
/** The disk space that the smallest file occupies. */
const MIN_FILE_BYTES = 4096;
/** A file's modification time records its last use, to within this time. */
const USE_RESOLUTION_MS = 60_000;
/** The checksum follows the content. It starts from 1, so that a file of zeros fails it. */
const CHECKSUM_BYTES = 4;

let codeVersion: string | undefined;

/** Hashes the code that produces cached values, so that no other build reads them. */
export function getCodeVersion(): string {
  codeVersion ??= globSync("{connectors,engine,formats,lib,model,rules,sql}/**/*.js", { cwd: packagePath("dist") })
    .sort()
    .reduce((digest, path) => digest.update(readFileSync(packagePath(`dist/${path}`))), createHash("sha256"))
    .update(process.version + getDuckdbVersion())
    .digest("hex");
  return codeVersion;
}

/** `inputs` must include everything that the cached value depends on. */
export const buildCacheKey = (...inputs: unknown[]): string =>
  hash("sha256", getCodeVersion() + JSON.stringify(inputs));

const isUseUnrecorded = (mtimeMs: number): boolean => Date.now() - mtimeMs > USE_RESOLUTION_MS;

/** Uses synchronous I/O, so it is only for a run's own process. Any failure to read is a cache miss. */
export class CacheDirectory {
  readonly #directory: string;
  readonly #run: { workDirectory: string };
  #buffer = Buffer.allocUnsafeSlow(0);

  constructor(directory: string, workDirectory: string) {
    this.#directory = directory;
    this.#run = { workDirectory };
  }

  createWorkPath(): string {
    return createWorkPath(this.#run);
  }

  /** Links the file into the run's work directory. A power failure can truncate it, so its size must be `byteCount`. */
  getFile(key: string, byteCount: number): string | undefined {
    const path = this.createWorkPath();
    try {
      linkSync(join(this.#directory, key), path);
      const { size, mtimeMs } = statSync(path);
      if (isUseUnrecorded(mtimeMs)) utimesSync(path, new Date(), new Date());
      return size === byteCount ? path : undefined;
    } catch {
      return undefined;
    }
  }

  putFile(key: string, path: string): void {
    const link = this.createWorkPath();
    linkSync(path, link);
    this.#moveIntoCache(key, link);
  }

  /** The result starts at offset 0 of a buffer that the next call overwrites, since allocating costs more than reading. */
  borrowBytes(key: string): Buffer | undefined {
    let file: number | undefined;
    try {
      file = openSync(join(this.#directory, key), "r");
      const { size, mtimeMs } = fstatSync(file);
      if (size > this.#buffer.length) this.#buffer = Buffer.allocUnsafeSlow(2 * size);
      const content = this.#buffer.subarray(0, readSync(file, this.#buffer, 0, size, 0) - CHECKSUM_BYTES);
      if (isUseUnrecorded(mtimeMs)) futimesSync(file, new Date(), new Date());
      return size >= CHECKSUM_BYTES && crc32(content, 1) === this.#buffer.readUInt32LE(size - CHECKSUM_BYTES)
        ? content
        : undefined;
    } catch {
      return undefined;
    } finally {
      if (file !== undefined) closeSync(file);
    }
  }

  putBytes(key: string, content: Uint8Array): void {
    const [path, checksum] = [this.createWorkPath(), Buffer.alloc(CHECKSUM_BYTES)];
    checksum.writeUInt32LE(crc32(content, 1));
    writeFileSync(path, Buffer.concat([content, checksum]));
    this.#moveIntoCache(key, path);
  }

  getValue<Value>(key: string): Value | undefined {
    const bytes = this.borrowBytes(key);
    // A deserialised typed array is a view of its input, so the bytes are copied.
    return bytes && deserialize(Buffer.from(bytes));
  }

  putValue(key: string, value: object): void {
    this.putBytes(key, serialize(value));
  }

  #moveIntoCache(key: string, path: string): void {
    mkdirSync(this.#directory, { recursive: true, mode: 0o700 });
    renameSync(path, join(this.#directory, key));
  }
}

/** Deletes expired files, then the least recently used ones until the cache fits in `megabytes`. */
export async function trimCache(directory: string, megabytes: number): Promise<void> {
  const paths = (await readdir(directory).catch(() => [])).map((name) => join(directory, name));
  const statResults = await Promise.allSettled(paths.map(async (path) => ({ path, ...(await stat(path)) })));
  const entries = statResults.flatMap((entry) => (entry.status === "fulfilled" ? [entry.value] : []));
  const cutoffMs = Date.now() - MAX_UNUSED_DAYS * 86_400_000;
  let bytes = 0;
  for (const { path, size, mtimeMs } of entries.sort((a, b) => b.mtimeMs - a.mtimeMs)) {
    bytes += Math.max(size, MIN_FILE_BYTES);
    if (mtimeMs < cutoffMs || bytes > megabytes * 2 ** 20) await rm(path, { force: true });
  }
}
