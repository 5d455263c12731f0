// Decides what a run may resolve, and with which reason.

import { isDeepStrictEqual } from "node:util";
import { WHOLE_SERIES } from "../model/anomaly.ts";
import { isMonitorRule } from "../model/monitor.ts";
import { type Coverage, DATA, type Outline, type RuleDefinition, type RuleOutline } from "../model/outline.ts";
import { hasOtherKey, hasSameInput, type RunProvenance } from "../model/provenance.ts";
import type { UnresolvedReason } from "../model/resolution-reasons.ts";
import type { CheckSummary } from "../model/run-result.ts";
import type { DatasetBaseline, Volume } from "../model/volume.ts";
import type { MonitorAssessment } from "../monitors/assess.ts";
import { assessVolume, type VolumeAssessment } from "./baseline.ts";
import { type ComparedAnomaly, getRowSubjects } from "./compare.ts";
import { decideFromRows, hasPassedWithValues } from "./row-resolution.ts";
import type { ResolutionScope, RuleDecision } from "./rule-decision.ts";
import { addDeletions, addTargets, type RunTargets } from "./targeted-resolution.ts";
import { findVolumeDrops } from "./volume.ts";

/** What a run read. */
export interface RunEvidence {
  runId: string;
  /** The run's `asOf`, else when it began to read. */
  observedAt: Date;
  outline: Pick<Outline, "key" | "keyIsUnique" | "rules" | "volumeDropPercent">;
  /** By rule id. */
  definitions: Map<string, RuleDefinition>;
  summary: CheckSummary;
  coverage: Coverage;
  /** The run overrides `version`, `asOf`, a parameter or a lookup, and states no `coverage`. */
  overridden: boolean;
  /** Absent when the run is not tracked. */
  provenance: RunProvenance | undefined;
  /** `ASSAY_FLOOD_LIMIT`. */
  floodLimit: number;
  savesOutputs: boolean;
  /** Rules whose `previous()` baseline has just become a run in which they failed. */
  rebasedRules: string[];
  /** The subjects of the run's `deletedKeys`. */
  deletedSubjects?: ReadonlySet<string> | undefined;
  /** Set for an incremental run or a recheck. */
  targets?: RunTargets | undefined;
}

export type { RuleDecision };

export interface ResolutionDecision {
  /** Set when the run is evidence of nothing at all. */
  unresolvedReason: UnresolvedReason | undefined;
  /** Absent when the run is not compared with a baseline. */
  volume: VolumeAssessment | undefined;
  /** Absent unless the run is an observation of its ruleset's monitor. */
  monitor: MonitorAssessment | undefined;
  isSuspect: boolean;
  /** By rule id. */
  rules: Map<string, RuleDecision>;
}

interface Context extends RunEvidence, Omit<ResolutionDecision, "rules"> {
  /** No rule holds `key` unique, and yet a subject stands for one row, or for identical rows. */
  hasDistinctSubjects: boolean;
}

const allowsEmpty = ({ outline }: RunEvidence): boolean => !outline.rules.some(({ id }) => id === "dataset.empty");

/** A full run with no rows is evidence only if the ruleset allows that, and the baseline, if there is one, expects it. */
function isEmptyExpected(run: RunEvidence, dataset?: DatasetBaseline, volume?: VolumeAssessment): boolean {
  if (!allowsEmpty(run) || run.coverage !== "full") return false;
  if (run.outline.volumeDropPercent === null) return true;
  return !!volume?.isBaselineLowered || !!dataset?.baseline.volumes.some(({ rows }) => rows?.[DATA] === 0);
}

function getRunUnresolvedReason(
  run: RunEvidence,
  dataset?: DatasetBaseline,
  volume?: VolumeAssessment,
): UnresolvedReason | undefined {
  if (run.summary.rowCount === 0 && !isEmptyExpected(run, dataset, volume)) return "empty_run";
  return run.overridden ? "overridden" : undefined;
}

