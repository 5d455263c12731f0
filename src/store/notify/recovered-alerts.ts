// A monitor's alert describes something that happened, so it is notified even if it recovers before its digest.
import { sql } from "drizzle-orm";
import { MONITOR_RULES } from "../../model/monitor.ts";
import { bindList, bindTime, seriesId } from "../anomalies/sql.ts";
import type { Db } from "../db.ts";
import type { Cohort, Recipient } from "./notices.ts";

/** The alerts that recovered after `since`, which nobody triaged and no digest to the recipient has listed. */
export function selectUnreportedAlerts(db: Db, { owner, medium }: Recipient, since: Date) {
  return db.rows<Cohort & { id: string; eventId: number }>(sql`
    select a.id, e.id as "eventId", s.id as series, s.ruleset, s.rule, s.description, s.cost, true as "tellOnce",
      a.owner, a.severity, a.status
    from anomaly_series s
    join anomalies a on ${seriesId} = s.id and a.status = 'resolved' and a.resolved_at > ${bindTime(since)},
    lateral (select * from anomaly_events where anomaly_id = a.id and type = 'resolved' order by id desc limit 1) e
    where s.rule = any(${bindList(Object.values(MONITOR_RULES))}) and e.reason = 'recovered' and e.status_before = 'open'
      and not exists (select from notices where anomaly_id = a.id and owner = ${owner} and medium = ${medium})
      and not exists (
        select from digests d join digest_groups g on g.digest_id = d.id
        where d.owner = ${owner} and d.medium = ${medium} and (d.address is null or d.ts is not null)
          and d.created_at >= a.resolved_at and a.id = any(g.fixed))
    order by a.resolved_at`);
}
