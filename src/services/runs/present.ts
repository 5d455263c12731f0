// A run and its findings as callers see them.

import { redactFinding } from "../../anomalies/redaction.ts";
import { createEventLoopYielder } from "../../lib/event-loop.ts";
import type { Finding } from "../../model/finding.ts";
import { unpackFindings } from "../../model/finding-chunks.ts";
import type { RuleOutline } from "../../model/outline.ts";
import { MAX_PAGE_BYTES } from "../../store/page-bytes.ts";
import { findChunk, type RunRow, type StoredChunk } from "../../store/runs.ts";
import type { RunOutput } from "../../store/schema/runs.ts";
import { presentFindings, type RunAnomaly } from "../anomalies/findings.ts";
import type { Context } from "../context.ts";
import { encodeCursor, type Page } from "../paging.ts";
import { getPendingRedactions } from "../sensitivity/redactions.ts";

const NO_CHANGES = { new: 0, continuing: 0, reopened: 0, resolved: 0 };

const presentOutput = ({ kept, ...output }: RunOutput) => ({ expiresAt: kept?.expiresAt ?? null, ...output });

export function presentRun(run: RunRow) {
  const { id, ruleset, version, uses, dataset, coverage, partition, status, verdict, rowCount, findingCount } = run;
  const { summary, tracking, options, error, submittedBy, createdAt, startedAt, finishedAt } = run;
  return {
    ...{ id, ruleset, version, uses, dataset, coverage, partition, status, verdict, rowCount, findingCount },
    unreadableRows: summary?.unreadableRows ?? null,
    unverified: summary?.unverified,
    rules: summary?.rules ?? [],
    changes: tracking?.changes ?? NO_CHANGES,
    unresolved: tracking?.unresolved ?? [],
    unrouted: tracking?.unrouted ?? 0,
    incidents: tracking?.incidents,
    params: summary?.params ?? {},
    phasesMs: summary?.phasesMs ?? {},
    output: summary?.output ? presentOutput(summary.output) : null,
    ...{ options, error, submittedBy, createdAt, startedAt, finishedAt },
  };
}

export type Run = ReturnType<typeof presentRun>;

/**
 * Up to `limit` findings and `maxBytes`, from the zero-based index `start`. `chunks` avoids reading from the store
 * what is still in memory.
 */
export async function loadFindingsPage(
  context: Context,
  run: RunRow,
  { start, limit, maxBytes = MAX_PAGE_BYTES }: { start: number; limit: number; maxBytes?: number },
  chunks?: StoredChunk[],
): Promise<Page<RunAnomaly>> {
  const total = run.findingCount ?? 0;
  const { ruleset, dataset, partition, tracking } = run;
  const rules = (run.summary?.unpartitioned ?? []).map((id) => ({ id, partitioned: false }) as RuleOutline);
  const shown = { ruleset, dataset, partition, tracking, outline: { rules }, at: run.finishedAt ?? run.createdAt };
  // Chunks that are still in memory were masked by the run that has just made them.
  const redactions = chunks ? [] : await getPendingRedactions(context, run);
  const yieldToEventLoop = createEventLoopYielder();
  const items: RunAnomaly[] = [];
  let end = Math.min(start + limit, total);
  let byteCount = 0;
  for (let index = start; index < end;) {
    const chunk: StoredChunk | undefined = chunks
      ? chunks.findLast((candidate) => candidate.start <= index)
      : await findChunk(context.store, run.id, index);
    // Retention can delete a run's chunks between two reads.
    if (!chunk || index >= chunk.start + chunk.count) return { items, nextCursor: null };
    const findings: Finding[] = [];
    for (const stored of unpackFindings(chunk.bytes, index - chunk.start, end - chunk.start)) {
      const finding = redactFinding(stored, { rule: stored.rule, runId: run.id }, redactions);
      byteCount += Buffer.byteLength(JSON.stringify(finding));
      if (byteCount > maxBytes && index > start) {
        end = index;
        break;
      }
      findings.push(finding);
      index += 1;
    }
    items.push(...(await presentFindings(context, shown, findings, chunk.states)));
    await yieldToEventLoop();
  }
  return { items, nextCursor: end < total ? encodeCursor([run.id, end]) : null };
}
