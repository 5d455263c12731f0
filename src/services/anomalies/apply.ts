// Writes the result of comparing a run's findings with the stored anomalies.
import type { ComparedAnomaly } from "../../anomalies/compare.ts";
import { applyFinding, applyResolution, applyTriageAction } from "../../anomalies/lifecycle.ts";
import { routeAnomaly } from "../../anomalies/routing.ts";
import { planSightings } from "../../anomalies/sightings.ts";
import { createEventLoopYielder } from "../../lib/event-loop.ts";
import { buildAnomalyId } from "../../model/anomaly-identity.ts";
import { unpackRecords } from "../../model/finding-chunks.ts";
import { type FindingRecord, formatFinding, toTextRecord } from "../../model/finding-record.ts";
import { toIndexTerm } from "../../model/key-terms.ts";
import type { ResolutionReason } from "../../model/resolution-reasons.ts";
import type { Plan } from "../../rules/plan.ts";
import { selectStoredFindings } from "../../store/anomalies/comparison.ts";
import { saveDigests } from "../../store/anomalies/digests.ts";
import type { LockedAnomaly, NewAnomaly, ReplacedFinding, RunCause } from "../../store/anomalies/rows.ts";
import { selectRuleSnoozes } from "../../store/anomalies/rule-snoozes.ts";
import type { SeriesRow } from "../../store/anomalies/series.ts";
import { BATCH_ROWS } from "../../store/anomalies/sql.ts";
import { formatStoredFinding } from "../../store/anomalies/stored-finding.ts";
import type { AnomalyWriter } from "../../store/anomalies/writer.ts";
import { type FindingPair, findReformattedIds } from "./reformatting.ts";
import type { RuleDiff, RunDiff } from "./run-diff.ts";

export function buildNewAnomaly(
  series: SeriesRow,
  record: FindingRecord,
  registered: ReadonlySet<string>,
  run?: RunCause,
): NewAnomaly {
  const requestedOwner = (record.owner && toIndexTerm(record.owner)) || null;
  return { record, run, series: series.id, route: routeAnomaly(requestedOwner, series, registered) };
}

/** Under the row lock, it may turn out that a later run has already updated the anomaly. */
const isSuperseded = (anomaly: LockedAnomaly, run: RunCause | undefined) => !!run && anomaly.readAt > run.readAt;

export interface UpdateContext {
  /** The ids of the registered owners. */
  registered: ReadonlySet<string>;
  /** Gives the types by which values are compared. Absent for an anomaly that no run raises. */
  plan?: Plan | undefined;
  /** Whether the dataset's last tracked run had the same ruleset version. */
  hasSameVersion?: () => Promise<boolean>;
}

/** A finding that reads the same, as after an upgrade that changes fingerprints, keeps its rows and its run. */
function chooseReplacement(
  { record, run }: NewAnomaly,
  { stored, current }: FindingPair,
  keepsMessage: boolean,
): ReplacedFinding {
  const { rule, subject, rowSubjects, severity, owner } = current;
  const before = toTextRecord({ ...stored, rule, subject, ...(rowSubjects && { rowSubjects }), severity, owner });
  const after = toTextRecord(current);
  const compared = keepsMessage ? toTextRecord({ ...current, message: stored.message }) : after;
  if (before.fingerprint !== compared.fingerprint) return { record, runId: run?.id };
  return { record: before.cells === after.cells ? record : { ...before, fingerprint: record.fingerprint } };
}

