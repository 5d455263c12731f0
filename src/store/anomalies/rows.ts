// Locks and updates rows of `anomalies`.
import { sql } from "drizzle-orm";
import type { Route, State } from "../../model/anomaly.ts";
import { type FindingRecord, toTextRecord } from "../../model/finding-record.ts";
import type { Details } from "../../model/finding-text.ts";
import type { Db } from "../db.ts";
import { bindList, bindRows, lastProvenance, lastReadAt, lastSeenAt, seriesId, toBigintText } from "./sql.ts";
import { ENCODED_FINDING_SHAPE, encodeFinding, type StoredTemplate } from "./stored-finding.ts";
import { saveTemplates } from "./templates.ts";

export interface LockedAnomaly {
  id: string;
  series: string;
  state: State;
  revision: number;
  commitId: string | null;
  firstSeenAt: Date;
  reopenedAt: Date | null;
  resolvedAt: Date | null;
  lastSeenAt: Date;
  /** When the last run that found or resolved it read its data. */
  readAt: Date;
  sighting: string | null;
}

/** The run that causes a change. */
export interface RunCause {
  id: string;
  /** When it read its data. */
  readAt: Date;
  provenance: string;
  /** The id of the sightings that it starts. */
  sighting: string;
}

/** The low half of a run's id is random. */
export const toSightingId = (runId: string): string => toBigintText(runId.slice(-17).replace("-", ""));

export interface NewAnomaly {
  record: FindingRecord;
  series: string;
  route: Route;
  /** Absent for an anomaly that is raised outside any run. */
  run?: RunCause | undefined;
}

/** Waits for any transaction that is changing the anomalies, and returns their committed state. */
export async function lockAnomalies(tx: Db, ids: string[]): Promise<LockedAnomaly[]> {
  type Row = Omit<LockedAnomaly, "state"> & Omit<State, "snoozedUntil"> & { until: Date | null };
  const rows = await tx.rows<Row>(sql`
    select id, ${seriesId} as series, sighting::text, first_seen_at as "firstSeenAt", reopened_at as "reopenedAt",
      resolved_at as "resolvedAt", ${lastSeenAt} as "lastSeenAt", ${lastReadAt} as "readAt",
      status, snoozed_until as until, severity, nullif(owner, '') as owner, awaited_owner as "awaitedOwner", assigned, undo,
      retained_decision as "retainedDecision", revision, commit_id as "commitId"
    from anomalies a where id = any(${bindList(ids, "uuid")}) order by id for update`);
  return rows.map(({ status, until, severity, owner, awaitedOwner, assigned, undo, retainedDecision, ...anomaly }) => ({
    ...anomaly,
    state: {
      status,
      snoozedUntil: until?.toISOString() ?? null,
      severity,
      owner,
      awaitedOwner,
      assigned,
      undo,
      retainedDecision,
    },
  }));
}

/** A finding that replaces an anomaly's stored one. Without `runId`, the anomaly keeps the run of its old finding. */
export interface ReplacedFinding {
  record: FindingRecord;
  runId?: string | undefined;
}

const SET_FINDING =
  sql.raw(`fingerprint = given.fingerprint, template_id = "templateId", finding = given.finding, marks = given.marks,
  key_terms = "keyTerms", key_texts = "keyTexts", key_pairs = "keyPairs"`);

const SET_STATE = sql.raw(`status = given.status, snoozed_until = "snoozedUntil", severity = given.severity,
  owner = coalesce(given.owner, ''), awaited_owner = "awaitedOwner", assigned = given.assigned, undo = given.undo,
  retained_decision = "retainedDecision", revision = given.revision, commit_id = "commitId", reopened_at = "reopenedAt",
  resolved_at = "resolvedAt", last_seen_at = "lastSeenAt", read_at = "readAt", sighting = given.sighting`);

