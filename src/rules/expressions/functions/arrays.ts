// Functions and operators of one-dimensional arrays.
import { RulesetError } from "../../diagnostics.ts";
import { BOOLEAN, createArrayType, INTEGER, TEXT, type ValueType } from "../../value-type.ts";
import { convertArray, createElementPlaceholder, expectArray, unifyArrayWithElement } from "../array-types.ts";
import { call, createLiteral, type Expression } from "../expression.ts";
import { unifyTypes } from "../typing.ts";
import {
  type Binder,
  type FunctionDefinition,
  type FunctionDefinitions,
  renderNative,
  unquoteLiteral,
  withResultCast,
} from "./definition.ts";
import type { SqlHelpers } from "./sql-helpers.ts";

const MAX_SERIES_LENGTH = 1_000_000;
const TEXT_ARRAY = createArrayType(TEXT);
const QUOTED_ELEMENT = String.raw`"(?:[^"\\]|\\.)*"`;
const ELEMENT = String.raw`${QUOTED_ELEMENT}|[^{},"\s](?:[^{},"]*[^{},"\s])?`;

const buildLengthSql = (sql: SqlHelpers, array: string): string =>
  `${sql.dialect.name === "duckdb" ? "len" : "cardinality"}(${array})`;

function formatElement(sql: SqlHelpers, element: string, type: ValueType): string {
  if (type.name === "timestamp") return sql.call("format_timestamp", [element], TEXT, [type]);
  const text = sql.call("to_text", [element], TEXT, [type]);
  return type.name === "boolean" ? `substr(${text}, 1, 1)` : text;
}

/** Formats an array as PostgreSQL does, as `{a,"b c",NULL}`. */
export function formatArray(sql: SqlHelpers, array: string, type: ValueType): string {
  const texts = sql.dialect.mapArray(array, (element) => formatElement(sql, element, type));
  const quoted = sql.dialect.mapArray(texts, (text) => {
    const escaped = `'"' || replace(replace(${text}, '\\', '\\\\'), '"', '\\"') || '"'`;
    return `CASE WHEN ${text} IS NULL THEN 'NULL' WHEN ${sql.matches(text, '(?is)|null|.*[{},"\\\\\\s].*')} THEN ${escaped} ELSE ${text} END`;
  });
  return `('{' || ${sql.call("array_to_string", [quoted, "','"], TEXT, [TEXT_ARRAY])} || '}')`;
}

/** Reads a text as PostgreSQL's array syntax or as a JSON array, which is how sources and files give arrays. */
function buildParseArraySql(sql: SqlHelpers, text: string): string {
  const elements = sql.dialect.mapArray(
    sql.call("regexp_extract_all", [text, sql.text(`(?s)${ELEMENT}`), "0"]),
    (element) => {
      const unquoted = sql.replacePattern(`substr(${element}, 2, length(${element}) - 2)`, "(?s)\\\\(.)", "\\1");
      return `CASE WHEN ${element} LIKE '"%' THEN ${unquoted} WHEN upper(${element}) <> 'NULL' THEN ${element} END`;
    },
  );
  const items = sql.call("json_elements", [sql.call("parse_json", [text])]);
  const isLiteral = sql.matches(text, String.raw`(?s)\s*\{\s*(?:(?:${ELEMENT})\s*(?:,\s*(?:${ELEMENT})\s*)*)?\}\s*`);
  return `CASE WHEN ${isLiteral} THEN ${elements} ELSE ${sql.dialect.mapArray(items, (item) => sql.call("json_text", [item]))} END`;
}

function unifyArrays(args: Expression[], binder: Binder): Expression[] {
  const typed = args.find(({ type }) => type.name === "array");
  const arrays = args.map((arg) => expectArray(arg, binder, typed?.type.element));
  const [sample] = unifyTypes(arrays.map(createElementPlaceholder), binder, false);
  return arrays.map((array) => convertArray(array, sample?.type ?? TEXT, binder));
}

const defineElementFunction = (name: string, returns?: ValueType): FunctionDefinition => ({
  parameters: ["array", "any"],
  absorbsMissing: true,
  bind([array, element], binder) {
    const args = unifyArrayWithElement(array, element, binder);
    return call(name, args, returns ?? args[0].type);
  },
});

/** Counts the elements of the first array that are not missing and occur in the second. */
const buildCommonCountSql = (sql: SqlHelpers, array: string, other: string): string =>
  buildLengthSql(
    sql,
    sql.dialect.filterArray(
      array,
      (element) =>
        `coalesce(${sql.dialect.name === "duckdb" ? "list_contains" : "contains"}(${other}, ${element}), false)`,
    ),
  );

const firstDimension: FunctionDefinition = { parameters: ["array", "integer"] };

