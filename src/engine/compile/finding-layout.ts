// Decides which cells a rule's findings store, and builds the template that formats them.

import { MASK } from "../../model/finding.ts";
import type { FindingSource } from "../../model/finding-chunks.ts";
import { type CellStyle, createTemplate, type TemplatePiece } from "../../model/finding-template.ts";
import { type Expression, listExpressions, listReferencedFields } from "../../rules/expressions/expression.ts";
import type { Phrase } from "../../rules/plan.ts";
import { isSensitive } from "../../rules/sensitivity.ts";
import { listCheckedFields } from "./dependencies.ts";
import { buildExplainer, type Explainer } from "./explanation.ts";
import { listSecretCells, type SecretCell } from "./row-secrets.ts";
import type { CompiledRule } from "./rule-sql.ts";
import { getKeyFields } from "./sql/identity.ts";
import { buildCoalesceSql, filterTruthy } from "./sql/sql-builder.ts";
import type { View } from "./sql/view.ts";

const MAX_DESCRIBED_OUTPUTS = 8;
/** A cell with this index is always null. */
const ABSENT_CELL = -1;

export interface CellLayout {
  /** The fact that holds its text. */
  sql: string;
  /** `field` makes an empty text null, and `padded` first removes fixed-width padding. */
  form: "verbatim" | "field" | "padded";
  isMasked: boolean;
}

export interface FindingLayout {
  source: FindingSource;
  /** Every SQL expression that the other members refer to. */
  facts: string[];
  /** They follow a `sql` rule's outputs in the finding's cells. */
  cells: CellLayout[];
  /** The cells that a mark covers, besides the key. */
  checkedCells: CellLayout[];
  /** The displayed sensitive cells that `listSecretCells` lacks, because they come from other tables. */
  joinedSecrets: SecretCell[];
  errorCode: string | undefined;
  owner: string | undefined;
  explainer: Explainer;
}

interface LayoutOptions {
  /** If it is false, findings are about the table and read only aggregates. */
  hasRows?: boolean;
  /** The labels of the columns that a `sql` rule returns. */
  outputLabels?: string[];
}

export function buildFieldLayout(view: View, field: number): CellLayout {
  const { table, sensitive } = view.views.field(field);
  const form = view.views.context.padded.includes(table) ? "padded" : "field";
  return { sql: view.cell(field).raw, form, isMasked: sensitive };
}

/** The fields whose values a finding lists. */
function listValueFields({ rule, view, compiledCheck }: CompiledRule): { checked: number[]; evidence: number[] } {
  const { check } = rule;
  const isOwnField = (field: number): boolean => {
    const { table, origin } = view.views.field(field);
    const isPartner = "table" in check && table === check.table && table !== rule.table;
    return view.canAccessField(field) && !isPartner && !("item" in origin);
  };
  const isCompared = (field: number) => compiledCheck.differences?.some(({ ours }) => ours === field);
  return {
    checked:
      check.kind === "sql" ? [] : listCheckedFields(rule).filter((field) => isOwnField(field) && !isCompared(field)),
    evidence: rule.evidence.filter(isOwnField),
  };
}

function describeOutputs(labels: string[]): TemplatePiece[] {
  const descriptions = labels
    .slice(0, MAX_DESCRIBED_OUTPUTS)
    .flatMap((label, cell): TemplatePiece[] => [`${cell > 0 ? "," : ""} ${label} is `, { cell, style: "abbreviated" }]);
  return [" Here", ...descriptions, "."];
}

