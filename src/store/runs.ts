import { and, desc, eq, getTableColumns, gte, inArray, lt, lte, sql } from "drizzle-orm";
import { toSnakeCase } from "drizzle-orm/casing";
import type { FindingChunk } from "../model/finding-chunks.ts";
import type { RowVerdict, Verdict } from "../model/run-result.ts";
import type { PastState } from "./anomalies/events.ts";
import { bindRows, splitIntoBatches } from "./anomalies/sql.ts";
import type { Db } from "./db.ts";
import { isWithinPageBytes } from "./page-bytes.ts";
import { findingChunks, type RunStatus, runs } from "./schema/runs.ts";

type StoredRun = typeof runs.$inferSelect;

export type RunRow = Omit<StoredRun, "failedMeasures"> & Partial<Pick<StoredRun, "failedMeasures">>;
export type StoredChunk = Pick<FindingChunk, "bytes" | "count"> & {
  start: number;
  /** By id, the states that its run left its anomalies in. Only a small chunk that was just written has them. */
  states?: Map<string, PastState> | undefined;
};

export interface RunFilter {
  ruleset?: string | undefined;
  dataset?: string | undefined;
  status?: RunStatus | undefined;
  verdict?: Verdict | undefined;
  /** `since` and `before` apply to `createdAt`. */
  since?: Date | undefined;
  before?: Date | undefined;
}

const { rowVerdicts: _rowVerdicts, ...columnsWithoutVerdicts } = getTableColumns(runs);
const runColumns = { ...columnsWithoutVerdicts, rowVerdicts: sql<null>`null` };

const savedColumns = Object.entries(getTableColumns(runs)).map(([property, column]) => ({
  property: property as keyof RunRow,
  name: toSnakeCase(property),
  type: column.getSQLType(),
}));

/** A JSON column is sent as a string, because PostgreSQL's JSON functions reject a nested value that contains NUL. */
const SAVE_RUNS_SQL = `
  insert into runs (${savedColumns.map(({ name }) => name)})
  select ${savedColumns.map(({ type }, index) => `(run ->> ${index})::${type}`)} from jsonb_array_elements($1::text::jsonb) run
  on conflict (id) do update set ${savedColumns.map(({ name }) => `${name} = excluded.${name}`)}
  where runs.status in ('queued', 'running') returning id`;

const CHUNKS_PER_STATEMENT = 32;

export const hasEnded = ({ status }: Pick<RunRow, "status">): boolean => status !== "queued" && status !== "running";

/** Inserts each run, or updates it while it is unfinished. Returns false if one had ended, which is left unchanged. */
export async function saveRuns(db: Db, rows: RunRow[]): Promise<boolean> {
  const values = rows.map((run) =>
    savedColumns.map(({ property, type }) =>
      type === "json" && run[property] ? JSON.stringify(run[property]) : run[property],
    ),
  );
  return (await db.raw(SAVE_RUNS_SQL, [JSON.stringify(values)])).length === rows.length;
}

export const saveRun = (db: Db, run: RunRow): Promise<boolean> => saveRuns(db, [run]);

/** Blocks the cancellation of these runs until commit, or until a suspension. Returns the ids of those that have already ended. */
export async function lockRuns(tx: Db, ids: string[]): Promise<string[]> {
  const { id, status } = runs;
  const query = tx.select({ id, status }).from(runs).where(inArray(id, ids)).orderBy(id);
  // A row lock counts as a write, which would prevent a suspension.
  const rows = await (tx.scheduler ? query : query.for("update"));
  return rows.filter((row) => hasEnded(row)).map((row) => row.id);
}

export async function findRun(db: Db, id: string): Promise<RunRow | undefined> {
  const [run] = await db.select(runColumns).from(runs).where(eq(runs.id, id));
  return run;
}

export async function findRowVerdicts(db: Db, id: string): Promise<RowVerdict[] | undefined> {
  const [run] = await db.select({ rows: runs.rowVerdicts }).from(runs).where(eq(runs.id, id));
  return run?.rows ?? undefined;
}

export async function findRunByKey(db: Db, submittedBy: string, idempotencyKey: string): Promise<RunRow | undefined> {
  const [run] = await db
    .select()
    .from(runs)
    .where(and(eq(runs.submittedBy, submittedBy), eq(runs.idempotencyKey, idempotencyKey)));
  return run;
}

/** Returns the newest run first. */
export function selectRuns(
  db: Db,
  filter: RunFilter & { rulesets: string[] | null; submittedBy: string | undefined; belowId: string | undefined },
  limit: number,
): Promise<RunRow[]> {
  const conditions = and(
    filter.ruleset === undefined ? undefined : eq(runs.ruleset, filter.ruleset),
    filter.dataset === undefined ? undefined : eq(runs.dataset, filter.dataset),
    filter.status && eq(runs.status, filter.status),
    filter.verdict && eq(runs.verdict, filter.verdict),
    filter.since && gte(runs.createdAt, filter.since),
    filter.before && lt(runs.createdAt, filter.before),
    filter.rulesets ? inArray(runs.ruleset, filter.rulesets) : undefined,
    filter.submittedBy === undefined ? undefined : eq(runs.submittedBy, filter.submittedBy),
    filter.belowId === undefined ? undefined : lt(runs.id, filter.belowId),
  );
  const candidates = db
    .select({ id: runs.id, summary: runs.summary })
    .from(runs)
    .where(conditions)
    .orderBy(desc(runs.id))
    .limit(limit);
  const sized = sql`select id, ${isWithinPageBytes(sql`summary::text`, sql`id desc`)} as fits from (${candidates}) candidates`;
  return db
    .select(runColumns)
    .from(runs)
    .where(sql`${runs.id} in (select id from (${sized}) sized where fits)`)
    .orderBy(desc(runs.id));
}

export function numberChunks(chunks: FindingChunk[]): StoredChunk[] {
  let end = 0;
  return chunks.map(({ bytes, count }) => {
    end += count;
    return { bytes, count, start: end - count };
  });
}

export async function insertChunks(db: Db, chunks: (StoredChunk & { runId: string })[]): Promise<void> {
  for (const batch of splitIntoBatches(chunks, CHUNKS_PER_STATEMENT)) {
    const rows = batch.map(({ runId, start, count, bytes }, index) => ({
      index,
      runId,
      start,
      count,
      size: bytes.length,
    }));
    await db.rows(sql`
      insert into finding_chunks (run_id, start, count, bytes)
      select "runId", start, count,
        substring(${Buffer.concat(batch.map(({ bytes }) => bytes))}::bytea, (sum(size) over (order by index) - size + 1)::integer, size)
      from ${bindRows(rows, `index integer, "runId" uuid, start bigint, count integer, size integer`)}`);
  }
}

/** The chunk that contains the finding with this index. */
export async function findChunk(db: Db, runId: string, findingIndex: number): Promise<StoredChunk | undefined> {
  const [chunk] = await db
    .select()
    .from(findingChunks)
    .where(and(eq(findingChunks.runId, runId), lte(findingChunks.start, findingIndex)))
    .orderBy(desc(findingChunks.start))
    .limit(1);
  return chunk;
}
