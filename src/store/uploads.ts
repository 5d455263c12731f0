import { and, eq, isNotNull, isNull, lte, ne, notExists, or } from "drizzle-orm";
import type { Db } from "./db.ts";
import { runs } from "./schema/runs.ts";
import { uploadParts, uploads } from "./schema/uploads.ts";

export type UploadRow = typeof uploads.$inferSelect;
export type PartRow = typeof uploadParts.$inferSelect;

export async function insertUpload(db: Db, upload: UploadRow): Promise<void> {
  await db.insert(uploads).values(upload);
}

export async function findUpload(db: Db, id: string): Promise<UploadRow | undefined> {
  return (await db.select().from(uploads).where(eq(uploads.id, id)))[0];
}

/** Serializes changes to the upload's parts until commit. */
export async function lockUpload(tx: Db, id: string): Promise<UploadRow | undefined> {
  return (await tx.select().from(uploads).where(eq(uploads.id, id)).for("no key update"))[0];
}

export async function updateUpload(db: Db, id: string, changes: Partial<UploadRow>): Promise<void> {
  await db.update(uploads).set(changes).where(eq(uploads.id, id));
}

/** It is a no-op if a concurrent request has recorded another run since `upload` was read. */
export async function replaceUploadRun(
  db: Db,
  upload: UploadRow,
  run: Pick<UploadRow, "runId" | "partCount">,
): Promise<void> {
  const isUnchanged = upload.runId === null ? isNull(uploads.runId) : eq(uploads.runId, upload.runId);
  await db
    .update(uploads)
    .set(run)
    .where(and(eq(uploads.id, upload.id), isUnchanged));
}

/** Returns the confirmed parts, in order. */
export async function selectParts(db: Db, uploadId: string): Promise<(PartRow & { number: number })[]> {
  const isConfirmed = and(eq(uploadParts.uploadId, uploadId), isNotNull(uploadParts.number));
  return (await db.select().from(uploadParts).where(isConfirmed).orderBy(uploadParts.number)) as never;
}

export async function insertPart(db: Db, part: PartRow): Promise<void> {
  await db.insert(uploadParts).values(part);
}

export async function setPartNumber(db: Db, id: string, number: number | null): Promise<void> {
  await db.update(uploadParts).set({ number }).where(eq(uploadParts.id, id));
}

export async function deletePart(db: Db, id: string): Promise<void> {
  await db.delete(uploadParts).where(eq(uploadParts.id, id));
}

/** Returns the ids of the parts of uploads that have expired, or whose run has succeeded. */
export async function selectObsoletePartIds(db: Db, now: Date, uploadId?: string): Promise<string[]> {
  const isObsolete = or(lte(uploads.expiresAt, now), eq(runs.status, "succeeded"));
  const rows = await db
    .select({ id: uploadParts.id })
    .from(uploadParts)
    .innerJoin(uploads, eq(uploads.id, uploadParts.uploadId))
    .leftJoin(runs, eq(runs.id, uploads.runId))
    .where(and(isObsolete, uploadId === undefined ? undefined : eq(uploads.id, uploadId)));
  return rows.map(({ id }) => id);
}

/** Erases the options of expired uploads, and deletes the uploads that expired before `cutoff` and have no parts. */
export async function purgeUploads(db: Db, now: Date, cutoff: Date): Promise<void> {
  const empty = Buffer.of();
  await db
    .update(uploads)
    .set({ request: empty })
    .where(and(lte(uploads.expiresAt, now), ne(uploads.request, empty)));
  const parts = db.select().from(uploadParts).where(eq(uploadParts.uploadId, uploads.id));
  await db.delete(uploads).where(and(lte(uploads.expiresAt, cutoff), notExists(parts)));
}
