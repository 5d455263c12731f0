// Reads the blocks that order the event feed, and splits them into ranges of bounded size.
import { sql } from "drizzle-orm";
import type { EventFilter } from "../../model/anomaly-filter.ts";
import type { Db } from "../db.ts";
import { OPENING_BITS } from "../schema/anomalies.ts";
import { bindList, bindTime, joinConditions } from "./sql.ts";

/** A point in the feed: the events from `ordinal` on in the block at `position`, then those of later blocks. */
export interface FeedPosition {
  position: number;
  ordinal: number;
}

/** A block, or a part of one. */
export interface EventRange {
  position: number;
  isOpening: boolean;
  firstOrdinal: number;
  lastOrdinal: number;
  count: number;
  firstAt: Date;
  terms: string[];
}

const MAX_RANGES = 2000;

/** `committed` is the last visible position. `assigned` also counts blocks that were deleted or never committed. */
export async function selectLastPositions(db: Db): Promise<{ committed: number; assigned: number }> {
  const [row] = await db.rows<{ committed: number; assigned: number }>(sql`
    select (select coalesce(max(position), 0) from event_blocks) as committed, last_value as assigned from event_positions`);
  return row as { committed: number; assigned: number };
}

export interface RangeRequest {
  start: FeedPosition;
  lastPosition: number;
  /** The ranges hold about this many events. */
  eventCount: number;
  /** Blocks without any of these series are skipped. */
  series: string[] | undefined;
}

/** Returns the next ranges that may hold a match, and where they end. `next` is undefined at `lastPosition`. */
export async function selectEventRanges(
  db: Db,
  { type, actor, from, to }: EventFilter,
  { start, lastPosition, eventCount, series }: RangeRequest,
): Promise<{ ranges: EventRange[]; next: FeedPosition | undefined }> {
  const termLists = [series, type?.map((name) => `type:${name}`), actor?.map((name) => `actor:${name}`)];
  const conditions = joinConditions(
    ...termLists.map((terms) => terms && sql`terms && ${bindList(terms)}`),
    from && sql`last_at >= ${bindTime(from)}`,
    to && sql`first_at < ${bindTime(to)}`,
  );
  const blockLimit = Math.min(eventCount, MAX_RANGES);
  const blocks = await db.rows<EventRange>(sql`
    select position, is_opening as "isOpening", first_ordinal as "firstOrdinal", last_ordinal as "lastOrdinal", count,
      first_at as "firstAt", case when is_opening then terms else '{}' end as terms
    from event_blocks where position between ${start.position} and ${lastPosition} and ${conditions}
    order by position limit ${sql.raw(String(blockLimit + 1))}`);

  const ranges: EventRange[] = [];
  let remainingCount = eventCount;
  for (const block of blocks) {
    const { position, lastOrdinal } = block;
    if (remainingCount <= 0 || ranges.length === blockLimit) return { ranges, next: { position, ordinal: 0 } };
    const firstOrdinal = Math.max(block.firstOrdinal, position === start.position ? start.ordinal : 0);
    const count = Math.min(block.count, Math.max(lastOrdinal - firstOrdinal + 1, 0));
    if (count > remainingCount) {
      const ordinal = firstOrdinal + remainingCount;
      ranges.push({ ...block, firstOrdinal, lastOrdinal: ordinal - 1, count: remainingCount });
      return { ranges, next: { position, ordinal } };
    }
    ranges.push({ ...block, firstOrdinal, count });
    remainingCount -= count;
  }
  return { ranges, next: undefined };
}

/** Call it after the openings and events that retention removes are deleted. */
export async function deleteEmptyEventBlocks(db: Db): Promise<void> {
  const bits = sql.raw(String(OPENING_BITS));
  await db.rows(sql`
    delete from event_blocks where case
      when is_opening then not exists (select from anomaly_openings where id between first_ordinal >> ${bits} and last_ordinal >> ${bits})
      else not exists (select from anomaly_events where id between first_ordinal and last_ordinal) end`);
}
