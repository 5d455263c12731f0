// Combines the engine's result with the resolution decision into the run's row and findings.
import { getMonitorResult } from "../../anomalies/monitor-findings.ts";
import { recordMeasures } from "../../anomalies/previous-measures.ts";
import type { ResolutionDecision } from "../../anomalies/resolution.ts";
import { buildRunFindings, countDeferred } from "../../anomalies/run-findings.ts";
import { getRunVerdict } from "../../engine/execute/verdict.ts";
import type { Finding } from "../../model/finding.ts";
import { type FindingChunk, packChunk } from "../../model/finding-chunks.ts";
import { isMonitorRule } from "../../model/monitor.ts";
import type { CheckSummary, RowVerdict, RuleResult } from "../../model/run-result.ts";
import { numberChunks, type RunRow, type StoredChunk } from "../../store/runs.ts";
import type { CheckedRun, WrittenOutputs } from "./check-dataset.ts";

export interface RunResult {
  run: RunRow;
  chunks: StoredChunk[];
  /** The same chunks, with the hashes that are not stored. */
  findingChunks: FindingChunk[];
  rows: RowVerdict[] | undefined;
  identityMatches: CheckSummary["identityMatches"];
}

export class RunResultBuilder {
  readonly decision: ResolutionDecision;
  /** The engine's summary, plus the findings about the run as a whole. */
  readonly summary: CheckSummary;
  readonly run: RunRow;
  readonly #checked: CheckedRun;
  readonly #outputs: WrittenOutputs | undefined;

  constructor(checked: CheckedRun, decision: ResolutionDecision, outputs: WrittenOutputs | undefined, now: Date) {
    this.#checked = checked;
    this.#outputs = outputs;
    this.decision = decision;
    this.summary = addRunFindings(checked, decision, this.buildRunFindings());
    this.run = this.#buildRunRow(now);
  }

  /** The findings about the run as a whole. `deferredCount` changes their text, but not their number. */
  readonly buildRunFindings = (deferredCount?: number): Finding[] =>
    buildRunFindings(this.#checked.plan.outline.rules, this.decision, this.#outputs?.unsavedCause, deferredCount);

  /** The findings about the run as a whole, if there are any, are the first chunk. */
  build(): RunResult {
    const { run, summary } = this;
    const { chunks } = this.#checked.engineResult;
    const runFindings = this.buildRunFindings(run.tracking ? countDeferred(run.tracking.unresolved) : undefined);
    const allChunks = runFindings.length > 0 ? [packChunk(runFindings), ...chunks] : chunks;
    return {
      run,
      chunks: numberChunks(allChunks),
      findingChunks: allChunks,
      rows: summary.rows,
      identityMatches: summary.identityMatches,
    };
  }

  #buildRunRow(finishedAt: Date): RunRow {
    const { prepared, startedAt, evidence } = this.#checked;
    const { run, ruleset, isJob } = prepared;
    const { verdict, rowCount, findingCount, partition, unreadableRows, unverified, rules, params, phasesMs, rows } =
      this.summary;
    return {
      ...run,
      ...getStoredMeasures(this.#checked, this.decision),
      status: "succeeded",
      startedAt,
      finishedAt,
      verdict,
      rowCount,
      findingCount,
      partition,
      summary: {
        unreadableRows,
        unverified,
        rules,
        params,
        phasesMs,
        repeatedColumns: this.summary.repeatedColumns,
        unpartitioned: ruleset.plan.outline.rules.filter((rule) => !rule.partitioned).map(({ id }) => id),
        output: this.#outputs?.output,
        inputScope: evidence.provenance?.inputScope,
        checkpoint: this.#checked.checkpoint,
      },
      rowVerdicts: ((isJob || run.idempotencyKey !== null) && rows) || null,
    };
  }
}

function addRunFindings(
  { evidence: { summary }, plan }: CheckedRun,
  { monitor }: ResolutionDecision,
  findings: Finding[],
): CheckSummary {
  if (findings.length === 0 && !monitor) return summary;
  const findingsByRule = Map.groupBy(findings, ({ rule }) => rule);
  const failedResults = Array.from(findingsByRule, ([id, ruleFindings]): RuleResult => {
    const counts = { passed: 0, failed: summary.rowCount, skipped: 0, findings: ruleFindings.length };
    return { id, status: "failed", severity: (ruleFindings[0] as Finding).severity, ...counts };
  });
  const otherResults = summary.rules
    .filter(({ id }) => !findingsByRule.has(id))
    .map((result) => (monitor && isMonitorRule(result.id) ? getMonitorResult(result, monitor) : result));
  const rules = [...failedResults, ...otherResults];
  const findingCount = summary.findingCount + findings.length;
  return { ...summary, rules, verdict: getRunVerdict(rules, plan.rules), findingCount };
}

/** The values that the next run's `previous()` reads. */
function getStoredMeasures(
  { evidence: { runId, observedAt, coverage, summary }, history: { previous } }: CheckedRun,
  { isSuspect }: ResolutionDecision,
): Pick<RunRow, "measures" | "failedMeasures"> {
  if (!previous || coverage !== "full") return { measures: null, failedMeasures: null };
  const getIds = (status: RuleResult["status"]) =>
    new Set(summary.rules.filter((result) => result.status === status).map(({ id }) => id));
  const notRunRules = getIds("not_run");
  const measures = Object.fromEntries(Object.entries(summary.measures).filter(([rule]) => !notRunRules.has(rule)));
  return recordMeasures(previous, { runId, observedAt, measures, failedRules: getIds("failed"), isSuspect });
}
