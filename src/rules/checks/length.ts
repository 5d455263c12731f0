import { RulesetError } from "../diagnostics.ts";
import { castToText } from "../expressions/calls.ts";
import { call, createLiteral } from "../expressions/expression.ts";
import { INTEGER } from "../value-type.ts";
import { buildCellTest, type ColumnCheck, getColumnText } from "./check.ts";

export function describeRange(min: number | undefined, max: number | undefined): string {
  if (min === max) return `${min}`;
  return min && max !== undefined ? `${min} to ${max}` : max === undefined ? `at least ${min}` : `at most ${max}`;
}

export const length: ColumnCheck = (column) => {
  const source = column.source.length;
  const range = typeof source === "object" ? (source.value ?? source) : source;
  const { min, max } = typeof range === "object" ? range : { min: range, max: range };
  if (min === undefined && max === undefined) throw new RulesetError("length needs a number, or `min` or `max`.");
  if ((min ?? 0) > (max ?? Number.POSITIVE_INFINITY)) throw new RulesetError("length's `min` is above its `max`.");
  const characterCount = call("length", [getColumnText(column)], INTEGER);
  const limits = [
    ...(min === undefined ? [] : [call(">=", [characterCount, createLiteral(String(min), INTEGER)])]),
    ...(max === undefined ? [] : [call("<=", [characterCount, createLiteral(String(max), INTEGER)])]),
  ];
  const expectedLength = describeRange(min, max);
  const messageSuffix = [
    `, but should be ${expectedLength} characters long, not `,
    { value: castToText(characterCount) },
  ];
  const problem = max === undefined ? "is too short" : min ? `is not ${expectedLength} characters long` : "is too long";
  return buildCellTest(column, call("and", limits), messageSuffix, `has ${expectedLength} characters`, problem);
};
