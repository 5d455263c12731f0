import { posix } from "node:path";
import { and, eq, sql } from "drizzle-orm";
import type { Db } from "./db.ts";
import { savedFiles } from "./schema/outputs.ts";
import { runs } from "./schema/runs.ts";

export interface FileLocation {
  connection: string;
  path: string;
}

export async function recordSavedFile(
  db: Db,
  { connection, path }: FileLocation,
  fingerprints: string[],
): Promise<void> {
  const rows = fingerprints.map((fingerprint) => ({ connection, path: posix.normalize(path), fingerprint }));
  await db.insert(savedFiles).values(rows).onConflictDoNothing();
}

/** Runs of store format 1 recorded no fingerprint, only the location in their summary. */
async function isListedByRun(db: Db, { connection, path }: FileLocation): Promise<boolean> {
  const candidates = await db
    .select({ summary: runs.summary })
    .from(runs)
    .where(sql`strpos(${runs.summary}::text, ${JSON.stringify({ connection, path }).slice(1, -1)}) > 0`)
    .limit(1);
  return candidates.some(({ summary }) =>
    summary?.output?.saved.some((saved) => saved.connection === connection && saved.path === path),
  );
}

/** Whether Assay wrote the file that is at `location`. Without `fingerprint`, whether it ever wrote one there. */
export async function isSavedFile(db: Db, location: FileLocation, fingerprint: string | undefined): Promise<boolean> {
  const hasRow = async (condition: ReturnType<typeof eq>) =>
    (
      await db
        .select()
        .from(savedFiles)
        .where(and(eq(savedFiles.path, posix.normalize(location.path)), condition))
        .limit(1)
    ).length > 0;
  // Two connections can lead to one directory, so a fingerprint matches on any of them.
  if (fingerprint !== undefined && (await hasRow(eq(savedFiles.fingerprint, fingerprint)))) return true;
  if (await hasRow(eq(savedFiles.connection, location.connection))) return fingerprint === undefined;
  return isListedByRun(db, location);
}
