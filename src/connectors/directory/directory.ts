// A file:// connection.
import { createHash } from "node:crypto";
import { type BigIntStats, createReadStream, type Dirent, statSync } from "node:fs";
import { access, constants, lstat, mkdir, readdir, realpath } from "node:fs/promises";
import { basename, dirname, join, sep } from "node:path";
import { pipeline } from "node:stream/promises";
import { fileURLToPath } from "node:url";
import { createChangedFileError } from "../../formats/content.ts";
import { AssayError } from "../../lib/errors.ts";
import { replaceFile } from "../../lib/write-file.ts";
import type { DirectoryEntry, ExistingFile, FileDestination, FileSource, TransferOptions } from "../connector.ts";

/** Exceed the timestamp granularity of file systems: at most 16 ms, or 2 s where timestamps are whole seconds. */
const [FINE_TICK_MS, COARSE_TICK_MS] = [100, 3000];

const buildEtag = ({ ino, size, mtimeNs, ctimeNs }: BigIntStats): string => `${ino}-${size}-${mtimeNs}-${ctimeNs}`;

/** Whether a write after `nowMs` could leave the file's timestamps as they are. Git calls such a file racily clean. */
const isRacy = ({ ctimeNs, ctimeMs }: BigIntStats, nowMs: number): boolean =>
  nowMs - Number(ctimeMs) < (ctimeNs % 1_000_000_000n === 0n ? COARSE_TICK_MS : FINE_TICK_MS);

const getErrorCode = (error: unknown) => (error as NodeJS.ErrnoException).code ?? "";

/** Replaces the system's error, whose message would disclose the root path. */
function toSourceError(error: unknown, path: string): unknown {
  if (error instanceof AssayError || !/^E[A-Z]+$/.test(getErrorCode(error))) return error;
  const isTransient = ["EIO", "ESTALE", "EMFILE", "ENFILE", "ENOSPC", "ETIMEDOUT"].includes(getErrorCode(error));
  const message = `The file system would not open "${path}" (${getErrorCode(error)}).`;
  return new AssayError(isTransient ? "source_unavailable" : "source_refused", message);
}

async function resolveRoot(url: string): Promise<string> {
  try {
    return join(await realpath(fileURLToPath(url)), sep);
  } catch {
    throw new AssayError("source_unavailable", "The connection's directory cannot be reached.");
  }
}

/** Resolves symbolic links, and throws if the result is outside `root`. */
async function resolveWithinRoot(root: string, path: string): Promise<string> {
  const real = await realpath(join(root, path));
  if (join(real, sep).startsWith(root)) return real;
  throw new AssayError("forbidden", `"${path}" is a link that leads out of its connection's directory.`);
}

async function ignoreMissingFile<T>(path: string, open: () => Promise<T>): Promise<T | undefined> {
  try {
    return await open();
  } catch (error) {
    if (["ENOENT", "ENOTDIR"].includes(getErrorCode(error))) return undefined;
    throw toSourceError(error, path);
  }
}

/** Follows a link. An entry that cannot be examined is listed by name, and fails if it is fetched. */
function describeEntry(entry: Dirent): DirectoryEntry {
  const { name, parentPath } = entry;
  try {
    const stats = entry.isDirectory() ? undefined : statSync(join(parentPath, name), { bigint: true });
    if (!stats || stats.isDirectory()) return { name: `${name}/` };
    return {
      name,
      sizeBytes: Number(stats.size),
      modifiedAt: stats.mtime,
      // A link has none, so that every run fetches it and checks that it stays within the root.
      etag: entry.isSymbolicLink() ? undefined : buildEtag(stats),
    };
  } catch {
    return { name };
  }
}

/** A local file is read in place and more than once, so a concurrent write could mix two versions of it. */
export async function openDirectorySource(url: string): Promise<FileSource> {
  const root = await resolveRoot(url);
  const fetchedFiles = new Map<string, { realPath: string; etag: string }>();
  return {
    async listDirectory(directory) {
      const entries = await ignoreMissingFile(directory, async () =>
        readdir(await resolveWithinRoot(root, directory), { withFileTypes: true }),
      );
      return entries?.map(describeEntry) ?? [];
    },
    fetchFile: (path) =>
      ignoreMissingFile(path, async () => {
        const realPath = await resolveWithinRoot(root, path);
        await access(realPath, constants.R_OK);
        const nowMs = Date.now();
        const stats = statSync(realPath, { bigint: true });
        if (!stats.isFile()) return undefined;
        const { etag } = fetchedFiles.getOrInsert(path, { realPath, etag: buildEtag(stats) });
        return { kind: "file" as const, path: realPath, etag: isRacy(stats, nowMs) ? undefined : etag };
      }),
    assertUnchanged(paths = fetchedFiles.keys()) {
      for (const path of paths) {
        const file = fetchedFiles.get(path);
        if (!file) continue;
        const stats = statSync(file.realPath, { bigint: true, throwIfNoEntry: false });
        if (!stats || buildEtag(stats) !== file.etag) throw createChangedFileError(path);
      }
    },
  };
}

export async function openDirectoryDestination(url: string, { signal }: TransferOptions): Promise<FileDestination> {
  const root = await resolveRoot(url);
  return {
    inspectFile: (path) => inspectFile(root, path, signal),
    saveFile: (path, localPath) => saveFile(root, path, localPath, signal),
  };
}

export async function hashFile(path: string, signal: AbortSignal | undefined): Promise<string> {
  const hash = createHash("sha256");
  for await (const chunk of createReadStream(path, { signal })) hash.update(chunk);
  return hash.digest("hex");
}

/** A file's fingerprint is its SHA-256. A link at `path` is not followed, because saving would replace the link. */
async function inspectFile(root: string, path: string, signal: AbortSignal | undefined): Promise<ExistingFile> {
  const fingerprint = await ignoreMissingFile(path, async () => {
    const target = join(await resolveWithinRoot(root, dirname(path)), basename(path));
    return (await lstat(target)).isFile() ? hashFile(target, signal) : "not a regular file";
  });
  return fingerprint === undefined ? { state: "absent" } : { state: "present", fingerprint };
}

async function saveFile(root: string, path: string, localPath: string, signal?: AbortSignal): Promise<void> {
  const names = path.split("/");
  try {
    let directory = root;
    // Each level is resolved before the next is created, so that no link leads `mkdir` outside the root.
    for (const [index, name] of names.slice(0, -1).entries()) {
      await mkdir(join(directory, name), { recursive: true });
      directory = await resolveWithinRoot(root, names.slice(0, index + 1).join("/"));
    }
    const target = join(directory, names.at(-1) ?? "");
    await replaceFile(target, (file) => pipeline(createReadStream(localPath), file, { signal }), { flush: true });
  } catch (error) {
    throw toSourceError(error, path);
  }
}
