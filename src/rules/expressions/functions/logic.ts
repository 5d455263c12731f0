// Logical, conditional and comparison functions.
import { RulesetError } from "../../diagnostics.ts";
import { INTEGER, TEXT } from "../../value-type.ts";
import { buildCaseExpression, castToText } from "../calls.ts";
import { call, createLiteral, type Expression } from "../expression.ts";
import { unifyTypes } from "../typing.ts";
import { type FunctionDefinition, type FunctionDefinitions, renderNative } from "./definition.ts";

const defineConnective = (keyword: string): FunctionDefinition => ({
  isInternal: true,
  isStandard: true,
  sql: (args) => `(${args.join(` ${keyword} `)})`,
});

const defineComparison = (name: string, operator = name): FunctionDefinition => ({
  isInternal: true,
  isStandard: true,
  comparesText: true,
  parameters: ["any", "any"],
  bind(args, binder) {
    const operands = unifyTypes(args, binder, true);
    const { type } = operands[0] as Expression;
    if (type.name !== "array" && type.name !== "json") return call(name, operands);
    if (type.name === "json") return binder.call("compare_json", createLiteral(name), ...operands);
    if (name === "differs") return call(name, operands);
    if (name !== "=" && name !== "<>")
      throw new RulesetError("Arrays have no order here. Compare their elements.", name);
    const test = `${name === "=" ? "NOT " : ""}($1 IS DISTINCT FROM $2)`;
    return binder.expand(`CASE WHEN $1 IS NOT NULL AND $2 IS NOT NULL THEN ${test} END`, ...operands);
  },
  sql: ([left, right]) => `(${left} ${operator} ${right})`,
});

const defineSelection = (name: string): FunctionDefinition => ({
  parameters: ["any"],
  isVariadic: true,
  bind(args, binder) {
    const values = unifyTypes(args, binder, false);
    return call(name, values, values[0]?.type);
  },
});

/** Trino's `greatest` and `least` return NULL if any argument is NULL, so it uses an array function. */
const defineExtremum = (name: string, arrayFunction: string): FunctionDefinition => ({
  ...defineSelection(name),
  absorbsMissing: true,
  duckdb: renderNative(name),
  trino: (args) => `${arrayFunction}(filter(ARRAY[${args.join(", ")}], item -> item IS NOT NULL))`,
});

const defineNullCount = (test: string): FunctionDefinition => ({
  parameters: ["any"],
  isVariadic: true,
  returns: INTEGER,
  absorbsMissing: true,
  sql: (args, { sql }) =>
    sql.cast(args.map((arg) => `CASE WHEN ${arg} ${test} THEN 1 ELSE 0 END`).join(" + "), INTEGER),
});

export const logicFunctions: FunctionDefinitions = {
  and: defineConnective("AND"),
  or: defineConnective("OR"),
  not: { isInternal: true, isStandard: true, sql: ([value]) => `(NOT ${value})` },
  /** Alternating conditions and results, followed by the ELSE result. */
  case: {
    isInternal: true,
    isStandard: true,
    sql(args) {
      const branches = args.slice(0, -1).map((arg, index) => `${index % 2 === 0 ? "WHEN" : "THEN"} ${arg}`);
      return `CASE ${branches.join(" ")} ELSE ${args.at(-1)} END`;
    },
  },
  "=": defineComparison("="),
  "<>": defineComparison("<>"),
  "<": defineComparison("<"),
  "<=": defineComparison("<="),
  ">": defineComparison(">"),
  ">=": defineComparison(">="),
  differs: { ...defineComparison("differs", "IS DISTINCT FROM"), absorbsMissing: true },
  is_missing: { isInternal: true, isStandard: true, absorbsMissing: true, sql: ([value]) => `(${value} IS NULL)` },
  coalesce: {
    ...defineSelection("coalesce"),
    isStandard: true,
    sql: (args) => (args.length > 1 ? `coalesce(${args.join(", ")})` : args[0]),
  },
  greatest: defineExtremum("greatest", "array_max"),
  least: defineExtremum("least", "array_min"),
  if: {
    parameters: ["boolean", "any", "any"],
    bind: ([test, whenTrue, whenFalse], binder) => buildCaseExpression([test, whenTrue], whenFalse, binder),
  },
  nullif: {
    parameters: ["any", "any"],
    bind: ([value, other], binder) =>
      buildCaseExpression([binder.call("=", value, other), createLiteral(null)], value, binder),
  },
  num_nulls: defineNullCount("IS NULL"),
  num_nonnulls: defineNullCount("IS NOT NULL"),
  /** The first argument, or an error where PostgreSQL raises one: if the second argument is false. */
  require: {
    isInternal: true,
    parameters: ["any", "boolean"],
    errorCode: "undefined",
    sql: ([value, test]) => `CASE WHEN ${test} THEN ${value} END`,
  },
  /** Like `require`, for a text that does not have the expected format. */
  require_format: {
    isInternal: true,
    parameters: ["any", "boolean"],
    errorCode: "cast",
    sql: (args, { sql }) => sql.call("require", args),
  },
  /** A text that is equal for two rows of values exactly when they are not distinct. */
  row_key: {
    isInternal: true,
    parameters: ["any"],
    isVariadic: true,
    absorbsMissing: true,
    bind(args, binder) {
      const values = args.flatMap((arg) => unifyTypes([arg], binder, true));
      const texts = values.map((value) => (value.type.ignoreCase ? binder.call("lower", value) : castToText(value)));
      return call("row_key", texts, TEXT);
    },
    sql: (args) => `(${args.map((arg) => `coalesce('=' || replace(${arg}, '|', '||'), '')`).join(" || '|,' || ")})`,
  },
  /** Null if the second argument is null, and otherwise the first. */
  when_present: {
    isInternal: true,
    parameters: ["any", "any"],
    sql: ([value, other]) => `CASE WHEN ${other} IS NOT NULL THEN ${value} END`,
  },
};
