// Opens, extends and ends incidents, in the transaction that changes their anomalies.
import { detectSpike, HISTORY_RUN_COUNT, MIN_INCIDENT_ANOMALIES, type RuleRun } from "../../anomalies/incidents.ts";
import { createOrderedId } from "../../lib/ordered-id.ts";
import type { EventType } from "../../model/anomaly.ts";
import type { Tracking } from "../../model/tracking.ts";
import {
  type EarlierRun,
  extendIncident,
  hasOutstandingMember,
  type IncidentRow,
  insertIncident,
  lockIncidents,
  saveIncidentEnd,
  selectEarlierRuns,
} from "../../store/anomalies/incidents.ts";
import type { AnomalyChange, AnomalyWriter } from "../../store/anomalies/writer.ts";
import type { Context } from "../context.ts";
import { enqueueIncidentDeliveries } from "../outbox/incident-deliveries.ts";
import type { RuleDiff, RunDiff } from "./run-diff.ts";

const ADDING_EVENTS: EventType[] = ["opened", "reopened"];
const ENDING_EVENTS: EventType[] = ["resolved", "accepted", "undone"];

export type IncidentTracking = Pick<Tracking, "newCounts" | "incidents">;

/** Without a stored definition to compare with, only a run of the same version is known to have had the same rule. */
function listRuleRuns({ rule, series }: RuleDiff, earlierRuns: EarlierRun[], version: number | undefined): RuleRun[] {
  return earlierRuns.flatMap(({ summary, tracking, startedAt, ...run }) => {
    const result = summary?.rules.find(({ id }) => id === rule.id);
    // A built-in rule is listed only when it is raised.
    const hasRun = result ? result.status !== "not_run" : rule.builtIn;
    const isOlderDefinition = series.definitionChangedAt && startedAt && startedAt < series.definitionChangedAt;
    if (!tracking || !hasRun || isOlderDefinition || (version ?? run.version) !== run.version) return [];
    // A run of store format 1 has only its total.
    const upperBound = Math.min(tracking.changes.new, result?.findings ?? 0);
    const newCount = tracking.newCounts ? (new Map(Object.entries(tracking.newCounts)).get(rule.id) ?? 0) : upperBound;
    return { newCount, incidentId: tracking.incidents?.find((incident) => incident.rule === rule.id)?.id };
  });
}

/** Call it once the writer has the run's changes. `isStored` tells whether a series existed before the transaction. */
export async function trackSpikes(
  context: Context,
  writer: AnomalyWriter,
  { run, cause, ruleDiffs }: RunDiff,
  isStored: (seriesId: string) => boolean,
): Promise<IncidentTracking> {
  const { tx } = writer;
  const additions = writer.changes.filter((change) => change.run === cause && ADDING_EVENTS.includes(change.type));
  const changesBySeries = Map.groupBy(additions, ({ series }) => series);
  const newCounts: [string, number][] = [];
  const incidents: NonNullable<Tracking["incidents"]> = [];
  let earlierRuns: EarlierRun[] | undefined;
  for (const ruleDiff of ruleDiffs) {
    const { rule, series, isDefinitionNew } = ruleDiff;
    const changes: AnomalyChange[] = changesBySeries.get(series.id) ?? [];
    const count = changes.reduce((sum, { ids }) => sum + ids.length, 0);
    if (count > 0) newCounts.push([rule.id, count]);
    if (count < MIN_INCIDENT_ANOMALIES || isDefinitionNew || run.carriesOver) continue;
    // The first full run sees rows that no partial run has sent, so it is a backlog too.
    const coverage = run.coverage === "full" ? run.coverage : undefined;
    const scope = { ruleset: run.ruleset, dataset: run.dataset, partition: run.summary.partition, coverage };
    earlierRuns ??= await selectEarlierRuns(tx, scope, HISTORY_RUN_COUNT + 1);
    const spike = detectSpike(
      count,
      listRuleRuns(ruleDiff, earlierRuns, isStored(series.id) ? undefined : run.version),
    );
    if (!spike) continue;
    const anomalyIds = changes.flatMap(({ ids }) => ids);
    const { previousIncidentId, usualCount } = spike;
    const isExtended = previousIncidentId !== undefined && (await extendIncident(tx, previousIncidentId, anomalyIds));
    const incident: IncidentRow = {
      ...series,
      ...{ series: series.id, runId: run.runId, maintainer: run.outline.maintainer, usualCount, count },
      ...{ id: isExtended ? previousIncidentId : createOrderedId(), startedAt: writer.cause.at, endedAt: null },
    };
    if (!isExtended) await insertIncident(tx, incident, anomalyIds);
    for (const change of changes) change.incidentId = incident.id;
    incidents.push({ id: incident.id, rule: rule.id });
    const causes = run.summary.rules.find(({ id }) => id === rule.id)?.causes ?? [];
    await enqueueIncidentDeliveries(
      context,
      tx,
      incident,
      isExtended ? undefined : { type: "incident.opened", causes },
    );
  }
  return { newCounts: Object.fromEntries(newCounts), ...(incidents.length > 0 && { incidents }) };
}

/** Ends each incident that has no outstanding anomaly left, and resumes one if an acceptance is undone. */
export async function updateIncidentEnds(context: Context, writer: AnomalyWriter): Promise<void> {
  const { tx, cause } = writer;
  const changes = writer.changes.filter(({ type }) => ENDING_EVENTS.includes(type));
  if (changes.length === 0) return;
  const hasUndo = changes.some(({ type }) => type === "undone");
  for (const stored of await lockIncidents(tx, [...new Set(changes.map(({ series }) => series))], hasUndo)) {
    const isOpen = await hasOutstandingMember(tx, stored.id);
    if (isOpen === (stored.endedAt === null)) continue;
    const incident = { ...stored, endedAt: isOpen ? null : cause.at };
    await saveIncidentEnd(tx, incident.id, incident.endedAt);
    await enqueueIncidentDeliveries(context, tx, incident, { type: isOpen ? "incident.reopened" : "incident.ended" });
  }
}
