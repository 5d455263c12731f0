// The state of the comparison of one run's findings with the stored anomalies.
import type { ComparedAnomaly, Comparison } from "../../anomalies/compare.ts";
import type { ResolutionDecision, RuleDecision, RunEvidence } from "../../anomalies/resolution.ts";
import { RuleFindings } from "../../anomalies/rule-findings.ts";
import { buildFloodFinding } from "../../anomalies/synthetic-findings.ts";
import type { CheckResult } from "../../engine/job.ts";
import { createEventLoopYielder } from "../../lib/event-loop.ts";
import type { Series } from "../../model/anomaly-identity.ts";
import type { Finding } from "../../model/finding.ts";
import { type FindingChunk, packChunk } from "../../model/finding-chunks.ts";
import type { Outline, RuleOutline } from "../../model/outline.ts";
import { formatProvenance, type RunProvenance } from "../../model/provenance.ts";
import type { ResolutionReason, UnresolvedReason } from "../../model/resolution-reasons.ts";
import type { Plan } from "../../rules/plan.ts";
import type { SeriesDigest } from "../../store/anomalies/digests.ts";
import { type RunCause, toSightingId } from "../../store/anomalies/rows.ts";
import type { CountedSeries, SeriesRow } from "../../store/anomalies/series.ts";

export interface FinishedRun extends RunEvidence {
  ruleset: string;
  version: number;
  dataset: string;
  /** When the run began to read its data. */
  readAt: Date;
  outline: Outline;
  plan: Plan;
  checked: CheckResult;
  provenance: RunProvenance;
  /** Anomalies may move to new ids, which requires an exclusive lock on the dataset. */
  carriesOver: boolean;
  decision: ResolutionDecision;
  /** The findings about the run as a whole, which `summary` already counts. */
  buildRunFindings(deferredCount: number): Finding[];
}

/** The comparison of one rule's findings with its stored anomalies. */
export interface RuleDiff extends Comparison {
  rule: RuleOutline;
  series: SeriesRow;
  decision: RuleDecision;
  /** This is the first run since the rule's definition changed. */
  isDefinitionNew: boolean;
  /** A full run that read its data later has been applied, so this one changes nothing. */
  superseded: boolean;
  /** The number of its live anomalies that have not been read from the store. */
  unreadCount: number;
  resolvedCount: number;
  /** Summarises its findings. Only a full run that may resolve all the rule's anomalies has one. */
  digest?: SeriesDigest & { isStored: boolean };
  resolutions: Map<ResolutionReason, ComparedAnomaly[]>;
  /** The anomalies that were read, were not found, and stay unresolved. */
  kept: ComparedAnomaly[];
  /** Counts every anomaly that stays unresolved, whether or not it was read. */
  unresolvedCounts: Map<UnresolvedReason, number>;
}

export interface RunDiff {
  run: FinishedRun;
  cause: RunCause;
  /** The series of each of the run's rules, as the run describes it. */
  series: SeriesRow[];
  /** Only the rules that have findings or live anomalies have one. */
  ruleDiffs: RuleDiff[];
  chunks: FindingChunk[];
  /** The number of findings in `chunks`. */
  findingCount: number;
  /** The rules that have one summary finding in place of their own. */
  flooded: string[];
  /** The subjects of the run's rows that could resolve an anomaly. */
  present: Set<string>;
}

/** A rule's series, with its stored row and counts if it has any. */
export interface RuleSeries {
  identity: Series;
  stored: CountedSeries | undefined;
}

const SUPERSEDED: RuleDecision = {
  scope: { resolves: "none", unresolvedReason: "superseded" },
  screenAnomaly: () => "superseded",
  decideAnomaly: () => ({ unresolvedReason: "superseded" }),
};

function describeSeries(rule: RuleOutline, run: FinishedRun, { identity, stored }: RuleSeries) {
  const row = stored?.row;
  const superseded = !!row?.fullReadAt && row.fullReadAt > run.readAt;
  const decision = superseded ? SUPERSEDED : (run.decision.rules.get(rule.id) as RuleDecision);
  const { scope } = decision;
  const { about, description, columns, cost, review, owner } = rule;
  const { id, ruleset, dataset, partition } = identity;
  const definitionHash = run.definitions.get(rule.id)?.hash ?? null;
  const isDefinitionNew = !!row?.definitionHash && row.definitionHash !== definitionHash;
  // biome-ignore format: spreading objects would take longer than all else that is done for a rule
  const current: SeriesRow = {
    id, ruleset, dataset, partition, rule: rule.id, about, description, columns, cost, review,
    ruleOwner: owner, rulesetOwner: run.outline.owner,
    resolvable: !!row?.resolvable || run.coverage === "full" || scope.resolves !== "none",
    past: false,
    fullReadAt: run.coverage === "full" && scope.resolves === "all" ? run.readAt : (row?.fullReadAt ?? null),
    definitionHash, definitionChangedAt: isDefinitionNew ? run.readAt : (row?.definitionChangedAt ?? null),
  };
  return { series: row && (superseded || run.overridden) ? row : current, decision, isDefinitionNew, superseded };
}

