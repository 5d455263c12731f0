// Inserts rows of `anomalies`, with the openings that record when and by which run they were opened.
import { sql } from "drizzle-orm";
import type { Stream } from "../../lib/stream.ts";
import { buildAnomalyId } from "../../model/anomaly-identity.ts";
import type { FindingTemplate } from "../../model/finding-template.ts";
import type { CopyValue } from "../copy.ts";
import { createDb, type Db } from "../db.ts";
import { anomalies, NO_OWNER, OPENING_BITS } from "../schema/anomalies.ts";
import type { NewAnomaly, RunCause } from "./rows.ts";
import { bindRows, bindTime, splitIntoBatches } from "./sql.ts";
import { deleteStagedAnomalies, publishOpenings, stageOpenings } from "./staging.ts";
import { encodeFinding } from "./stored-finding.ts";
import { saveTemplates } from "./templates.ts";

const OPENING_SIZE = 2 ** OPENING_BITS;

const MIN_STAGED_ROWS = 2000;
/** The embedded store writes this many rows in about 30 ms. */
const STAGED_BATCH_ROWS = 500;
const ANALYZE_THRESHOLD_ROWS = 50_000;

/** Allocates the id of an opening. */
export const nextOpeningId = sql.raw("nextval('anomaly_openings_id_seq')");

export interface NewAnomalies {
  /** The number of anomalies of each run. Those of one run are adjacent in `batches`. */
  counts: number[];
  batches: Stream<NewAnomaly[]>;
}

const NEW_COLUMNS = [
  ...[
    "id",
    "seq",
    "status",
    "severity",
    "owner",
    "awaited_owner",
    "sighting",
    "first_seen_at",
    "last_seen_at",
    "read_at",
  ],
  ...["fingerprint", "template_id", "finding", "marks", "row_subjects", "key_terms", "key_texts", "key_pairs"],
];

/** After a bulk load, plans that were prepared while the table was small would scan it once for each batch. */
async function refreshStatistics(db: Db, addedCount: number): Promise<void> {
  if (addedCount >= ANALYZE_THRESHOLD_ROWS) await db.raw("analyze (skip_locked) anomalies (id, status)");
}

async function allocateOpenings(db: Db, counts: number[]): Promise<number[]> {
  const openingCount = counts.reduce((total, count) => total + Math.ceil(count / OPENING_SIZE), 0);
  const rows = await db.rows<{ id: number }>(
    sql`select ${nextOpeningId} as id from generate_series(1, ${openingCount}::integer) order by 1`,
  );
  return rows.map(({ id }) => id);
}

/** Writes the rows that `buildRows` yields for the allocated openings. `db` is `tx`, or the store while `tx` is suspended. */
async function writeRows(
  tx: Db,
  db: Db,
  counts: number[],
  buildRows: (openingIds: number[]) => AsyncIterable<CopyValue[][]>,
) {
  const ids = await allocateOpenings(db, counts);
  if (db === tx) {
    const flatten = async function* () {
      for await (const rows of buildRows(ids)) yield* rows;
    };
    await tx.copy(anomalies, NEW_COLUMNS, flatten());
  } else {
    tx.scheduler?.onRollback((store) => deleteStagedAnomalies(createDb(store), ids));
    await stageOpenings(db, ids);
    for await (const rows of buildRows(ids))
      for (const batch of splitIntoBatches(rows, STAGED_BATCH_ROWS)) await db.copy(anomalies, NEW_COLUMNS, batch);
  }
  return db === tx ? [] : ids;
}

export async function copyAnomalies(
  tx: Db,
  { counts, batches }: NewAnomalies,
  { commitId, at }: { commitId: string; at: Date },
  onRow: (id: string, newAnomaly: NewAnomaly) => void,
): Promise<void> {
  const openings: { id: number; run: RunCause | undefined; series: Set<string>; count: number }[] = [];
  const templates = new Map<string, FindingTemplate>();
  const time = at.toISOString();
  const buildRow = (newAnomaly: NewAnomaly, openingIds: number[]) => {
    const { series, route, record, run } = newAnomaly;
    let opening = openings.at(-1);
    if (!opening || opening.run !== run || opening.count === OPENING_SIZE) {
      opening = { id: openingIds[openings.length] as number, run, series: new Set(), count: 0 };
      openings.push(opening);
    }
    opening.series.add(series);
    const seq = opening.id * OPENING_SIZE + opening.count++;
    const id = buildAnomalyId(series, record.subject);
    onRow(id, newAnomaly);
    const { fingerprint, templateId, finding, marks, rowSubjects, keyTerms, keyTexts, keyPairs } = encodeFinding(
      record,
      templates,
    );
    // The run's sighting has the times at which it saw and read the anomaly.
    const ownTime = run ? null : time;
    // biome-ignore format: laid out like NEW_COLUMNS
    return [
      id, seq, "open", record.severity, route.owner ?? NO_OWNER, route.awaitedOwner, run?.sighting, time, ownTime, ownTime,
      fingerprint, templateId, finding, marks, rowSubjects, keyTerms, keyTexts, keyPairs,
    ];
  };
  async function* buildRows(openingIds: number[]) {
    for await (const newAnomalies of batches) yield newAnomalies.map((newAnomaly) => buildRow(newAnomaly, openingIds));
  }
  const addedCount = counts.reduce((total, count) => total + count, 0);
  const write = async (db: Db) => {
    const ids = await writeRows(tx, db, counts, buildRows);
    await refreshStatistics(db, addedCount);
    return ids;
  };
  const stagedIds = await (addedCount >= MIN_STAGED_ROWS ? tx.interleave(write) : write(tx));
  if (stagedIds.length > 0) await publishOpenings(tx, stagedIds);
  const rows = openings.map(({ id, run, series, count }) => ({ id, runId: run?.id, series: [...series], count }));
  await Promise.all([
    saveTemplates(tx, templates.values()),
    tx.rows(sql`
      insert into anomaly_openings (id, run_id, series, count, commit_id, at)
      select *, ${commitId}::uuid, ${bindTime(at)} from ${bindRows(rows, `id bigint, "runId" uuid, series text[], count integer`)}`),
  ]);
}