/** Adds the count of rows that each rule evaluated to what the engine measured. */
function getVolume({ summary, definitions, outline }: RunEvidence): Volume {
  const builtInIds = new Set(outline.rules.filter(({ builtIn }) => builtIn).map(({ id }) => id));
  const counts = summary.rules
    .filter(({ id }) => !builtInIds.has(id) && !summary.inconclusiveRules.includes(id))
    .map(({ id, passed, failed }) => [`${id}\t${definitions.get(id)?.hash}`, passed + failed]);
  return { ...summary.volume, rule: Object.fromEntries(counts) };
}

function compareWithBaseline(
  run: RunEvidence,
  { baseline, isAccepted }: DatasetBaseline,
  volume: Volume,
  monitor?: MonitorAssessment,
): VolumeAssessment | undefined {
  const { runId, observedAt, summary, outline } = run;
  if (outline.volumeDropPercent === null) return undefined;
  const isEligible = summary.rowCount > 0 || allowsEmpty(run);
  const observation = { runId, observedAt, date: String(summary.params.today), volume, isEligible };
  return assessVolume(observation, baseline, {
    thresholdPercent: outline.volumeDropPercent,
    isAccepted,
    isRowCountMonitored: !!monitor?.rowCount?.range,
  });
}

/** Whether the row count is below its learned range, and by more than the ruleset allows a run to shrink. */
function isBelowLearnedRange({ outline }: RunEvidence, monitor: MonitorAssessment | undefined): boolean {
  const { status, value = 0, range } = monitor?.rowCount ?? {};
  if (status !== "outlier" || !range || outline.volumeDropPercent === null) return false;
  return (
    findVolumeDrops({ rows: { [DATA]: value } }, [{ rows: { [DATA]: range.expected } }], outline.volumeDropPercent)
      .length > 0
  );
}

/** JSON such as `{"error": "try later"}` reads as a row of missing values, and would show every known row as deleted. */
export function hasUnidentifiedRows({ outline, summary }: Pick<RunEvidence, "outline" | "summary">): boolean {
  const { unmetColumns, hasAnyColumn, rowCount } = summary;
  return rowCount > 0 && (!hasAnyColumn || outline.key.some((column) => unmetColumns.includes(column)));
}

/** A column that no record has is no evidence. A rule about one keyed row applies that to each row instead. */
function lacksColumn(rule: RuleOutline, { outline, summary, definitions }: RunEvidence): boolean {
  const { dataColumns = rule.columns, otherColumns = [] } = definitions.get(rule.id) ?? {};
  const isDecidedByRow = rule.about === "row" && outline.key.length > 0;
  const columns = isDecidedByRow ? otherColumns : [...dataColumns, ...otherColumns];
  return summary.rowCount > 0 && columns.some((column) => summary.unmetColumns.includes(column));
}

/** A short load can make a repeated key look unique, so the baseline runs must have found it unique too. */
function hasDistinctSubjects({ outline, summary }: RunEvidence, { baseline }: DatasetBaseline): boolean {
  if (outline.key.length === 0) return true;
  return [summary.volume, ...baseline.volumes].every((volume) => isDeepStrictEqual(volume?.uniqueKey, outline.key));
}

/** Whether a row's pass is evidence by itself, whatever else the run read. */
const isSingleRowRule = (rule: RuleOutline, { outline, definitions, hasDistinctSubjects }: Context): boolean =>
  rule.about === "row" && (outline.keyIsUnique || hasDistinctSubjects) && !definitions.get(rule.id)?.readsOtherTable;

const isUniqueKeyRule = ({ kind, columns }: RuleOutline, { outline }: RunEvidence): boolean =>
  ["unique", "grain"].includes(kind) && columns.every((column) => outline.key.includes(column));

