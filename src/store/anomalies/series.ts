import { sql } from "drizzle-orm";
import type { DatasetPartition } from "../../model/anomaly-identity.ts";
import { buildReplaceAllColumns, type Db } from "../db.ts";
import { anomalySeries } from "../schema/anomalies.ts";
import { bindList, splitIntoBatches } from "./sql.ts";

type StoredSeries = typeof anomalySeries.$inferSelect;

/** Only the series of a ruleset's rule has a definition. */
export type SeriesDefinition = Partial<Pick<StoredSeries, "definitionHash" | "definitionChangedAt">>;
export type SeriesRow = Omit<StoredSeries, keyof SeriesDefinition> & SeriesDefinition;

export interface CountedSeries {
  row: SeriesRow;
  live: number;
  resolved: number;
}

/** Returns the run's own series, those of removed rules, and the dataset's other series that are not yet `past`. */
export async function selectSeriesOfRun(
  db: Db,
  datasetPartition: DatasetPartition,
  ids: string[],
  rules: string[],
): Promise<CountedSeries[]> {
  type Row = SeriesRow & { live: number; resolved: number };
  const rows = await db.rows<Row>(sql`
    select id, ruleset, dataset, partition, rule, about, description, columns, cost, review, rule_owner as "ruleOwner",
      ruleset_owner as "rulesetOwner", resolvable, past, full_read_at as "fullReadAt",
      definition_hash as "definitionHash", definition_changed_at as "definitionChangedAt", live, resolved
    from anomaly_series s, lateral (
      select coalesce(sum(count) filter (where status <> 'resolved'), 0)::bigint as live,
        coalesce(sum(count) filter (where status = 'resolved'), 0)::bigint as resolved
      from anomaly_counts where series = s.id
    ) counted
    where ruleset = ${datasetPartition.ruleset} and about <> 'operation' and (id = any(${bindList(ids)}) or rule <> all(${bindList(rules)})
      or (dataset = ${datasetPartition.dataset} and not past))`);
  return rows.map(({ live, resolved, ...row }) => ({ row, live, resolved }));
}

/** Only a run of the active version can tell that a rule has been removed. */
export async function isActiveVersion(db: Db, ruleset: string, version: number): Promise<boolean> {
  const rows = await db.rows(
    sql`select id from documents where kind = 'ruleset' and id = ${ruleset} and active_version = ${version}`,
  );
  return rows.length > 0;
}

export function selectSeries(db: Db, ids: string[]): Promise<SeriesRow[]> {
  return db
    .select()
    .from(anomalySeries)
    .where(sql`id = any(${bindList(ids)})`);
}

const replaceAllColumns = buildReplaceAllColumns(anomalySeries);

export async function saveSeries(tx: Db, rows: SeriesRow[]): Promise<void> {
  const inLockOrder = rows.toSorted((a, b) => (a.id < b.id ? -1 : 1));
  for (const batch of splitIntoBatches(inLockOrder, 1000)) {
    await tx
      .insert(anomalySeries)
      .values(batch)
      .onConflictDoUpdate({ target: anomalySeries.id, set: replaceAllColumns });
  }
}
