// The reason for one anomaly's resolution, from what has become of its rows. Only `decideResolutions` calls it.
import { foldName } from "../lib/fold-name.ts";
import type { Cells, Finding } from "../model/finding.ts";
import type { ResolutionReason, UnresolvedReason } from "../model/resolution-reasons.ts";
import type { InspectedAnomaly, InspectedRow } from "../model/run-result.ts";

export type AnomalyDecision = { reason: ResolutionReason } | { unresolvedReason: UnresolvedReason };

/** An anomaly as it was last found, beside its rows as they are now. */
export interface AnomalyEvidence extends InspectedAnomaly {
  finding: Pick<Finding, "values" | "members" | "count">;
  /** The rule, or a lookup or parameter that it reads, has changed since the anomaly was last found. */
  isRuleChanged: boolean;
}

/** Leaves out the columns that were already empty when the anomaly was last found. */
const getLostColumns = ({ finding }: AnomalyEvidence, columns: string[]): string[] =>
  columns.filter((column) => !Object.hasOwn(finding.values, column) || finding.values[column]?.trim());

/** A stored cell that is masked or truncated cannot be compared. */
export const isComparable = (text: string | null | undefined): boolean =>
  text !== undefined && !/•••••|… \[[\d,]+ characters/.test(text ?? "");

/** A value that cannot be compared counts as unchanged, so that it never proves a fix. */
function hasSameValues({ finding }: AnomalyEvidence, values: Cells): boolean {
  return finding.members.some((member) =>
    Object.entries(values).every(
      ([column, text]) => !isComparable(member.values[column]) || member.values[column] === text,
    ),
  );
}

const hasLostValue = (evidence: AnomalyEvidence, row: InspectedRow): boolean =>
  getLostColumns(evidence, row.missingColumns).length > 0;

/** Whether a column that differed from its copy is no longer on both sides, and so was not compared. */
const hasUncomparedColumn = ({ finding, isRuleChanged }: AnomalyEvidence, { comparison }: InspectedRow): boolean =>
  !isRuleChanged &&
  comparison !== undefined &&
  Object.keys(finding.values).some(
    (label) => label.startsWith(`${comparison.table}.`) && !comparison.columns.map(foldName).includes(foldName(label)),
  );

/** Whether the anomaly's rows are present, and the rule evaluated and passed them on values that are present. */
export function hasPassedWithValues(evidence: AnomalyEvidence): boolean {
  const { rows, failingSiblings } = evidence;
  const hasPassed = (row: InspectedRow) => row.outcome === "passed" && !hasLostValue(evidence, row);
  return rows.length > 0 && rows.every(hasPassed) && failingSiblings === undefined;
}

/** `unmetColumns` are those that no record of the run has. */
export function decideFromRows(
  evidence: AnomalyEvidence,
  isAboutGroup: boolean,
  unmetColumns: string[],
): AnomalyDecision {
  const { rows, isArrayOmitted, failingSiblings = [], isRuleChanged } = evidence;
  const omittedColumns = rows.flatMap((row) => getLostColumns(evidence, row.omittedColumns));
  if (omittedColumns.some((column) => unmetColumns.includes(column))) return { unresolvedReason: "not_run" };
  if (rows.some((row) => hasUncomparedColumn(evidence, row))) return { unresolvedReason: "not_run" };
  if (isArrayOmitted || omittedColumns.length > 0) return { unresolvedReason: "column_omitted" };
  const clearedRows = rows.filter(({ outcome }) => outcome !== "not_passed");
  // A remote table can change between the check and the inspection.
  if (!isAboutGroup && clearedRows.length < rows.length) return { unresolvedReason: "skipped" };
  // Rows that fail in another group, and an item that fails at another index, are changed and not fixed.
  if (clearedRows.length === 0 || failingSiblings.some((values) => hasSameValues(evidence, values))) {
    return { reason: "row_deleted" };
  }
  if (isRuleChanged && clearedRows.every(({ values }) => hasSameValues(evidence, values))) {
    return { reason: "rule_changed" };
  }
  const isEmptied = clearedRows.some((row) => row.outcome === "skipped" && hasLostValue(evidence, row));
  return { reason: isEmptied ? "value_missing" : "fixed" };
}
