// Finds the events that match a filter, in commit order.
import { type SQL, sql } from "drizzle-orm";
import type { EventFilter } from "../../model/anomaly-filter.ts";
import type { Db } from "../db.ts";
import { OPENING_BITS } from "../schema/anomalies.ts";
import { buildCellsSource, buildMatchingSource, buildRowConditions, isInCell, usesDirectIndex } from "./conditions.ts";
import { type EventRange, type FeedPosition, selectEventRanges } from "./event-blocks.ts";
import { bindList, bindRows, bindTime, joinConditions, openingId, seriesId } from "./sql.ts";
import { SYSTEM_ACTOR } from "./writer.ts";

export interface EventReference extends FeedPosition {
  anomalyId: string;
  isOpening: boolean;
}

export interface FeedRequest {
  start: FeedPosition;
  lastPosition: number;
  limit: number;
}

/** For up to this many anomalies, sorting all their events is faster than a scan of the feed. */
const MAX_SORTED_ANOMALIES = 2000;
/** A block's terms are compared with each of the series. */
const MAX_SERIES_TERMS = 500;
const MAX_SCANNED_EVENTS = 2 ** 18;
const SCAN_GROWTH_FACTOR = 8;

const OPENED_EVENT = sql`(select 'opened' as type, ${SYSTEM_ACTOR.id}::text as actor_id, ${SYSTEM_ACTOR.name}::text as actor, a.first_seen_at as at)`;

function buildEventConditions({ type, actor, from, to }: EventFilter): SQL {
  return joinConditions(
    type && sql`e.type = any(${bindList(type)})`,
    actor && sql`(e.actor_id = any(${bindList(actor)}) or e.actor = any(${bindList(actor)}))`,
    from && sql`e.at >= ${bindTime(from)}`,
    to && sql`e.at < ${bindTime(to)}`,
  );
}

/** Ignores the fields that restrict only events, or nothing. */
function restrictsAnomalies({ type, actor, from, to, below, evidenceOwners, ...filter }: EventFilter): boolean {
  return Object.values(filter).some((value) => value !== undefined);
}

const bindRanges = (ranges: EventRange[]): SQL =>
  bindRows(
    ranges.map(({ position, firstOrdinal, lastOrdinal }) => ({ position, first: firstOrdinal, last: lastOrdinal })),
    `position bigint, "first" bigint, "last" bigint`,
  );

/** No index has `seq` alone, so each cell is scanned once, between the times and the openings of the ranges. */
function buildOpenedQuery(filter: EventFilter, ranges: EventRange[]): SQL {
  const times = ranges.map(({ firstAt }) => firstAt.getTime());
  const [firstAt, lastAt] = [bindTime(new Date(Math.min(...times))), bindTime(new Date(Math.max(...times)))];
  const first = sql`${Math.min(...ranges.map(({ firstOrdinal }) => firstOrdinal))}::bigint`;
  const last = sql`${Math.max(...ranges.map(({ lastOrdinal }) => lastOrdinal))}::bigint`;
  const bits = sql.raw(String(OPENING_BITS));
  const timeCondition =
    new Set(times).size === 1
      ? sql`a.first_seen_at = ${firstAt}`
      : sql`a.first_seen_at between ${firstAt} and ${lastAt}`;
  const series = [...new Set(ranges.flatMap(({ terms }) => terms))];
  return sql`
    select r.position, a.seq as ordinal, a.id as "anomalyId", true as "isOpening"
    from (
      select a.* from ${buildCellsSource(filter)} and c.series = any(${bindList(series)}), lateral (
        select a.id, a.seq from anomalies a where ${isInCell} and ${timeCondition} and ${buildRowConditions(filter)}
          and ${openingId} between ${first} >> ${bits} and ${last} >> ${bits} offset 0) a offset 0
    ) a join (
      select *, generate_series("first" >> ${bits}, "last" >> ${bits}) as opening from ${bindRanges(ranges)}
    ) r on r.opening = ${openingId} and a.seq between r."first" and r."last"`;
}

function buildLaterEventsQuery(filter: EventFilter, ranges: EventRange[], limit: number): SQL {
  // `is true` makes the planner hash the cells once, where a join would look up the series of each event.
  const anomalyCondition = sql`exists (
    select from anomalies a where a.id = e.anomaly_id and ${buildRowConditions(filter)}
      and ((${seriesId}, a.status, a.owner, a.severity) in (
        select c.series, c.status, c.owner, c.severity from ${buildCellsSource(filter)})) is true offset 0)`;
  return sql`
    select position, e.id as ordinal, e.anomaly_id as "anomalyId", false as "isOpening" from ${bindRanges(ranges)}, lateral (
      select id, anomaly_id from anomaly_events e where e.id between "first" and "last"
        and ${joinConditions(buildEventConditions(filter), restrictsAnomalies(filter) && anomalyCondition)}
      order by e.id limit ${limit}) e`;
}

