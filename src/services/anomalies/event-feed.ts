// Lists and exports the events of all anomalies in commit order.
import { z } from "zod";
import { writeCsv } from "../../formats/csv/write.ts";
import { writeNdjson } from "../../formats/json/write.ts";
import type { SheetFormat } from "../../formats/sheets/sheet.ts";
import { writeXlsx } from "../../formats/xlsx/write.ts";
import type { EventFilter } from "../../model/anomaly-filter.ts";
import { type FeedPosition, selectLastPositions } from "../../store/anomalies/event-blocks.ts";
import { type EventReference, selectEventReferences } from "../../store/anomalies/event-feed.ts";
import { selectEventsById, selectFirstOwners } from "../../store/anomalies/events.ts";
import { selectAnomalies } from "../../store/anomalies/history.ts";
import type { Db } from "../../store/db.ts";
import { forceIndexScans } from "../../store/notify/index-scans.ts";
import type { Principal } from "../access.ts";
import type { Context } from "../context.ts";
import {
  buildPage,
  createUnknownCursorError,
  decodeCursor,
  encodeCursor,
  MAX_PAGE_SIZE,
  type Page,
  type PageRequest,
} from "../paging.ts";
import { authorizeAnomalyFilter } from "./authorize.ts";
import { toCsvCell } from "./export.ts";
import { type Anomaly, type AnomalyEvent, buildOpenedEvent, toAnomaly, toAnomalyEvent } from "./history.ts";

export type FeedEvent = { id: string; anomalyId: string } & AnomalyEvent &
  Pick<Anomaly, "ruleset" | "dataset" | "partition" | "rule" | "severity" | "key">;

export type EventPage = Page<FeedEvent> & { resumeCursor: string };

const cursorSchema = z.tuple([z.literal("events"), z.int().min(0), z.int().min(0)]);
const toCursorTuple = ({ position, ordinal }: FeedPosition) => ["events", position, ordinal];

/** The part of the feed that a request reads: from its cursor to the last commit before it. */
async function resolveBounds(db: Db, cursor: string | undefined) {
  const [, position = 0, ordinal = 0] = decodeCursor(cursor, cursorSchema) ?? [];
  const { committed, assigned } = await selectLastPositions(db);
  // Such a cursor is from another store, or from before a restore. Accepting it would skip events.
  if (cursor !== undefined && position > assigned + 1) throw createUnknownCursorError(cursor);
  return { start: { position, ordinal }, lastPosition: committed };
}

const getFollowingPosition = ({ position, ordinal }: FeedPosition) => ({ position, ordinal: ordinal + 1 });

async function loadEvents(db: Db, references: EventReference[]): Promise<(FeedEvent & { next: FeedPosition })[]> {
  const eventIds = references.flatMap(({ isOpening, ordinal }) => (isOpening ? [] : ordinal));
  const openedIds = new Set(references.flatMap(({ isOpening, anomalyId }) => (isOpening ? anomalyId : [])));
  const [rows, events] = await Promise.all([
    selectAnomalies(db, [...new Set(references.map(({ anomalyId }) => anomalyId))]),
    selectEventsById(db, eventIds),
  ]);
  // An anomaly at its first revision still has its first owner.
  const revisedIds = rows.flatMap(({ id, revision }) => (revision > 1 && openedIds.has(id) ? id : []));
  const firstOwners = revisedIds.length > 0 ? await selectFirstOwners(db, revisedIds) : undefined;
  const anomalies = new Map(rows.map((row) => [row.id, { row, key: toAnomaly(row).key }]));
  const eventsById = new Map(events.map((event) => [event.id, toAnomalyEvent(event)]));
  return references.map((reference) => {
    const { anomalyId, isOpening, ordinal } = reference;
    const { row, key } = anomalies.get(anomalyId) as NonNullable<ReturnType<typeof anomalies.get>>;
    const { ruleset, dataset, partition, rule, severity } = row;
    const event = isOpening
      ? buildOpenedEvent(row, firstOwners?.get(anomalyId))
      : (eventsById.get(ordinal) as AnomalyEvent);
    const next = getFollowingPosition(reference);
    const id = encodeCursor(toCursorTuple(next));
    return { id, anomalyId, ...event, ruleset, dataset, partition, rule, severity, key, next };
  });
}

type Bounds = Awaited<ReturnType<typeof resolveBounds>>;

/** `next` is undefined if no match is left within `bounds`. */
async function loadEventPage({ store }: Context, filter: EventFilter, bounds: Bounds, limit: number) {
  const events = await store.transaction(async (tx) => {
    // One snapshot keeps retention and carry-over from removing an anomaly between the queries.
    await tx.raw("set transaction isolation level repeatable read");
    await forceIndexScans(tx);
    return loadEvents(tx, await selectEventReferences(tx, filter, { ...bounds, limit: limit + 1 }));
  });
  const { items, nextCursor } = buildPage(events, limit, ({ next }) => toCursorTuple(next));
  return {
    items: items.map(({ next: _next, ...event }) => event),
    nextCursor,
    next: nextCursor ? items.at(-1)?.next : undefined,
  };
}

/** `resumeCursor`, sent later as `cursor`, returns each event after this page exactly once. */
export async function listEvents(
  context: Context,
  principal: Principal,
  requestedFilter: EventFilter,
  { limit, cursor }: PageRequest,
): Promise<EventPage> {
  const filter = await authorizeAnomalyFilter(context, principal, "read", requestedFilter);
  const bounds = await resolveBounds(context.store, cursor);
  const { items, nextCursor } = await loadEventPage(context, filter, bounds, limit);
  const end = { position: Math.max(bounds.lastPosition + 1, bounds.start.position), ordinal: 0 };
  return { items, nextCursor, resumeCursor: nextCursor ?? encodeCursor(toCursorTuple(end)) };
}

const EXPORT_COLUMNS = [
  ...["at", "type", "actor", "actorId", "note", "reason", "status", "owner", "snoozedUntil", "ruleset", "dataset"],
  ...["partition", "rule", "severity", "key", "anomalyId", "runId", "id"],
] as (keyof FeedEvent)[];

/** Ends at the last commit before the call. Authorization and cursor errors are thrown before it returns. */
export async function exportEvents(
  context: Context,
  principal: Principal,
  requestedFilter: EventFilter,
  { format, cursor }: { format: SheetFormat; cursor?: string | undefined },
): Promise<AsyncGenerator<Uint8Array>> {
  const filter = await authorizeAnomalyFilter(context, principal, "read", requestedFilter);
  const bounds = await resolveBounds(context.store, cursor);
  async function* readBatches() {
    for (let start: FeedPosition | undefined = bounds.start; start;) {
      const { items, next } = await loadEventPage(context, filter, { ...bounds, start }, MAX_PAGE_SIZE);
      yield items;
      start = next;
    }
  }
  async function* readRows() {
    for await (const events of readBatches())
      yield events.map((event) => EXPORT_COLUMNS.map((name) => toCsvCell(event[name])));
  }
  if (format === "ndjson") return writeNdjson(readBatches());
  const table = { columns: EXPORT_COLUMNS, batches: readRows() };
  return format === "csv" ? writeCsv(table) : writeXlsx([{ name: "Events", ...table }]);
}
