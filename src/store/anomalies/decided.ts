// The live anomalies on which someone has decided: acknowledged, accepted, snoozed or assigned.
import { sql } from "drizzle-orm";
import { liveStatuses } from "../../model/anomaly.ts";
import type { DatasetPartition } from "../../model/anomaly-identity.ts";
import type { Db } from "../db.ts";
import { bindList, lastProvenance, seriesId } from "./sql.ts";

export interface DecidedGroup extends DatasetPartition {
  series: string;
  rule: string;
  provenance: string | null;
  hasRowSubjects: boolean;
  ids: string[];
}

export function selectDecidedGroups(db: Db, ruleset: string): Promise<DecidedGroup[]> {
  return db.rows(sql`
    select s.id as series, ruleset, dataset, partition, rule, ${lastProvenance} as provenance,
      a.row_subjects is not null as "hasRowSubjects", json_agg(a.id) as ids
    from anomaly_series s join anomalies a on ${seriesId} = s.id
    where ruleset = ${ruleset} and about <> 'operation' and status = any(${bindList(liveStatuses)}) and (status <> 'open' or assigned)
    group by 1, 2, 3, 4, 5, 6, 7`);
}
