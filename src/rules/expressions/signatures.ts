// Checks and converts the arguments of a call, by its function's signature.
import { RulesetError } from "../diagnostics.ts";
import { BOOLEAN, FLOAT, INTEGER, INTERVAL, JSON_TYPE, TEXT, type ValueType } from "../value-type.ts";
import { expectArray } from "./array-types.ts";
import { expectArguments, expectLiteral, timeUnits, toCount, toLocal } from "./calls.ts";
import { createLiteral, type Expression } from "./expression.ts";
import type { ParameterKind, Signature } from "./functions/definition.ts";
import type { Arguments } from "./functions/sql-helpers.ts";
import { convertExpression, expectNumber, expectTime, type TypeHints } from "./typing.ts";

const MAX_WIDTH = 1000;

const TYPE_BY_KIND: Partial<Record<ParameterKind, ValueType>> = {
  text: TEXT,
  boolean: BOOLEAN,
  integer: INTEGER,
  float: FLOAT,
  interval: INTERVAL,
  json: JSON_TYPE,
};

function parseTimeUnit(rawText: string): string {
  const unit = rawText.toLowerCase().replace(/s$/, "");
  if (timeUnits.includes(unit)) return unit;
  throw new RulesetError(`"${rawText}" is no unit of time. Use one of ${timeUnits.join(", ")}.`, rawText);
}

function convertArgument(
  name: string,
  argument: Expression,
  index: number,
  kind: ParameterKind,
  hints: TypeHints,
): Expression {
  const isPattern = index === 1 && /^(?:regexp|~|similar|substring)/.test(name);
  switch (kind) {
    case "any":
      return argument;
    case "literal":
      return createLiteral(expectLiteral(name, argument, TEXT, isPattern ? "pattern" : `argument ${index + 1}`));
    case "count":
      return argument.kind === "call" && argument.name === "to_count" ? argument : toCount(argument, hints);
    case "width":
      if (Math.abs(Number(expectLiteral(name, argument, INTEGER, "number"))) <= MAX_WIDTH)
        return toCount(argument, hints);
      throw new RulesetError(`The number in ${name}() is at most ${MAX_WIDTH}.`, name);
    case "number":
      return expectNumber(argument, hints);
    case "clock":
      return toLocal(expectTime(argument, hints));
    case "unit":
      return createLiteral(parseTimeUnit(expectLiteral(name, argument, TEXT, "unit")));
    case "array":
      return expectArray(argument, hints);
    default:
      return convertExpression(argument, TYPE_BY_KIND[kind] as ValueType, hints);
  }
}

export function convertArguments(
  name: string,
  signature: Signature,
  args: Expression[],
  hints: TypeHints,
): Arguments<Expression> {
  const { parameters = [], optional = 0, isVariadic } = signature;
  expectArguments(
    name,
    args.length,
    parameters.length - optional,
    isVariadic ? Number.POSITIVE_INFINITY : parameters.length,
  );
  return args.map((argument, index) =>
    convertArgument(name, argument, index, (parameters[index] ?? parameters.at(-1)) as ParameterKind, hints),
  ) as Arguments<Expression>;
}
