import { and, eq, isNull, lt, sql } from "drizzle-orm";
import type { Progress, TriageEvent } from "../../model/digest.ts";
import { bindList, bindTime, buildDisplayedReason } from "../anomalies/sql.ts";
import type { Db } from "../db.ts";
import { digests } from "../schema/notify.ts";
import { queryWithIndexScans } from "./index-scans.ts";

export type DigestRow = typeof digests.$inferSelect;

/** The ids of the anomalies in one group of a digest. */
export interface Members {
  waiting: string[];
  /** These were resolved, for any reason. */
  fixed: string[];
}

export function insertDigest(db: Db, digest: DigestRow, members: Members[]): Promise<void> {
  const rows = members.map(({ waiting, fixed }, position) => [digest.id, position, `{${waiting}}`, `{${fixed}}`]);
  return db.transaction(async (tx) => {
    await tx.insert(digests).values(digest);
    await tx.copy("digest_groups", ["digest_id", "position", "waiting", "fixed"], rows);
  });
}

export async function findDigest(db: Db, id: string): Promise<DigestRow | undefined> {
  const [row] = await db.select().from(digests).where(eq(digests.id, id));
  return row;
}

export async function updateDigest(db: Db, id: string, changes: Partial<DigestRow>): Promise<void> {
  await db.update(digests).set(changes).where(eq(digests.id, id));
}

/** Returns the members of the group at `position`, or of every group in order. */
export function selectMembers(db: Db, digestId: string, position?: number): Promise<Members[]> {
  return db.rows(sql`
    select to_json(waiting) as waiting, to_json(fixed) as fixed from digest_groups
    where digest_id = ${digestId} and position = coalesce(${position ?? null}::int, position) order by position`);
}

/** Returns the owners whose current `slack.channel` Slack has resolved to the id `channel`. */
export async function selectOwnersPostedTo(db: Db, channel: string): Promise<string[]> {
  const rows = await db.rows<{ id: string }>(sql`
    select id from owners o where exists (
      select from digests where channel = ${channel} and owner = o.id and address = o.settings->'slack'->>'channel')`);
  return rows.map(({ id }) => id);
}

/** The event `e` that last changed the status or the owner of anomaly `a`. */
const lastTriageEvent = sql`lateral (
  select * from anomaly_events where anomaly_id = a.id and (status <> status_before or type in ('snoozed', 'assigned', 'undone'))
  order by anomaly_id desc, id desc limit 1) e`;

export function selectLastTriageEvents(
  db: Db,
  ids: string[],
): Promise<(TriageEvent & { id: string; note: string | null })[]> {
  return queryWithIndexScans(
    db,
    sql`
    select a.id, e.type, ${buildDisplayedReason("e.reason")} as reason, e.actor_id as "actorId", e.actor, (select text from anomaly_notes where id = e.note_id) as note
    from unnest(${bindList(ids, "uuid")}) as a(id), ${lastTriageEvent}`,
  );
}

/** Counts the anomalies that were triaged or resolved in each group of a digest, largest count first. */
export function selectProgress(db: Db, { id, createdAt }: DigestRow): Promise<(Progress & { position: number })[]> {
  return queryWithIndexScans(
    db,
    sql`
    select g.position, a.status, e.type, ${buildDisplayedReason("e.reason")} as reason, e.actor_id as "actorId", e.actor, count(*) as count
    from digest_groups g, unnest(g.waiting) as member(id), lateral (
      select id, status from anomalies where id = member.id offset 0) a, ${lastTriageEvent}
    where g.digest_id = ${id} and (a.status <> 'open' or (e.type = 'assigned' and e.at >= ${bindTime(createdAt)}
      and not (select groups->g.position->'owners' from digests where id = ${id})::jsonb ? e.owner))
    group by 1, 2, 3, 4, 5, 6 order by count desc, 2, 3, 4, 5`,
  );
}

/** Deletes the digests of an interactive channel whose posting was never confirmed. */
export async function deleteUnpostedDigests(db: Db, { owner, medium }: DigestRow): Promise<void> {
  await db.delete(digests).where(and(eq(digests.owner, owner), eq(digests.medium, medium), isNull(digests.ts)));
}

export async function deleteDigestsBefore(db: Db, limit: Date): Promise<void> {
  await db.delete(digests).where(lt(digests.createdAt, limit));
}

/** When each owner's digest time last passed. */
export async function selectDigestClocks(db: Db): Promise<Map<string, Date>> {
  const rows = await db.rows<{ owner: string; at: Date }>(sql`select owner, struck_at as at from digest_clocks`);
  return new Map(rows.map(({ owner, at }) => [owner, at]));
}

/** Returns false if another process has already advanced the clock past `from`. */
export async function moveDigestClock(tx: Db, owner: string, from: Date, to: Date): Promise<boolean> {
  const moved = await tx.rows(sql`
    insert into digest_clocks values (${owner}, ${bindTime(to)}) on conflict (owner)
    do update set struck_at = excluded.struck_at where digest_clocks.struck_at = ${bindTime(from)} returning owner`);
  return moved.length > 0;
}
