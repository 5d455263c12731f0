// The status of each rule, from its row counts and findings.

import { MIN_FAILING_ROWS } from "../../model/causes.ts";
import { DATA } from "../../model/outline.ts";
import type { RuleResult } from "../../model/run-result.ts";
import { listReferencedTables } from "../../rules/expressions/expression.ts";
import type { Plan, Rule } from "../../rules/plan.ts";
import { getOutcomeCounts } from "../backends/results.ts";
import type { Execution } from "../execute/execute-program.ts";
import type { ResolvedInputs } from "../resolve/resolve-inputs.ts";
import { findAffectingDiagnostics } from "../resolve/selection.ts";

export interface RuleSummary {
  rule: Rule;
  result: RuleResult;
  /** The absence of a finding is no evidence about any row. */
  isInconclusive: boolean;
}

function explainSkippedRows(rule: Rule, { rowCount, isScopeEmpty, blockedRuleIds }: Execution): string {
  if (rowCount === 0) return "The input has no rows.";
  if (isScopeEmpty) return "No row meets the ruleset's `where`.";
  const { check, guards } = rule;
  const skipsMissing = "failMissing" in check ? !check.failMissing : check.kind !== "grain" || check.skipMissing;
  const causes = [
    rule.table !== DATA && `no record has an item in ${rule.table}`,
    guards.some(({ when }) => when) && "its `when` excludes the row",
    skipsMissing && check.kind !== "sql" && "a value that it reads is missing",
    blockedRuleIds.has(rule.id) && "a value has the wrong type or a rule that it needs failed",
  ].filter(Boolean);
  return `Every row was skipped, because ${causes.join(", or ") || "it cannot be read or is out of scope"}.`;
}

/** Whether the rule has a result that depends on no row of the data. */
const isIndependentOfRows = ({ check }: Rule): boolean =>
  check.kind === "header" || (check.kind === "sql" && listReferencedTables(check).every(({ table }) => table !== DATA));

function explainUnreliableInput(
  plan: Plan,
  rule: Rule,
  { programSource }: ResolvedInputs,
  { diagnostics }: Execution,
): string | undefined {
  const { keyless } = programSource.context;
  const lacksKey = keyless.includes(DATA) || keyless.includes(rule.table);
  return (
    findAffectingDiagnostics(plan, rule, diagnostics)[0]?.message ??
    (lacksKey ? "A column of the key is absent, so its rows cannot be recognised." : undefined)
  );
}

export function summarizeRule(plan: Plan, rule: Rule, resolved: ResolvedInputs, execution: Execution): RuleSummary {
  const { id, severity } = rule;
  const { rowCount, selection, findingsByRule, details } = execution;
  const { durationMs, queryError, isTableEvaluated, unknownReason } = details.get(id) ?? {};
  const notRunReason = selection.notRun.get(id);
  const { failed, skipped } =
    (notRunReason ?? queryError) ? { failed: 0, skipped: rowCount } : getOutcomeCounts(execution, id);
  const findings = notRunReason ? 0 : (findingsByRule.get(id) ?? 0);
  const isEvaluated = isTableEvaluated || skipped < rowCount || isIndependentOfRows(rule);
  const status = notRunReason ? "not_run" : findings > 0 ? "failed" : isEvaluated ? "passed" : "not_evaluated";
  const inconclusiveReason =
    notRunReason ?? queryError ?? explainUnreliableInput(plan, rule, resolved, execution) ?? unknownReason;
  const reason = inconclusiveReason ?? (status === "not_evaluated" ? explainSkippedRows(rule, execution) : undefined);
  const result: RuleResult = { id, status, severity, passed: rowCount - failed - skipped, failed, skipped, findings };
  if (reason !== undefined) result.reason = reason;
  if (durationMs !== undefined) result.durationMs = durationMs;
  if (failed >= MIN_FAILING_ROWS) Object.assign(result, execution.causes?.reports.get(id));
  return { rule, result, isInconclusive: inconclusiveReason !== undefined };
}
