// Converts expressions to the types that their contexts require, or throws a `RulesetError`.
import { RulesetError } from "../diagnostics.ts";
import { hasOffset, inferLiteralType, parseArrayLiteral, readScalar } from "../scalar.ts";
import {
  createArrayType,
  describeValueType,
  findCommonType,
  getScale,
  isExact,
  isNumber,
  isSameType,
  isTime,
  TEXT,
  type ValueType,
} from "../value-type.ts";
import { call, createLiteral, type Expression } from "./expression.ts";
import { getIntervalPart } from "./interval-parts.ts";

/** The information about a ruleset that type inference needs. */
export interface TypeHints {
  /** Returns a parameter's default values, from which its type is inferred, or undefined if its type is fixed. */
  samples(param: string): string[] | undefined;
  /** Returns the expression's name for an error message, and a suggested fix. */
  describe(expression: Expression): { name?: string; advice?: string };
}

/** Returns the raw values of an expression whose type is inferred from context, and undefined for any other. */
export function getSamples(expression: Expression, hints: TypeHints): string[] | undefined {
  if (expression.type.name !== "text") return undefined;
  if (expression.kind === "literal") return expression.text === null ? [] : [expression.text];
  return expression.kind === "param" ? hints.samples(expression.name) : undefined;
}

function createTypeError(
  message: (names: string[]) => string,
  expressions: Expression[],
  hints: TypeHints,
): RulesetError {
  const described = expressions.map((expression) => ({
    ...hints.describe(expression),
    type: describeValueType(expression.type),
  }));
  const names = described.map(({ name, type }) => (name ? `${name} (${type})` : type));
  const advised = described.find(({ advice }) => advice) ?? described.find(({ name }) => name);
  return new RulesetError(`${message(names)}${advised?.advice ?? ""}`, advised?.name);
}

const EXAMPLE_BY_TYPE: Partial<Record<ValueType["name"], string>> = {
  date: "2024-03-05 or 2024-03-05T14:30:00",
  timestamp: "2024-03-05 or 2024-03-05T14:30:00",
  time: "14:30 or 14:30:05",
  interval: "3 days, 1 month 2 hours or 01:30:00",
};

export function parseLiteral(text: string, type: ValueType, messagePrefix = ""): string {
  const value = readScalar(text, type);
  if (value !== undefined) return value;
  const example = EXAMPLE_BY_TYPE[type.name] ? `, written as ${EXAMPLE_BY_TYPE[type.name]}` : "";
  throw new RulesetError(`${messagePrefix}"${text}" is not ${describeValueType(type)}${example}.`, text);
}

/** Widens `type` so that it can represent every value in `samples`. */
export function widenType(type: ValueType, samples: string[]): ValueType {
  if (!isNumber(type) && type.name !== "date") return type;
  return samples.reduce((widest, sample) => findCommonType(widest, inferLiteralType(sample)) ?? widest, type);
}

/** Converts an array, or a text that holds one, to `type`. The caller checks that its elements are convertible. */
export function convertToArray(expression: Expression, type: ValueType, hints: TypeHints): Expression {
  const elementType = type.element ?? TEXT;
  if (expression.kind === "literal") {
    if (expression.text === null) return createLiteral(null, type);
    const elements = parseArrayLiteral(expression.text);
    if (!elements) throw new RulesetError(`"${expression.text}" is not an array, written as {a,b}.`, expression.text);
    return call(
      "array",
      elements.map((text) => convertExpression(createLiteral(text), elementType, hints)),
      type,
    );
  }
  const array =
    expression.type.name === "array" ? expression : call("parse_array", [expression], createArrayType(TEXT));
  if (isSameType(array.type, type)) return array;
  const isConvertible = (element: Expression): boolean =>
    elementType.name !== "text" &&
    Boolean(getSamples(element, hints) ?? findCommonType(element.type, elementType) === elementType);
  if (array.kind !== "call" || array.name !== "array" || !array.args.every(isConvertible))
    return call("convert_array", [array], type);
  return call(
    "array",
    array.args.map((element) => convertExpression(element, elementType, hints)),
    type,
  );
}

function convertTime(expression: Expression, type: ValueType): Expression {
  if (!type.isLocal) return call("from_local", [expression], type);
  return call(expression.type.name === "date" ? "widen" : "to_local", [expression], type);
}

