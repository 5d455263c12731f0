// The queries behind fallback routing.
import { and, eq, type SQL, sql } from "drizzle-orm";
import type { Status } from "../../model/anomaly.ts";
import type { Severity } from "../../model/outline.ts";
import { bindList } from "../anomalies/sql.ts";
import type { Db } from "../db.ts";
import { channelFailures } from "../schema/notify.ts";

export type ChannelFailure = typeof channelFailures.$inferSelect;

export function selectChannelFailures(db: Db): Promise<ChannelFailure[]> {
  return db.select().from(channelFailures).execute();
}

export async function saveChannelFailure(db: Db, failure: ChannelFailure): Promise<void> {
  const target = [channelFailures.owner, channelFailures.medium];
  await db.insert(channelFailures).values(failure).onConflictDoUpdate({ target, set: failure });
}

/** Returns whether a row existed. */
export async function deleteChannelFailure(db: Db, { owner, medium }: Omit<ChannelFailure, "address">) {
  const where = and(eq(channelFailures.owner, owner), eq(channelFailures.medium, medium));
  return (await db.delete(channelFailures).where(where).returning()).length > 0;
}

/** A row of `anomaly_counts`. `owner` is the empty string for anomalies that have none. */
export interface CountCell {
  series: string;
  status: Status;
  owner: string;
  severity: Severity;
  count: number;
}

function selectCells(db: Db, where: SQL): Promise<CountCell[]> {
  return db.rows(sql`select series, status, owner, severity, count from anomaly_counts where count > 0 and (${where})`);
}

export function selectOpenCells(db: Db, seriesIds: string[]): Promise<CountCell[]> {
  return selectCells(db, sql`series = any(${bindList(seriesIds)}) and status = 'open'`);
}

export function selectSeriesCells(db: Db, seriesIds: string[]): Promise<CountCell[]> {
  return selectCells(db, sql`series = any(${bindList(seriesIds)})`);
}

/** The cells whose notifications may go to someone other than their owner. */
export function selectRedirectedCells(db: Db, reachableOwners: string[], reviewedSeriesIds: string[]) {
  return selectCells(
    db,
    sql`owner <> all(${bindList(reachableOwners)}) or series = any(${bindList(reviewedSeriesIds)})`,
  );
}
