// Stores the parts of an upload, and runs them as one dataset.
import { writeFile } from "node:fs/promises";
import { getContentSize } from "../../formats/content.ts";
import { AssayError } from "../../lib/errors.ts";
import { formatCount } from "../../lib/format.ts";
import { createOrderedId } from "../../lib/ordered-id.ts";
import { hashJson } from "../../model/anomaly-identity.ts";
import type { Content, FileContent } from "../../model/table.ts";
import type { Db } from "../../store/db.ts";
import {
  insertPart,
  lockUpload,
  type PartRow,
  replaceUploadRun,
  selectParts,
  setPartNumber,
  type UploadRow,
  updateUpload,
} from "../../store/uploads.ts";
import type { Principal } from "../access.ts";
import { getBlobStore } from "../blob-store.ts";
import type { Context } from "../context.ts";
import { DEFAULT_PAGE_SIZE } from "../paging.ts";
import { type Caller, replayRun, type SubmittedRun, submitRun } from "../runs/submit.ts";
import {
  assertNotExpired,
  discardObsoleteParts,
  discardPart,
  findAcceptedRun,
  readUploadOptions,
  requireUpload,
} from "./uploads.ts";

export const MAX_PART_COUNT = 10_000;
const MAX_LISTED_NUMBERS = 20;

/** Returns the path of a temporary file, which the caller removes. */
type CreatePath = () => string;

/** Throws unless the upload can take `sizeBytes` as its part `number`. Returns the part that this would replace. */
async function validatePart(context: Context, db: Db, upload: UploadRow, number: number, sizeBytes: number) {
  assertNotExpired(context, upload);
  const run = await findAcceptedRun(db, upload);
  if (run)
    throw new AssayError("conflict", `The upload ${upload.id} has been run, so its parts cannot change.`, {
      runId: run.id,
    });
  const parts = await selectParts(db, upload.id);
  const totalBytes = parts.reduce((sum, part) => sum + (part.number === number ? 0 : part.sizeBytes), sizeBytes);
  const maxMegabytes = context.config.ASSAY_MAX_UPLOAD_MB;
  if (totalBytes > maxMegabytes * 2 ** 20)
    throw new AssayError(
      "too_large",
      `With part ${number}, the upload is larger than the limit of ${maxMegabytes} MB.`,
    );
  return parts.find((part) => part.number === number);
}

/** `receive` reads the request's body, after the checks that need none. The part is durable once this returns. */
export async function savePart(
  context: Context,
  principal: Principal,
  { id, number }: { id: string; number: number },
  body: { receive(): Promise<Content>; createPath: CreatePath },
) {
  const { store } = context;
  await validatePart(context, store, await requireUpload(context, principal, id), number, 0);
  const receivedAt = context.clock.now();
  const content = await body.receive();
  const path = content.kind === "file" ? content.path : body.createPath();
  if (content.kind === "bytes") await writeFile(path, content.bytes, { mode: 0o600 });
  const sizeBytes = await getContentSize(content);
  const labels = { fileName: content.fileName, contentType: content.contentType };
  const part: PartRow = { id: createOrderedId(), uploadId: id, number: null, sizeBytes, labels, receivedAt };
  await insertPart(store, part);
  await getBlobStore(context, "uploads").put(part.id, path);
  // An error of the commit itself leaves the file to expire, because the commit may have succeeded.
  const replaced = await store
    .transaction(async (tx) => {
      const earlier = await validatePart(context, tx, (await lockUpload(tx, id)) as UploadRow, number, sizeBytes);
      if (earlier) await setPartNumber(tx, earlier.id, null);
      await setPartNumber(tx, part.id, number);
      return earlier;
    })
    .catch(async (error) => {
      if (error instanceof AssayError && error.code !== "unavailable") await discardPart(context, part.id);
      throw error;
    });
  if (replaced) await discardPart(context, replaced.id);
  return { number, sizeBytes };
}

function describeParts(numbers: number[]): string {
  const otherCount = numbers.length - MAX_LISTED_NUMBERS;
  const listed = numbers.slice(0, MAX_LISTED_NUMBERS).join(", ");
  return `${numbers.length === 1 ? "part" : "parts"} ${listed}${otherCount > 0 ? ` and ${otherCount} more` : ""}`;
}

function assertPartCount(id: string, numbers: number[], partCount: number): void {
  const received = new Set(numbers);
  const missingParts = Array.from({ length: partCount }, (_, index) => index + 1).filter((n) => !received.has(n));
  const extraParts = numbers.filter((number) => number > partCount);
  const expected = formatCount(partCount, "part");
  if (missingParts.length > 0)
    throw new AssayError("conflict", `Of ${expected}, the upload ${id} is missing ${describeParts(missingParts)}.`, {
      missingParts,
    });
  if (extraParts.length > 0)
    throw new AssayError(
      "conflict",
      `partCount is ${partCount}, but the upload ${id} also has ${describeParts(extraParts)}.`,
      { extraParts },
    );
}

async function downloadParts(context: Context, upload: UploadRow, partCount: number, createPath: CreatePath) {
  assertNotExpired(context, upload);
  const { labels } = readUploadOptions(context, upload);
  const rows = await selectParts(context.store, upload.id);
  assertPartCount(
    upload.id,
    rows.map(({ number }) => number),
    partCount,
  );
  const parts: FileContent[] = [];
  for (const row of rows) {
    const path = createPath();
    if (!(await getBlobStore(context, "uploads").get(row.id, path))) {
      const cause =
        "It has just been replaced, or the API processes share neither ASSAY_UPLOADS_URL nor a data directory.";
      throw new AssayError("unavailable", `The file of part ${row.number} is gone. ${cause}`);
    }
    parts.push({ kind: "file", path, ...row.labels, ...labels });
  }
  return {
    parts,
    partIds: rows.map(({ id }) => id),
    receivedAt: new Date(Math.min(...rows.map(({ receivedAt }) => +receivedAt))),
  };
}

/** Repeating it returns the same run, unless that has failed. */
export async function runUpload(
  context: Context,
  principal: Principal,
  { id, partCount }: { id: string; partCount: number },
  caller: Caller & { createPath: CreatePath },
): Promise<SubmittedRun> {
  const upload = await requireUpload(context, principal, id);
  const accepted = await findAcceptedRun(context.store, upload);
  if (accepted) {
    if (upload.partCount === partCount) return replayRun(context, accepted, DEFAULT_PAGE_SIZE, caller);
    throw new AssayError("conflict", `The upload ${id} has been run with a partCount of ${upload.partCount}.`, {
      runId: accepted.id,
    });
  }
  const { parts, partIds, receivedAt } = await downloadParts(context, upload, partCount, caller.createPath);
  const { request, labels, limit } = readUploadOptions(context, upload);
  // Concurrent requests have the same key, and so share one run. After a failure, the next request has another.
  const idempotencyKey = `upload ${id} ${hashJson([upload.runId, partIds], 16)}`;
  const data = { kind: "parts", parts, ...labels } as const;
  const run = await submitRun(
    context,
    principal,
    { ...request, data, receivedAt, idempotencyKey },
    limit,
    caller,
  ).catch(async (error) => {
    const runId = error instanceof AssayError && error.details.runId;
    if (typeof runId === "string") await replaceUploadRun(context.store, upload, { runId, partCount });
    throw error;
  });
  if (request.dryRun) return run;
  await updateUpload(context.store, id, { runId: run.id, partCount });
  await discardObsoleteParts(context, id).catch((err) => context.log.warn({ err }, "upload parts not removed"));
  return run;
}
