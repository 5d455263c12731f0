// Masks, in findings that are already stored, a column that became sensitive afterwards.

import { foldName } from "../lib/fold-name.ts";
import { type Cells, MASK, repeatsSecret } from "../model/finding.ts";
import type { Details } from "../model/finding-text.ts";
import type { FailedMeasures } from "../model/measure-history.ts";
import type { MessageTemplate, Redaction } from "../model/redaction.ts";
import type { CheckSummary, Measures } from "../model/run-result.ts";
import { redactCauses } from "./causes/redaction.ts";

type Row = Pick<Details, "key" | "values">;
type Redactable = Row & Pick<Details, "message" | "count" | "link" | "suggestion"> & { members: Row[] | number };

const findTemplate = (redactions: Redaction[], rule: string): MessageTemplate | undefined =>
  redactions.find(({ messages }) => Object.hasOwn(messages, rule))?.messages[rule];

const filterByRun = (redactions: Redaction[], runId: string | null): Redaction[] =>
  redactions.filter(({ lastRunId }) => runId === null || runId <= lastRunId);

function renderTemplate(template: MessageTemplate, cells: Cells, count: number | string): string {
  const renderPiece = (piece: MessageTemplate[number]): string => {
    if (typeof piece === "string") return piece;
    if ("count" in piece) return String(count);
    return piece.label !== null && Object.hasOwn(cells, piece.label) ? (cells[piece.label] ?? "missing") : MASK;
  };
  return template.map(renderPiece).join("");
}

/** Identity, marks and row numbers stay as they are. Returns `finding` itself when there is nothing to mask. */
export function redactFinding<Found extends Redactable>(
  finding: Found,
  { rule, runId }: { rule: string; runId: string | null },
  allRedactions: Redaction[],
): Found {
  const redactions = filterByRun(allRedactions, runId);
  if (redactions.length === 0) return finding;
  const labels = new Set(redactions.flatMap((redaction) => redaction.labels).map(foldName));
  const listSecrets = ({ key, values }: Row): string[] =>
    Object.entries({ ...key, ...values }).flatMap(([label, text]) =>
      labels.has(foldName(label)) && text ? text.trim() : [],
    );
  const maskCells = (cells: Cells, isMasked: (label: string, text: string) => boolean): Cells =>
    Object.fromEntries(
      Object.entries(cells).map(([label, text]) => [label, text !== null && isMasked(label, text) ? MASK : text]),
    );
  const maskRow = <Masked extends Row>(row: Masked): Masked => {
    const secrets = listSecrets(row);
    const isMasked = (label: string, text: string): boolean =>
      labels.has(foldName(label)) || secrets.some((secret) => repeatsSecret(text, secret));
    return { ...row, key: maskCells(row.key, isMasked), values: maskCells(row.values, isMasked) };
  };

  const members = typeof finding.members === "number" ? [] : finding.members;
  const secrets = [finding, ...members].flatMap(listSecrets);
  const template = findTemplate(redactions, rule);
  if (!template && secrets.length === 0) return finding;
  const redacted = maskRow(finding);
  if (members.length > 0) redacted.members = members.map(maskRow);
  const holdsSecret = (text: string): boolean => secrets.some((secret) => repeatsSecret(text, secret));
  if (template) redacted.message = renderTemplate(template, { ...redacted.key, ...redacted.values }, finding.count);
  else {
    for (const secret of secrets.filter((text) => repeatsSecret(finding.message, text)))
      redacted.message = redacted.message.replaceAll(secret, MASK);
  }
  if (finding.suggestion)
    redacted.suggestion = maskCells(finding.suggestion, (_, text) => template !== undefined || holdsSecret(text));
  if (template || secrets.some((secret) => finding.link?.includes(encodeURIComponent(secret)))) delete redacted.link;
  return redacted;
}

/** A row's verdict has no cells, so every value in the message of a rule that reads the column is masked. */
export function redactRowVerdicts<Verdict extends { reasons: { rule: string; message: string }[] }>(
  verdicts: Verdict[],
  runId: string,
  allRedactions: Redaction[],
): Verdict[] {
  const redactions = filterByRun(allRedactions, runId);
  if (redactions.length === 0) return verdicts;
  return verdicts.map((verdict) => ({
    ...verdict,
    reasons: verdict.reasons.map((reason) => {
      const template = findTemplate(redactions, reason.rule);
      return template ? { ...reason, message: renderTemplate(template, {}, "several") } : reason;
    }),
  }));
}

/** Sets the stored group values of `previous()` to null, as a run does for a `by` column that is already sensitive. */
export function redactMeasures(
  { measures, failedMeasures }: { measures: Measures; failedMeasures: FailedMeasures | null },
  { labels }: Redaction,
): { measures: Measures; failedMeasures: FailedMeasures | null } {
  const isGroupValue = (name: string): boolean =>
    labels.some((label) => name.endsWith(`\tby ${JSON.stringify(label)}`));
  const redact = <Value>(value: Value): Value =>
    JSON.parse(JSON.stringify(value, (name, text) => (isGroupValue(name) ? null : text)));
  return { measures: redact(measures), failedMeasures: redact(failedMeasures) };
}

function redactParams<Value>(params: Record<string, Value>, redactions: Redaction[]) {
  const isMasked = (name: string): boolean => redactions.some((redaction) => redaction.params.includes(name));
  return Object.fromEntries(Object.entries(params).map(([name, value]) => [name, isMasked(name) ? MASK : value]));
}

export function redactSummary<Summary extends Pick<CheckSummary, "params" | "rules" | "repeatedColumns">>(
  summary: Summary,
  runId: string,
  redactions: Redaction[],
): Summary {
  const ownRedactions = filterByRun(redactions, runId);
  const rules = summary.rules.map((result) => redactCauses(result, summary.repeatedColumns, ownRedactions));
  return { ...summary, rules, params: redactParams(summary.params, redactions) };
}
