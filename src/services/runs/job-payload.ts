// Serialises a request for another process. Input files go to the blob store, and the rest is one encrypted value.
import { join } from "node:path";
import { deserialize, serialize } from "node:v8";
import { decrypt, encrypt } from "../../lib/encryption.ts";
import { AssayError } from "../../lib/errors.ts";
import { listInputFiles, type RunRequest } from "../../model/run-request.ts";
import type { JobPayload } from "../../queue/job-queue.ts";
import type { JobRow } from "../../store/jobs.ts";
import { getBlobStore } from "../blob-store.ts";
import type { Context } from "../context.ts";
import { keyedHash } from "../secret.ts";
import type { PreparedRun } from "./prepare.ts";

const deriveKey = ({ secret }: Context, runId: string) => Buffer.from(keyedHash(secret, "job", runId), "hex");

const listFiles = ({ data, tables = {} }: RunRequest) => [data, ...Object.values(tables)].flatMap(listInputFiles);

/** The request is encrypted because a deleted row remains in the store's files and write-ahead log. */
export function encodeJobPayload(context: Context, { run, request }: PreparedRun): JobPayload {
  const files = listFiles(request).map(({ path }, index) => ({ key: `${run.id}-${index}`, path }));
  return {
    request: encrypt(deriveKey(context, run.id), serialize(request)),
    files: files.map(({ key }) => key),
    async uploadFiles() {
      for (const { key, path } of files) await getBlobStore(context, "uploads").put(key, path);
    },
  };
}

/** Downloads the request's files into `directory`. */
export async function decodeJobPayload(
  context: Context,
  job: JobRow,
  directory: string,
  signal: AbortSignal,
): Promise<RunRequest> {
  const request = deserialize(decrypt(deriveKey(context, job.runId), job.request)) as RunRequest;
  for (const [index, file] of listFiles(request).entries()) {
    const key = job.files[index] as string;
    file.path = join(directory, key);
    if (!(await getBlobStore(context, "uploads", signal).get(key, file.path))) {
      const remedy = "API and workers must share ASSAY_UPLOADS_URL, or else their data directory.";
      throw new AssayError("unavailable", `The worker cannot find the run's input. ${remedy}`);
    }
  }
  return request;
}
