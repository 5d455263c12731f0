// JSON functions and operators. A JSON value is its minified text, with each number written as a string that starts
// with a noncharacter. Engines would otherwise pass numbers through a double, and turn 1.50 into 1.5.
import { RulesetError } from "../../diagnostics.ts";
import { BOOLEAN, createArrayType, JSON_TYPE, TEXT } from "../../value-type.ts";
import { listConstantElements } from "../array-types.ts";
import { call, createLiteral, type Expression } from "../expression.ts";
import { convertExpression, resolveExpressionType } from "../typing.ts";
import type { Binder, FunctionDefinition, FunctionDefinitions } from "./definition.ts";
import { asVarchar, type SqlHelpers } from "./sql-helpers.ts";

const NUMBER_MARKER = "\ufdd1";
const SPACE_MARKER = "\ufdd2";
const STRING = String.raw`"(?:[^"\\]|\\.)*"`;

/** Formats a JSON value as `jsonb` does, with a space after each comma and colon. */
export function formatJson(sql: SqlHelpers, value: string): string {
  const marked = sql.replacePattern(value, `(${STRING})|([,:])`, `\\1\\2${SPACE_MARKER}`);
  const spaced = `replace(replace(${marked}, '"${SPACE_MARKER}', '"'), '${SPACE_MARKER}', ' ')`;
  return sql.replacePattern(spaced, `"${NUMBER_MARKER}([^"]*)"`, "\\1");
}

function parseJsonLiteral(value: Expression): { parsed: unknown } | undefined {
  const literal = value.kind === "call" && value.name === "parse_json" ? value.args[0] : undefined;
  return literal?.kind === "literal" && literal.text !== null ? { parsed: JSON.parse(literal.text) } : undefined;
}

/** Whether `value` equals `scalar`, or is null if `value` is. */
function bindScalarEquality(value: Expression, scalar: unknown, binder: Binder): Expression {
  const literal = createLiteral(String(scalar));
  if (scalar === null) return binder.expand("jsonb_typeof($1) = 'null'", value);
  const text = typeof scalar === "number" ? "try_cast(json_text($1)::float)" : "json_text($1)";
  return binder.expand(`jsonb_typeof($1) = '${typeof scalar}' AND ${text} = $2`, value, literal);
}

const isScalar = (value: unknown): boolean => typeof value !== "object" || value === null;

function bindContainment(value: Expression, subset: unknown, binder: Binder): Expression {
  if (isScalar(subset)) return bindScalarEquality(value, subset, binder);
  const isArray = Array.isArray(subset);
  const tests = Object.entries(subset as object).map(([key, member]) => {
    if (!isArray) return bindContainment(binder.call("->", value, createLiteral(key)), member, binder);
    if (!isScalar(member))
      throw new RulesetError(
        "@> cannot search an array for an object or array. Use jsonb_array_elements() in a subquery.",
        "@>",
      );
    const element = JSON.stringify(typeof member === "number" ? NUMBER_MARKER + member : member);
    return call("any_element", [binder.call("json_elements", value), createLiteral(element), createLiteral("=")]);
  });
  const hasType = binder.expand(`jsonb_typeof($1) = '${isArray ? "array" : "object"}'`, value);
  return call("and", [hasType, ...tests]);
}

function bindPath(value: Expression, keys: Expression[], binder: Binder): Expression {
  return keys.reduce((parent, key) => {
    const member = binder.call("json_member", parent, key);
    const index = key.kind === "literal" && /^-?\d{1,9}$/.test(key.text ?? "") ? key.text : undefined;
    return index ? binder.expand(`coalesce($1 -> ${index}, $2)`, parent, member) : member;
  }, value);
}

function listKeys(name: string, path: Expression): Expression[] {
  const keys = listConstantElements(path);
  if (keys) return keys;
  throw new RulesetError(`${name} needs its keys written out, as '{a,b}' or ARRAY['a', 'b'].`, name);
}

