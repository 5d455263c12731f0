import { eq, lte } from "drizzle-orm";
import type { Db } from "./db.ts";
import { keptOutputs } from "./schema/outputs.ts";

export type RetainedOutputRow = typeof keptOutputs.$inferSelect;

export async function insertRetainedOutput(db: Db, output: RetainedOutputRow): Promise<void> {
  await db.insert(keptOutputs).values(output);
}

export async function findRetainedOutput(db: Db, id: string): Promise<RetainedOutputRow | undefined> {
  return (await db.select().from(keptOutputs).where(eq(keptOutputs.id, id)))[0];
}

export function selectExpiredOutputs(db: Db, now: Date): Promise<RetainedOutputRow[]> {
  return db.select().from(keptOutputs).where(lte(keptOutputs.expiresAt, now));
}

export async function deleteRetainedOutput(db: Db, id: string): Promise<void> {
  await db.delete(keptOutputs).where(eq(keptOutputs.id, id));
}