/** Updates stored anomalies that a run has found again. */
export function updateFoundAnomalies(
  writer: AnomalyWriter,
  newAnomalies: NewAnomaly[],
  { registered, plan, hasSameVersion }: UpdateContext,
): Promise<void> {
  const byId = new Map(
    newAnomalies.map((newAnomaly) => [buildAnomalyId(newAnomaly.series, newAnomaly.record.subject), newAnomaly]),
  );
  let pairs = new Map<string, FindingPair>();
  let reformattedIds = new Set<string>();
  let idsKeepingMessage = new Set<string>();
  const prepareBatch = async (anomalies: LockedAnomaly[]) => {
    const rows = await selectStoredFindings(
      writer.tx,
      anomalies.map(({ id }) => id),
    );
    const formatCurrent = (id: string) => formatFinding((byId.get(id) as NewAnomaly).record);
    pairs = new Map(
      rows.map((row) => [row.id, { id: row.id, stored: formatStoredFinding(row), current: formatCurrent(row.id) }]),
    );
    // A migrated finding keeps the earlier release's wording, unless the ruleset has changed too.
    const migratedIds = rows.filter(({ markDigits }) => markDigits === null).map(({ id }) => id);
    idsKeepingMessage = new Set(migratedIds.length > 0 && (await hasSameVersion?.()) ? migratedIds : []);
    if (plan) reformattedIds = await findReformattedIds(plan, [...pairs.values()]);
  };
  const decide = (anomaly: LockedAnomaly) => {
    const { id, state } = anomaly;
    const [found, pair] = [byId.get(id) as NewAnomaly, pairs.get(id) as FindingPair];
    const { route, run } = found;
    if (isSuperseded(anomaly, run)) return undefined;
    const context = { now: writer.cause.at, registered, isReformatted: reformattedIds.has(id) };
    const transition = applyFinding(state, pair.stored, pair.current, route, context);
    const sighted = transition.event
      ? { record: found.record, runId: run?.id }
      : chooseReplacement(found, pair, idsKeepingMessage.has(id));
    return { ...transition, sighted, run };
  };
  return writer.change([...byId.keys()], decide, prepareBatch);
}

export function resolveAnomalies(writer: AnomalyWriter, ids: string[], reason: ResolutionReason): Promise<void> {
  return writer.change(ids, ({ state }) => applyResolution(state, reason));
}

/** Applies each rule's snooze to the anomalies that the writer has left open, on behalf of the snooze's author. */
export async function applyRuleSnoozes(writer: AnomalyWriter, ruleset: string, series: SeriesRow[]): Promise<void> {
  const openingChanges = writer.changes.filter(({ type }) => type !== "resolved" && type !== "rerouted");
  if (openingChanges.length === 0) return;
  for (const { rule, until, note, actorId, actor } of await selectRuleSnoozes(writer.tx, ruleset, writer.cause.at)) {
    const covered = new Set(series.filter((candidate) => candidate.rule === rule).map(({ id }) => id));
    const runsByAnomaly = new Map(
      openingChanges.flatMap((change) =>
        covered.has(change.series) ? change.ids.map((id) => [id, change.run] as const) : [],
      ),
    );
    const author = { actor: { id: actorId, name: actor }, note };
    await writer.change([...runsByAnomaly.keys()], ({ id, state }) => {
      const transition =
        state.status === "open" ? applyTriageAction(state, { verb: "snooze", until }, actorId) : undefined;
      return transition && { ...transition, reason: "rule_snoozed", author, run: runsByAnomaly.get(id) };
    });
  }
}

/** Yields the findings at the selected indexes, one chunk at a time. A chunk that has none is not decompressed. */
async function* readSelectedFindings(
  runDiffs: RunDiff[],
  registered: ReadonlySet<string>,
  getIndexes: (ruleDiff: RuleDiff) => Iterable<number>,
) {
  const yieldToEventLoop = createEventLoopYielder();
  for (const { chunks, findingCount, ruleDiffs, cause } of runDiffs) {
    const isSelected = new Uint8Array(findingCount);
    for (const ruleDiff of ruleDiffs) for (const position of getIndexes(ruleDiff)) isSelected[position] = 1;
    if (!isSelected.includes(1)) continue;
    const seriesByRule = new Map(ruleDiffs.map(({ series }) => [series.rule, series]));
    let start = 0;
    for (const chunk of chunks) {
      const { count } = chunk;
      const newAnomalies: NewAnomaly[] = [];
      if (isSelected.subarray(start, start + count).includes(1)) {
        for (const [offset, record] of unpackRecords(chunk).entries()) {
          if (isSelected[start + offset])
            newAnomalies.push(buildNewAnomaly(seriesByRule.get(record.rule) as SeriesRow, record, registered, cause));
        }
      }
      yield newAnomalies;
      await yieldToEventLoop();
      start += count;
    }
  }
}

