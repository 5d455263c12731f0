// The interfaces and helpers that all check kinds share.
import type { Catalog } from "../catalog.ts";
import type { DiagnosticContext } from "../diagnostics.ts";
import { type Expression, listReferencedFields } from "../expressions/expression.ts";
import type { Field, Phrase } from "../plan.ts";
import type { CheckDraft, RuleSettings } from "../rule-list.ts";
import type { ColumnSource, RuleSource } from "../schema.ts";

export interface CheckedColumn {
  catalog: Catalog;
  index: number;
  field: Field;
  source: ColumnSource;
}

/** Returns undefined for a disabled check, such as `required: false`. */
export type ColumnCheck = (column: CheckedColumn) => CheckDraft | undefined | Promise<CheckDraft | undefined>;

export interface CheckedRule {
  catalog: Catalog;
  source: RuleSource;
  settings: RuleSettings;
  context: DiagnosticContext;
}

export interface RuleKind {
  /** Which of the options `missing`, `flag` and `by` this kind accepts. */
  supportedOptions: (keyof RuleSource)[];
  /** Returns several drafts if the rule has parts. */
  draft(rule: CheckedRule): CheckDraft | undefined | Promise<CheckDraft | CheckDraft[] | undefined>;
}

export const isLongForm = <Source>(source: Source): source is Exclude<Extract<Source, object>, unknown[]> =>
  typeof source === "object" && !Array.isArray(source);

/** Returns a check's value from either its short form or its long form. */
export function getCheckValue<Value>(source: Value | { value?: Value | undefined }): Value | undefined {
  return isLongForm(source) ? (source as { value?: Value }).value : (source as Value);
}

/**
 * Builds a test of one cell. `messageSuffix` is appended to a prefix such as "Age is 124". `requirement` and `problem`
 * follow the column's label, in the description and the heading.
 */
export function buildCellTest(
  { index, field }: CheckedColumn,
  test: Expression,
  messageSuffix: Phrase,
  requirement: string,
  problem: string,
): CheckDraft {
  return {
    check: { kind: "test", test, failMissing: false },
    checkedFields: listReferencedFields(test),
    defaultMessage: [`${field.label} is `, { field: index, style: "quoted" }, ...messageSuffix, "."],
    description: `${field.label} ${requirement}.`,
    heading: `${field.label} ${problem}`,
  };
}

export const getColumnText = ({ index, field }: CheckedColumn): Expression =>
  field.type.name === "text"
    ? { kind: "field", field: index, type: field.type }
    : { kind: "field", field: index, asText: true, type: { name: "text" } };
