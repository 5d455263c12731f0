import { type SQL, sql } from "drizzle-orm";
import { liveStatuses, type State, type Status } from "../../model/anomaly.ts";
import type { AnomalyFilter } from "../../model/anomaly-filter.ts";
import type { DatasetPartition } from "../../model/anomaly-identity.ts";
import type { Redaction } from "../../model/redaction.ts";
import type { ResolutionReason } from "../../model/resolution-reasons.ts";
import type { Db } from "../db.ts";
import { isWithinPageBytes } from "../page-bytes.ts";
import { OPENING_BITS } from "../schema/anomalies.ts";
import { pendingRedactionsOfSeries } from "../sensitivity.ts";
import { changedAt } from "./commits.ts";
import { buildCellsSource, buildMatchingSource, buildRowConditions, isInCell, usesDirectIndex } from "./conditions.ts";
import {
  BATCH_ROWS,
  bindList,
  bindTime,
  findingRunId,
  firstRunId,
  joinConditions,
  lastSeenAt,
  openingId,
  seriesId,
} from "./sql.ts";
import { type FindingColumns, findingColumns } from "./stored-finding.ts";

export interface AnomalyRow
  extends DatasetPartition,
    FindingColumns,
    Omit<State, "undo" | "retainedDecision" | "snoozedUntil"> {
  id: string;
  revision: number;
  seq: number;
  rule: string;
  description: string;
  columns: string[];
  cost: number | null;
  tellOnce: boolean;
  snoozedUntil: Date | null;
  /** What must be masked in its finding before it is shown. */
  redactions: Redaction[] | null;
  runId: string | null;
  firstRunId: string | null;
  firstSeenAt: Date;
  lastSeenAt: Date;
  reopenedAt: Date | null;
  resolvedAt: Date | null;
  /** Null unless it is resolved. */
  resolution: ResolutionReason | null;
}

export type Order = "oldest" | "newest";
export type Position = Pick<AnomalyRow, "firstSeenAt" | "seq">;

const FIELDS = sql`a.id, a.revision, s.ruleset, s.dataset, s.partition, s.rule, a.severity, nullif(a.owner, '') as owner, a.status,
  a.snoozed_until as "snoozedUntil", s.description, s.columns, s.cost, a.assigned, a.awaited_owner as "awaitedOwner",
  s.past or not s.resolvable as "tellOnce", ${findingColumns}, ${pendingRedactionsOfSeries} as redactions, a.seq, ${findingRunId} as "runId", ${firstRunId} as "firstRunId",
  a.first_seen_at as "firstSeenAt", ${lastSeenAt} as "lastSeenAt", a.reopened_at as "reopenedAt", a.resolved_at as "resolvedAt",
  case when a.status = 'resolved' then (
    select reason from anomaly_events where anomaly_id = a.id and type = 'resolved' order by anomaly_id desc, id desc limit 1
  ) end as resolution`;

const buildOrderBy = (order: Order): SQL =>
  sql.raw(order === "oldest" ? "first_seen_at, seq" : "first_seen_at desc, seq desc");

/** Returns the anomalies in the order in which they were first seen. */
export function selectAnomalies(db: Db, ids: string[]): Promise<AnomalyRow[]> {
  return db.rows(sql`
    select ${FIELDS} from anomalies a join anomaly_series s on s.id = ${seriesId}
    where a.id = any(${bindList(ids, "uuid")}) order by ${buildOrderBy("oldest")}`);
}

/**
 * One index orders the anomalies within each cell, so a page merges the first rows of the matching cells. Its cost
 * does not depend on how selective the filter is.
 */
function buildMergedPageQuery(filter: AnomalyFilter, after: SQL, order: Order, limit: number): SQL {
  const direction = sql.raw(order === "oldest" ? "asc" : "desc");
  const indexOrder = sql`first_seen_at ${direction}, ${openingId} ${direction}`;
  const cellRows = sql`anomalies a where ${isInCell} and ${buildRowConditions(filter)} and ${after}`;
  const count = sql.raw(String(limit));
  const [operator, lastTime] = [
    sql.raw(order === "oldest" ? "<=" : ">="),
    sql.raw(order === "oldest" ? "'infinity'" : "'-infinity'"),
  ];
  // The index does not order the anomalies of one opening, so every row that ties with the last is read too. An equal
  // share of each cell gives a bound on the page's end, which saves reading a whole page from every cell.
  return sql`
    with leaders as (
      select c.series, c.status, c.owner, c.severity from ${buildCellsSource(filter)}, lateral (
        select first_seen_at, seq from ${cellRows} order by ${indexOrder} limit 1) a
      order by ${indexOrder} fetch first ${count} rows with ties
    ), bound as materialized (
      select coalesce(min(first_seen_at), ${lastTime}) as bound_time, coalesce(min(${openingId}), 0) as bound_opening from (
        select a.* from leaders c, lateral (
          select first_seen_at, seq from ${cellRows} order by ${indexOrder} limit (select ${count} / greatest(count(*), 1) + 1 from leaders)) a
        order by ${indexOrder} offset ${count} - 1 limit 1) a
    )
    select a.* from bound, leaders c, lateral (
      select * from ${cellRows} and (a.first_seen_at, ${openingId}) ${operator} (bound_time, bound_opening)
      order by ${indexOrder} fetch first ${count} rows with ties) a
    order by ${buildOrderBy(order)} limit ${count}`;
}