export interface RunResolution {
  reason: ResolutionReason;
  run: RunCause;
}

/** `resolutions` is keyed by anomaly id. */
export function applyResolutions(writer: AnomalyWriter, resolutions: Map<string, RunResolution>): Promise<void> {
  return writer.change([...resolutions.keys()], (anomaly) => {
    const { reason, run } = resolutions.get(anomaly.id) as RunResolution;
    const transition = isSuperseded(anomaly, run) ? undefined : applyResolution(anomaly.state, reason);
    return transition && { ...transition, run };
  });
}

/**
 * No anomaly may be written by one of `runDiffs` and touched by another. Inserts come first, so that existing rows
 * are locked against triage actions for as short a time as possible.
 */
export async function applyRunDiffs(writer: AnomalyWriter, runDiffs: RunDiff[], context: UpdateContext): Promise<void> {
  const { registered } = context;
  const counts = runDiffs.map(({ ruleDiffs }) =>
    ruleDiffs.reduce((total, { findings }) => total + findings.unmatchedCount, 0),
  );
  if (counts.some((count) => count > 0)) {
    const getNewIndexes = ({ findings }: RuleDiff) =>
      findings.listUnmatched().map((index) => findings.getPosition(index));
    await writer.add({ counts, batches: readSelectedFindings(runDiffs, registered, getNewIndexes) });
  }
  const batch: NewAnomaly[] = [];
  const getRevisitedIndexes = ({ revisited }: RuleDiff) => revisited.map(({ position }) => position);
  for await (const newAnomalies of readSelectedFindings(runDiffs, registered, getRevisitedIndexes)) {
    if (batch.push(...newAnomalies) >= BATCH_ROWS) await updateFoundAnomalies(writer, batch.splice(0), context);
  }
  await updateFoundAnomalies(writer, batch, context);

  const resolutionsById = new Map<string, RunResolution>();
  const moves = new Map<string, RunCause | undefined>();
  const yieldToEventLoop = createEventLoopYielder();
  // Of the runs that found an anomaly, the one that read its data last gives it its sighting.
  for (const { ruleDiffs, cause: run } of runDiffs.toSorted((a, b) => +a.cause.readAt - +b.cause.readAt)) {
    for (const { series, findings, unchanged, revisited, kept, resolutions } of ruleDiffs) {
      const getId = ({ subject }: ComparedAnomaly) => buildAnomalyId(series.id, subject);
      for (const [reason, anomalies] of resolutions) {
        const resolution = { reason, run };
        for (const anomaly of anomalies) resolutionsById.set(getId(anomaly), resolution);
      }
      if (unchanged.size === 0) continue;
      // An anomaly that one run of a batch did not find may have been found by another.
      const unseen = runDiffs.length === 1 ? kept : [];
      const { renewed, left, joining } = planSightings(unchanged, unseen, [...resolutions.values(), revisited].flat());
      for (const sighting of renewed) writer.renew(series.id, sighting, run);
      for (const anomaly of left) moves.set(getId(anomaly), undefined);
      for (const index of joining) moves.set(buildAnomalyId(series.id, findings.getSubject(index)), run);
      await yieldToEventLoop();
    }
  }
  await applyResolutions(writer, resolutionsById);
  await writer.regroup(moves);
  // A digest describes the live anomalies only if the run found them all.
  const digests = runDiffs
    .flatMap(({ ruleDiffs }) => ruleDiffs)
    .flatMap(({ digest, kept, outdated }) => (digest && kept.length + outdated.length === 0 ? digest : []));
  writer.rollups.setDigests(new Map(digests.map(({ series, digest }) => [series, digest])));
  await saveDigests(
    writer.tx,
    digests.filter(({ isStored }) => !isStored),
  );
}
