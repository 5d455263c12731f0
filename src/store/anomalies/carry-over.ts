// Moves anomalies to new ids. Their data has not changed, so nothing is written to the outbox.

import { getTableColumns, type SQL, sql } from "drizzle-orm";
import { toSnakeCase } from "drizzle-orm/casing";
import { quoteIdentifier } from "../../lib/quote.ts";
import { buildAnomalyId, getAnomalySubject } from "../../model/anomaly-identity.ts";
import { type CarryOverPlan, getEvictedSubject, type Move, type StoredAnomaly } from "../../model/carry-over.ts";
import { parseProvenance } from "../../model/provenance.ts";
import type { ResolutionReason } from "../../model/resolution-reasons.ts";
import type { Db } from "../db.ts";
import { anomalies, OPENING_BITS } from "../schema/anomalies.ts";
import { selectStoredFindings } from "./comparison.ts";
import { nextOpeningId } from "./new-rows.ts";
import { RollupWriter } from "./rollup-writer.ts";
import { lockAnomalies } from "./rows.ts";
import {
  bindList,
  bindRows,
  bindTime,
  lastProvenance,
  lastReadAt,
  lastSeenAt,
  openingId,
  seriesId,
  splitIntoBatches,
} from "./sql.ts";
import { type FindingColumns, findingColumns, formatStoredFinding } from "./stored-finding.ts";
import { SYSTEM_ACTOR } from "./writer.ts";

export interface CarryOverCause {
  runId: string;
  at: Date;
  reason: Extract<ResolutionReason, "key_changed" | "rule_removed">;
}

export async function selectStoredAnomalies(db: Db, ids: string[]): Promise<Map<string, StoredAnomaly>> {
  type Row = Pick<StoredAnomaly, "id" | "series" | "status" | "assigned"> &
    FindingColumns & { provenance: string | null };
  const stored = new Map<string, StoredAnomaly>();
  for (const batch of splitIntoBatches(ids)) {
    const rows = await db.rows<Row>(sql`
      select id, ${seriesId} as series, status, assigned, ${findingColumns}, ${lastProvenance} as provenance
      from anomalies a where id = any(${bindList(batch, "uuid")})`);
    for (const row of rows) {
      const { id, series, status, assigned, provenance } = row;
      const { marks, key } = formatStoredFinding(row);
      stored.set(id, {
        ...{ id, series, status, assigned },
        subject: getAnomalySubject(id),
        marks,
        keyColumns: Object.keys(key),
        identityId: parseProvenance(provenance).identityId,
      });
    }
  }
  return stored;
}

interface IdChange {
  oldId: string;
  newId: string;
  newSeries: string;
  newSubject: string;
}

const toIdChange = (oldId: string, { series, subject }: Pick<Move, "series" | "subject">): IdChange => ({
  oldId,
  newId: buildAnomalyId(series, subject),
  newSeries: series,
  newSubject: subject,
});

const buildChangesTable = (changes: IdChange[]): SQL =>
  bindRows(changes, `"oldId" uuid, "newId" uuid, "newSeries" text`);

/** Events keep their ids, because a notice records the last event that its recipient was notified of. */
async function moveHistory(tx: Db, changes: IdChange[]): Promise<void> {
  for (const table of [sql`anomaly_events`, sql`notices`]) {
    await tx.rows(
      sql`update ${table} set anomaly_id = "newId" from ${buildChangesTable(changes)} where anomaly_id = "oldId"`,
    );
  }
}

async function changeIds(tx: Db, changes: IdChange[]): Promise<void> {
  await tx.rows(sql`update anomalies set id = "newId" from ${buildChangesTable(changes)} where id = "oldId"`);
  await moveHistory(tx, changes);
}

/** Formatted text includes its marks. */
async function replaceMarks(tx: Db, remarked: CarryOverPlan["remarked"]): Promise<void> {
  const marksById = new Map(remarked.map(({ anomaly, marks }) => [anomaly.id, marks]));
  const rows = (await selectStoredFindings(tx, [...marksById.keys()])).map(({ id, finding, templateJson }) => {
    const marks = marksById.get(id) as string[];
    return templateJson
      ? { id, finding, marks: `\\x${marks.join("")}` }
      : { id, finding: JSON.stringify({ ...JSON.parse(finding), marks }) };
  });
  await tx.rows(sql`
    update anomalies a set finding = given.finding, marks = given.marks
    from ${bindRows(rows, "id uuid, finding text, marks bytea")} where a.id = given.id`);
}

