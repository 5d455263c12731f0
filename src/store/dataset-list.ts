import { sql } from "drizzle-orm";
import { outstandingStatuses } from "../model/anomaly.ts";
import type { CellFilter } from "../model/anomaly-filter.ts";
import type { Verdict } from "../model/run-result.ts";
import { buildCellsSource } from "./anomalies/conditions.ts";
import { bindList, joinConditions } from "./anomalies/sql.ts";
import type { Db } from "./db.ts";

export interface DatasetRow {
  name: string;
  ruleset: string;
  /** The number of anomalies in each status that has any. */
  counts: Record<string, number> | null;
  /** The partitions that have outstanding anomalies. */
  partitions: string[];
  lastCheckedAt: Date | null;
  lastRun: { id: string; verdict: Verdict; rowCount: number } | null;
}

/** Skips through the index of runs, so that the cost depends on the number of datasets and not of runs. */
const DATASETS_WITH_RUNS = sql`recursive checked as (
  (select ruleset, dataset from runs order by ruleset, dataset limit 1)
  union all
  select following.* from checked, lateral (
    select ruleset, dataset from runs where (ruleset, dataset) > (checked.ruleset, checked.dataset)
    order by ruleset, dataset limit 1) following)`;

/**
 * Returns the datasets that have a tracked run or an anomaly, ordered by name and ruleset. With `filter.owner`, it
 * returns only those in which these owners have had an anomaly.
 */
export function selectDatasets(
  db: Db,
  filter: CellFilter,
  { after, limit }: { after: [name: string, ruleset: string] | undefined; limit: number },
): Promise<DatasetRow[]> {
  const conditions = joinConditions(
    filter.ruleset && sql`d.ruleset = any(${bindList(filter.ruleset)})`,
    filter.dataset && sql`d.dataset = any(${bindList(filter.dataset)})`,
    after && sql`(d.dataset collate "C", d.ruleset collate "C") > (${after[0]}, ${after[1]})`,
  );
  const lastRun = sql`select id, verdict, row_count, finished_at from runs
    where (ruleset, dataset) = (d.ruleset, d.dataset) and status = 'succeeded' and tracking is not null order by id desc limit 1`;
  return db.rows(sql`
    with ${DATASETS_WITH_RUNS}, cells as (
      select s.ruleset, s.dataset, s.partition, c.status, sum(c.count) as count from ${buildCellsSource(filter)} group by 1, 2, 3, 4
    ), page as (
      select * from (
        select ruleset, dataset from cells
        union select ruleset, dataset from checked d where ${filter.owner ? sql`false` : sql`exists (${lastRun})`}
      ) d where ${conditions} order by dataset collate "C", ruleset collate "C" limit ${limit}
    ), own_cells as (select * from cells join page using (ruleset, dataset))
    select d.dataset as name, d.ruleset, counted.counts, coalesce(partitioned.partitions, '[]') as partitions,
      r.finished_at as "lastCheckedAt",
      case when r.id is not null then json_build_object('id', r.id, 'verdict', r.verdict, 'rowCount', r.row_count) end as "lastRun"
    from page d left join lateral (${lastRun}) r on true
    left join (
      select ruleset, dataset, json_object_agg(status, count) as counts
      from (select ruleset, dataset, status, sum(count) as count from own_cells group by 1, 2, 3) totals group by 1, 2
    ) counted using (ruleset, dataset)
    left join (
      select ruleset, dataset, json_agg(distinct partition collate "C") as partitions from own_cells
      where partition is not null and status = any(${bindList(outstandingStatuses)}) group by 1, 2
    ) partitioned using (ruleset, dataset)
    order by d.dataset collate "C", d.ruleset collate "C"`);
}
