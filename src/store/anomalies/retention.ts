import { sql } from "drizzle-orm";
import { BASELINE_RUN_COUNT } from "../../model/volume.ts";
import { canSeedBaseline } from "../baselines.ts";
import type { Db } from "../db.ts";
import { type Cell, RollupWriter } from "./rollup-writer.ts";
import { BATCH_ROWS, bindTime, openingId, seriesId } from "./sql.ts";

/** Deletes one batch of anomalies with their events, and returns the number deleted. */
export async function deleteResolvedBefore(tx: Db, cutoff: Date): Promise<number> {
  const deleted = await tx.rows<Cell & { series: string; firstSeenAt: Date }>(sql`
    with gone as (
      delete from anomalies a where id = any(array(
        select id from anomalies where resolved_at < ${bindTime(cutoff)} order by resolved_at limit ${BATCH_ROWS} for update skip locked
      )) returning id, ${seriesId} as series, status, owner, severity, first_seen_at as "firstSeenAt"
    ), forgotten as (delete from anomaly_events where anomaly_id = any(array(select id from gone)))
    select * from gone`);
  const rollups = new RollupWriter();
  for (const anomaly of deleted) rollups.addCount(cutoff, anomaly.series, anomaly, anomaly.firstSeenAt, -1);
  await rollups.write(tx);
  return deleted.length;
}

export async function deleteEmptyOpenings(db: Db): Promise<void> {
  await db.rows(
    sql`delete from anomaly_openings o where not exists (select from anomalies a where ${openingId} = o.id)`,
  );
}

/** Until a dataset has a stored baseline, its next full run builds one from the row counts of its last full runs. */
const isBaselineSource = sql`old.coverage = 'full' and not exists (
  select from volume_baselines b
  where (b.ruleset, b.dataset) = (old.ruleset, old.dataset) and b.partition is not distinct from old.partition
) and old.id in (
  select id from runs recent where (recent.ruleset, recent.dataset) = (old.ruleset, old.dataset)
    and recent.partition is not distinct from old.partition and ${canSeedBaseline}
  order by id desc limit ${BASELINE_RUN_COUNT})`;

/** Deletes one batch of runs with their findings. Each partition keeps its last successful run, as a baseline. */
export async function deleteRunsBefore(db: Db, cutoff: Date): Promise<number> {
  const deleted = await db.rows(sql`
    delete from runs where id = any(array(
      select id from runs old where finished_at < ${bindTime(cutoff)} and (status <> 'succeeded' or exists (
        select from runs later where (later.ruleset, later.dataset) = (old.ruleset, old.dataset) and later.id > old.id
          and later.status = 'succeeded' and later.coverage = old.coverage
          and later.partition is not distinct from old.partition and (later.tracking is not null or old.tracking is null)
      )) and not (${isBaselineSource}) and id not in (select run_id from incidents) order by id limit 500
    )) returning id`);
  return deleted.length;
}

/** Deletes the rollup rows whose count is zero. */
export async function deleteEmptyRollups(db: Db): Promise<void> {
  for (const [table, size] of [
    ["anomaly_counts", "count"],
    ["anomaly_sightings", "size"],
  ]) {
    await db.raw(
      `delete from ${table} where ctid = any(array(select ctid from ${table} where ${size} = 0 for update skip locked))`,
    );
  }
}
