import { and, asc, eq, gt, isNull, sql } from "drizzle-orm";
import type { Db } from "./db.ts";
import { apiKeys } from "./schema/keys.ts";

export type KeyRow = typeof apiKeys.$inferSelect;

export async function insertKey(db: Db, key: KeyRow): Promise<void> {
  await db.insert(apiKeys).values(key);
}

export async function findLiveKey(db: Db, hash: string): Promise<KeyRow | undefined> {
  const [key] = await db
    .select()
    .from(apiKeys)
    .where(and(eq(apiKeys.hash, hash), isNull(apiKeys.revokedAt)));
  return key;
}

export function selectKeys(db: Db, afterId: string | undefined, limit: number): Promise<KeyRow[]> {
  const after = afterId === undefined ? undefined : gt(apiKeys.id, afterId);
  return db.select().from(apiKeys).where(after).orderBy(asc(apiKeys.id)).limit(limit);
}

export async function markRevoked(db: Db, id: string, now: Date): Promise<KeyRow | undefined> {
  const revokedAt = sql`coalesce(${apiKeys.revokedAt}, ${now})`;
  const [key] = await db.update(apiKeys).set({ revokedAt }).where(eq(apiKeys.id, id)).returning();
  return key;
}
