// Durable storage for uploads and outputs, shared by all processes.
import { existsSync } from "node:fs";
import { copyFile, link, mkdir, open, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { S3Bucket } from "../connectors/s3/bucket.ts";
import { openBucket } from "../connectors/s3/index.ts";
import { AssayError } from "../lib/errors.ts";
import type { Context } from "./context.ts";

/** Keys are plain file names. A local file must not be changed after `put` or `get`: it may share its bytes. */
export interface BlobStore {
  /** Durable once it returns. */
  put(key: string, localPath: string): Promise<void>;
  /** Returns false when `key` does not exist. */
  get(key: string, localPath: string): Promise<boolean>;
  /** Succeeds when `key` does not exist. */
  delete(key: string): Promise<void>;
}

/** A link takes no time or space, but not every file system has them. */
const linkOrCopy = (from: string, to: string) => link(from, to).catch(() => copyFile(from, to));

async function syncPath(path: string): Promise<void> {
  const file = await open(path);
  await file.sync().finally(() => file.close());
}

function createDirectoryBlobStore(directory: string): BlobStore {
  const remove = (key: string) => rm(join(directory, key), { force: true });
  return {
    async put(key, localPath) {
      await mkdir(directory, { recursive: true, mode: 0o700 });
      await remove(key);
      await linkOrCopy(localPath, join(directory, key));
      for (const path of [join(directory, key), directory, dirname(directory)]) await syncPath(path);
    },
    async get(key, localPath) {
      const exists = existsSync(join(directory, key));
      if (exists) await linkOrCopy(join(directory, key), localPath);
      return exists;
    },
    delete: remove,
  };
}

/** The bucket belongs to the service, so its errors are not reported as errors of the caller's source. */
function throwAsUnavailable(error: unknown): never {
  if (!(error instanceof AssayError) || !error.code.startsWith("source_")) throw error;
  const message = `The bucket of ASSAY_UPLOADS_URL is not available. ${error.message.replace("The source", "It")}`;
  throw new AssayError("unavailable", message, { retryAfterSeconds: 10 });
}

function createS3BlobStore(url: string, directory: string, signal: AbortSignal | undefined): BlobStore {
  const withBucket = <Result>(operation: (bucket: S3Bucket) => Promise<Result>) =>
    openBucket(url, { signal }).then(operation).catch(throwAsUnavailable);
  return {
    put: (key, localPath) => withBucket((bucket) => bucket.saveFile(`${directory}/${key}`, localPath)),
    get: (key, localPath) =>
      withBucket((bucket) => bucket.downloadFile(`${directory}/${key}`, localPath)).then(Boolean),
    delete: (key) => withBucket((bucket) => bucket.deleteFile(`${directory}/${key}`)),
  };
}

/** In the bucket of ASSAY_UPLOADS_URL, else in the data directory. */
export function getBlobStore({ config }: Context, directory: "uploads" | "outputs", signal?: AbortSignal): BlobStore {
  const url = config.ASSAY_UPLOADS_URL;
  return url
    ? createS3BlobStore(url, directory, signal)
    : createDirectoryBlobStore(join(config.ASSAY_DATA_DIR, directory));
}
