import { asc, eq, gt, sql } from "drizzle-orm";
import { bindList, joinConditions } from "./anomalies/sql.ts";
import type { Db } from "./db.ts";
import { owners } from "./schema/owners.ts";

export type OwnerRow = typeof owners.$inferSelect;

export async function findOwner(db: Db, id: string): Promise<OwnerRow | undefined> {
  const [owner] = await db.select().from(owners).where(eq(owners.id, id));
  return owner;
}

export function selectOwners(db: Db, ids: string[] | null, afterId: string | undefined, limit: number) {
  const where = joinConditions(
    ids !== null && sql`id = any(${bindList(ids)})`,
    afterId !== undefined && gt(owners.id, afterId),
  );
  return db.select().from(owners).where(where).orderBy(asc(owners.id)).limit(limit);
}

export async function selectOwnerIds(db: Db): Promise<Set<string>> {
  return new Set((await db.select({ id: owners.id }).from(owners)).map(({ id }) => id));
}

/** Returns `ids`, whether registered or not, and the ids of their descendants. */
export async function selectIdsWithDescendants(db: Db, ids: string[]): Promise<string[]> {
  const rows = await db.rows<{ id: string }>(sql`
    with recursive family(id) as (
      select unnest(${bindList(ids)}) union select child.id from owners child join family on child.parent = family.id
    ) select id from family`);
  return rows.map(({ id }) => id);
}

/** Blocks other writers until commit, so that two concurrent changes cannot form a cycle. Readers are not blocked. */
export async function lockOwners(tx: Db): Promise<void> {
  await tx.rows(sql`lock table owners in share row exclusive mode`);
}

export async function saveOwner(tx: Db, owner: OwnerRow): Promise<void> {
  await tx.insert(owners).values(owner).onConflictDoUpdate({ target: owners.id, set: owner });
}

export async function removeOwner(tx: Db, id: string): Promise<void> {
  await tx.delete(owners).where(eq(owners.id, id));
}
