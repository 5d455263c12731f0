import type { Finding as EngineFinding } from "../../model/finding.ts";
import type { CheckSummary } from "../../model/run-result.ts";

export type Finding = Omit<EngineFinding, "subject" | "rowSubjects" | "marks">;

/** The input of every report, for a local or a remote run. */
export interface ReportInput {
  /** The name of the data in the report. */
  input: string;
  /** The JSON report includes every property of this object. */
  run: Pick<CheckSummary, "verdict" | "rowCount" | "findingCount" | "rules" | "unverified"> & { ruleset: string };
  /** Yields findings in row order. It may skip rules that are not in `ruleIds`, which can shrink during iteration. */
  findings(ruleIds?: ReadonlySet<string>): AsyncIterable<Finding>;
}

/** Yields the first `maxPerRule` findings of each rule, and stops reading once it has them all. */
export async function* takeFindingsPerRule(
  { run, findings }: ReportInput,
  maxPerRule: number,
): AsyncGenerator<Finding> {
  const remainingByRule = new Map(run.rules.map((rule) => [rule.id, Math.min(maxPerRule, rule.findings)]));
  const ruleIds = new Set([...remainingByRule.keys()].filter((id) => remainingByRule.get(id)));
  if (ruleIds.size === 0) return;
  for await (const finding of findings(ruleIds)) {
    if (!ruleIds.has(finding.rule)) continue;
    yield finding;
    const count = (remainingByRule.get(finding.rule) ?? 0) - 1;
    remainingByRule.set(finding.rule, count);
    if (count === 0) ruleIds.delete(finding.rule);
    if (ruleIds.size === 0) return;
  }
}
