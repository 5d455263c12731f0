// Erases from the store the values of columns that have been marked sensitive for a week.

import { redactFinding, redactMeasures, redactRowVerdicts, redactSummary } from "../../anomalies/redaction.ts";
import { addUtcDays } from "../../model/anomaly-filter.ts";
import { packChunk, unpackFindings } from "../../model/finding-chunks.ts";
import { retryOnWriteConflict } from "../../store/anomalies/locks.ts";
import { replaceFindings } from "../../store/anomalies/rows.ts";
import { formatStoredFinding } from "../../store/anomalies/stored-finding.ts";
import { deleteUnreferencedTemplates } from "../../store/anomalies/templates.ts";
import type { Db } from "../../store/db.ts";
import { deleteMonitorSeries } from "../../store/monitors.ts";
import {
  lockAnomalyBatch,
  lockChunkAfter,
  lockDueRedaction,
  lockRunAfter,
  type RedactionRow,
  replaceChunk,
  saveRedaction,
  updateRunValues,
} from "../../store/sensitivity.ts";
import type { Context } from "../context.ts";
import { syncRedactions } from "./redactions.ts";

/** Until then, withdrawing the mark shows the values again. */
const GRACE_PERIOD_DAYS = 7;
const ANOMALIES_PER_BATCH = 500;
const NIL_UUID = "00000000-0000-0000-0000-000000000000";

type Cursor = RedactionRow["cursor"];

async function eraseAnomalyBatch(tx: Db, redaction: RedactionRow, afterId: string): Promise<Cursor> {
  const batch = await lockAnomalyBatch(tx, redaction, afterId, ANOMALIES_PER_BATCH);
  const changed = batch.flatMap((row) => {
    const stored = formatStoredFinding(row);
    const redacted = redactFinding(stored, row, [redaction]);
    return redacted === stored ? [] : [[row.id, { ...redacted, rule: row.rule }] as const];
  });
  await replaceFindings(tx, new Map(changed));
  const last = batch.at(-1);
  if (last) return { anomalyId: last.id };
  // A template can hold the value of a parameter, or an explanation of a cell.
  await deleteUnreferencedTemplates(tx);
  return { runId: NIL_UUID, start: -1 };
}

/** Erases the run's next chunk, or else the next run's own row. Returns null after the last run. */
async function eraseRunStep(tx: Db, redaction: RedactionRow, runId: string, start: number): Promise<Cursor> {
  const chunk = runId <= redaction.lastRunId && (await lockChunkAfter(tx, runId, start));
  if (chunk) {
    const findings = unpackFindings(chunk.bytes).map((finding) =>
      redactFinding(finding, { rule: finding.rule, runId }, [redaction]),
    );
    await replaceChunk(tx, { ...chunk, bytes: packChunk(findings).bytes });
    return { runId, start: chunk.start };
  }
  const run = await lockRunAfter(tx, redaction, runId);
  if (!run) return null;
  const { id, summary, rowVerdicts, measures, failedMeasures } = run;
  if (summary && (rowVerdicts || measures || summary.repeatedColumns || redaction.params.length > 0)) {
    await updateRunValues(tx, {
      id,
      summary: redactSummary(summary, id, [redaction]),
      rowVerdicts: rowVerdicts && redactRowVerdicts(rowVerdicts, id, [redaction]),
      ...(measures && redactMeasures({ measures, failedMeasures }, redaction)),
    });
  }
  return { runId: id, start: -1 };
}

/** Erases one batch and commits its cursor with it, so any worker can resume. Returns false when nothing is due. */
export function eraseNextBatch({ store, clock }: Context): Promise<boolean> {
  return retryOnWriteConflict(store, async (tx) => {
    const redaction = await lockDueRedaction(tx, addUtcDays(clock.now(), -GRACE_PERIOD_DAYS));
    if (!redaction) return false;
    if (!redaction.cursor) await deleteMonitorSeries(tx, redaction.ruleset, redaction);
    const from = redaction.cursor ?? { anomalyId: NIL_UUID };
    const cursor =
      "anomalyId" in from
        ? await eraseAnomalyBatch(tx, redaction, from.anomalyId)
        : await eraseRunStep(tx, redaction, from.runId, from.start);
    await saveRedaction(tx, { ...redaction, cursor, erasedAt: cursor ? null : clock.now() });
    return true;
  });
}

/** It synchronises first, for a process that died between changing a mark and recording its redaction. */
export async function eraseMarkedColumns(context: Context, signal: AbortSignal): Promise<void> {
  await syncRedactions(context);
  while (!signal.aborted && (await eraseNextBatch(context)));
}
