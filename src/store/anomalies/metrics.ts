import { type SQL, sql } from "drizzle-orm";
import { liveStatuses, outstandingStatuses, type Status } from "../../model/anomaly.ts";
import type { CellFilter } from "../../model/anomaly-filter.ts";
import type { Severity } from "../../model/outline.ts";
import type { Db } from "../db.ts";
import { buildCellConditions, buildCellsSource, isInCell } from "./conditions.ts";
import type { SeriesRow } from "./series.ts";
import { bindList } from "./sql.ts";

const groupingColumns = {
  rule: "s.rule",
  owner: "nullif(c.owner, '')",
  ruleset: "s.ruleset",
  dataset: "s.dataset",
  partition: "s.partition",
  severity: "c.severity",
};
export type Grouping = keyof typeof groupingColumns;

const buildGroupColumn = (by: Grouping[]): SQL =>
  sql.raw(`array[${by.map((name) => groupingColumns[name])}]::text[] as "group"`);

export interface LiveTotals {
  /** The value of each grouping. */
  group: (string | null)[];
  status: (typeof liveStatuses)[number];
  count: number;
  cost: number;
  firstSeenSeconds: number;
  oldest: Date;
}

/** Returns the totals of the anomalies that are unresolved now. */
export function selectLiveTotals(db: Db, filter: CellFilter, by: Grouping[]): Promise<LiveTotals[]> {
  return db.rows(sql`
    select ${buildGroupColumn(by)}, c.status, sum(c.count)::bigint as count, coalesce(sum(c.count * s.cost::numeric), 0)::float8 as cost,
      sum(c.first_seen_seconds)::float8 as "firstSeenSeconds",
      min((select first_seen_at from anomalies a where ${isInCell} order by first_seen_at limit 1)) as oldest
    from ${buildCellsSource({ ...filter, status: [...liveStatuses] })} group by 1, 2`);
}

export interface ActivityTotals {
  opened: number;
  reopened: number;
  resolved: number;
  fixed: number;
  fixSeconds: number;
}

const ACTIVITY_COLUMNS = sql`sum(opened)::bigint as opened, sum(reopened)::bigint as reopened, sum(resolved)::bigint as resolved,
  sum(fixed)::bigint as fixed, sum(fix_seconds)::float8 as "fixSeconds"`;

const buildDaysSource = (filter: CellFilter, from: string): SQL => sql`
  anomaly_days c join anomaly_series s on s.id = c.series and ${buildCellConditions(filter, "c")} and c.day >= ${from}::date`;

/** Returns the activity between the days `from` and `to`, inclusive. */
export function selectActivityTotals(db: Db, filter: CellFilter, by: Grouping[], from: string, to: string) {
  return db.rows<ActivityTotals & Pick<LiveTotals, "group">>(
    sql`select ${buildGroupColumn(by)}, ${ACTIVITY_COLUMNS} from ${buildDaysSource(filter, from)} and c.day <= ${to}::date group by 1`,
  );
}

export type DailyActivity = ActivityTotals &
  Pick<LiveTotals, "group"> & { day: string | null; growth: number; costGrowth: number };

/** Returns each group's days with activity since `from`, and a row with a null `day` for what it has outstanding now. */
export function selectDailyActivity(
  db: Db,
  filter: CellFilter,
  by: Grouping[],
  from: string,
): Promise<DailyActivity[]> {
  const buildGrowthColumns = (count: SQL) => sql`coalesce(sum(${count}), 0)::bigint as growth,
    coalesce(sum(${count} * s.cost::numeric), 0)::float8 as "costGrowth"`;
  return db.rows(sql`
    select ${buildGroupColumn(by)}, c.day, ${ACTIVITY_COLUMNS}, ${buildGrowthColumns(sql`c.growth`)} from ${buildDaysSource(filter, from)} group by 1, 2
    union all
    select ${buildGroupColumn(by)}, null, 0, 0, 0, 0, 0, ${buildGrowthColumns(sql`c.count`)} from ${buildCellsSource({ ...filter, status: [...outstandingStatuses] })} group by 1`);
}

export type SeriesCount = Pick<SeriesRow, "id" | "rule" | "partition" | "about" | "columns"> & {
  severity: Severity;
  count: number;
};

export function selectSeriesCounts(db: Db, filter: CellFilter & { status: Status[] }): Promise<SeriesCount[]> {
  return db.rows(sql`
    select s.id, s.rule, s.partition, s.about, s.columns, c.severity, sum(c.count)::bigint as count
    from ${buildCellsSource(filter)} group by s.id, c.severity order by s.rule collate "C"`);
}

export interface LastCheck {
  ruleset: string;
  runId: string;
  at: Date;
}

/** Returns each ruleset's last tracked, successful run of the dataset. */
export function selectLastChecks(
  db: Db,
  dataset: string,
  rulesets: string[] | undefined,
  partition?: string,
): Promise<LastCheck[]> {
  return db.rows(sql`
    select d.id as ruleset, last.* from documents d, lateral (
      select id as "runId", finished_at as at from runs
      where ruleset = d.id and dataset = ${dataset} and status = 'succeeded' and tracking is not null
        ${partition === undefined ? sql`` : sql`and partition = ${partition}`}
      order by id desc limit 1
    ) last where d.kind = 'ruleset' ${rulesets ? sql`and d.id = any(${bindList(rulesets)})` : sql``} order by d.id collate "C"`);
}