/** The condition on the opening is implied by that on `seq`, and lets the index skip the earlier anomalies. */
function buildAfterCondition({ firstSeenAt, seq }: Position, order: Order): SQL {
  const [operator, time] = [sql.raw(order === "oldest" ? ">" : "<"), bindTime(firstSeenAt)];
  return sql`(a.first_seen_at, ${openingId}) ${operator}= (${time}, ${Math.floor(seq / 2 ** OPENING_BITS)}::bigint)
    and (a.first_seen_at, a.seq) ${operator} (${time}, ${seq}::bigint)`;
}

export function selectPage(
  db: Db,
  filter: AnomalyFilter,
  { order, limit, position }: { order: Order; limit: number; position: Position | undefined },
): Promise<AnomalyRow[]> {
  const after = joinConditions(position && buildAfterCondition(position, order));
  const page = usesDirectIndex(filter)
    ? sql`select a.* from ${buildMatchingSource(filter)} where ${after} order by ${buildOrderBy(order)} limit ${limit}`
    : buildMergedPageQuery(filter, after, order, limit);
  const sized = sql`select a.*, ${isWithinPageBytes(sql`a.finding`, buildOrderBy(order))} as fits from (${page}) a`;
  return db.rows(sql`
    select ${FIELDS} from (${sized}) a join anomaly_series s on s.id = ${seriesId} where fits order by ${buildOrderBy(order)}`);
}

/** Returns the ids in the order in which the anomalies were first seen. */
export async function selectMatchingIds(db: Db, filter: AnomalyFilter): Promise<string[]> {
  const rows = await db.rows<{ id: string }>(
    sql`select a.id from ${buildMatchingSource(filter)} order by ${buildOrderBy("oldest")}`,
  );
  return rows.map(({ id }) => id);
}

/** `hasChanged` says whether `revision` became visible later than `since`. */
export async function selectMatchingRevisions(db: Db, filter: AnomalyFilter, since: Date | undefined) {
  const counts = usesDirectIndex(filter)
    ? []
    : await db.rows<{ series: string; count: number }>(
        sql`select c.series, sum(c.count)::bigint as count from ${buildCellsSource(filter)} group by 1`,
      );
  if (counts.every(({ count }) => count <= BATCH_ROWS)) return selectRevisions(db, filter, since);
  // One query for all the series would hold the embedded store's session for seconds.
  const parts = [];
  for (const { series } of counts) parts.push(await selectRevisions(db, { ...filter, series: [series] }, since));
  return parts.flat();
}

function selectRevisions(db: Db, filter: AnomalyFilter, since: Date | undefined) {
  return db.rows<{ id: string; revision: number; hasChanged: boolean }>(sql`
    select a.id, a.revision, ${since ? sql`${changedAt} > ${bindTime(since)}` : sql`false`} as "hasChanged"
    from ${buildMatchingSource(filter)} order by ${buildOrderBy("oldest")}`);
}

/** Unresolved anomalies that left the statuses of `filter` after `since` and otherwise match it, unless `ignoredActorId` moved them. */
export async function selectIdsThatLeftStatuses(
  db: Db,
  filter: AnomalyFilter & { status: Status[] },
  since: Date,
  ignoredActorId: string | null,
): Promise<string[]> {
  const otherStatuses = liveStatuses.filter((status) => !filter.status.includes(status));
  if (otherStatuses.length === 0) return [];
  const rows = await db.rows<{ id: string }>(sql`
    select id from (
      select a.id, ${changedAt} as changed_at from ${buildMatchingSource({ ...filter, status: otherStatuses })}
    ) other where changed_at > ${bindTime(since)} and exists (
      select from anomaly_events e where e.anomaly_id = other.id and e.at > ${bindTime(since)}
        and e.status_before = any(${bindList(filter.status)}) and e.actor_id is distinct from ${ignoredActorId}::text)`);
  return rows.map(({ id }) => id);
}

export interface RuleTotals {
  ruleset: string;
  rule: string;
  description: string;
  count: number;
  cost: number | null;
  oldest: Date;
}

export function selectRuleTotals(db: Db, filter: AnomalyFilter): Promise<RuleTotals[]> {
  return db.rows(sql`
    select s.ruleset, s.rule, max(s.description) as description, count(*) as count, sum(s.cost::numeric)::float8 as cost,
      min(a.first_seen_at) as oldest
    from ${buildMatchingSource(filter)} group by 1, 2 order by s.ruleset collate "C", s.rule collate "C"`);
}
