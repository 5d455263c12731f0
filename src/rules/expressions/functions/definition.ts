// The shape of a registry entry: one function's signature, and its SQL for each engine.
import { AssayError } from "../../../lib/errors.ts";
import type { ValueType } from "../../value-type.ts";
import type { Expression } from "../expression.ts";
import type { TypeHints } from "../typing.ts";
import type { Arguments, SqlHelpers } from "./sql-helpers.ts";

/** Why a value could not be computed. The rule that needed the value fails with this reason. */
export type EvaluationErrorKind = "zero" | "overflow" | "undefined" | "cast" | "rounding";

/**
 * How an argument is checked and converted. `count` is an integer of 32 bits, `width` a small integer literal, `clock`
 * a date or a timestamp in local time, and `literal` a string literal.
 */
export type ParameterKind =
  | "any"
  | "text"
  | "literal"
  | "boolean"
  | "integer"
  | "count"
  | "width"
  | "number"
  | "float"
  | "clock"
  | "interval"
  | "unit"
  | "array"
  | "json";

export interface CallSite {
  sql: SqlHelpers;
  /** The type of the result, and of each argument. */
  type: ValueType;
  types: Arguments<ValueType>;
  /** Reads `text` as a cell of `type`. It is defined for the calls of an expression. */
  parseText?: ((text: string, type: ValueType) => string) | undefined;
}

/** Renders a call. The SQL never raises an error for a value: a result that cannot be computed is NULL. */
export type CallRenderer = (args: Arguments<string>, site: CallSite) => string;

export interface Binder extends TypeHints {
  /** Binds a call of any registered function, including an internal one. */
  call(name: string, ...args: Expression[]): Expression;
  /** Binds `template`, an expression in which `$1` is the first of `args`. */
  expand(template: string, ...args: Expression[]): Expression;
}

export interface Signature {
  aliases?: string[];
  /** Only other definitions can call it. */
  isInternal?: boolean;
  parameters?: ParameterKind[];
  /** How many of the last parameters can be omitted. */
  optional?: number;
  /** The last parameter can be repeated. */
  isVariadic?: boolean;
  /** Defaults to the type of the first argument. */
  returns?: ValueType;
}

export interface FunctionDefinition extends Signature {
  /** Defines the function by an expression over its arguments, `$1` to `$n`. It then needs no SQL. */
  expand?: string;
  /** Builds the call from its converted arguments, if their types or values select the form. */
  bind?(args: Arguments<Expression>, binder: Binder): Expression;
  /** The form for each engine that has none of its own. */
  sql?: CallRenderer;
  duckdb?: CallRenderer;
  trino?: CallRenderer;
  /** Its SQL is a standard operator, which can contain an aggregate or a subquery. */
  isStandard?: boolean;
  /** It is case-insensitive if any argument is. */
  comparesText?: boolean;
  /** It can return a value when an argument is missing. */
  absorbsMissing?: boolean;
  /** The error to report when the result is null although no argument is missing. */
  errorCode?: EvaluationErrorKind;
}

export type FunctionDefinitions = Record<string, FunctionDefinition>;

export const createUnsupportedError = (description: string): AssayError =>
  new AssayError("source_refused", `Trino cannot express ${description}.`);

export const rejectOnTrino = (description: string) => (): never => {
  throw createUnsupportedError(description);
};

export const renderNative =
  (name: string): CallRenderer =>
  (args) =>
    `${name}(${args.join(", ")})`;

export const withResultCast =
  (renderCall: CallRenderer): CallRenderer =>
  (args, site) =>
    site.sql.cast(renderCall(args, site), site.type);

export function unquoteLiteral(literal: string, description: string): string {
  if (!/^'(?:[^']|'')*'$/.test(literal)) throw createUnsupportedError(`${description} that is not written out`);
  return literal.slice(1, -1).replaceAll("''", "'");
}