/** Adds the findings of `chunk` to their rules' diffs, except those of `skippedRules`. */
export function addFindings(runDiff: RunDiff, chunk: FindingChunk, skippedRules: string[] = []): void {
  const { rules, ruleIndexes, subjects, fingerprints } = chunk.index;
  const ruleFindings = rules.map((id) =>
    skippedRules.includes(id) ? undefined : (runDiff.ruleDiffs.find(({ rule }) => rule.id === id) as RuleDiff).findings,
  );
  const toWords = ({ buffer, byteOffset, length }: BigUint64Array) => new Uint32Array(buffer, byteOffset, 2 * length);
  const [subjectWords, fingerprintWords] = [toWords(subjects), toWords(fingerprints)];
  for (let offset = 0; offset < chunk.count; offset += 1)
    ruleFindings[ruleIndexes[offset] as number]?.add(
      subjectWords,
      fingerprintWords,
      offset,
      runDiff.findingCount + offset,
    );
  runDiff.chunks.push(chunk);
  runDiff.findingCount += chunk.count;
}

/** It has the engine's findings, but not yet those about the run as a whole. `seriesByRule` is keyed by rule id. */
export async function createRunDiff(run: FinishedRun, seriesByRule: Map<string, RuleSeries>): Promise<RunDiff> {
  const runDiff: RunDiff = {
    run,
    cause: {
      id: run.runId,
      readAt: run.readAt,
      provenance: formatProvenance(run.provenance),
      sighting: toSightingId(run.runId),
    },
    ...{ series: [], ruleDiffs: [], chunks: [], findingCount: 0, flooded: [], present: new Set() },
  };
  const findingCounts = new Map(run.summary.rules.map(({ id, findings }) => [id, findings]));
  const floods: Finding[] = [];
  for (const rule of run.outline.rules) {
    const ruleSeries = seriesByRule.get(rule.id) as RuleSeries;
    const { series, decision, isDefinitionNew, superseded } = describeSeries(rule, run, ruleSeries);
    const { live = 0, resolved = 0 } = ruleSeries.stored ?? {};
    const findingCount = findingCounts.get(rule.id) ?? 0;
    runDiff.series.push(series);
    if (findingCount > run.floodLimit) floods.push(buildFloodFinding(rule, findingCount));
    if (findingCount === 0 && live === 0) continue;
    const findings = new RuleFindings(findingCount > run.floodLimit ? 1 : findingCount);
    // biome-ignore format: as in `describeSeries`
    runDiff.ruleDiffs.push({
      rule, series, decision, isDefinitionNew, superseded, unreadCount: live, resolvedCount: resolved,
      findings, revisited: [], unchanged: new Map(), outdated: [], missing: [],
      resolutions: new Map(), kept: [], unresolvedCounts: new Map(),
    });
  }
  runDiff.flooded = floods.map(({ rule }) => rule);
  if (floods.length > 0) addFindings(runDiff, packChunk(floods));
  const yieldToEventLoop = createEventLoopYielder();
  for (const chunk of run.checked.chunks) {
    addFindings(runDiff, chunk, runDiff.flooded);
    await yieldToEventLoop();
  }
  return runDiff;
}

/** The subjects of the anomalies that the run would write, and of all that it is evidence about. */
function listSubjects({ ruleDiffs, present }: RunDiff) {
  const getSubject = ({ subject }: ComparedAnomaly) => subject;
  const written = ruleDiffs.flatMap(({ findings, revisited, resolutions }) => [
    ...findings.listUnmatchedSubjects(),
    ...[revisited, ...resolutions.values()].flat().map(getSubject),
  ]);
  const read = ruleDiffs.flatMap(({ findings, kept }) => [...findings.listSubjects(), ...kept.map(getSubject)]);
  return { written: new Set(written), touched: [present, new Set(written), new Set(read)] };
}

/** Omits each run whose result depends on an earlier one's writes, or the reverse. It must be compared again later. */
export function selectIndependentDiffs(runDiffs: RunDiff[]): RunDiff[] {
  if (runDiffs.length === 1) return runDiffs;
  const selected: (ReturnType<typeof listSubjects> & { runDiff: RunDiff })[] = [];
  const overlaps = (written: Set<string>, touched: Set<string>[]) =>
    written.size > 0 && touched.some((subjects) => !written.isDisjointFrom(subjects));
  for (const runDiff of runDiffs) {
    const { written, touched } = listSubjects(runDiff);
    const hasConflict = selected.some((other) => overlaps(written, other.touched) || overlaps(other.written, touched));
    if (!hasConflict) selected.push({ runDiff, written, touched });
  }
  return selected.map(({ runDiff }) => runDiff);
}