function decideScope(rule: RuleOutline, run: Context): ResolutionScope {
  const resolveNone = (unresolvedReason: UnresolvedReason): ResolutionScope => ({ resolves: "none", unresolvedReason });
  const { summary, outline } = run;
  if (run.unresolvedReason) return resolveNone(run.unresolvedReason);
  const result = summary.rules.find(({ id }) => id === rule.id);
  const hasNoResult = result ? result.status === "not_evaluated" && rule.about === "table" : !rule.builtIn;
  if (hasNoResult || summary.inconclusiveRules.includes(rule.id)) return resolveNone("not_run");
  if (hasUnidentifiedRows(run) || lacksColumn(rule, run)) return resolveNone("not_run");
  if ((result?.findings ?? 0) > run.floodLimit) return resolveNone("flood");
  if (rule.id === "dataset.empty") return { resolves: "all" };
  if (rule.kind === "output_not_saved") return run.savesOutputs ? { resolves: "all" } : resolveNone("not_run");

  const isKeyedRowRule = rule.about === "row" && outline.keyIsUnique;
  if (run.coverage === "partial") {
    if (isKeyedRowRule) return { resolves: "rows_present", unresolvedReason: "not_in_run" };
    return resolveNone(rule.about === "row" ? "key_not_unique" : "needs_full_run");
  }
  const isBuiltInTableRule = rule.builtIn && rule.about === "table";
  // Whether a column or any row exists does not depend on the rows that are absent.
  if (isBuiltInTableRule && ["present", "header", "empty"].includes(rule.kind)) return { resolves: "all" };
  if (run.isSuspect) {
    return { resolves: isSingleRowRule(rule, run) ? "rows_passed" : "none", unresolvedReason: "suspect_run" };
  }
  if ((summary.unreadableRows === 0 && !summary.unverified) || isBuiltInTableRule) return { resolves: "all" };
  const unresolvedReason = summary.unverified ? "unverified_read" : "unreadable_rows";
  return { resolves: isKeyedRowRule ? "rows_present" : "none", unresolvedReason };
}

/** Whether a skipped row may be one of the anomaly's rows. An anomaly that names no rows may be about any of them. */
function isBlocked(rule: RuleOutline, anomaly: ComparedAnomaly, blocked: ReadonlySet<string>): boolean {
  if (blocked.size === 0) return false;
  if (blocked.has(anomaly.subject)) return true;
  if (!anomaly.rowSubjects?.length) return rule.about !== "row";
  return anomaly.rowSubjects.some((subject) => blocked.has(subject));
}

/** An assessment lists every alert that still holds, whichever source or parameters the run read. */
function decideMonitorRule({ monitor, provenance }: Context): RuleDecision {
  const isObserved = monitor && provenance?.isActiveVersion;
  return {
    scope: isObserved ? { resolves: "all" } : { resolves: "none", unresolvedReason: "not_run" },
    screenAnomaly: ({ superseded }) => (isObserved ? (superseded ? "superseded" : undefined) : "not_run"),
    decideAnomaly: ({ subject }) => ({ reason: monitor?.adoptedSubjects.has(subject) ? "rule_changed" : "recovered" }),
  };
}

