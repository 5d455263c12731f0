// Findings about a run as a whole, which need the dataset's history and so do not come from the engine.

import { formatCount, formatNumber } from "../lib/format.ts";
import { WHOLE_SERIES } from "../model/anomaly.ts";
import { hashJson } from "../model/anomaly-identity.ts";
import type { Finding } from "../model/finding.ts";
import type { RuleOutline } from "../model/outline.ts";
import type { Unresolved } from "../model/tracking.ts";
import { OUTPUT_NOT_SAVED_RULE, VOLUME_DROP_RULE } from "../rules/run-rules.ts";
import { describeMonitorAlerts, type RunAlert, reportsShortLoad } from "./monitor-findings.ts";
import { hasUnidentifiedRows, type ResolutionDecision, type RunEvidence } from "./resolution.ts";
import { buildRowlessFinding } from "./synthetic-findings.ts";
import type { VolumeDrop } from "./volume.ts";

const MAX_DESCRIBED_DROPS = 5;

function describeDrop({ kind, name, baselineCount, count }: VolumeDrop): string {
  const before = formatNumber(baselineCount);
  const change = `fell from ${before} to ${formatNumber(count)}.`;
  return {
    rows: `The row count ${change}`,
    scope: `The count of rows within \`where\` ${change}`,
    table: `The row count of the table ${name} ${change}`,
    file: `The row count of the file "${name}" ${change}`,
    column: `The count of values in the column ${name} ${change}`,
    rule: `The count of rows that the rule ${name} evaluated ${change}`,
  }[kind];
}

const describeDeferral = (count: number): string =>
  `${formatCount(count, "resolution is", "resolutions are")} deferred.`;

function describeDrops(drops: VolumeDrop[], deferredCount: number | undefined): string {
  // With no rows, every other count is zero as well.
  const [first] = drops;
  const causes = first?.kind === "rows" && first.count === 0 ? [first] : drops;
  const otherCount = causes.length - MAX_DESCRIBED_DROPS;
  return [
    ...causes.slice(0, MAX_DESCRIBED_DROPS).map(describeDrop),
    otherCount > 0 && `${formatNumber(otherCount)} more fell to 0.`,
    deferredCount !== undefined && describeDeferral(deferredCount),
    "Check the load, or accept this anomaly if the new size is right.",
  ]
    .filter(Boolean)
    .join(" ");
}

/** Why the run must not replace its saved outputs, if it must not. */
export function explainUnsavedOutputs(run: RunEvidence, { isSuspect }: ResolutionDecision): string | undefined {
  if (!run.savesOutputs) return undefined;
  const failedIds = new Set(run.summary.rules.filter(({ status }) => status === "failed").map(({ id }) => id));
  const findFailed = (kind: string) =>
    run.outline.rules.find((rule) => rule.builtIn && rule.kind === kind && failedIds.has(rule.id));
  const [empty, absent] = [findFailed("empty"), findFailed("present") ?? findFailed("header")];
  if (empty) return `the input is empty (${empty.id})`;
  if (absent) return `the input lacks a column (${absent.id})`;
  if (hasUnidentifiedRows(run)) return "no record has the ruleset's key or columns";
  return isSuspect ? `the input may be incomplete (${VOLUME_DROP_RULE})` : undefined;
}

export const countDeferred = (unresolved: Unresolved[]): number =>
  unresolved.reduce(
    (sum, { reason, count }) => sum + (reason === "suspect_run" || reason === "empty_run" ? count : 0),
    0,
  );

/** `deferredCount` is undefined for a run that is not tracked. */
export function buildRunFindings(
  rules: RuleOutline[],
  { volume, monitor }: ResolutionDecision,
  unsavedCause: string | undefined,
  deferredCount?: number,
): Finding[] {
  const alerts: RunAlert[] = [];
  // A decision applies to one streak: a drop to another size has another mark, and so needs a new decision.
  const streak = volume?.nextBaseline.streak;
  if (streak && !reportsShortLoad(monitor)) {
    const message = describeDrops(volume.drops, deferredCount);
    alerts.push({ rule: VOLUME_DROP_RULE, subject: WHOLE_SERIES, message, occurrence: streak.firstRunId });
  }
  if (unsavedCause) {
    const message = `The saved outputs were not replaced, because ${unsavedCause}.`;
    alerts.push({ rule: OUTPUT_NOT_SAVED_RULE, subject: WHOLE_SERIES, message, occurrence: unsavedCause });
  }
  if (monitor)
    alerts.push(...describeMonitorAlerts(monitor, deferredCount ? describeDeferral(deferredCount) : undefined));
  return alerts.map(({ occurrence, ...fields }) => {
    const { severity, owner } = rules.find(({ id }) => id === fields.rule) as RuleOutline;
    return buildRowlessFinding({ ...fields, severity, owner, marks: [hashJson(occurrence, 16)] });
  });
}
