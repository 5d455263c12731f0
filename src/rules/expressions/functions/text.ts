// String functions and operators.
import { RulesetError } from "../../diagnostics.ts";
import { BOOLEAN, INTEGER, TEXT } from "../../value-type.ts";
import { expectLiteral } from "../calls.ts";
import { call, createLiteral, type Expression } from "../expression.ts";
import { formatAsText } from "../text-format.ts";
import {
  type Binder,
  type CallRenderer,
  type FunctionDefinition,
  type FunctionDefinitions,
  renderNative,
  withResultCast,
} from "./definition.ts";

/** Bounds the memory that one cell can take. */
const MAX_GENERATED_LENGTH = 10_000;

const defineTrim = (name: string, side: string): FunctionDefinition => ({
  parameters: ["text", "text"],
  optional: 1,
  duckdb: ([value, characters = "' '"]) => `${name}(${value}, ${characters})`,
  trino: ([value, characters = "' '"]) => `trim(${side} ${characters} FROM ${value})`,
});

const definePad = (name: string): FunctionDefinition => ({
  parameters: ["text", "count", "text"],
  optional: 1,
  returns: TEXT,
  errorCode: "overflow",
  sql([value, width, filler = "' '"]) {
    const size = `CASE WHEN ${width} < 0 THEN 0 WHEN ${width} <= ${MAX_GENERATED_LENGTH} THEN ${width} END`;
    return `CASE WHEN ${filler} = '' THEN substr(${value}, 1, ${size}) ELSE ${name}(${value}, ${size}, nullif(${filler}, '')) END`;
  },
});

const search: FunctionDefinition = { parameters: ["text", "text"], returns: BOOLEAN, comparesText: true };
const textToInteger: FunctionDefinition = { parameters: ["text"], returns: INTEGER };
const isPositiveLiteral = (count: string): boolean => /^\(?[1-9]\d*\)?$/.test(count);

/** Positions before the first character count toward the length, and a negative length is an error. */
const renderSubstring: CallRenderer = ([value, start, length]) => {
  const first = isPositiveLiteral(start) ? start : `CASE WHEN ${start} < 1 THEN 1 ELSE ${start} END`;
  if (length === undefined) return `substr(${value}, ${first})`;
  if (isPositiveLiteral(start) && isPositiveLiteral(length)) return `substr(${value}, ${start}, ${length})`;
  const remaining = `CAST(${start} AS BIGINT) + ${length} - ${first}`;
  return `substr(${value}, ${first}, CASE WHEN ${length} < 0 THEN NULL WHEN ${remaining} < 0 THEN 0 ELSE ${remaining} END)`;
};

/** `concat` and `format` print a boolean as `t` or `f`, unlike a cast. */
const formatArgument = (value: Expression, binder: Binder): Expression =>
  value.type.name === "boolean" ? binder.expand("left($1::text, 1)", value) : formatAsText(value, binder);

function bindFormat([template, ...values]: Expression[], binder: Binder): Expression {
  let nextIndex = 0;
  const pieces = expectLiteral("format", template, TEXT, "format")
    .split(/(%(?:\d+\$)?.?)/s)
    .map((piece, index) => {
      if (index % 2 === 0 || piece === "%%") return createLiteral(piece.replace("%%", "%"));
      const [match, position] = /^%(?:(\d+)\$)?s$/.exec(piece) ?? [];
      nextIndex = position ? Number(position) : nextIndex + 1;
      const value = match && values[nextIndex - 1];
      if (value) return value;
      throw new RulesetError(`format() cannot fill "${piece}". Use %s or %1$s, with one argument for each.`, "format");
    });
  return binder.call("concat", ...pieces);
}

