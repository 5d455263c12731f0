import { sql } from "drizzle-orm";
import { bindList } from "../anomalies/sql.ts";
import type { Db } from "../db.ts";
import type { OwnerRow } from "../owners.ts";
import { owners } from "../schema/owners.ts";

/** Returns the owners in `ids`, or all owners. */
export function selectOwnerRows(db: Db, ids?: string[]): Promise<OwnerRow[]> {
  return db
    .select()
    .from(owners)
    .where(ids && sql`id = any(${bindList(ids)})`);
}

/** Returns an owner's descendants, each after its parent. */
export function selectDescendants(db: Db, ancestorId: string): Promise<OwnerRow[]> {
  return db.rows(sql`
    with recursive family as (
      select *, 1 as depth from owners where parent = ${ancestorId}
      union all select child.*, depth + 1 from owners child join family on child.parent = family.id
    ) select id, name, parent, settings, updated_at as "updatedAt" from family order by depth`);
}
