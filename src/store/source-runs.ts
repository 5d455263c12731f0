// Finds the earlier runs that an incremental run or a recheck continues from.
import { sql } from "drizzle-orm";
import type { DatasetPartition } from "../model/anomaly-identity.ts";
import type { Db } from "./db.ts";
import { findRun, type RunRow } from "./runs.ts";

/** Bounds the search in a dataset that also receives many small uploads. */
const MAX_SEARCHED_RUNS = 10_000;

const buildRecentRunsSource = ({ ruleset, dataset }: Omit<DatasetPartition, "partition">) => sql`(
  select * from runs where ruleset = ${ruleset} and dataset = ${dataset} order by id desc limit ${MAX_SEARCHED_RUNS}
) recent where status = 'succeeded' and tracking is not null and options->>'recheck' is null`;

/** Returns the dataset's last run that has a checkpoint with `configurationHash`. */
export async function findCheckpointRun(
  db: Db,
  dataset: Omit<DatasetPartition, "partition">,
  configurationHash: string,
): Promise<RunRow | undefined> {
  const [row] = await db.rows<{ id: string }>(sql`
    select id from ${buildRecentRunsSource(dataset)}
      and summary->'checkpoint'->>'configurationHash' = ${configurationHash} order by id desc limit 1`);
  return row && findRun(db, row.id);
}

/** Returns the latest runs first, without rechecks and overridden runs. A null partition matches every partition. */
export function selectRecentChecks(db: Db, name: DatasetPartition, { limit = 1, readsSource = false }) {
  return db.rows<{ id: string; finishedAt: Date }>(sql`
    select id, finished_at as "finishedAt" from ${buildRecentRunsSource(name)} and options->>'overridden' = 'false'
      ${name.partition === null ? sql`` : sql`and partition = ${name.partition}`}
      ${readsSource ? sql`and options->>'source' is not null` : sql``}
    order by id desc limit ${limit}`);
}
