import { and, asc, eq, gt, inArray, isNotNull, isNull, lte, or, type SQL, sql } from "drizzle-orm";
import { findingRunId, seriesId } from "./anomalies/sql.ts";
import { isPublished } from "./anomalies/staging.ts";
import { type FindingColumns, findingColumns } from "./anomalies/stored-finding.ts";
import { buildReplaceAllColumns, type Db } from "./db.ts";
import { schedules } from "./schema/jobs.ts";
import { digests } from "./schema/notify.ts";
import { findingChunks, runs } from "./schema/runs.ts";
import { redactions, runInputs } from "./schema/sensitivity.ts";
import { claimSetting } from "./settings.ts";

export type RunInputRow = typeof runInputs.$inferSelect;
export type RedactionRow = typeof redactions.$inferSelect;
type RedactionKey = Pick<RedactionRow, "ruleset" | "dataset" | "label">;

const hasKey = ({ ruleset, dataset, label }: RedactionKey) =>
  and(eq(redactions.ruleset, ruleset), eq(redactions.dataset, dataset), eq(redactions.label, label));

/** Records, once for a store, the inputs of runs that were stored before `run_inputs` existed. */
export function backfillRunInputs(db: Db): Promise<void> {
  return db.transaction(async (tx) => {
    if (!(await claimSetting(tx, "run inputs backfilled", "true"))) return;
    await tx.rows(sql`
      insert into run_inputs (id, ruleset, dataset, version, sources, mapping, is_tracked, masked_labels)
      select md5(found::text), ruleset, dataset, json_build_object('number', version, 'uses', uses::json),
        case when source is null then '{}'::json else json_build_object('data', source::json) end,
        coalesce(mapping, '{}')::json, is_tracked, '[]'::json
      from (
        select ruleset, dataset, version, max(uses::text) as uses, options ->> 'source' as source,
          options ->> 'mapping' as mapping, bool_or(tracking is not null) as is_tracked
        from runs where status = 'succeeded'
        group by ruleset, dataset, version, uses ->> 'rulesets', uses ->> 'templates', source, mapping
      ) found on conflict do nothing`);
  });
}

/** Returns whether the row is new. */
export async function insertRunInput(db: Db, row: RunInputRow): Promise<boolean> {
  return (await db.insert(runInputs).values(row).onConflictDoNothing().returning({ id: runInputs.id })).length > 0;
}

/** Those of `rulesets`, and with `includeSources` all others that read a source. */
export function selectRunInputs(db: Db, rulesets: string[], includeSources: boolean): Promise<RunInputRow[]> {
  const readsSource = includeSources ? sql`${runInputs.sources}::text <> '{}'` : undefined;
  return db
    .select()
    .from(runInputs)
    .where(or(inArray(runInputs.ruleset, rulesets), readsSource))
    .orderBy(asc(runInputs.id));
}

export function selectScheduleDefinitions(db: Db, rulesets: string[]) {
  return db.select({ definition: schedules.definition }).from(schedules).where(inArray(schedules.ruleset, rulesets));
}

export function selectRedactions(db: Db): Promise<RedactionRow[]> {
  return db.select().from(redactions);
}

/** SQL for a JSON array of the redactions that still apply to the series `s`, or NULL. */
export const pendingRedactionsOfSeries: SQL = sql`(
  select json_agg(json_build_object('labels', labels, 'params', params, 'messages', messages, 'lastRunId', last_run_id))
  from redactions r where r.ruleset = s.ruleset and r.dataset = s.dataset and r.erased_at is null)`;

export async function saveRedaction(tx: Db, row: RedactionRow): Promise<void> {
  const target = [redactions.ruleset, redactions.dataset, redactions.label];
  await tx
    .insert(redactions)
    .values(row)
    .onConflictDoUpdate({ target, set: buildReplaceAllColumns(redactions) });
}

export async function deleteRedaction(tx: Db, key: RedactionKey): Promise<void> {
  await tx.delete(redactions).where(hasKey(key));
}

/** The Slack messages that list anomalies of the rulesets. */
export async function selectPostedDigestIds(db: Db, rulesets: string[]): Promise<string[]> {
  const mentions = or(
    ...rulesets.map((ruleset) => sql`strpos(${digests.groups}::text, ${`"ruleset":${JSON.stringify(ruleset)}`}) > 0`),
  );
  const rows = await db
    .select({ id: digests.id })
    .from(digests)
    .where(and(sql`${digests.ts} is not null`, mentions));
  return rows.map(({ id }) => id);
}

/** Locks one redaction that was marked by `markedBy` and is not yet erased. Other workers skip it. */
export async function lockDueRedaction(tx: Db, markedBy: Date): Promise<RedactionRow | undefined> {
  const isDue = and(isNull(redactions.erasedAt), lte(redactions.markedAt, markedBy));
  const [row] = await tx.select().from(redactions).where(isDue).limit(1).for("update", { skipLocked: true });
  return row;
}

export function lockAnomalyBatch(tx: Db, { ruleset, dataset }: RedactionKey, afterId: string, limit: number) {
  return tx.rows<FindingColumns & { id: string; runId: string | null; rule: string }>(sql`
    select a.id, ${findingColumns}, ${findingRunId} as "runId", s.rule
    from anomalies a join anomaly_series s on s.id = ${seriesId}
    where s.ruleset = ${ruleset} and s.dataset = ${dataset} and a.id > ${afterId}::uuid and ${isPublished}
    order by a.id limit ${limit} for update of a`);
}

/** Locks the dataset's first run after `afterId` that predates the redaction, or may have copied earlier measures. */
export async function lockRunAfter(tx: Db, { ruleset, dataset, lastRunId }: RedactionRow, afterId: string) {
  const { id, summary, rowVerdicts, measures, failedMeasures } = runs;
  const [run] = await tx
    .select({ id, summary, rowVerdicts, measures, failedMeasures })
    .from(runs)
    .where(
      and(
        eq(runs.ruleset, ruleset),
        eq(runs.dataset, dataset),
        gt(id, afterId),
        or(lte(id, lastRunId), isNotNull(measures)),
      ),
    )
    .orderBy(asc(id))
    .limit(1)
    .for("update");
  return run;
}

export async function updateRunValues(
  tx: Db,
  { id, ...values }: Partial<typeof runs.$inferSelect> & { id: string },
): Promise<void> {
  await tx.update(runs).set(values).where(eq(runs.id, id));
}

export async function lockChunkAfter(tx: Db, runId: string, start: number) {
  const [chunk] = await tx
    .select()
    .from(findingChunks)
    .where(and(eq(findingChunks.runId, runId), gt(findingChunks.start, start)))
    .orderBy(asc(findingChunks.start))
    .limit(1)
    .for("update");
  return chunk;
}

export async function replaceChunk(tx: Db, { runId, start, bytes }: typeof findingChunks.$inferSelect): Promise<void> {
  await tx
    .update(findingChunks)
    .set({ bytes })
    .where(and(eq(findingChunks.runId, runId), eq(findingChunks.start, start)));
}
