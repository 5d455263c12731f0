// Builds the calls that the definitions of many functions share.
import { RulesetError } from "../diagnostics.ts";
import { BOOLEAN, INTEGER, LOCAL_TIMESTAMP, TEXT, TIMESTAMP, type ValueType } from "../value-type.ts";
import { call, createLiteral, type Expression } from "./expression.ts";
import { convertExpression, type TypeHints, unifyTypes } from "./typing.ts";

export const timeUnits = ["year", "quarter", "month", "week", "day", "hour", "minute", "second"];

export const isClockUnit = (unit: Expression): boolean =>
  unit.kind === "literal" && ["hour", "minute", "second"].includes(unit.text ?? "");

export function expectArguments(name: string, argumentCount: number, minCount: number, maxCount = minCount): void {
  if (argumentCount >= minCount && argumentCount <= maxCount) return;
  const count =
    minCount === maxCount
      ? `${minCount}`
      : maxCount === Number.POSITIVE_INFINITY
        ? `at least ${minCount}`
        : `${minCount} to ${maxCount}`;
  throw new RulesetError(`${name}() takes ${count} argument${count === "1" ? "" : "s"}, not ${argumentCount}.`, name);
}

export function expectLiteral(
  name: string,
  argument: Expression | undefined,
  type: ValueType,
  argumentName: string,
): string {
  if (argument?.kind === "literal" && argument.text !== null && argument.type.name === type.name) return argument.text;
  throw new RulesetError(
    `${/^[a-z]/.test(name) ? `${name}()` : name} needs its ${argumentName} written out, not worked out.`,
    name,
  );
}

export const toCount = (expression: Expression, hints: TypeHints): Expression =>
  call("to_count", [convertExpression(expression, INTEGER, hints)], INTEGER);

export const toLocal = (time: Expression): Expression =>
  time.type.name === "timestamp" && !time.type.isLocal ? call("to_local", [time], LOCAL_TIMESTAMP) : time;

/** Returns the canonical text of `value`, which findings and outputs display. A timestamp is its instant in UTC. */
export function castToText(value: Expression): Expression {
  if (value.type.name === "text") return value;
  return call("to_text", [value.type.isLocal ? call("from_local", [value], TIMESTAMP) : value], TEXT);
}

/** `branches` alternates conditions and results. */
export function buildCaseExpression(branches: Expression[], elseResult: Expression, hints: TypeHints): Expression {
  const results = unifyTypes([...branches.filter((_, index) => index % 2 === 1), elseResult], hints, false);
  const args = branches.map((branch, index) =>
    index % 2 === 0 ? convertExpression(branch, BOOLEAN, hints) : results[(index - 1) / 2],
  );
  return call("case", [...args, results.at(-1)] as Expression[], results[0]?.type);
}

export const negate = (test: Expression): Expression => call("not", [test]);

export const createInteger = (value: number | bigint): Expression => createLiteral(String(value), INTEGER);
