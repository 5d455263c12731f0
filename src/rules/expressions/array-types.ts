// Type rules for arrays and their elements.
import { RulesetError } from "../diagnostics.ts";
import { parseArrayLiteral } from "../scalar.ts";
import {
  createArrayType,
  createExactType,
  DEFAULT_SCALE,
  describeValueType,
  getScale,
  isExact,
  TEXT,
  type ValueType,
} from "../value-type.ts";
import { call, createLiteral, type Expression } from "./expression.ts";
import { convertExpression, convertToArray, getSamples, type TypeHints, unifyTypes } from "./typing.ts";

export const convertArray = (array: Expression, elementType: ValueType, hints: TypeHints): Expression =>
  convertToArray(array, createArrayType(elementType), hints);

/** Reads a text as an array of `elementType`, since sources and files give arrays as text. */
export function expectArray(value: Expression, hints: TypeHints, elementType = TEXT): Expression {
  if (value.type.name === "array") return value;
  if (value.type.name !== "text")
    throw new RulesetError(`Expected an array here, not ${describeValueType(value.type)}.`);
  // A cell's elements can have more decimals than the value that they are compared with.
  const type = isExact(elementType) ? createExactType(Math.max(DEFAULT_SCALE, getScale(elementType))) : elementType;
  return convertArray(value, value.kind === "literal" ? elementType : type, hints);
}

/** Returns the elements of `ARRAY[…]` or `'{…}'`, and undefined for any other array. */
export function listConstantElements(array: Expression): Expression[] | undefined {
  if (array.kind === "call" && array.name === "array") return array.args;
  return array.kind === "literal" && array.text !== null
    ? parseArrayLiteral(array.text)?.map((text) => createLiteral(text))
    : undefined;
}

/** Returns an expression that represents the elements of `array` in type inference. */
export const createElementPlaceholder = (array: Expression): Expression =>
  call("array_element", [], array.type.element);

export function unifyArrayWithElement(
  value: Expression,
  element: Expression,
  hints: TypeHints,
): [Expression, Expression] {
  const source = value.kind === "call" && value.name === "parse_array" ? (value.args[0] as Expression) : value;
  const array = expectArray(source, hints, getSamples(element, hints) ? TEXT : element.type);
  const [{ type }] = unifyTypes([createElementPlaceholder(array), element], hints, false) as [Expression];
  return [convertArray(array, type, hints), convertExpression(element, type, hints)];
}
