// The JUnit XML report, which has one test case per rule.
import { formatCount, formatNumber } from "../../lib/format.ts";
import type { RuleResult } from "../../model/run-result.ts";
import { escapeForTerminal } from "../text.ts";
import { type ReportInput, takeFindingsPerRule } from "./result.ts";
import { formatLocation } from "./snippet.ts";

const LISTED_PER_RULE = 100;

const escapeXml = (text: string) =>
  escapeForTerminal(text).replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);

export async function* renderJunitReport(result: ReportInput): AsyncGenerator<string> {
  const { ruleset, rules, verdict } = result.run;
  const linesByRule = new Map(rules.map(({ id }) => [id, [] as string[]]));
  for await (const finding of takeFindingsPerRule(result, LISTED_PER_RULE)) {
    linesByRule.get(finding.rule)?.push(escapeXml(`${formatLocation(finding, result.input)}: ${finding.message}`));
  }
  // The report contains a failure exactly when the exit code is 1.
  const isFailure = ({ status, severity }: RuleResult) =>
    verdict === "fail" && status === "failed" && severity === "error";
  const isSkipped = ({ status }: RuleResult) => status === "not_run" || status === "not_evaluated";

  function renderOutcome(rule: RuleResult): string {
    if (isSkipped(rule)) return `<skipped message="${escapeXml(rule.reason ?? "")}"/>`;
    if (rule.findings === 0) return "";
    const rest = rule.findings > LISTED_PER_RULE ? [`and ${formatNumber(rule.findings - LISTED_PER_RULE)} more`] : [];
    const text = [...(linesByRule.get(rule.id) ?? []), ...rest].join("\n");
    if (!isFailure(rule)) return `<system-out>${text}</system-out>`;
    return `<failure type="error" message="${formatCount(rule.findings, "anomaly", "anomalies")}">${text}</failure>`;
  }

  const counts = `tests="${rules.length}" failures="${rules.filter(isFailure).length}" errors="0"`;
  yield `<?xml version="1.0" encoding="UTF-8"?>\n<testsuites name="assay" ${counts}>\n`;
  yield `  <testsuite name="${escapeXml(ruleset)}" ${counts} skipped="${rules.filter(isSkipped).length}">\n`;
  for (const rule of rules) {
    yield `    <testcase classname="${escapeXml(ruleset)}" name="${escapeXml(rule.id)}">${renderOutcome(rule)}</testcase>\n`;
  }
  yield "  </testsuite>\n</testsuites>\n";
}
