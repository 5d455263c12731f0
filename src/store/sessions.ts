import { and, eq, gt, lte } from "drizzle-orm";
import type { Db } from "./db.ts";
import { consoleSessions } from "./schema/sessions.ts";

export type SessionRow = typeof consoleSessions.$inferSelect;

/** Clears out those that have expired, so that the table needs no other upkeep. */
export async function insertSession(db: Db, session: SessionRow, now: Date): Promise<void> {
  await db.delete(consoleSessions).where(lte(consoleSessions.expiresAt, now));
  await db.insert(consoleSessions).values(session);
}

export async function findLiveSession(db: Db, hash: string, now: Date): Promise<SessionRow | undefined> {
  const isLive = and(eq(consoleSessions.hash, hash), gt(consoleSessions.expiresAt, now));
  const [session] = await db.select().from(consoleSessions).where(isLive);
  return session;
}

export async function deleteSession(db: Db, hash: string): Promise<void> {
  await db.delete(consoleSessions).where(eq(consoleSessions.hash, hash));
}
