import { type SQL, sql } from "drizzle-orm";
import { outstandingStatuses, type Status } from "../../model/anomaly.ts";
import type { CellFilter } from "../../model/anomaly-filter.ts";
import type { Incident } from "../../model/incident.ts";
import type { Coverage } from "../../model/outline.ts";
import type { Db } from "../db.ts";
import type { RunRow } from "../runs.ts";
import type { incidents } from "../schema/incidents.ts";
import { buildCellConditions } from "./conditions.ts";
import { bindList, bindTime, joinConditions } from "./sql.ts";

export type IncidentRow = Omit<typeof incidents.$inferSelect, "anomalyIds"> &
  Pick<Incident, "ruleset" | "dataset" | "partition" | "rule" | "description">;

const COLUMNS = sql`i.id, i.series, i.run_id as "runId", i.maintainer, i.started_at as "startedAt",
  i.ended_at as "endedAt", i.usual_count as "usualCount", i.count, s.ruleset, s.dataset, s.partition, s.rule, s.description`;
const SOURCE = sql`incidents i join anomaly_series s on s.id = i.series`;
/** The anomalies `a` of incident `i`. `offset 0` makes each a lookup by primary key. */
const MEMBERS = sql`unnest(i.anomaly_ids) member(id), lateral (select * from anomalies where id = member.id offset 0) a`;

function selectRows(db: Db, condition: SQL, suffix = sql``): Promise<IncidentRow[]> {
  return db.rows(sql`select ${COLUMNS} from ${SOURCE} where ${condition} order by i.id desc ${suffix}`);
}

export interface RunScope extends Pick<RunRow, "ruleset" | "dataset" | "partition"> {
  /** Undefined for any. */
  coverage: Coverage | undefined;
}

export type EarlierRun = Pick<RunRow, "version" | "summary" | "tracking" | "startedAt">;

/** Returns the latest tracked runs, newest first. */
export function selectEarlierRuns(db: Db, scope: RunScope, limit: number): Promise<EarlierRun[]> {
  const { ruleset, dataset, partition, coverage } = scope;
  return db.rows(sql`
    select version, summary, tracking, started_at as "startedAt" from runs
    where ruleset = ${ruleset} and dataset = ${dataset} and partition is not distinct from ${partition}::text
      and tracking is not null and ${joinConditions(coverage && sql`coverage = ${coverage}`)}
    order by id desc limit ${limit}`);
}

export async function insertIncident(tx: Db, incident: IncidentRow, anomalyIds: string[]): Promise<void> {
  const { id, series, runId, maintainer, startedAt, usualCount, count } = incident;
  await tx.rows(sql`
    insert into incidents (id, series, run_id, maintainer, started_at, usual_count, count, anomaly_ids)
    values (${id}, ${series}, ${runId}, ${maintainer}, ${bindTime(startedAt)}, ${usualCount}, ${count}, ${bindList(anomalyIds, "uuid")})`);
}

/** Returns false if the incident has ended. */
export async function extendIncident(tx: Db, id: string, anomalyIds: string[]): Promise<boolean> {
  const rows = await tx.rows(sql`
    update incidents set (anomaly_ids, count) = (
      select array_agg(distinct member), count(distinct member) from unnest(anomaly_ids || ${bindList(anomalyIds, "uuid")}) member
    ) where id = ${id} and ended_at is null returning id`);
  return rows.length > 0;
}

/** The lock makes the last of several concurrent transactions see the changes of the others. */
export function lockIncidents(tx: Db, seriesIds: string[], includesEnded: boolean): Promise<IncidentRow[]> {
  const condition = joinConditions(
    sql`i.series = any(${bindList(seriesIds)})`,
    !includesEnded && sql`i.ended_at is null`,
  );
  return selectRows(tx, condition, sql`for update of i`);
}

/** An anomaly that reopens after the incident has ended no longer counts. */
export async function hasOutstandingMember(tx: Db, id: string): Promise<boolean> {
  const rows = await tx.rows(sql`
    select a.id from incidents i, ${MEMBERS}
    where i.id = ${id} and a.status = any(${bindList(outstandingStatuses)}) and coalesce(a.reopened_at < i.ended_at, true) limit 1`);
  return rows.length > 0;
}

export async function saveIncidentEnd(tx: Db, id: string, endedAt: Date | null): Promise<void> {
  await tx.rows(sql`update incidents set ended_at = ${endedAt && bindTime(endedAt)} where id = ${id}`);
}

export interface IncidentFilter extends CellFilter {
  id?: string[] | undefined;
  status?: Incident["status"] | undefined;
  beforeId?: string | undefined;
}

/** Returns the newest first. A filter by owner matches the incidents that have an anomaly of theirs. */
export function selectIncidents(db: Db, filter: IncidentFilter, limit: number): Promise<IncidentRow[]> {
  const { id, status, beforeId, owner, access, ruleset, dataset, partition, rule } = filter;
  const condition = joinConditions(
    buildCellConditions({ ruleset, dataset, partition, rule }, "i"),
    id && sql`i.id = any(${bindList(id, "uuid")})`,
    status && sql`(i.ended_at is null) = ${status === "open"}`,
    beforeId !== undefined && sql`i.id < ${beforeId}`,
    owner && sql`exists (select from ${MEMBERS} where ${buildCellConditions({ owner, access }, "a")})`,
  );
  return selectRows(db, condition, sql`limit ${limit}`);
}

/** Returns the open incidents and those that ended after `cutoff`, newest first. */
export const selectRecentIncidents = (db: Db, cutoff: Date): Promise<IncidentRow[]> =>
  selectRows(db, sql`coalesce(i.ended_at > ${bindTime(cutoff)}, true)`);

export function countIncidentStatuses(db: Db, ids: string[], { owner, access }: CellFilter) {
  return db.rows<{ id: string; status: Status; count: number }>(sql`
    select i.id, a.status, count(*) as count from ${SOURCE}, ${MEMBERS}
    where i.id = any(${bindList(ids, "uuid")}) and ${buildCellConditions({ owner, access }, "a")} group by 1, 2`);
}

export async function selectIncidentMembers(db: Db, id: string): Promise<string[]> {
  const rows = await db.rows<{ id: string }>(sql`select unnest(anomaly_ids) as id from incidents where id = ${id}`);
  return rows.map((row) => row.id);
}

export async function deleteIncidentsEndedBefore(db: Db, cutoff: Date): Promise<void> {
  await db.rows(sql`delete from incidents where ended_at < ${bindTime(cutoff)}`);
}
