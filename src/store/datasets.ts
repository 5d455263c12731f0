// Maps each source to the dataset that its runs belong to.
import { and, desc, eq, isNotNull, sql } from "drizzle-orm";
import type { SourceReference } from "../model/table.ts";
import type { Db } from "./db.ts";
import type { RunRow } from "./runs.ts";
import { sourceDatasets } from "./schema/datasets.ts";
import { runs } from "./schema/runs.ts";

export type SourceDataset = typeof sourceDatasets.$inferSelect;

const MAX_UNREGISTERED_RUNS = 200;

export async function findSourceDataset(db: Db, ruleset: string, sourceHash: string): Promise<string | undefined> {
  const [row] = await db
    .select()
    .from(sourceDatasets)
    .where(and(eq(sourceDatasets.ruleset, ruleset), eq(sourceDatasets.sourceHash, sourceHash)));
  return row?.dataset;
}

export async function isDatasetRegistered(db: Db, ruleset: string, dataset: string): Promise<boolean> {
  const rows = await db
    .select()
    .from(sourceDatasets)
    .where(and(eq(sourceDatasets.ruleset, ruleset), eq(sourceDatasets.dataset, dataset)))
    .limit(1);
  return rows.length > 0;
}

/** Holds an advisory lock until commit, so that two first runs cannot register one source or one name twice. */
export async function lockSourceDatasets(tx: Db, ruleset: string): Promise<void> {
  await tx.rows(sql`select pg_advisory_xact_lock(hashtextextended(${`source datasets ${ruleset}`}, 0))`);
}

export async function insertSourceDataset(tx: Db, row: SourceDataset): Promise<void> {
  await tx.insert(sourceDatasets).values(row);
}

export async function hasRunInDataset(
  db: Db,
  run: Pick<RunRow, "ruleset" | "dataset" | "submittedBy">,
): Promise<boolean> {
  const rows = await db
    .select({ id: runs.id })
    .from(runs)
    .where(and(eq(runs.ruleset, run.ruleset), eq(runs.dataset, run.dataset), eq(runs.submittedBy, run.submittedBy)))
    .limit(1);
  return rows.length > 0;
}

/**
 * Tracked runs that may have read `source` before datasets were registered, newest first. Their summaries have no
 * `inputScope`. The JSON is searched as text, because PostgreSQL's JSON operators refuse a document that holds a NUL.
 */
export function selectUnregisteredRuns(db: Db, ruleset: string, source: SourceReference) {
  const { dataset, submittedBy, options, summary } = runs;
  const location = JSON.stringify(source.table ?? source.path ?? source.query);
  const isCandidate = sql`strpos(${options}::text, ${location}) > 0 and strpos(${summary}::text, '"inputScope":') = 0`;
  return db
    .select({ dataset, submittedBy, options, summary })
    .from(runs)
    .where(and(eq(runs.ruleset, ruleset), isNotNull(runs.tracking), isCandidate))
    .orderBy(desc(runs.id))
    .limit(MAX_UNREGISTERED_RUNS);
}
