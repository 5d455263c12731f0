import { buildDoubleTextSql, buildTimeTextSql, quoteStringLiteral } from "../../../connectors/trino/text-casts.ts";
import { getScale, isExact, MAX_DIGITS, type ValueType } from "../../../rules/value-type.ts";
import { type Dialect, withLambdaParameter } from "../../compile/sql/dialect.ts";
import { asVarchar } from "../../compile/sql/sql-builder.ts";
import { buildConcatSql, buildFullMatchSql, trimBlanks } from "./texts.ts";
import { readTime, TIMESTAMP_TYPE } from "./times.ts";

const typeNames: Record<string, string> = {
  text: "VARCHAR",
  float: "DOUBLE",
  json: "VARCHAR",
  time: "BIGINT",
  timestamp: TIMESTAMP_TYPE,
};

function getTypeName(type: ValueType): string {
  if (isExact(type) || type.name === "interval") return `DECIMAL(${MAX_DIGITS}, ${getScale(type)})`;
  return type.element ? `ARRAY(${getTypeName(type.element)})` : (typeNames[type.name] ?? type.name.toUpperCase());
}

const applyLambda = (name: string, array: string, buildBody: (element: string) => string, parameter?: string): string =>
  withLambdaParameter((element) => `${name}(${array}, ${element} -> ${buildBody(element)})`, parameter);

export const trinoDialect: Dialect = {
  isDistributed: true,
  name: "trino",
  divide: (dividend, divisor) => `(${dividend} / ${divisor})`,
  formatFloat: buildDoubleTextSql,
  formatTimestamp: buildTimeTextSql,
  mapArray: (array, buildBody, parameter) => applyLambda("transform", array, buildBody, parameter),
  filterArray: (array, buildTest) => applyLambda("filter", array, buildTest),
  text: quoteStringLiteral,
  typeName: getTypeName,
  trimBlanks,
  isFilled: (value) => `(${trimBlanks(value)} <> '')`,
  readTime,
  joinTexts: buildConcatSql,
  buildRow: (values) => `ROW(${values.join(", ")})`,
  getRowField: (row, index) => `${row}[${index + 1}]`,
  buildAnyValue: (value) => `arbitrary(${value})`,
  buildMembership: (value, texts) => `(${value} IN (${[...new Set(texts)].map(quoteStringLiteral).join(", ")}))`,
  buildNullSafeEquals(left, right) {
    // Trino hashes a join only on `=`. Without one, it would compare each row with every other.
    const text = (key: string): string => `coalesce(nullif(${asVarchar(key)}, '-0E0'), '0E0')`;
    return `${text(left)} = ${text(right)} AND ${left} IS NOT DISTINCT FROM ${right}`;
  },
  normalize: (value) => `normalize(${value}, NFC)`,
  normalizeCells: (name) => `normalize(${name}, NFC)`,
  isAscii: (value) => `length(${value}) = length(to_utf8(${value}))`,
  hasOnly: (value, characters) => buildFullMatchSql(value, `[${characters}]*`),
  jsonArray(values) {
    const items = values.map((value) =>
      value === "NULL" ? "'null'" : `coalesce(json_format(CAST(${value} AS JSON)), 'null')`,
    );
    return `concat('[', ${items.length > 0 ? buildConcatSql(",", items) : "''"}, ']')`;
  },
  estimateDistinct: (value) => `approx_distinct(${value})`,
  quickHash: (value) => `xxhash64(to_utf8(${value}))`,
  sha256: (value) => `lower(to_hex(sha256(to_utf8(${value}))))`,
  bitAnd: (left, right) => `bitwise_and(${left}, ${right})`,
  bitOr: (values) => values.reduce((bits, value) => `bitwise_or(${bits}, ${value})`),
  raise: (message) => `fail(${message})`,
};