export function buildFindingLayout(
  compiledRule: CompiledRule,
  { hasRows = true, outputLabels }: LayoutOptions = {},
): FindingLayout {
  const { rule, view, outcomeBuilder, compiledCheck } = compiledRule;
  const { views } = view;
  const cells: CellLayout[] = [];
  const addCell = (cell: CellLayout): number => (outputLabels?.length ?? 0) + cells.push(cell) - 1;
  const cellByField = new Map<number, number>();
  const addField = (field: number): number =>
    cellByField.getOrInsertComputed(field, () => {
      // A template's position counts the padding.
      const keepsPadding = rule.check.kind === "template" && rule.check.field === field;
      return addCell({ ...buildFieldLayout(view, field), ...(keepsPadding && { form: "verbatim" }) });
    });
  const addComputedValue = (value: Expression): number => {
    if (compiledCheck.buildJointFailureSql && hasRows) return ABSENT_CELL;
    if (!hasRows && !compiledCheck.renderValue && listReferencedFields(value).length > 0) return ABSENT_CELL;
    // A count reveals none of the values that it counts.
    const operands = listExpressions(value, (node) => node.kind !== "aggregate" || node.name !== "count");
    const revealed = operands.filter(({ kind }) => kind === "field" || kind === "param" || kind === "member");
    const sql = compiledCheck.renderValue?.(value) ?? view.renderInline(value);
    return addCell({ sql, form: "verbatim", isMasked: isSensitive(views.plan, revealed) });
  };
  const compilePhrase = (phrase: Phrase, encodeParameter: (text: string) => string): TemplatePiece[] =>
    phrase.map((piece) => {
      if (typeof piece === "string" || "count" in piece) return piece;
      if ("output" in piece) return { cell: outputLabels ? piece.output : ABSENT_CELL, style: "bare" };
      if ("value" in piece) return { cell: addComputedValue(piece.value), style: "computed" };
      if ("param" in piece) {
        const isSecret = views.plan.params.some(({ name, sensitive }) => sensitive && name === piece.param);
        return encodeParameter(isSecret ? MASK : [views.context.params[piece.param] ?? []].flat().join(", "));
      }
      const isQuoted = views.field(piece.field).type.name === "text" || rule.check.kind === "type";
      const style: CellStyle = piece.style === "bare" ? "bare" : isQuoted ? "quoted" : "trimmed";
      return { cell: hasRows ? addField(piece.field) : ABSENT_CELL, style };
    });

  const { checked, evidence } = hasRows ? listValueFields(compiledRule) : { checked: [], evidence: [] };
  const getLabel = (field: number): string => views.field(field).label;
  const differenceCells = (compiledCheck.differences ?? []).map(({ ours, theirs, ourSql, theirSql }) =>
    (
      [
        [ours, ourSql],
        [theirs, theirSql],
      ] as const
    ).map(([field, sql]) => {
      const { table, sensitive } = views.field(field);
      const form = views.context.padded.includes(table) ? "padded" : "field";
      return { field, sql, form, isMasked: sensitive } satisfies CellLayout & { field: number };
    }),
  );
  const differences = differenceCells.map((sides) =>
    sides.map(({ field, ...cell }): [string, number] => [getLabel(field), addCell(cell)]),
  );
  const template = createTemplate({
    keyLabels: hasRows ? getKeyFields(view).map(getLabel) : [],
    values: [
      ...(outputLabels ?? []).map((label, cell): [string, number] => [label, cell]),
      ...Array.from(new Set([...checked, ...evidence]), (field): [string, number] => [
        getLabel(field),
        addField(field),
      ]),
    ],
    message: compilePhrase(rule.message ?? rule.defaultMessage, String),
    ...(differences.length > 0 && { differences }),
    ...(outputLabels && !rule.message && { epilogue: describeOutputs(outputLabels) }),
    ...(rule.link && { link: compilePhrase(rule.link, (text) => encodeURIComponent(text.toWellFormed())) }),
  });

  const rowSecrets = new Set(hasRows ? listSecretCells(view).map(({ sql }) => sql) : []);
  const joinedSecrets = [...cellByField.keys()]
    .filter((field) => views.field(field).sensitive && !rowSecrets.has(view.cell(field).raw))
    .map((field) => ({ sql: view.cell(field).raw, missing: views.field(field).missing }));
  for (const { field, sql, isMasked } of differenceCells.flat())
    if (isMasked) joinedSecrets.push({ sql, missing: views.field(field).missing });
  const errorCode = hasRows ? buildCoalesceSql(outcomeBuilder.errorCodes) : undefined;
  const owner = rule.ownerBy && hasRows ? view.renderInline(rule.ownerBy) : undefined;
  const explainer = buildExplainer(compiledRule, errorCode, hasRows);
  return {
    source: { rule: rule.id, severity: rule.severity, owner: rule.owner, template },
    facts: [...new Set(filterTruthy([...cells.map(({ sql }) => sql), owner, ...explainer.facts]))],
    cells,
    checkedCells: [...checked.map((field) => buildFieldLayout(view, field)), ...differenceCells.flat()].map(
      ({ sql, form }) => ({ sql, form, isMasked: false }),
    ),
    joinedSecrets,
    errorCode,
    owner,
    explainer,
  };
}