/** The events of a range of openings have one type, actor and time, so `selectEventRanges` has already tested those. */
async function scanRanges(db: Db, filter: EventFilter, ranges: EventRange[], limit: number): Promise<EventReference[]> {
  const { opened, later } = Object.groupBy(ranges, ({ isOpening }) => (isOpening ? "opened" : "later"));
  const queries = [opened && buildOpenedQuery(filter, opened), later && buildLaterEventsQuery(filter, later, limit)];
  const union = sql.join(
    queries.filter((query) => !!query),
    sql` union all `,
  );
  return ranges.length > 0 ? db.rows(sql`${union} order by position, ordinal limit ${limit}`) : [];
}

/** Reads every event of the matching anomalies, and looks up the block of each. */
function sortAnomalyEvents(db: Db, filter: EventFilter, { start, lastPosition, limit }: FeedRequest) {
  const conditions = buildEventConditions(filter);
  return db.rows<EventReference>(sql`
    select b.position, e.ordinal, a.id as "anomalyId", e.is_opening as "isOpening"
    from ${buildMatchingSource(filter)}, lateral (
      select true as is_opening, a.seq as ordinal from ${OPENED_EVENT} e where ${conditions}
      union all select false, e.id from anomaly_events e where e.anomaly_id = a.id and ${conditions} offset 0
    ) e, lateral (
      select position, last_ordinal from event_blocks where is_opening = e.is_opening and first_ordinal <= e.ordinal
      order by first_ordinal desc limit 1
    ) b
    where e.ordinal <= b.last_ordinal and b.position <= ${lastPosition}
      and (b.position, e.ordinal) >= (${start.position}::bigint, ${start.ordinal}::bigint)
    order by 1, 2 limit ${limit}`);
}

/** Extrapolates from the matches so far, with a margin that usually saves another scan. */
function estimateScanSize(scannedCount: number, foundCount: number, remainingCount: number): number {
  if (scannedCount === 0) return remainingCount;
  const estimate = Math.ceil((1.25 * remainingCount * scannedCount) / foundCount);
  return Math.min(Math.max(estimate, scannedCount), scannedCount * SCAN_GROWTH_FACTOR, MAX_SCANNED_EVENTS);
}

/** `resolvedFrom` has an index too, but can match any number of anomalies. */
const namesAnomalies = (filter: EventFilter) => usesDirectIndex({ ...filter, resolvedFrom: undefined });

/**
 * Returns the first `limit` matches from `start` to `lastPosition`. It scans ever larger parts of the feed, unless so
 * few anomalies match that reading their events is faster. `db` should force index scans.
 */
export async function selectEventReferences(
  db: Db,
  filter: EventFilter,
  request: FeedRequest,
): Promise<EventReference[]> {
  const { lastPosition, limit } = request;
  if (namesAnomalies(filter)) return sortAnomalyEvents(db, filter, request);
  const counts = restrictsAnomalies(filter)
    ? await db.rows<{ series: string; count: number }>(
        sql`select c.series, sum(c.count)::bigint as count from ${buildCellsSource(filter)} group by 1`,
      )
    : undefined;
  const hasFewAnomalies = counts && counts.reduce((sum, { count }) => sum + count, 0) <= MAX_SORTED_ANOMALIES;
  const series = counts && counts.length <= MAX_SERIES_TERMS ? counts.map((row) => row.series) : undefined;

  const found: EventReference[] = [];
  let start: FeedPosition | undefined = request.start;
  let scannedCount = 0;
  while (start && found.length < limit) {
    const remainingCount = limit - found.length;
    // One scan comes first in any case, because a reader that is up to date needs no more.
    if (hasFewAnomalies && scannedCount > 0) {
      return [...found, ...(await sortAnomalyEvents(db, filter, { start, lastPosition, limit: remainingCount }))];
    }
    const eventCount = estimateScanSize(scannedCount, found.length, remainingCount);
    const { ranges, next } = await selectEventRanges(db, filter, { start, lastPosition, eventCount, series });
    found.push(...(await scanRanges(db, filter, ranges, remainingCount)));
    start = next;
    scannedCount += eventCount;
  }
  return found;
}
