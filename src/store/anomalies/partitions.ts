import { sql } from "drizzle-orm";
import type { Db } from "../db.ts";
import { bindList, bindTime, joinConditions } from "./sql.ts";

/** Those of `partitions` in which the dataset has had a tracked run at or after `since`. */
export async function selectPartitionsRunSince(
  db: Db,
  { ruleset, dataset }: { ruleset: string; dataset: string },
  partitions: string[],
  since: Date,
): Promise<Set<string | null>> {
  const rows = await db.rows<{ value: string }>(sql`
    select value from unnest(${bindList(partitions)}) as value, lateral (
      select from runs where ruleset = ${ruleset} and partition = value and dataset = ${dataset}
        and finished_at >= ${bindTime(since)} and tracking is not null limit 1) recent`);
  return new Set(rows.map(({ value }) => value));
}

/** Without `dataset`, the partition of every dataset of the ruleset. */
export interface PartitionName {
  ruleset: string;
  partition: string;
  dataset?: string | undefined;
}

const buildCondition = ({ ruleset, partition, dataset }: PartitionName) =>
  joinConditions(
    sql`ruleset = ${ruleset} and partition = ${partition}`,
    dataset !== undefined && sql`dataset = ${dataset}`,
  );

export async function hasPartitionRun(db: Db, name: PartitionName): Promise<boolean> {
  return (await db.rows(sql`select id from runs where ${buildCondition(name)} limit 1`)).length > 0;
}

/** Returns the ids of the partition's series. */
export async function deactivatePartition(tx: Db, name: PartitionName): Promise<string[]> {
  const rows = await tx.rows<{ id: string }>(
    sql`update anomaly_series set past = true where ${buildCondition(name)} returning id`,
  );
  return rows.map(({ id }) => id);
}
