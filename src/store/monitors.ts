// Reads and writes the series of monitors.
import { and, arrayOverlaps, eq, getTableColumns, inArray, isNull, or, sql } from "drizzle-orm";
import type { DatasetPartition } from "../model/anomaly-identity.ts";
import type { Db } from "./db.ts";
import { monitorSeries } from "./schema/monitors.ts";

export type MonitorSeriesRow = typeof monitorSeries.$inferSelect;

const ROWS_PER_INSERT = 200;

const isInPartition = ({ ruleset, dataset, partition }: DatasetPartition) =>
  and(
    eq(monitorSeries.ruleset, ruleset),
    eq(monitorSeries.dataset, dataset),
    partition === null ? isNull(monitorSeries.partition) : eq(monitorSeries.partition, partition),
  );

export function selectPartitionSeries(db: Db, location: DatasetPartition) {
  const isAccepted = sql<boolean>`exists (select from anomalies a where a.id = alert_id and a.status = 'accepted')`;
  return db
    .select({ ...getTableColumns(monitorSeries), isAccepted })
    .from(monitorSeries)
    .where(isInPartition(location));
}

/** Call it under the dataset's exclusive lock. */
export async function replacePartitionSeries(tx: Db, location: DatasetPartition, rows: MonitorSeriesRow[]) {
  await tx.delete(monitorSeries).where(isInPartition(location));
  for (let start = 0; start < rows.length; start += ROWS_PER_INSERT)
    await tx.insert(monitorSeries).values(rows.slice(start, start + ROWS_PER_INSERT));
}

export interface MonitorFilter {
  ruleset?: string[] | undefined;
  dataset?: string | undefined;
  partition?: string | undefined;
  /** Selects the series that this anomaly reports. */
  anomaly?: string | undefined;
}

export type MonitorPosition = [ruleset: string, dataset: string, rank: string, id: string];

export function selectSeriesPage(
  db: Db,
  { ruleset, dataset, partition, anomaly }: MonitorFilter,
  after: MonitorPosition | undefined,
  limit: number,
): Promise<MonitorSeriesRow[]> {
  const table = monitorSeries;
  return db
    .select()
    .from(table)
    .where(
      and(
        ruleset && inArray(table.ruleset, ruleset),
        dataset === undefined ? undefined : eq(table.dataset, dataset),
        partition === undefined ? undefined : eq(table.partition, partition),
        anomaly === undefined ? undefined : or(eq(table.id, anomaly), eq(table.alertId, anomaly)),
        after && sql`(ruleset, dataset, rank, id) > (${after[0]}, ${after[1]}, ${after[2]}, ${after[3]}::uuid)`,
      ),
    )
    .orderBy(table.ruleset, table.dataset, table.rank, table.id)
    .limit(limit);
}

export interface MonitoredDataset {
  ruleset: string;
  dataset: string;
  seriesCount: number;
  alertCount: number;
}

export function selectMonitoredDatasets(db: Db, rulesets: string[] | null): Promise<MonitoredDataset[]> {
  const { ruleset, dataset } = monitorSeries;
  const [seriesCount, alertCount] = [sql<number>`count(*)::int`, sql<number>`count(distinct alert_id)::int`];
  return db
    .select({ ruleset, dataset, seriesCount, alertCount })
    .from(monitorSeries)
    .where(rulesets ? inArray(ruleset, rulesets) : undefined)
    .groupBy(ruleset, dataset)
    .orderBy(sql`${alertCount} = 0`, ruleset, dataset);
}

/** Without `scope`, it deletes all of the ruleset's series. */
export async function deleteMonitorSeries(db: Db, ruleset: string, scope?: { dataset: string; labels: string[] }) {
  const isInScope =
    scope && and(eq(monitorSeries.dataset, scope.dataset), arrayOverlaps(monitorSeries.revealedColumns, scope.labels));
  await db.delete(monitorSeries).where(and(eq(monitorSeries.ruleset, ruleset), isInScope));
}
