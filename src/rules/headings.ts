// A heading states the problem that a rule finds, for a reader who has never seen the rule.
import type { Catalog } from "./catalog.ts";
import { type Expression, listReferencedFields } from "./expressions/expression.ts";
import { collapseWhitespace, joinWords } from "./phrase.ts";
import { isTime } from "./value-type.ts";

/** What a rule requires, and what is wrong where it fails. */
export interface RuleText {
  description: string;
  heading: string;
}

/** Capitalizes the first word unless it is an identifier such as `student_id`, which must stay recognizable. */
export const capitalizeHeading = (text: string): string =>
  text.replace(/^\p{Ll}(?=\p{Ll}*(?:,? |$))/u, (letter) => letter.toUpperCase());

/** A description states the requirement, so the heading says that it is not met. */
export const formatUnmetHeading = (description: string): string =>
  `Rule not met: ${collapseWhitespace(description).replace(/\.$/, "")}`;

export function applyAuthorText<Text extends RuleText>(
  defaults: Text,
  { description, heading }: { description?: string | undefined; heading?: string | undefined },
): Text {
  const unmet = description?.trim() && formatUnmetHeading(description);
  return {
    ...defaults,
    description: description ?? defaults.description,
    heading: collapseWhitespace(heading ?? "") || unmet || defaults.heading,
  };
}

/** What holds where each comparison is false, for numbers and for times. */
const NEGATED_COMPARISONS: Partial<Record<string, [string, string]>> = {
  "=": ["differs from", "differs from"],
  "<>": ["is the same as", "is the same as"],
  "<": ["is not less than", "is not before"],
  "<=": ["is more than", "is after"],
  ">": ["is not more than", "is not after"],
  ">=": ["is less than", "is before"],
};

const AGGREGATE_NOUNS: Partial<Record<string, string>> = {
  sum: "the total",
  avg: "the average",
  min: "the lowest",
  max: "the highest",
};

/** Removes the conversion that gives both operands of a comparison the same numeric type. */
export const stripNumericConversion = (operand: Expression): Expression =>
  operand.kind === "call" && ["widen", "saturate"].includes(operand.name) ? (operand.args[0] as Expression) : operand;

/** Returns undefined for an operand that has no short name in plain words. */
function describeOperand(catalog: Catalog, operand: Expression | undefined): string | undefined {
  if (operand?.kind === "field") return catalog.getField(operand.field).label;
  if (operand?.kind === "param") return operand.name;
  if (operand?.kind === "literal")
    return operand.type.name === "text" ? `"${operand.text}"` : (operand.text ?? undefined);
  if (operand?.kind !== "aggregate" || operand.over || operand.filter || operand.distinct) return undefined;
  if (operand.args.length === 0 && operand.name === "count") return `the number of ${operand.items ?? "rows"}`;
  const [noun, argument] = [AGGREGATE_NOUNS[operand.name], describeOperand(catalog, operand.args[0])];
  return noun && argument && `${noun} ${argument}`;
}

/** Negates a plain comparison. Any other test is described by the columns that it reads. */
export function describeFailedTest(catalog: Catalog, test: Expression, isAggregate: boolean): string {
  if (test.kind === "call") {
    const [left, right] = test.args.map((operand) => describeOperand(catalog, stripNumericConversion(operand)));
    const relation = NEGATED_COMPARISONS[test.name]?.[Number(test.args.some(({ type }) => isTime(type)))];
    if (left && right && relation) return `${left} ${relation} ${right}`;
  }
  const labels = listReferencedFields(test).map((field) => catalog.getField(field).label);
  if (isAggregate) return `A summary of ${joinWords(labels) || "the rows"} is not as expected`;
  if (labels.length === 0) return "A condition is not met";
  return `${joinWords(labels)} ${labels.length > 1 ? "do not fit together" : "has an unexpected value"}`;
}
