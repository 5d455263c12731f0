import type { RuleText } from "../headings.ts";
import type { Field } from "../plan.ts";
import { describeValueType } from "../value-type.ts";
import type { ColumnCheck } from "./check.ts";

export const describeFieldType = ({ type, format }: Field): string =>
  `${describeValueType(type)}${format ? ` written as ${format}` : ""}`;

export const describeTypeRule = (label: string, field: Field): RuleText => ({
  description: `${label} is ${describeFieldType(field)}.`,
  heading: `${label} is not ${describeFieldType(field)}`,
});

export const type: ColumnCheck = ({ index, field }) => ({
  check: { kind: "type", field: index },
  checkedFields: [index],
  defaultMessage: [
    `${field.label} is `,
    { field: index, style: "quoted" },
    `, which is not ${describeFieldType(field)}.`,
  ],
  ...describeTypeRule(field.label, field),
});
