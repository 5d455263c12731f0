// The provenance of a dataset's live anomalies, and the row identities that it names.
import { and, asc, desc, eq, inArray, isNotNull, or, type SQL, sql } from "drizzle-orm";
import type { RowIdentity } from "../../model/outline.ts";
import type { Db } from "../db.ts";
import { rowIdentities } from "../schema/datasets.ts";
import { runs } from "../schema/runs.ts";
import { bindRows, seriesId } from "./sql.ts";

export interface DatasetName {
  ruleset: string;
  dataset: string;
}

export interface SeriesProvenance {
  series: string;
  rule: string;
  provenance: string | null;
}

const selectSeriesIds = ({ ruleset, dataset }: DatasetName): SQL =>
  sql`array(select id from anomaly_series where ruleset = ${ruleset} and dataset = ${dataset} and about <> 'operation')`;

/** Each live anomaly's provenance is in one row of these: its sighting's, or else its own. */
const getProvenanceRows = (name: DatasetName) => [
  {
    table: sql`anomaly_sightings`,
    series: sql`series`,
    condition: sql`series = any(${selectSeriesIds(name)}) and size > 0`,
  },
  {
    table: sql`anomalies a`,
    series: seriesId,
    condition: sql`${seriesId} = any(${selectSeriesIds(name)}) and sighting is null and status <> 'resolved'`,
  },
];

const selectDistinct = (name: DatasetName, column: "series" | "read_at"): SQL =>
  sql.join(
    getProvenanceRows(name).map(
      ({ table, series, condition }) =>
        sql`select ${column === "series" ? series : sql`read_at`} as ${sql.raw(column)}, provenance from ${table} where ${condition}`,
    ),
    sql` union `,
  );

export function selectLiveProvenance(db: Db, name: DatasetName): Promise<SeriesProvenance[]> {
  return db.rows(sql`
    select series, rule, provenance from (${selectDistinct(name, "series")}) live
    join anomaly_series s on s.id = live.series`);
}

/** When the runs read their data that last found anomalies which have no provenance. */
export async function selectReadTimesWithoutProvenance(db: Db, name: DatasetName): Promise<Date[]> {
  const rows = await db.rows<{ readAt: Date }>(sql`
    select read_at as "readAt" from (${selectDistinct(name, "read_at")}) live where provenance is null`);
  return rows.map(({ readAt }) => readAt);
}

const { id, version, uses, options, summary, createdAt, startedAt } = runs;
const RUN_COLUMNS = { id, version, uses, options, summary, createdAt, startedAt };
const isTrackedRunOf = ({ ruleset, dataset }: DatasetName) =>
  and(eq(runs.ruleset, ruleset), eq(runs.dataset, dataset), isNotNull(runs.tracking));

/** The tracked runs that were created or started at one of `times`, oldest first. */
export function selectRunsAt(db: Db, name: DatasetName, times: Date[]) {
  const isAtTime = or(inArray(createdAt, times), inArray(startedAt, times));
  return db
    .select(RUN_COLUMNS)
    .from(runs)
    .where(and(isTrackedRunOf(name), isAtTime))
    .orderBy(asc(id));
}

export async function findLastTrackedRun(db: Db, name: DatasetName) {
  const [run] = await db.select(RUN_COLUMNS).from(runs).where(isTrackedRunOf(name)).orderBy(desc(id)).limit(1);
  return run;
}

export async function fillProvenance(tx: Db, name: DatasetName, rows: { readAt: Date; text: string }[]): Promise<void> {
  for (const { table, condition } of getProvenanceRows(name)) {
    await tx.rows(sql`
      update ${table} set provenance = text from ${bindRows(rows, `"readAt" timestamptz, text text`)}
      where ${condition} and provenance is null and read_at = "readAt"`);
  }
}

export async function saveRowIdentity(db: Db, id: string, definition: RowIdentity): Promise<void> {
  await db.insert(rowIdentities).values({ id, definition }).onConflictDoNothing();
}

export async function selectRowIdentities(db: Db, ids: string[]) {
  return ids.length === 0
    ? []
    : db.select().from(rowIdentities).where(inArray(rowIdentities.id, ids)).orderBy(rowIdentities.id);
}
