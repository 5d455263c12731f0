import type { Catalog } from "../catalog.ts";
import { type Expression, listReferencedFields } from "../expressions/expression.ts";
import { stripNumericConversion } from "../headings.ts";
import { describeFieldValues } from "../phrase.ts";
import type { Phrase, RuleGuard } from "../plan.ts";
import { isTime } from "../value-type.ts";

/** What each comparison expects of its left operand, for numbers and for times. */
const EXPECTATIONS: Partial<Record<string, [string, string]>> = {
  "=": ["equal", "equal"],
  "<>": ["differ from", "differ from"],
  "<": ["be less than", "be before"],
  "<=": ["be at most", "be on or before"],
  ">": ["be more than", "be after"],
  ">=": ["be at least", "be on or after"],
};

function describeBound(catalog: Catalog, bound: Expression | undefined): Phrase | undefined {
  if (bound?.kind === "field")
    return [`${catalog.getField(bound.field).label} (`, { field: bound.field, style: "quoted" }, ")"];
  if (bound?.kind === "param") return [{ param: bound.name }];
  if (bound?.kind !== "literal" || bound.text === null) return undefined;
  return [bound.type.name === "text" ? `"${bound.text}"` : bound.text];
}

/**
 * Builds a message such as `credits is 96, but should be at least 120 when status is "graduated".` Returns undefined
 * unless `test` compares a column with a column, a parameter or a literal.
 */
export function buildComparisonMessage(catalog: Catalog, test: Expression, guards: RuleGuard[]): Phrase | undefined {
  if (test.kind !== "call") return undefined;
  const [subject, bound] = test.args.map(stripNumericConversion);
  const expectation = EXPECTATIONS[test.name]?.[Number(test.args.some(({ type }) => isTime(type)))];
  const boundPhrase = describeBound(catalog, bound);
  if (subject?.kind !== "field" || !expectation || !boundPhrase) return undefined;
  const conditionFields = listReferencedFields(guards).filter((field) => !listReferencedFields(test).includes(field));
  return [
    ...describeFieldValues(catalog, [subject.field]),
    `, but should ${expectation} `,
    ...boundPhrase,
    ...(conditionFields.length > 0 ? [" when ", ...describeFieldValues(catalog, conditionFields)] : []),
    ".",
  ];
}