function decideRule(rule: RuleOutline, run: Context): RuleDecision {
  if (rule.builtIn && isMonitorRule(rule.id)) return decideMonitorRule(run);
  const scope = decideScope(rule, run);
  const { provenance } = run;
  const isOfOtherInput = (anomaly: ComparedAnomaly) =>
    run.coverage === "full" && !!provenance && !hasSameInput(provenance, rule, anomaly.provenance);
  const isOfOtherKey = (anomaly: ComparedAnomaly) =>
    !!provenance && hasOtherKey(provenance, rule, anomaly.provenance, !!anomaly.rowSubjects?.length);
  return {
    scope,
    listsRepeatedKeys: run.isSuspect && isUniqueKeyRule(rule, run),
    screenAnomaly(anomaly, { present, blocked, repeated }) {
      if (scope.resolves === "none") return scope.unresolvedReason;
      // The row that failed may be one that the short load lacks.
      if (scope.resolves === "rows_passed" && repeated.has(anomaly.subject)) return scope.unresolvedReason;
      // Under another key its subject names no row of this run, or the wrong one.
      if (isOfOtherKey(anomaly)) {
        if (scope.resolves === "rows_passed") return scope.unresolvedReason;
        if (scope.resolves !== "all" || !provenance?.isActiveVersion) return "other_key";
        if (isOfOtherInput(anomaly)) return "other_input";
        return anomaly.superseded ? "superseded" : undefined;
      }
      if (isOfOtherInput(anomaly) && !isSingleRowRule(rule, run)) return "other_input";
      if (scope.resolves === "rows_present" && !getRowSubjects(anomaly).every((row) => present.has(row))) {
        return scope.unresolvedReason;
      }
      if (anomaly.superseded) return "superseded";
      return isBlocked(rule, anomaly, blocked) ? "skipped" : undefined;
    },
    decideAnomaly(anomaly, evidence) {
      if (isOfOtherKey(anomaly)) return { reason: "key_changed" };
      if (isOfOtherInput(anomaly) && !hasPassedWithValues(evidence)) return { unresolvedReason: "other_input" };
      // Of several rows that failed under one key, a short load may lack those that still do.
      const hasAllRows = run.outline.key.length === 0 || evidence.finding.count <= 1;
      if (scope.resolves === "rows_passed" && !(hasAllRows && hasPassedWithValues(evidence))) return scope;
      const isRebased =
        run.rebasedRules.includes(rule.id) || (rule.kind === "volume_drop" && !!run.volume?.isBaselineLowered);
      const hasRows = rule.about !== "table" && evidence.finding.count > 0;
      if (isRebased || (!hasRows && evidence.isRuleChanged)) return { reason: "rule_changed" };
      if (!hasRows) return { reason: "fixed" };
      // The rows of a flood may still be wrong: they are now tracked one by one.
      if (anomaly.subject === WHOLE_SERIES) return { reason: "recovered" };
      return decideFromRows(evidence, rule.about === "group", run.summary.unmetColumns);
    },
  };
}

/** Whether the source or another table has shrunk. The rows that were read are not compared with a full run's. */
function isSourceSuspect(run: RunEvidence, { sourceRowCount }: RunTargets, dataset?: DatasetBaseline): boolean {
  if (sourceRowCount === 0 && !allowsEmpty(run)) return true;
  const rows: Volume["rows"] = sourceRowCount === undefined ? {} : { [DATA]: sourceRowCount };
  const volume = { rows, table: run.summary.volume?.table ?? {} };
  return !!dataset && !!compareWithBaseline(run, dataset, volume)?.drops.length;
}

function decideTargetedRule(rule: RuleOutline, run: Context): RuleDecision {
  const decision = decideRule(rule, run);
  const { targets, deletedSubjects, provenance } = run;
  if (!provenance || run.overridden || rule.about === "table") return decision;
  if (deletedSubjects) {
    const hasSameKey = (anomaly: ComparedAnomaly) => !hasOtherKey(provenance, rule, anomaly.provenance, true);
    return addDeletions(decision, rule, deletedSubjects, hasSameKey);
  }
  const subjects = targets?.subjectsByRule.get(rule.id);
  if (!subjects) return decision;
  const fullDecision = decideRule(rule, {
    ...run,
    coverage: "full",
    unresolvedReason: undefined,
    // Rows were requested by their stored cells, which only the source that gave them is certain to recognise.
    provenance: { ...provenance, isCoverageInferred: true, isActiveVersion: false },
  });
  return addTargets(decision, fullDecision, subjects, targets?.sourceRowCount !== undefined);
}

/** Pass `dataset` for a full run that is not overridden, and for a run that has `targets`. */
export function decideResolutions(
  run: RunEvidence,
  dataset?: DatasetBaseline,
  monitor?: MonitorAssessment,
): ResolutionDecision {
  const volume = dataset && !run.targets ? compareWithBaseline(run, dataset, getVolume(run), monitor) : undefined;
  const decision = {
    unresolvedReason: getRunUnresolvedReason(run, dataset, volume),
    volume,
    monitor,
    isSuspect: run.targets
      ? isSourceSuspect(run, run.targets, dataset)
      : !!volume?.drops.length || isBelowLearnedRange(run, monitor),
  };
  const context = {
    ...run,
    ...decision,
    hasDistinctSubjects: decision.isSuspect && !!dataset && hasDistinctSubjects(run, dataset),
  };
  return { ...decision, rules: new Map(run.outline.rules.map((rule) => [rule.id, decideTargetedRule(rule, context)])) };
}
