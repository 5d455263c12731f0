// Masks, in the causes of a stored run, a column that became sensitive afterwards.
import type { CauseReport, RepeatedColumns } from "../../model/causes.ts";
import { type Cells, MASK } from "../../model/finding.ts";
import type { Redaction } from "../../model/redaction.ts";

/** `redactions` must be those that apply to the run. */
export function redactCauses<Result extends Partial<CauseReport> & { id: string }>(
  result: Result,
  repeatedColumns: RepeatedColumns = {},
  redactions: Redaction[],
): Result {
  if (!result.causes) return result;
  const labels = new Set(redactions.flatMap((redaction) => redaction.labels));
  const isSecret = (label: string): boolean =>
    labels.has(label) ||
    (Object.hasOwn(repeatedColumns, label) && !labels.isDisjointFrom(new Set(repeatedColumns[label])));
  const maskCells = (cells: Cells): Cells =>
    Object.fromEntries(Object.entries(cells).map(([label, text]) => [label, isSecret(label) ? MASK : text]));
  const redacted = {
    ...result,
    causes: result.causes.map((cause) => ({ ...cause, segment: maskCells(cause.segment) })),
  };
  // A correction can be computed from any column that the rule reads.
  const readsSecret = redactions.some(({ messages }) => Object.hasOwn(messages, result.id));
  for (const name of ["commonValue", "commonCorrection"] as const)
    if (readsSecret || Object.keys(result[name]?.values ?? {}).some(isSecret)) delete redacted[name];
  return redacted;
}
