import { sql } from "drizzle-orm";
import type { Comment } from "../../model/digest.ts";
import { bindList } from "../anomalies/sql.ts";
import type { Db } from "../db.ts";
import { queryWithIndexScans } from "./index-scans.ts";

/** Returns the latest note of each anomaly in `ids` that has one, whether it came with an action or alone. */
export function selectLastComments(db: Db, ids: string[]): Promise<(Comment & { id: string })[]> {
  return queryWithIndexScans(
    db,
    sql`
    select a.id, e.actor_id as "actorId", e.actor, (select text from anomaly_notes where id = e.note_id) as note
    from unnest(${bindList(ids, "uuid")}) as a(id), lateral (
      select * from anomaly_events where anomaly_id = a.id and note_id is not null order by anomaly_id desc, id desc limit 1
    ) e`,
  );
}
