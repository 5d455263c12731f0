import { formatCount, formatNumber } from "../../lib/format.ts";
import { describeCauses } from "../../model/causes.ts";
import type { RuleResult } from "../../model/run-result.ts";
import { alignColumns, applyStyle, COLOR_BY_SEVERITY, escapeForTerminal } from "../text.ts";
import { type ReportInput, takeFindingsPerRule } from "./result.ts";
import { renderSnippet } from "./snippet.ts";

const COLOR_BY_VERDICT = { pass: "green", warn: "yellow", fail: "red" } as const;

/** Renders a line for each rule that did not pass or is inconclusive. */
function renderRuleLines({ rules }: ReportInput["run"], maxPerRule: number): string[] {
  const listedRules = rules.filter(({ status, reason }) => status !== "passed" || reason);
  const rows = listedRules.map(({ id, severity, status, findings, reason = "" }) => {
    const hidden = findings > maxPerRule && maxPerRule > 0 ? `${formatNumber(findings - maxPerRule)} not shown. ` : "";
    const outcome = status === "failed" ? applyStyle(COLOR_BY_SEVERITY[severity], severity) : status.replace("_", " ");
    return [
      findings > 0 ? formatNumber(findings) : "-",
      outcome,
      escapeForTerminal(id),
      applyStyle("dim", hidden + escapeForTerminal(reason)),
    ];
  });
  return alignColumns(rows, [0]).flatMap((line, index) => [
    `  ${line}\n`,
    ...describeCauses(listedRules[index] as RuleResult).map((sentence) => `      ${escapeForTerminal(sentence)}\n`),
  ]);
}

function renderSummaryLine({ run, input }: ReportInput): string {
  const { verdict, rowCount, findingCount, rules } = run;
  const countRules = (status: string) => rules.filter((rule) => rule.status === status).length;
  const anomalyText = findingCount > 0 ? formatCount(findingCount, "anomaly", "anomalies") : "no anomalies";
  const notRunText = countRules("not_run") > 0 ? `, and ${formatNumber(countRules("not_run"))} did not run` : "";
  const notEvaluatedCount = countRules("not_evaluated");
  const notEvaluated =
    notEvaluatedCount > 0
      ? `, ${notRunText ? "" : "and "}${formatCount(notEvaluatedCount, "was", "were")} not evaluated`
      : "";
  const passed = `${formatNumber(countRules("passed"))} of ${formatCount(rules.length, "rule")} passed${notEvaluated}${notRunText}`;
  const label = applyStyle(["bold", COLOR_BY_VERDICT[verdict]], verdict.toUpperCase());
  return `${label} ${escapeForTerminal(input)}: ${anomalyText} in ${formatCount(rowCount, "row")}. ${passed}.\n`;
}

export async function* renderTerminalReport(result: ReportInput, maxPerRule: number): AsyncGenerator<string> {
  for await (const finding of takeFindingsPerRule(result, maxPerRule)) yield renderSnippet(finding, result.input);
  const rules = renderRuleLines(result.run, maxPerRule);
  const hasHiddenFindings = maxPerRule > 0 && result.run.rules.some(({ findings }) => findings > maxPerRule);
  const hint = hasHiddenFindings
    ? [applyStyle("dim", "  To see the rest, add --show all or --report FILE.xlsx.\n")]
    : [];
  const { unverified } = result.run;
  const notice = unverified ? `${applyStyle("yellow", "Unverified read:")} ${escapeForTerminal(unverified)}\n` : "";
  yield [...rules, ...hint, rules.length > 0 ? "\n" : "", notice, renderSummaryLine(result)].join("");
}
