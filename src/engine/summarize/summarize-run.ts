// Stage 4 of a run: derives each rule's status and the verdict from the execution's counts. It does no I/O.
import { MASK } from "../../model/finding.ts";
import { isMonitorRule } from "../../model/monitor.ts";
import type { Outline } from "../../model/outline.ts";
import type { CheckSummary, RuleResult } from "../../model/run-result.ts";
import { getOutcomeCounts } from "../backends/results.ts";
import type { Execution } from "../execute/execute-program.ts";
import { getRunVerdict } from "../execute/verdict.ts";
import type { CheckJob } from "../job.ts";
import { describeUnverifiedRead } from "../resolve/incomplete-reads.ts";
import type { ResolvedInputs } from "../resolve/resolve-inputs.ts";
import { type RuleSummary, summarizeRule } from "./rule-result.ts";

/** A monitor needs the dataset's history, so the service replaces these results when a run is an observation. */
function listMonitorResults({ rules }: Outline, rowCount: number): RuleResult[] {
  const reason = "A monitor observes only the service's runs of a whole source, or with full coverage.";
  const counts = { passed: 0, failed: 0, skipped: rowCount, findings: 0 };
  return rules
    .filter(({ id, builtIn }) => builtIn && isMonitorRule(id))
    .map(({ id, severity }) => ({ id, status: "not_evaluated", severity, ...counts, reason }));
}

export function summarizeRun(
  { plan, previous }: CheckJob,
  resolved: ResolvedInputs,
  execution: Execution,
): Omit<CheckSummary, "phasesMs"> {
  const { rowCount, rows } = execution;
  const results = plan.rules.map((rule) => summarizeRule(plan, rule, resolved, execution));
  const isListed = ({ rule, result, isInconclusive }: RuleSummary): boolean =>
    !rule.builtIn ||
    result.status === "failed" ||
    (rule.check.kind !== "shape" && (isInconclusive || execution.blockedRuleIds.has(rule.id)));
  const rules = [
    ...execution.tableResults,
    ...results.filter(isListed).map(({ result }) => result),
    ...listMonitorResults(plan.outline, rowCount),
  ];
  const { now, ...params } = resolved.params;
  for (const { name, sensitive } of plan.params) if (sensitive) params[name] = MASK;
  const dataColumns = resolved.data.columns.slice(0, plan.tables[0]?.read.columns.length);
  return {
    verdict: getRunVerdict(rules, plan.rules),
    rowCount,
    unreadableRows: plan.rules.reduce(
      (sum, rule) => sum + (rule.check.kind === "shape" ? getOutcomeCounts(execution, rule.id).failed : 0),
      0,
    ),
    unverified: describeUnverifiedRead(execution.diagnostics, execution.loadedRowCount, rowCount),
    rules,
    inconclusiveRules: results.filter(({ isInconclusive }) => isInconclusive).map(({ rule }) => rule.id),
    findingCount: execution.findingCount,
    repeatedColumns: execution.causes?.repeatedColumns,
    unmetColumns: execution.unmetColumns,
    hasAnyColumn: dataColumns.length === 0 || dataColumns.some(({ isUnmet }) => !isUnmet),
    volume: execution.volume,
    sourceMeasurements: resolved.data.sourceMeasurements,
    metrics: execution.metrics,
    params,
    partition: resolved.partition,
    measures: { ...previous, ...execution.measures },
    ...(plan.previousIdentities && { identityMatches: execution.identityMatches }),
    ...(rows && { rows }),
  };
}