/** Copies every column, so that one which is added later is carried too. Each opening is copied with them. */
async function copyToNewIds(tx: Db, changes: IdChange[]): Promise<void> {
  const overrides: Partial<Record<string, SQL>> = {
    id: sql`"newId"`,
    seq: sql`a.seq + ((copies.id - copies.original) << ${sql.raw(String(OPENING_BITS))})`,
    ...{ sighting: sql`null`, lastSeenAt, readAt: lastReadAt, provenance: lastProvenance },
  };
  const names = Object.keys(getTableColumns(anomalies));
  const getColumn = (name: string) => sql.raw(quoteIdentifier(toSnakeCase(name)));
  const values = names.map((name) => overrides[name] ?? sql`a.${getColumn(name)}`);
  await tx.rows(sql`
    with carried as (select * from anomalies a join ${buildChangesTable(changes)} on a.id = "oldId"), copies as (
      select ${nextOpeningId} as id, original, series
      from (select ${openingId} as original, array_agg(distinct "newSeries") as series from carried a group by 1 order by 1) originals
    ), openings as (
      insert into anomaly_openings (id, run_id, commit_id, at, series, count)
      select copies.id, run_id, commit_id, at, copies.series, 0 from copies join anomaly_openings o on o.id = copies.original
    )
    insert into anomalies (${sql.join(names.map(getColumn), sql`, `)})
    select ${sql.join(values, sql`, `)} from carried a join copies on copies.original = ${openingId}`);
}

/** Resolves each `oldId`, with a note that names its `newId`. */
async function closePredecessors(tx: Db, changes: IdChange[], { runId, at, reason }: CarryOverCause): Promise<void> {
  await tx.rows(sql`
    with closed as materialized (
      select a.id, a.status, a.snoozed_until, nullif(a.owner, '') as owner, "newId", gen_random_uuid() as note_id
      from anomalies a join ${buildChangesTable(changes)} on a.id = "oldId"
    ), notes as (
      insert into anomaly_notes (id, text) select note_id, 'It continues as anomaly ' || "newId" || '.' from closed
    )
    insert into anomaly_events (anomaly_id, type, at, actor_id, actor, run_id, reason, note_id, status, owner,
      status_before, snoozed_until_before, owner_before)
    select id, 'resolved', ${bindTime(at)}, ${SYSTEM_ACTOR.id}, ${SYSTEM_ACTOR.name}, ${runId}::uuid, ${reason}, note_id, 'resolved', owner,
      status, snoozed_until, owner from closed`);
  await tx.rows(sql`
    update anomalies a set status = 'resolved', snoozed_until = null, undo = null, assigned = false, revision = revision + 1,
      resolved_at = ${bindTime(at)}, last_seen_at = ${lastSeenAt}, read_at = ${lastReadAt}, sighting = null
    from ${buildChangesTable(changes)} where a.id = "oldId"`);
}

/** Requires the dataset's exclusive lock. It writes the rollups immediately, so that the run's comparison reads them. */
export async function applyCarryOver(tx: Db, plan: CarryOverPlan, cause: CarryOverCause): Promise<void> {
  const { at, runId } = cause;
  const rollups = new RollupWriter();
  const lockAndCount = async (changes: IdChange[], isCarried: boolean) => {
    const newSeries = new Map(changes.map((change) => [change.oldId, change.newSeries]));
    for (const { id, series, state, firstSeenAt, sighting } of await lockAnomalies(tx, [...newSeries.keys()])) {
      rollups.addCount(at, series, state, firstSeenAt, -1);
      rollups.addCount(at, series, { ...state, status: "resolved" }, firstSeenAt, 1);
      if (isCarried) rollups.addCount(at, newSeries.get(id) as string, state, firstSeenAt, 1);
      if (sighting) rollups.getSighting(series, sighting).size -= 1;
    }
  };

  for (const batch of splitIntoBatches(plan.remarked)) await replaceMarks(tx, batch);
  const evictions = new Map(plan.evicted.map((move) => [move.anomaly.id, toIdChange(move.anomaly.id, move)]));
  for (const changes of splitIntoBatches([...evictions.values()])) {
    // An eviction under an earlier change of the same key may hold the id.
    const earlier = changes.map(({ newId, newSeries, newSubject }) =>
      toIdChange(newId, { series: newSeries, subject: getEvictedSubject(newSubject, runId) }),
    );
    await changeIds(tx, earlier);
    await changeIds(tx, changes);
  }
  const getCurrentId = ({ id }: StoredAnomaly) => evictions.get(id)?.newId ?? id;
  for (const changes of splitIntoBatches(plan.replaced.map((anomaly) => toIdChange(getCurrentId(anomaly), anomaly)))) {
    await lockAndCount(changes, false);
    await closePredecessors(tx, changes, cause);
  }
  for (const changes of splitIntoBatches(plan.carried.map((move) => toIdChange(getCurrentId(move.anomaly), move)))) {
    await lockAndCount(changes, true);
    await copyToNewIds(tx, changes);
    await moveHistory(tx, changes);
    await closePredecessors(tx, changes, cause);
  }
  await rollups.write(tx);
}