const STATE_SHAPE = `id uuid, status text, "snoozedUntil" timestamptz, severity text, owner text, "awaitedOwner" text,
  assigned boolean, undo json, "reopenedAt" timestamptz, "resolvedAt" timestamptz, "lastSeenAt" timestamptz,
  "readAt" timestamptz, sighting bigint, "retainedDecision" json, revision integer, "commitId" uuid`;

/** Omits nulls, and the times that the anomaly's sighting holds. */
function encodeState({
  id,
  state,
  revision,
  commitId,
  reopenedAt,
  resolvedAt,
  lastSeenAt,
  readAt,
  sighting,
}: LockedAnomaly) {
  const row: Record<string, unknown> = { id, revision };
  const fields = { ...state, commitId, reopenedAt, resolvedAt, sighting, ...(!sighting && { lastSeenAt, readAt }) };
  for (const [name, value] of Object.entries(fields)) if (value !== null) row[name] = value;
  return row;
}

export async function updateAnomalies(
  tx: Db,
  changed: { anomaly: LockedAnomaly; replacement: ReplacedFinding | undefined }[],
): Promise<void> {
  const states = changed.flatMap(({ anomaly, replacement }) => (replacement ? [] : [encodeState(anomaly)]));
  if (states.length > 0)
    await tx.rows(sql`update anomalies a set ${SET_STATE} from ${bindRows(states, STATE_SHAPE)} where a.id = given.id`);
  const templates = new Map<string, StoredTemplate>();
  const rows = changed.flatMap(({ anomaly, replacement }) =>
    replacement
      ? { ...encodeState(anomaly), ...encodeFinding(replacement.record, templates), runId: replacement.runId }
      : [],
  );
  if (rows.length === 0) return;
  await saveTemplates(tx, templates.values());
  await tx.rows(sql`
    update anomalies a set ${SET_STATE}, ${SET_FINDING}, row_subjects = "rowSubjects", run_id = coalesce("runId", run_id)
    from ${bindRows(rows, `${STATE_SHAPE}, ${ENCODED_FINDING_SHAPE}, "runId" uuid`)} where a.id = given.id`);
}

/**
 * Replaces findings, by anomaly id, with formatted text. Their fingerprints become 0, so the next run that finds
 * them writes them again, with no event unless their marks differ.
 */
export async function replaceFindings(tx: Db, findings: Map<string, Details & { rule: string }>): Promise<void> {
  const rows = Array.from(findings, ([id, finding]) => {
    const record = toTextRecord({ ...finding, subject: "", severity: "error", owner: null });
    return { ...encodeFinding(record, new Map()), id, fingerprint: 0 };
  });
  await tx.rows(sql`
    with replaced as (
      update anomalies a set ${SET_FINDING} from ${bindRows(rows, `id uuid, ${ENCODED_FINDING_SHAPE}`)} where a.id = given.id
      returning ${seriesId} as series, a.sighting
    )
    update anomaly_sightings set digest = null where digest is not null and (series, id) in (select * from replaced)`);
}

/** Returns the number of anomalies in each move. One whose `target` is null keeps the times of its old sighting. */
export function moveToSightings(tx: Db, moves: { id: string; target: string | null }[]) {
  return tx.rows<{ series: string; source: string | null; target: string | null; count: number }>(sql`
    with old as (
      select id, sighting, ${lastSeenAt} as seen_at, ${lastReadAt} as read_at, ${lastProvenance} as provenance from anomalies a
      where id = any(${bindList(
        moves.map(({ id }) => id),
        "uuid",
      )}) and status <> 'resolved' order by id for update
    ), moved as (
      update anomalies a set sighting = given.target, last_seen_at = old.seen_at, read_at = old.read_at,
        provenance = old.provenance
      from old join ${bindRows(moves, "id uuid, target bigint")} using (id) where a.id = old.id
      returning ${seriesId} as series, old.sighting::text as source, given.target::text
    )
    select series, source, target, count(*) as count from moved group by 1, 2, 3`);
}
