// Reads and writes the baselines that a dataset's next run is compared with.
import { and, desc, eq, isNotNull, sql } from "drizzle-orm";
import { WHOLE_SERIES } from "../model/anomaly.ts";
import { buildAnomalyId, type Series } from "../model/anomaly-identity.ts";
import type { MeasureHistory } from "../model/measure-history.ts";
import { DATA } from "../model/outline.ts";
import { BASELINE_RUN_COUNT, type Baseline, createBaseline, type DatasetBaseline } from "../model/volume.ts";
import { bindTime } from "./anomalies/sql.ts";
import type { Db } from "./db.ts";
import { volumeBaselines } from "./schema/baselines.ts";
import { runs } from "./schema/runs.ts";

type Dataset = Pick<Series, "ruleset" | "dataset">;

/** A condition on a row of `runs`. */
export const canSeedBaseline = sql`coverage = 'full' and tracking is not null and row_count > 0 and options->>'overridden' = 'false'`;

/** Runs that were stored before their dataset had a baseline have only their row counts. */
async function buildBaselineFromRuns(db: Db, { ruleset, dataset, partition }: Series): Promise<Baseline> {
  const rows = await db.rows<{ rowCount: number }>(sql`
    select row_count as "rowCount" from runs
    where ruleset = ${ruleset} and dataset = ${dataset} and partition is not distinct from ${partition}::text
      and ${canSeedBaseline}
    order by id desc limit ${BASELINE_RUN_COUNT}`);
  return createBaseline(rows.reverse().map(({ rowCount }) => ({ rows: { [DATA]: rowCount } })));
}

/** `series` is that of `dataset.volume_drop`. */
export async function selectBaseline(db: Db, series: Series): Promise<DatasetBaseline> {
  const [stored] = await db.rows<DatasetBaseline>(sql`
    select baseline, exists (
      select from anomalies where id = ${buildAnomalyId(series.id, WHOLE_SERIES)}::uuid and status = 'accepted'
    ) as "isAccepted"
    from volume_baselines where series = ${series.id}`);
  return stored ?? { baseline: await buildBaselineFromRuns(db, series), isAccepted: false };
}

/** It is a no-op if a run that read its data after `readAt` has saved one. */
export async function saveBaseline(tx: Db, series: Series, baseline: Baseline, readAt: Date): Promise<void> {
  const { id, ruleset, dataset, partition } = series;
  await tx
    .insert(volumeBaselines)
    .values({ series: id, ruleset, dataset, partition, baseline, readAt })
    .onConflictDoUpdate({
      target: volumeBaselines.series,
      set: { baseline, readAt },
      setWhere: sql`volume_baselines.read_at <= ${bindTime(readAt)}`,
    });
}

/** Returns the measures of the dataset's last full run that recorded any. */
export async function selectMeasureHistory(db: Db, { ruleset, dataset }: Dataset): Promise<MeasureHistory> {
  const [last] = await db
    .select({ measures: runs.measures, failedMeasures: runs.failedMeasures })
    .from(runs)
    .where(and(eq(runs.ruleset, ruleset), eq(runs.dataset, dataset), isNotNull(runs.measures)))
    .orderBy(desc(runs.id))
    .limit(1);
  return { measures: last?.measures ?? {}, failedMeasures: last?.failedMeasures ?? {} };
}

export interface LiveSeries {
  rule: string;
  definitionHash: string | null;
  /** No full run has resolved its anomalies since its definition changed. */
  hasPendingChange: boolean;
  isAllAccepted: boolean;
}

/** The dataset's series that have unresolved anomalies, in any partition. */
export function selectLiveSeries(db: Db, { ruleset, dataset }: Dataset): Promise<LiveSeries[]> {
  return db.rows(sql`
    select rule, definition_hash as "definitionHash", bool_and(status = 'accepted') as "isAllAccepted",
      coalesce(definition_changed_at > coalesce(full_read_at, '-infinity'), false) as "hasPendingChange"
    from anomaly_series s join anomaly_counts c on c.series = s.id
    where ruleset = ${ruleset} and dataset = ${dataset} and status <> 'resolved' and count > 0 group by s.id`);
}
