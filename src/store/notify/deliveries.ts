import { and, count, desc, eq, gt, inArray, isNotNull, lt, lte, ne, notInArray, sql } from "drizzle-orm";
import { createOrderedId } from "../../lib/ordered-id.ts";
import type { DeliveryKind, DeliveryStatus } from "../../model/delivery.ts";
import { getWidestOccasion, type Occasion } from "../../model/digest.ts";
import { bindTime, joinConditions, splitIntoBatches } from "../anomalies/sql.ts";
import type { Db } from "../db.ts";
import { deliveries } from "../schema/notify.ts";

export type DeliveryRow = typeof deliveries.$inferSelect;
export type Lane = Pick<DeliveryRow, "kind" | "target">;
export type NewDelivery = Lane & Partial<Pick<DeliveryRow, "occasion" | "message" | "envelope" | "dueAt">>;

const isInLane = ({ kind, target }: Lane) => and(eq(deliveries.kind, kind), eq(deliveries.target, target));

/** Only inserts, so that concurrent runs and clicks never block each other here. Returns the new ids. */
export async function insertDeliveries(db: Db, newDeliveries: NewDelivery[], now: Date): Promise<string[]> {
  const rows = newDeliveries.map((delivery) => ({ dueAt: now, ...delivery, id: createOrderedId(), createdAt: now }));
  for (const batch of splitIntoBatches(rows, 200)) await db.insert(deliveries).values(batch);
  return rows.map(({ id }) => id);
}

/** Holds an advisory lock until commit, so that no other process claims a delivery. */
export async function lockOutbox(tx: Db): Promise<void> {
  await tx.rows(sql`select pg_advisory_xact_lock(hashtextextended('outbox', 0))`);
}

async function findDueDelivery(
  db: Db,
  kinds: DeliveryKind[],
  busy: Lane[],
  now: Date,
): Promise<DeliveryRow | undefined> {
  const isFree = sql`(kind, target) not in (select kind, target from deliveries where held_until > ${bindTime(now)})`;
  const isOutsideBusyLanes = notInArray(
    sql`kind || target`,
    busy.map(({ kind, target }) => kind + target),
  );
  const [due] = await db
    .select()
    .from(deliveries)
    .where(joinConditions(lte(deliveries.dueAt, now), inArray(deliveries.kind, kinds), isFree, isOutsideBusyLanes))
    .orderBy(deliveries.dueAt, deliveries.id)
    .limit(1);
  return due;
}

/** Returns the lane's oldest delivery that has one of `statuses`. */
export async function findOldestInLane(
  db: Db,
  lane: Lane,
  statuses: DeliveryStatus[],
): Promise<DeliveryRow | undefined> {
  const where = joinConditions(isInLane(lane), isNotNull(deliveries.dueAt), inArray(deliveries.status, statuses));
  const [first] = await db.select().from(deliveries).where(where).orderBy(deliveries.id).limit(1);
  return first;
}

/** A digest is composed when it is sent, so the lane's pending deliveries are merged into the oldest. */
async function mergeLane(tx: Db, due: DeliveryRow): Promise<DeliveryRow> {
  const first = (await findOldestInLane(tx, due, ["pending", "sending"])) ?? due;
  const merged = await tx
    .delete(deliveries)
    .where(joinConditions(isInLane(due), isNotNull(deliveries.dueAt), ne(deliveries.id, first.id)))
    .returning({ occasion: deliveries.occasion });
  return {
    ...first,
    occasion: first.occasion && getWidestOccasion([first, ...merged].flatMap(({ occasion }) => occasion ?? [])),
  };
}

/** Claims the next due delivery outside the `busy` lanes, and leases its lane until `heldUntil`. */
export async function claimDelivery(
  db: Db,
  { kinds, busy, now, heldUntil }: { kinds: DeliveryKind[]; busy: Lane[]; now: Date; heldUntil: Date },
): Promise<DeliveryRow | undefined> {
  if (!(await findDueDelivery(db, kinds, busy, now))) return undefined;
  return db.transaction(async (tx) => {
    await lockOutbox(tx);
    const due = await findDueDelivery(tx, kinds, busy, now);
    if (!due) return undefined;
    const { id, occasion, attempts } = due.kind === "webhook" ? due : await mergeLane(tx, due);
    const claim = { status: "sending", occasion, attempts: attempts + 1, dueAt: now, heldUntil } as const;
    const [claimed] = await tx.update(deliveries).set(claim).where(eq(deliveries.id, id)).returning();
    return claimed;
  });
}

/** It does nothing if the claim has ended, or passed to another process. */
export async function updateClaimed(db: Db, claimed: DeliveryRow, changes: Partial<DeliveryRow>): Promise<void> {
  const { id, attempts } = claimed;
  await db
    .update(deliveries)
    .set(changes)
    .where(joinConditions(eq(deliveries.id, id), eq(deliveries.attempts, attempts), eq(deliveries.status, "sending")));
}

export async function deleteDelivery(db: Db, id: string): Promise<void> {
  await db.delete(deliveries).where(eq(deliveries.id, id));
}

/** Returns the occasions of the digests that failed since the last one was delivered. */
export async function selectMissedOccasions(db: Db, lane: Lane): Promise<Occasion[]> {
  const lastSent = sql`coalesce((select id from deliveries where ${isInLane(lane)} and status = 'delivered'
    order by id desc limit 1), '00000000-0000-0000-0000-000000000000')`;
  const rows = await db
    .selectDistinct({ occasion: deliveries.occasion })
    .from(deliveries)
    .where(joinConditions(isInLane(lane), eq(deliveries.status, "failed"), gt(deliveries.id, lastSent)));
  return rows.flatMap(({ occasion }) => occasion ?? []);
}

export async function findDelivery(db: Db, id: string): Promise<DeliveryRow | undefined> {
  const [row] = await db.select().from(deliveries).where(eq(deliveries.id, id));
  return row;
}

export type DeliveryFilter = { [Name in "kind" | "status" | "target"]?: DeliveryRow[Name] | undefined };

/** Returns the newest delivery first. */
export function selectDeliveries(db: Db, filter: DeliveryFilter, beforeId: string | undefined, limit: number) {
  const where = joinConditions(
    filter.kind !== undefined && eq(deliveries.kind, filter.kind),
    filter.status && eq(deliveries.status, filter.status),
    filter.target !== undefined && eq(deliveries.target, filter.target),
    beforeId !== undefined && lt(deliveries.id, beforeId),
  );
  return db.select().from(deliveries).where(where).orderBy(desc(deliveries.id)).limit(limit);
}

export function countDeliveries(db: Db) {
  const { kind, status } = deliveries;
  return db.select({ kind, status, count: count() }).from(deliveries).groupBy(kind, status);
}

export async function deleteDeliveriesBefore(db: Db, limit: Date): Promise<void> {
  await db.delete(deliveries).where(lt(deliveries.finishedAt, limit));
}
