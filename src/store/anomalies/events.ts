import { asc, eq, getTableColumns, type SQL, sql } from "drizzle-orm";
import type { EventType, Status } from "../../model/anomaly.ts";
import type { Db } from "../db.ts";
import { anomalyEvents, anomalyNotes } from "../schema/anomalies.ts";
import { bindList, bindTime } from "./sql.ts";

export type EventRow = Omit<typeof anomalyEvents.$inferSelect, "noteId"> & { note: string | null };

function selectEventsWhere(db: Db, condition: SQL): Promise<EventRow[]> {
  const { noteId, ...columns } = getTableColumns(anomalyEvents);
  return db
    .select({ ...columns, note: anomalyNotes.text })
    .from(anomalyEvents)
    .leftJoin(anomalyNotes, eq(anomalyNotes.id, noteId))
    .where(condition)
    .orderBy(asc(anomalyEvents.id));
}

export const selectEvents = (db: Db, anomalyId: string) =>
  selectEventsWhere(db, eq(anomalyEvents.anomalyId, anomalyId));

export const selectEventsById = (db: Db, ids: number[]) =>
  selectEventsWhere(db, sql`${anomalyEvents.id} = any(${bindList(ids.map(String))}::bigint[])`);

/** Maps each anomaly in `ids` that has a stored event to the owner that it had before the first. */
export async function selectFirstOwners(db: Db, ids: string[]): Promise<Map<string, string | null>> {
  const rows = await db.rows<{ id: string; owner: string | null }>(sql`
    select a.id, e.owner_before as owner from unnest(${bindList(ids, "uuid")}) as a(id), lateral (
      select owner_before from anomaly_events where anomaly_id = a.id order by anomaly_id, id limit 1) e`);
  return new Map(rows.map(({ id, owner }) => [id, owner]));
}

export async function selectLastEventId(db: Db): Promise<number> {
  const [row] = await db.rows<{ id: number | null }>(sql`select max(id) as id from anomaly_events`);
  return row?.id ?? 0;
}

export interface PastState {
  id: string;
  status: Status;
  snoozedUntil: Date | null;
  owner: string | null;
  firstSeenAt: Date;
}

export function selectCurrentStates(db: Db, ids: string[]): Promise<PastState[]> {
  return db.rows(sql`
    select id, first_seen_at as "firstSeenAt", status, snoozed_until as "snoozedUntil", nullif(owner, '') as owner
    from anomalies where id = any(${bindList(ids, "uuid")})`);
}

/** Returns each anomaly's state after `eventId`: the state that its next event replaced, or else its current one. */
export function selectStatesAsOf(db: Db, ids: string[], eventId: number): Promise<PastState[]> {
  return db.rows(sql`
    select a.id, first_seen_at as "firstSeenAt", coalesce(e.status_before, a.status) as status,
      case when e.id is null then a.snoozed_until else e.snoozed_until_before end as "snoozedUntil",
      case when e.id is null then nullif(a.owner, '') else e.owner_before end as owner
    from anomalies a left join lateral (
      select * from anomaly_events where anomaly_id = a.id and id > ${eventId} order by anomaly_id, id limit 1
    ) e on true
    where a.id = any(${bindList(ids, "uuid")})`);
}

/** Those of `ids` whose last event is later than `since`, and has this actor and note and one of `types`. */
export async function selectIdsWithNote(
  db: Db,
  ids: string[],
  { actorId, note, since, types }: { actorId: string; note: string; since: Date; types: EventType[] },
): Promise<string[]> {
  const rows = await db.rows<{ id: string }>(sql`
    select asked.id from unnest(${bindList(ids, "uuid")}) as asked(id), lateral (
      select * from anomaly_events where anomaly_id = asked.id order by anomaly_id desc, id desc limit 1
    ) e join anomaly_notes n on n.id = e.note_id
    where type = any(${bindList(types)}) and actor_id = ${actorId} and at > ${bindTime(since)} and n.text = ${note}`);
  return rows.map(({ id }) => id);
}

/** Those of `ids` whose latest events, comments aside, are by `actorId`: how many, and the time of the one before. */
export function selectOwnEventRuns(db: Db, ids: string[], actorId: string) {
  const events = sql`anomaly_events where anomaly_id = a.id and type <> 'commented'`;
  return db.rows<{ id: string; revision: number; ownEventCount: number; previousEventAt: Date }>(sql`
    select a.id, a.revision, own.count as "ownEventCount", coalesce(other.at, a.first_seen_at) as "previousEventAt"
    from anomalies a
    left join lateral (select id, at from ${events} and actor_id <> ${actorId} order by anomaly_id desc, id desc limit 1) other on true,
    lateral (select count(*) from ${events} and id > coalesce(other.id, 0)) own
    where a.id = any(${bindList(ids, "uuid")}) and own.count > 0`);
}

/** Those of `ids` that a run has changed or reopened later than `since`. */
export async function selectIdsChangedByRuns(db: Db, ids: string[], since: Date): Promise<string[]> {
  const rows = await db.rows<{ id: string }>(sql`
    select distinct anomaly_id as id from anomaly_events
    where anomaly_id = any(${bindList(ids, "uuid")}) and type in ('changed', 'reopened') and at > ${bindTime(since)}`);
  return rows.map(({ id }) => id);
}

export async function deleteUnreferencedNotes(db: Db): Promise<void> {
  await db.rows(sql`delete from anomaly_notes n where not exists (select from anomaly_events where note_id = n.id)`);
}