const defineKeyTest = (name: string, connective: string): FunctionDefinition => ({
  parameters: ["json", "any"],
  bind: ([value, keys], binder) =>
    call(connective, [
      binder.expand(`when_present(${connective === "and"}, $1)`, value),
      ...listKeys(name, keys).map((key) => binder.call("?", value, key)),
    ]),
});

const TYPE_BY_PREFIX = {
  "{": "object",
  "[": "array",
  [`"${NUMBER_MARKER}`]: "number",
  '"': "string",
  n: "null",
  "": "boolean",
};

export const jsonFunctions: FunctionDefinitions = {
  parse_json: {
    isInternal: true,
    errorCode: "cast",
    sql([text], { sql }) {
      const quoted = sql.replacePattern(text, `(${STRING})|(-?\\d[\\d.eE+-]*)`, `\\1"${NUMBER_MARKER}\\2"`);
      const marked = `replace(${quoted}, '"${NUMBER_MARKER}"', '')`;
      const minified =
        sql.dialect.name === "duckdb" ? asVarchar(`json(${marked})`) : `json_format(json_parse(${marked}))`;
      return `CASE WHEN ${sql.call("json_valid", [text], BOOLEAN)} THEN TRY(${minified}) END`;
    },
  },
  try_parse_json: { isInternal: true, sql: (args, { sql }) => sql.call("parse_json", args) },
  json_member: {
    isInternal: true,
    parameters: ["json", "text"],
    duckdb: ([value, key]) =>
      `CASE WHEN ${value} LIKE '{%' THEN ${asVarchar(`json_extract(${value}, '/' || replace(replace(${key}, '~', '~0'), '/', '~1'))`)} END`,
    trino: ([value, key]) => `json_format(element_at(TRY_CAST(json_parse(${value}) AS MAP(VARCHAR, JSON)), ${key}))`,
  },
  /** Null unless the value is an array. */
  json_elements: {
    isInternal: true,
    parameters: ["json"],
    returns: createArrayType(JSON_TYPE),
    duckdb: ([value]) => `CASE WHEN ${value} LIKE '[%' THEN CAST(json_extract(${value}, '$[*]') AS VARCHAR[]) END`,
    trino: ([value]) => `transform(TRY_CAST(json_parse(${value}) AS ARRAY(JSON)), item -> json_format(item))`,
  },
  /** Null unless the value is an object. */
  json_keys: {
    isInternal: true,
    parameters: ["json"],
    returns: createArrayType(TEXT),
    duckdb: ([value]) => `CASE WHEN ${value} LIKE '{%' THEN json_keys(${value}) END`,
    trino: ([value]) => `map_keys(TRY_CAST(json_parse(${value}) AS MAP(VARCHAR, JSON)))`,
  },
  /** The content of a string, null for JSON's null, and the text of any other value. */
  json_text: {
    isInternal: true,
    parameters: ["json"],
    returns: TEXT,
    sql([value], { sql }) {
      const content =
        sql.dialect.name === "duckdb"
          ? `nfc_normalize(json_extract_string(${value}, '$'))`
          : `normalize(json_extract_scalar(${value}, '$'), NFC)`;
      return `CASE WHEN ${value} LIKE '"%' THEN replace(${content}, '${NUMBER_MARKER}', '') WHEN ${value} <> 'null' THEN ${formatJson(sql, value)} END`;
    },
  },
  json_texts: {
    isInternal: true,
    parameters: ["array"],
    returns: createArrayType(TEXT),
    sql: ([array], { sql }) => sql.dialect.mapArray(array, (element) => sql.call("json_text", [element])),
  },
  "->": {
    parameters: ["json", "any"],
    bind([value, rawKey], binder) {
      const key = resolveExpressionType(rawKey, binder);
      if (key.type.name === "text") return binder.call("json_member", value, key);
      return binder.expand(
        "array_element($1, CASE WHEN $2 < 0 THEN cardinality($1) + $2 ELSE $2 END + 1)",
        binder.call("json_elements", value),
        key,
      );
    },
  },
  "->>": { parameters: ["json", "any"], expand: "json_text($1 -> $2)" },
  "#>": { parameters: ["json", "any"], bind: ([value, path], binder) => bindPath(value, listKeys("#>", path), binder) },
  "#>>": { parameters: ["json", "any"], expand: "json_text($1 #> $2)" },
  jsonb_extract_path: {
    aliases: ["json_extract_path"],
    parameters: ["json", "text"],
    isVariadic: true,
    bind: ([value, ...keys], binder) => bindPath(value, keys, binder),
  },
  jsonb_extract_path_text: {
    aliases: ["json_extract_path_text"],
    parameters: ["json", "text"],
    isVariadic: true,
    bind: ([value, ...keys], binder) => binder.call("json_text", bindPath(value, keys, binder)),
  },
  jsonb_typeof: {
    aliases: ["json_typeof"],
    parameters: ["json"],
    returns: TEXT,
    sql: ([value]) =>
      `CASE ${Object.entries(TYPE_BY_PREFIX)
        .map(([prefix, type]) => `WHEN ${value} LIKE '${prefix}%' THEN '${type}'`)
        .join(" ")} END`,
  },
  jsonb_array_length: {
    aliases: ["json_array_length"],
    parameters: ["json"],
    expand: "cardinality(json_elements(require($1, jsonb_typeof($1) = 'array')))",
  },
  "?": {
    aliases: ["jsonb_exists"],
    parameters: ["json", "text"],
    expand: `when_present(CASE jsonb_typeof($1)
      WHEN 'object' THEN json_member($1, $2) IS NOT NULL
      WHEN 'array' THEN json_has_string(json_elements($1), $2)
      WHEN 'string' THEN json_text($1) = $2
      ELSE when_present(false, $1) END, $2)`,
  },
  json_has_string: {
    isInternal: true,
    parameters: ["array", "text"],
    returns: BOOLEAN,
    sql([array, text], { sql }) {
      const strings = sql.dialect.filterArray(array, (element) => `${sql.call("jsonb_typeof", [element])} = 'string'`);
      return sql.call("any_element", [sql.call("json_texts", [strings]), text, "'='"], BOOLEAN, [TEXT, TEXT]);
    },
  },
  "?|": defineKeyTest("?|", "or"),
  "?&": defineKeyTest("?&", "and"),
  json_contains: {
    isInternal: true,
    parameters: ["json", "json"],
    bind([value, subset], binder) {
      const literal = parseJsonLiteral(subset);
      if (!literal) throw new RulesetError(`@> needs the contained JSON written out, as '{"kind": "a"}'.`, "@>");
      // At the top level, an array also contains a bare scalar.
      const candidates = isScalar(literal.parsed) ? [literal.parsed, [literal.parsed]] : [literal.parsed];
      const test = call(
        "or",
        candidates.map((candidate) => bindContainment(value, candidate, binder)),
      );
      return binder.expand("when_present(coalesce($1, false), $2)", test, value);
    },
  },
  /** The arguments are the name of a comparison and its operands. */
  compare_json: {
    isInternal: true,
    parameters: ["literal", "json", "json"],
    bind([operator, left, right], binder) {
      const name = operator.kind === "literal" ? operator.text : "";
      const [value, literal] = parseJsonLiteral(left)
        ? [right, parseJsonLiteral(left)]
        : [left, parseJsonLiteral(right)];
      const isEmpty = literal && !isScalar(literal.parsed) && Object.keys(literal.parsed as object).length === 0;
      if (!literal || !(isScalar(literal.parsed) || isEmpty) || !["=", "<>", "differs"].includes(name ?? ""))
        throw new RulesetError(
          "A JSON value can only be tested for equality with a scalar, '{}' or '[]'. Read its text with ->>, and cast that.",
          "->",
        );
      const equals = isEmpty
        ? call("=", [value, convertExpression(createLiteral(JSON.stringify(literal.parsed)), JSON_TYPE, binder)])
        : bindScalarEquality(value, literal.parsed, binder);
      return binder.expand({ "=": "$1", "<>": "NOT $1" }[name as string] ?? "NOT coalesce($1, false)", equals);
    },
  },
};
