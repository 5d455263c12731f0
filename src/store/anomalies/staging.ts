// The embedded store commits a large run's new anomalies in small transactions, so that other requests can use its one
// session. They are staged: no query sees them until the run's own transaction publishes them.
import { type SQL, sql } from "drizzle-orm";
import type { Db } from "../db.ts";
import { bindList, openingId } from "./sql.ts";

/** A condition on anomaly `a`. A query needs it unless it holds the dataset's lock or has the anomalies' ids. */
export const isPublished: SQL = sql`${openingId} not in (select id from staged_openings)`;

const bindIds = (ids: number[]): SQL => sql`${bindList(ids.map(String))}::bigint[]`;

export async function stageOpenings(db: Db, ids: number[]): Promise<void> {
  await db.rows(sql`insert into staged_openings select unnest(${bindIds(ids)})`);
}

export async function publishOpenings(tx: Db, ids: number[]): Promise<void> {
  await tx.rows(sql`delete from staged_openings where id = any(${bindIds(ids)})`);
}

/** Deletes the anomalies of the openings that are still staged, or only of those among `ids`. */
export async function deleteStagedAnomalies(db: Db, ids?: number[]): Promise<void> {
  await db.rows(sql`
    with abandoned as (delete from staged_openings ${ids ? sql`where id = any(${bindIds(ids)})` : sql``} returning id)
    delete from anomalies a where exists (select from abandoned) and (${openingId} in (select id from abandoned)) is true`);
}