export function convertExpression(
  expression: Expression,
  type: ValueType,
  hints: TypeHints,
  isComparison = false,
): Expression {
  const from = expression.type;
  if (isSameType(from, type)) return expression;
  const samples = getSamples(expression, hints);
  if (type.name === "array" && (from.name === "text" || findCommonType(from, type)))
    return convertToArray(expression, type, hints);
  if (type.name === "json" && from.name === "text") {
    for (const sample of samples ?? []) parseLiteral(sample, type);
    return call("parse_json", [expression], type);
  }
  // A text with a UTC offset is an instant, whatever it is compared with.
  if (type.isLocal && samples && (expression.kind === "param" || samples.some(hasOffset)))
    return convertTime(convertExpression(expression, { name: "timestamp" }, hints), type);
  if (samples && expression.kind === "param") {
    for (const sample of samples) parseLiteral(sample, type, `$${expression.name}: `);
    return { ...expression, type };
  }
  if (samples) return createLiteral(samples[0] === undefined ? null : parseLiteral(samples[0], type), type);
  if (!findCommonType(from, type) || (isExact(type) && !isExact(from)) || type.name === "date") {
    throw createTypeError(([name]) => `Expected ${describeValueType(type)} here, not ${name}.`, [expression], hints);
  }
  if (isExact(from) && isExact(type) && getScale(from) >= getScale(type)) {
    if (getScale(from) === getScale(type)) return expression;
    throw createTypeError(([name]) => `Expected ${describeValueType(type)} here, not ${name}.`, [expression], hints);
  }
  const text =
    expression.kind === "literal" && expression.text !== null ? readScalar(expression.text, type) : undefined;
  if (expression.kind === "literal" && text !== undefined && !(type.isLocal && from.name === "timestamp"))
    return createLiteral(isExact(type) ? expression.text : text, type);
  if (isTime(from)) return convertTime(expression, type);
  return call(isComparison && isExact(type) ? "saturate" : "widen", [expression], type);
}

/** Gives an untyped parameter the type of its default value, for contexts that imply no type. */
export function resolveExpressionType(expression: Expression, hints: TypeHints): Expression {
  if (expression.kind !== "param") return expression;
  const [sample] = getSamples(expression, hints) ?? [];
  return sample === undefined ? expression : { ...expression, type: inferLiteralType(sample) };
}

export function unifyTypes(expressions: Expression[], hints: TypeHints, isComparison: boolean): Expression[] {
  const samples = expressions.map((expression) => getSamples(expression, hints));
  let fixed = expressions.filter((_, index) => !samples[index]);
  const hasText = expressions.some((expression) => expression.kind === "literal" && expression.text !== null);
  if (fixed.length === 0 && !hasText) {
    fixed = expressions.filter(({ kind }) => kind === "param").map((param) => resolveExpressionType(param, hints));
    if (fixed.some(({ type }) => type.name === "text")) fixed = [];
  }
  const [first, ...others] = fixed;
  let type = first?.type ?? TEXT;
  for (const other of others) {
    const common = findCommonType(type, other.type);
    const verb = isComparison ? "compare" : "mix";
    if (!common) throw createTypeError(([a, b]) => `Cannot ${verb} ${a} with ${b}.`, [first ?? other, other], hints);
    type = common;
  }
  type = widenType(
    type,
    samples.flatMap((values) => values ?? []),
  );
  const converted = expressions.map((expression) => convertExpression(expression, type, hints, isComparison));
  return isComparison && type.name === "interval"
    ? converted.map((value) => getIntervalPart(value, "span"))
    : converted;
}

export function expectNumber(expression: Expression, hints: TypeHints): Expression {
  const typed = resolveExpressionType(expression, hints);
  if (isNumber(typed.type)) return typed;
  throw createTypeError(([name]) => `Expected a number here, not ${name}.`, [typed], hints);
}

export function expectTime(expression: Expression, hints: TypeHints): Expression {
  if (isTime(expression.type)) return expression;
  const samples = getSamples(expression, hints);
  if (samples) return convertExpression(expression, widenType({ name: "date" }, samples), hints);
  throw createTypeError(([name]) => `Expected a date here, not ${name}.`, [expression], hints);
}
