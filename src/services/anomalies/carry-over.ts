// Carries a dataset's anomalies over renames and changes of key, before a run's findings are compared with them.
import { listMatchedIds, planKeyChange, planRename } from "../../anomalies/carry-over.ts";
import { buildAnomalyId, buildSeries, type DatasetPartition } from "../../model/anomaly-identity.ts";
import type { Outline } from "../../model/outline.ts";
import type { CheckSummary } from "../../model/run-result.ts";
import { applyCarryOver, selectStoredAnomalies } from "../../store/anomalies/carry-over.ts";
import { selectLiveIds } from "../../store/anomalies/comparison.ts";
import { selectLiveProvenance } from "../../store/anomalies/provenance.ts";
import { saveSeries, selectSeries } from "../../store/anomalies/series.ts";
import { splitIntoBatches } from "../../store/anomalies/sql.ts";
import type { Db } from "../../store/db.ts";

export interface CarryingRun extends DatasetPartition {
  runId: string;
  readAt: Date;
  outline: Outline;
  summary: CheckSummary;
  floodLimit: number;
}

/** In every partition of the dataset, and whether or not the run has their rows. */
async function carryRenamedRules(tx: Db, run: CarryingRun, at: Date): Promise<void> {
  const successors = new Map(run.outline.rules.flatMap((rule) => rule.renamedFrom.map((id) => [id, rule] as const)));
  if (successors.size === 0) return;
  const renamed = (await selectLiveProvenance(tx, run)).filter(({ rule }) => successors.has(rule));
  for (const previous of await selectSeries(
    tx,
    renamed.map(({ series }) => series),
  )) {
    const rule = successors.get(previous.rule) as Outline["rules"][number];
    const series = buildSeries(previous, rule);
    const [existing] = await selectSeries(tx, [series.id]);
    if (!existing)
      await saveSeries(tx, [{ ...previous, ...series, description: rule.description, columns: rule.columns }]);
    for (const ids of splitIntoBatches(await selectLiveIds(tx, [previous.id]))) {
      const anomalies = [...(await selectStoredAnomalies(tx, ids)).values()];
      const stored = await selectStoredAnomalies(
        tx,
        anomalies.map(({ subject }) => buildAnomalyId(series.id, subject)),
      );
      const plan = planRename(anomalies, series.id, stored, run.runId);
      await applyCarryOver(tx, plan, { runId: run.runId, at, reason: "rule_removed" });
    }
  }
}

/** Each rule's matches. A flooded rule's findings are not tracked one by one, so it has none. */
export function groupMatches({
  outline,
  summary,
  floodLimit,
}: Pick<CarryingRun, "outline" | "summary" | "floodLimit">) {
  const matchesByRule = Map.groupBy(summary.identityMatches ?? [], ({ rule }) => rule);
  for (const { id, findings } of summary.rules) if (findings > floodLimit) matchesByRule.delete(id);
  return outline.rules
    .filter(({ id }) => matchesByRule.has(id))
    .map((rule) => ({ rule, matches: matchesByRule.get(rule.id) ?? [] }));
}

async function carryChangedKeys(tx: Db, run: CarryingRun, at: Date): Promise<void> {
  const { runId, readAt, outline } = run;
  for (const { rule, matches } of groupMatches(run)) {
    const [series] = await selectSeries(tx, [buildSeries(run, rule).id]);
    const isSuperseded = !!series?.fullReadAt && series.fullReadAt > readAt;
    if (!series || isSuperseded) continue;
    const stored = await selectStoredAnomalies(tx, await listMatchedIds(series.id, matches));
    const plan = await planKeyChange({ series: series.id, matches, stored, key: outline.key, runId });
    await applyCarryOver(tx, plan, { runId, at, reason: "key_changed" });
  }
}

/** Call it under the dataset's exclusive lock, for a run of the active version. */
export async function carryOverAnomalies(tx: Db, run: CarryingRun, at: Date): Promise<void> {
  await carryRenamedRules(tx, run, at);
  await carryChangedKeys(tx, run, at);
}