export const arrayFunctions: FunctionDefinitions = {
  array: {
    isInternal: true,
    parameters: ["any"],
    optional: 1,
    isVariadic: true,
    absorbsMissing: true,
    bind(args, binder) {
      const elements = unifyTypes(args, binder, false);
      const type = elements[0]?.type ?? TEXT;
      if (type.name === "array") throw new RulesetError("An array has one dimension. Join arrays with ||.", "ARRAY");
      return call("array", elements, createArrayType(type));
    },
    sql: withResultCast((args) => `ARRAY[${args.join(", ")}]`),
  },
  parse_array: { isInternal: true, errorCode: "cast", sql: ([text], { sql }) => buildParseArraySql(sql, text) },
  /** Converts each element to the element type of the call. */
  convert_array: {
    isInternal: true,
    errorCode: "cast",
    sql([array], { sql, type: { element: to = TEXT }, types: [{ element: from = TEXT }], parseText }) {
      const converted = sql.dialect.mapArray(array, (element) => {
        if (to.name === "text") return formatElement(sql, element, from);
        return parseText?.(from.name === "text" ? element : sql.call("to_text", [element], TEXT, [from]), to) as string;
      });
      const countPresent = (values: string): string =>
        buildLengthSql(
          sql,
          sql.dialect.filterArray(values, (element) => `${element} IS NOT NULL`),
        );
      return sql.bind(
        [converted, array],
        ([result, source]) => `CASE WHEN ${countPresent(result)} = ${countPresent(source)} THEN ${result} END`,
      );
    },
  },
  array_element: {
    isInternal: true,
    parameters: ["array", "count"],
    bind: (args) => call("array_element", args, args[0].type.element),
    duckdb: ([array, index]) => `list_extract(${array}, CASE WHEN ${index} > 0 THEN ${index} END)`,
    trino: ([array, index]) => `element_at(${array}, IF(${index} > 0, ${index}))`,
  },
  array_slice: {
    isInternal: true,
    parameters: ["array", "count", "count"],
    sql([array, from, to], { sql }) {
      const [first, last] = [
        `CASE WHEN ${from} < 1 THEN 1 ELSE ${from} END`,
        `CASE WHEN ${to} < 0 THEN 0 ELSE ${to} END`,
      ];
      if (sql.dialect.name === "duckdb") return `list_slice(${array}, ${first}, ${last})`;
      return `slice(${array}, ${first}, greatest(${last} - ${first} + 1, 0))`;
    },
  },
  cardinality: {
    parameters: ["array"],
    returns: INTEGER,
    sql: withResultCast(([array], { sql }) => buildLengthSql(sql, array)),
  },
  array_length: {
    ...firstDimension,
    aliases: ["array_upper"],
    expand: "CASE WHEN $2 = 1 THEN nullif(cardinality($1), 0) END",
  },
  array_lower: { ...firstDimension, expand: "when_present(1, array_length($1, $2))" },
  array_ndims: { parameters: ["array"], expand: "array_lower($1, 1)" },
  trim_array: {
    ...firstDimension,
    expand: "require(array_slice($1, 1, cardinality($1) - $2), $2 BETWEEN 0 AND cardinality($1))",
  },
  array_position: {
    ...defineElementFunction("array_position", INTEGER),
    sql: withResultCast(([array, value], { sql }) => {
      const matches = sql.dialect.mapArray(array, (element) => `${element} IS NOT DISTINCT FROM ${value}`);
      return `nullif(array_position(${matches}, true), 0)`;
    }),
  },
  array_remove: {
    ...defineElementFunction("array_remove"),
    sql: ([array, value], { sql }) =>
      sql.dialect.filterArray(array, (element) => `${element} IS DISTINCT FROM ${value}`),
  },
  array_replace: {
    parameters: ["array", "any", "any"],
    absorbsMissing: true,
    bind([array, from, to], binder) {
      const [unified, replacement] = unifyArrayWithElement(unifyArrayWithElement(array, from, binder)[0], to, binder);
      return call("array_replace", [...unifyArrayWithElement(unified, from, binder), replacement], unified.type);
    },
    sql: ([array, from, to], { sql }) =>
      sql.dialect.mapArray(
        array,
        (element) => `CASE WHEN ${element} IS DISTINCT FROM ${from} THEN ${element} ELSE ${to} END`,
      ),
  },
  array_cat: {
    parameters: ["any", "any"],
    absorbsMissing: true,
    bind(args, binder) {
      const arrays = unifyArrays(args, binder);
      return call("array_cat", arrays, arrays[0]?.type);
    },
    sql: ([left, right]) =>
      `CASE WHEN ${left} IS NULL THEN ${right} WHEN ${right} IS NULL THEN ${left} ELSE ${left} || ${right} END`,
  },
  array_append: {
    parameters: ["array", "any"],
    bind: ([array, element], binder) =>
      binder.expand("$1 || ARRAY[$2]", ...unifyArrayWithElement(array, element, binder)),
  },
  array_prepend: {
    parameters: ["any", "array"],
    bind: ([element, array], binder) =>
      binder.expand("ARRAY[$2] || $1", ...unifyArrayWithElement(array, element, binder)),
  },
  array_sort: {
    parameters: ["array"],
    duckdb: ([array]) => `list_sort(${array}, 'ASC', 'NULLS LAST')`,
    trino: renderNative("array_sort"),
  },
  array_reverse: { parameters: ["array"], duckdb: renderNative("list_reverse"), trino: renderNative("reverse") },
  array_to_string: {
    parameters: ["array", "text", "literal"],
    optional: 1,
    bind: ([array, ...texts], binder) => call("array_to_string", [convertArray(array, TEXT, binder), ...texts], TEXT),
    sql([array, separator, placeholder], { sql }) {
      const texts = placeholder
        ? sql.dialect.mapArray(array, (element) => `coalesce(${element}, ${placeholder})`)
        : sql.dialect.filterArray(array, (element) => `${element} IS NOT NULL`);
      if (sql.dialect.name === "trino") return `array_join(${texts}, ${separator})`;
      return `CASE WHEN ${array} IS NOT NULL AND ${separator} IS NOT NULL THEN concat_ws(${separator}, ${texts}) END`;
    },
  },
  /** Splits at a delimiter that is not empty. An empty text has one element. */
  split_text: {
    isInternal: true,
    parameters: ["text", "text"],
    returns: TEXT_ARRAY,
    duckdb: renderNative("string_split"),
    trino: ([text, delimiter]) => `split(${text}, nullif(${delimiter}, ''))`,
  },
  string_to_array: {
    parameters: ["text", "text", "text"],
    optional: 1,
    bind([text, delimiter, nullText], binder) {
      const isDelimiterKnown = delimiter.kind === "literal" && Boolean(delimiter.text);
      const split = isDelimiterKnown
        ? "split_text($1, $2)"
        : "CASE WHEN $2 IS NULL THEN regexp_split_to_array($1, '') WHEN $2 = '' THEN ARRAY[$1] ELSE split_text($1, $2) END";
      const array = binder.expand(
        `CASE WHEN $1 = '' THEN ARRAY[]::text[] WHEN $1 IS NOT NULL THEN ${split} END`,
        text,
        delimiter,
      );
      return nullText ? binder.call("array_replace", array, nullText, createLiteral(null)) : array;
    },
  },
  "@>": {
    parameters: ["any", "any"],
    bind(args, binder) {
      const isJsonText = (arg: Expression): boolean =>
        arg.kind === "literal" && /^\s*(?:\[|\{\s*"[^"]*"\s*:)/.test(arg.text ?? "");
      if (args.some((arg) => arg.type.name === "json" || isJsonText(arg))) return binder.call("json_contains", ...args);
      return call("@>", unifyArrays(args, binder));
    },
    sql: ([array, subset], { sql }) =>
      `CASE WHEN ${array} IS NOT NULL THEN ${buildCommonCountSql(sql, subset, array)} = ${buildLengthSql(sql, subset)} END`,
  },
  "<@": { parameters: ["any", "any"], expand: "$2 @> $1" },
  "&&": {
    parameters: ["any", "any"],
    bind: (args, binder) => call("&&", unifyArrays(args, binder)),
    sql: ([left, right], { sql }) =>
      `CASE WHEN ${right} IS NOT NULL THEN ${buildCommonCountSql(sql, left, right)} > 0 END`,
  },
  /** `value operator ANY (array)`. The arguments are the array, the value and the operator. */
  any_element: {
    isInternal: true,
    returns: BOOLEAN,
    absorbsMissing: true,
    sql([array, value, operator], { sql, types: [, type] }) {
      const toKey = (operand: string): string =>
        type.name === "interval"
          ? sql.call("interval_span", [operand], INTEGER)
          : type.ignoreCase
            ? `lower(${operand})`
            : operand;
      const name = unquoteLiteral(operator, "an operator");
      const test = (element: string): string => `(${toKey(value)} ${name} ${toKey(element)})`;
      const count = (buildTest: (element: string) => string): string =>
        buildLengthSql(sql, sql.dialect.filterArray(array, buildTest));
      return `CASE WHEN ${count(test)} > 0 THEN true WHEN ${count((element) => `${test(element)} IS NULL`)} = 0 THEN false END`;
    },
  },
  /** The integers from 0 to the argument, from which `generate_series` derives its rows. */
  series_indexes: {
    isInternal: true,
    parameters: ["count"],
    returns: createArrayType(INTEGER),
    errorCode: "overflow",
    sql: withResultCast(([last], { sql }) => {
      const bounded = `CASE WHEN ${last} < ${MAX_SERIES_LENGTH} THEN ${last} END`;
      if (sql.dialect.name === "duckdb") return `generate_series(0, ${bounded})`;
      return `IF(${last} < 0, ARRAY[], sequence(0, greatest(${bounded}, 0)))`;
    }),
  },
};
