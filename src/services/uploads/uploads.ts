// Creates, reads and discards uploads. An upload collects the parts of one dataset until they are run together.
import { deserialize, serialize } from "node:v8";
import { z } from "zod";
import { decrypt, encrypt } from "../../lib/encryption.ts";
import { AssayError } from "../../lib/errors.ts";
import { createOrderedId } from "../../lib/ordered-id.ts";
import { addUtcDays } from "../../model/anomaly-filter.ts";
import type { RunRequest } from "../../model/run-request.ts";
import type { Labels } from "../../model/table.ts";
import type { Db } from "../../store/db.ts";
import { findRun, type RunRow } from "../../store/runs.ts";
import {
  deletePart,
  findUpload,
  insertUpload,
  purgeUploads,
  selectObsoletePartIds,
  selectParts,
  type UploadRow,
  updateUpload,
} from "../../store/uploads.ts";
import { authorize, canAccessRuleset, type Principal } from "../access.ts";
import { getBlobStore } from "../blob-store.ts";
import type { Context } from "../context.ts";
import { prepareRun } from "../runs/prepare.ts";
import { keyedHash } from "../secret.ts";

const LIFETIME_DAYS = 1;
/** For this long after it expires, an upload is reported as expired and not as unknown. */
const EXPIRED_RETENTION_DAYS = 30;

export interface UploadOptions {
  request: Omit<RunRequest, "data">;
  /** They apply to every part. */
  labels: Pick<Labels, "format" | "charset">;
  /** The size of the run's first page of findings. */
  limit: number;
}

const deriveKey = ({ secret }: Context, id: string) => Buffer.from(keyedHash(secret, "upload", id), "hex");

export const readUploadOptions = (context: Context, { id, request }: UploadRow): UploadOptions =>
  deserialize(decrypt(deriveKey(context, id), request));

async function presentUpload({ store }: Context, { id, ruleset, runId, createdAt, expiresAt }: UploadRow) {
  const parts = (await selectParts(store, id)).map(({ number, sizeBytes }) => ({ number, sizeBytes }));
  return { id, ruleset, parts, runId, createdAt, expiresAt };
}

export async function createUpload(context: Context, principal: Principal, options: UploadOptions) {
  const { request } = options;
  if (Object.values(request.tables ?? {}).some(({ kind }) => kind === "file")) {
    const message = "The tables of an upload can have at most 512 KB of rows. Name a source, or publish a lookup.";
    throw new AssayError("too_large", message);
  }
  // Rejects invalid options before any part is sent. The run authorises them again.
  await prepareRun(context, principal, { ...request, data: { kind: "parts", parts: [] } });
  const [id, createdAt] = [createOrderedId(), context.clock.now()];
  const upload: UploadRow = {
    id,
    ruleset: request.ruleset,
    submittedBy: principal.id,
    request: encrypt(deriveKey(context, id), serialize(options)),
    runId: null,
    partCount: null,
    createdAt,
    expiresAt: addUtcDays(createdAt, LIFETIME_DAYS),
  };
  await insertUpload(context.store, upload);
  return presentUpload(context, upload);
}

/** Only the key that created an upload can see it. */
export async function requireUpload({ store }: Context, principal: Principal, id: string): Promise<UploadRow> {
  authorize(principal, "submit");
  const upload = z.uuid().safeParse(id).success ? await findUpload(store, id) : undefined;
  if (upload?.submittedBy === principal.id && canAccessRuleset(principal, upload.ruleset)) return upload;
  throw new AssayError("not_found", `There is no upload ${id} of this key.`);
}

export function assertNotExpired({ clock }: Context, { id, expiresAt }: UploadRow): void {
  if (clock.now() < expiresAt) return;
  const message = `The upload ${id} expired at ${expiresAt.toISOString()}. Create another, and send its parts again.`;
  throw new AssayError("expired", message);
}

/** Returns the upload's run, unless that has failed or was cancelled, after which the parts can be run again. */
export async function findAcceptedRun(db: Db, { runId }: UploadRow): Promise<RunRow | undefined> {
  const run = runId === null ? undefined : await findRun(db, runId);
  return run?.error ? undefined : run;
}

export async function getUpload(context: Context, principal: Principal, id: string) {
  const upload = await requireUpload(context, principal, id);
  assertNotExpired(context, upload);
  return presentUpload(context, upload);
}

export async function discardPart(context: Context, id: string): Promise<void> {
  await getBlobStore(context, "uploads").delete(id);
  await deletePart(context.store, id);
}

export async function discardObsoleteParts(context: Context, uploadId?: string): Promise<void> {
  for (const id of await selectObsoletePartIds(context.store, context.clock.now(), uploadId))
    await discardPart(context, id);
}

/** Expires the upload now. A run that it has started is unaffected. */
export async function deleteUpload(context: Context, principal: Principal, id: string): Promise<void> {
  const { expiresAt } = await requireUpload(context, principal, id);
  const now = context.clock.now();
  if (now < expiresAt) await updateUpload(context.store, id, { expiresAt: now });
  await discardObsoleteParts(context, id);
}

export async function discardExpiredUploads(context: Context): Promise<void> {
  await discardObsoleteParts(context);
  const now = context.clock.now();
  await purgeUploads(context.store, now, addUtcDays(now, -EXPIRED_RETENTION_DAYS));
}