export const textFunctions: FunctionDefinitions = {
  "||": {
    parameters: ["any", "any"],
    bind(args, binder) {
      if (args.some(({ type }) => type.name === "array")) {
        const isArray = ({ type, kind }: Expression): boolean =>
          type.name === "array" || (kind === "literal" && type.name === "text");
        return binder.call("array_cat", ...args.map((arg) => (isArray(arg) ? arg : binder.call("array", arg))));
      }
      if (args.some(({ type }) => type.name === "json"))
        throw new RulesetError("JSON values cannot be joined with ||. Read their members with ->>.", "||");
      return call("||", [formatAsText(args[0], binder), formatAsText(args[1], binder)], TEXT);
    },
    sql: (args) => `(${args.join(" || ")})`,
  },
  concat: {
    parameters: ["any"],
    isVariadic: true,
    absorbsMissing: true,
    bind: (args, binder) =>
      call("concat", [createLiteral(""), ...args.map((arg) => formatArgument(arg, binder))], TEXT),
    duckdb: renderNative("concat"),
    trino: (args, { sql }) => sql.dialect.joinTexts("", args),
  },
  concat_ws: {
    parameters: ["text", "any"],
    isVariadic: true,
    bind([separator, ...values], binder) {
      const prefixed = values.map((value) => binder.call("||", separator, formatArgument(value, binder)));
      return binder.expand("substr($1, length($2) + 1)", binder.call("concat", ...prefixed), separator);
    },
  },
  format: { parameters: ["literal", "any"], optional: 1, isVariadic: true, bind: bindFormat },
  length: {
    ...textToInteger,
    aliases: ["char_length", "character_length"],
    sql: withResultCast(renderNative("length")),
  },
  octet_length: {
    ...textToInteger,
    duckdb: withResultCast(renderNative("strlen")),
    trino: withResultCast(([value]) => `length(to_utf8(${value}))`),
  },
  bit_length: { parameters: ["text"], expand: "octet_length($1) * 8" },
  lower: { parameters: ["text"], sql: renderNative("lower") },
  upper: {
    parameters: ["text"],
    // DuckDB maps ß to a capital, which Unicode's simple case mapping does not.
    duckdb: ([value]) => `replace(upper(replace(${value}, 'ß', chr(64976))), chr(64976), 'ß')`,
    trino: renderNative("upper"),
  },
  initcap: {
    parameters: ["text"],
    duckdb([value], { sql }) {
      const words = `regexp_extract_all(${value}, '[\\pL\\p{Nd}]+|[^\\pL\\p{Nd}]+')`;
      const capitalize = (word: string): string =>
        `${sql.call("upper", [`left(${word}, 1)`])} || lower(substr(${word}, 2))`;
      return sql.call("array_to_string", [sql.dialect.mapArray(words, capitalize), "''"]);
    },
    trino: ([value]) =>
      `regexp_replace(${value}, '([\\p{L}\\p{Nd}])([\\p{L}\\p{Nd}]*)', word -> upper(word[1]) || lower(word[2]))`,
  },
  trim: { ...defineTrim("trim", "BOTH"), aliases: ["btrim"] },
  ltrim: defineTrim("ltrim", "LEADING"),
  rtrim: defineTrim("rtrim", "TRAILING"),
  substr: {
    parameters: ["text", "count", "count"],
    optional: 1,
    bind(args) {
      const [count] = args[2]?.kind === "call" ? args[2].args : [];
      const canFail = count && (count.kind !== "literal" || count.text?.startsWith("-"));
      return call(canFail ? "checked_substr" : "substr", args, args[0].type);
    },
    sql: renderSubstring,
  },
  checked_substr: {
    isInternal: true,
    errorCode: "undefined",
    sql: renderSubstring,
  },
  substring: {
    parameters: ["text", "any", "any"],
    optional: 1,
    bind(args, binder) {
      const [, start] = args;
      const isPattern = start.type.name === "text" && start.kind === "literal" && start.text !== null;
      return binder.call(isPattern ? "substring_pattern" : "substr", ...args);
    },
  },
  overlay: {
    parameters: ["text", "text", "integer", "integer"],
    optional: 1,
    bind: (args, binder) =>
      binder.expand(`substr($1, 1, $3 - 1) || $2 || substr($1, $3 + ${args[3] ? "$4" : "length($2)"})`, ...args),
  },
  left: {
    parameters: ["text", "count"],
    duckdb: renderNative("left"),
    trino: ([value, count]) => `substr(${value}, 1, IF(${count} < 0, length(${value}) + ${count}, ${count}))`,
  },
  right: {
    parameters: ["text", "count"],
    duckdb: renderNative("right"),
    trino: ([value, count]) =>
      `substr(${value}, 1 + IF(${count} < 0, 0 - CAST(${count} AS BIGINT), greatest(length(${value}) - ${count}, 0)))`,
  },
  replace: {
    parameters: ["text", "text", "text"],
    duckdb: renderNative("replace"),
    trino: ([value, from, to]) => `replace(${value}, ${from}, IF(${from} = '', substr(${to}, 1, 0), ${to}))`,
  },
  translate: { parameters: ["text", "text", "text"], sql: renderNative("translate") },
  reverse: {
    parameters: ["text"],
    // DuckDB's `reverse` keeps a grapheme cluster together.
    duckdb: ([value], { sql }) =>
      sql.call("array_to_string", [`list_reverse(regexp_extract_all(${value}, '(?s).'))`, "''"]),
    trino: renderNative("reverse"),
  },
  repeat: {
    parameters: ["text", "count"],
    errorCode: "overflow",
    sql: ([value, count], { sql }) =>
      sql.call("rpad", ["''", `TRY_CAST(length(${value}) * CAST(${count} AS BIGINT) AS INTEGER)`, value]),
  },
  split_part: {
    parameters: ["text", "text", "count"],
    errorCode: "undefined",
    sql([value, delimiter, position], { sql }) {
      const part =
        sql.dialect.name === "duckdb"
          ? `split_part(${value}, ${delimiter}, ${position})`
          : `coalesce(element_at(split(${value}, nullif(${delimiter}, '')), nullif(${position}, 0)), '')`;
      const isInvalid = `${value} IS NULL OR ${delimiter} IS NULL OR coalesce(${position}, 0) = 0`;
      return `CASE WHEN ${isInvalid} THEN NULL WHEN ${delimiter} <> '' THEN ${part} WHEN ${position} IN (1, -1) THEN ${value} ELSE '' END`;
    },
  },
  lpad: definePad("lpad"),
  rpad: definePad("rpad"),
  starts_with: { ...search, aliases: ["^@"], sql: renderNative("starts_with") },
  ends_with: {
    ...search,
    duckdb: renderNative("ends_with"),
    trino: ([value, end]) => `starts_with(reverse(${value}), reverse(${end}))`,
  },
  contains: {
    ...search,
    duckdb: renderNative("contains"),
    trino: ([value, part]) => `(strpos(${value}, ${part}) > 0)`,
  },
  strpos: { ...search, aliases: ["position"], returns: INTEGER, sql: withResultCast(renderNative("strpos")) },
  ascii: {
    ...textToInteger,
    duckdb: withResultCast(renderNative("ascii")),
    trino: withResultCast(([value]) => `codepoint(CAST(${value} || chr(0) AS VARCHAR(1)))`),
  },
  chr: {
    parameters: ["count"],
    returns: TEXT,
    errorCode: "undefined",
    sql: ([code]) => `chr(CASE WHEN ${code} BETWEEN 1 AND 55295 OR ${code} BETWEEN 57344 AND 1114111 THEN ${code} END)`,
  },
  md5: {
    parameters: ["text"],
    returns: TEXT,
    duckdb: renderNative("md5"),
    trino: ([value]) => `lower(to_hex(md5(to_utf8(${value}))))`,
  },
  to_hex: {
    parameters: ["integer"],
    returns: TEXT,
    errorCode: "undefined",
    sql: ([value]) => `CASE WHEN ${value} >= 0 THEN to_base(abs(TRY_CAST(${value} AS BIGINT)), 16) END`,
    duckdb: ([value]) => `CASE WHEN ${value} >= 0 THEN lower(hex(TRY_CAST(${value} AS BIGINT))) END`,
  },
  normalize: {
    parameters: ["text", "literal"],
    optional: 1,
    bind([value, form]) {
      if (!form || expectLiteral("normalize", form, TEXT, "form") === "NFC")
        return call("normalize", [value], value.type);
      throw new RulesetError("The only normal form is NFC: write normalize(text).", "normalize");
    },
    duckdb: renderNative("nfc_normalize"),
    trino: ([value]) => `normalize(${value}, NFC)`,
  },
  is_normalized: {
    isInternal: true,
    parameters: ["text", "literal"],
    optional: 1,
    bind: (args, binder) => binder.expand("$1 = $2", args[0], binder.call("normalize", ...args)),
  },
};
