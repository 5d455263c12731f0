// A series' digest summarises its live anomalies as a full run left them, so that the next run reads only what differs.
import { sql } from "drizzle-orm";
import type { Db } from "../db.ts";
import type { seriesDigests } from "../schema/anomalies.ts";
import { bindRows, bindTime } from "./sql.ts";

export type SeriesDigest = typeof seriesDigests.$inferSelect;

export interface ValidDigest {
  series: string;
  /** Null if the stored digest equals the run's. */
  checksums: Uint8Array | null;
  /** These hold all the series' live anomalies. */
  sightings: { id: string; size: number }[];
}

/**
 * Returns the stored digests that have the given `routing`, and whose `liveCount` anomalies have not been written
 * since, nor found by a run that read its data after `readAt`.
 */
export function selectValidDigests(db: Db, requested: (SeriesDigest & { liveCount: number })[], readAt: Date) {
  const rows = requested.map(({ series, digest, routing, liveCount }) => ({
    series,
    digest,
    routing,
    count: liveCount,
  }));
  return db.rows<ValidDigest>(sql`
    select d.series, case when d.digest <> given.digest then checksums end as checksums, sightings
    from ${bindRows(rows, "series text, digest text, routing text, count integer")} join series_digests d using (series, routing, count),
    lateral (
      select json_agg(json_build_object('id', id::text, 'size', size)) as sightings, sum(size) as total from anomaly_sightings s
      where s.series = d.series and s.digest = d.digest and size > 0 and read_at <= ${bindTime(readAt)}
    ) valid where total = d.count`);
}

export async function saveDigests(tx: Db, digests: SeriesDigest[]): Promise<void> {
  if (digests.length === 0) return;
  const rows = digests.map((digest) => ({
    ...digest,
    checksums: `\\x${Buffer.from(digest.checksums).toString("hex")}`,
  }));
  await tx.rows(sql`
    insert into series_digests (series, digest, routing, count, checksums)
    select * from ${bindRows(rows, "series text, digest text, routing text, count integer, checksums bytea")}
    on conflict (series) do update
      set digest = excluded.digest, routing = excluded.routing, count = excluded.count, checksums = excluded.checksums`);
}
