import { getScale, isExact, MAX_DIGITS, type ValueType } from "../../../rules/value-type.ts";
import { type Dialect, withLambdaParameter } from "../../compile/sql/dialect.ts";
import { buildEnumMembership } from "./membership.ts";

/** Above this many values, a hash lookup is faster than comparing with each. */
const MAX_COMPARED = 6;
const BLANKS = "\t \u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u202f\u205f\u3000";

const text = (value: string): string => {
  const quoted = `'${value.replaceAll("'", "''").replaceAll("\0", "' || chr(0) || '")}'`;
  return value.includes("\0") ? `(${quoted})` : quoted;
};

const TYPE_NAMES: Record<string, string> = {
  text: "VARCHAR",
  json: "VARCHAR",
  float: "DOUBLE",
  time: "BIGINT",
  interval: "HUGEINT",
};

function getTypeName(type: ValueType): string {
  if (isExact(type)) return `DECIMAL(${MAX_DIGITS}, ${getScale(type)})`;
  return type.element ? `${getTypeName(type.element)}[]` : (TYPE_NAMES[type.name] ?? type.name.toUpperCase());
}

const trimBlanks = (value: string): string =>
  `CASE WHEN contains(${value}, chr(9)) THEN trim(${value}, '${BLANKS}') ELSE trim(${value}) END`;

function readTime(value: string, format: string): string {
  // DuckDB's %z does not accept Z.
  const normalizedValue = format.includes("%z") && !format.includes("Z") ? `replace(${value}, 'Z', '+00')` : value;
  const read = (renamed: Record<string, string>): string =>
    `try_strptime(${normalizedValue}, ${text(format.replace(/%./g, (directive) => renamed[directive] ?? directive))})`;
  const time = read({ "%e": "%-d" });
  if (format.includes("%z")) return `timezone('UTC', ${time})`;
  // DuckDB rolls day 366 of a non-leap year into the next year. Parsing it as milliseconds keeps the input's year.
  return format.includes("%j")
    ? `CASE WHEN year(${time}) = year(${read({ "%e": "%-d", "%j": "%g" })}) THEN ${time} END`
    : time;
}

const applyLambda = (name: string, list: string, buildBody: (element: string) => string, parameter?: string): string =>
  withLambdaParameter((element) => `${name}(${list}, lambda ${element}: ${buildBody(element)})`, parameter);

export const duckdbDialect: Dialect = {
  isDistributed: false,
  name: "duckdb",
  divide: (dividend, divisor) => `(${dividend} // ${divisor})`,
  formatFloat: (value) => `regexp_replace(CAST(${value} + 0 AS VARCHAR), '\\.0$', '')`,
  formatTimestamp: (value) => `CAST(${value} AS VARCHAR)`,
  mapArray: (array, buildBody, parameter) => applyLambda("list_transform", array, buildBody, parameter),
  filterArray: (array, buildTest) => applyLambda("list_filter", array, buildTest),
  text,
  typeName: getTypeName,
  trimBlanks,
  // Trimming would read the whole text, whereas the regex stops at the first match.
  isFilled: (value) => `(${value} <> '' AND regexp_matches(${value}, '[^${BLANKS}]'))`,
  buildNullSafeEquals: (left, right) => `${left} IS NOT DISTINCT FROM ${right}`,
  buildRow: (values) => `{${values.map((value, index) => `v${index}: ${value}`).join(", ")}}`,
  getRowField: (row, index) => `${row}['v${index}']`,
  buildAnyValue: (value) => `first(${value})`,
  buildMembership(value, texts) {
    if (texts.length <= MAX_COMPARED || texts.some((member) => member.includes("\0")))
      return `(${value} IN (${[...new Set(texts)].map(text).join(", ")}))`;
    return `CASE WHEN ${value} IS NOT NULL THEN ${buildEnumMembership(value, texts, text)} END`;
  },
  normalize: (value) => `nfc_normalize(${value})`,
  normalizeCells: (name) => `nfc_normalize(${name})`,
  isAscii: (value) => `strlen(${value}) = length(${value})`,
  hasOnly: (value, characters) => `NOT (${value} GLOB '*[!${characters}]*')`,
  readTime,
  joinTexts: (separator, texts) => `concat_ws(${text(separator)}, ${texts.join(", ")})`,
  jsonArray: (texts) => `CAST(json_array(${texts.join(", ")}) AS VARCHAR)`,
  estimateDistinct: (value) => `approx_count_distinct(${value})`,
  quickHash: (value) => `hash(${value})`,
  sha256: (value) => `sha256(${value})`,
  bitAnd: (left, right) => `(${left} & ${right})`,
  bitOr: (values) => `(${values.map((value) => `(${value})`).join(" | ")})`,
  raise: (message) => `error(${message})`,
};
