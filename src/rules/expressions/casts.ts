// Binds `CAST`, `TRY_CAST`, `::` and typed literals.
import { RulesetError } from "../diagnostics.ts";
import { parseInterval, serializeInterval } from "../interval.ts";
import { hasOffset } from "../scalar.ts";
import {
  BOOLEAN,
  createExactType,
  DATE,
  DEFAULT_SCALE,
  describeValueType,
  FLOAT,
  findCommonType,
  getScale,
  INTEGER,
  INTERVAL,
  isExact,
  isNumber,
  isTime,
  JSON_TYPE,
  LOCAL_TIMESTAMP,
  MAX_DIGITS,
  QUOTIENT_SCALE,
  TEXT,
  TIME,
  TIMESTAMP,
  type ValueType,
} from "../value-type.ts";
import { convertArray } from "./array-types.ts";
import { castToText, createInteger, toLocal } from "./calls.ts";
import { call, createLiteral, type Expression } from "./expression.ts";
import type { Binder } from "./functions/definition.ts";
import { getNames, type SyntaxNode } from "./parse.ts";
import { formatAsText } from "./text-format.ts";
import { convertExpression, getSamples, widenType } from "./typing.ts";

/** By the name to which the parser normalises each spelling. */
const TYPE_BY_NAME: Record<string, ValueType> = {
  text: TEXT,
  varchar: TEXT,
  int2: INTEGER,
  int4: INTEGER,
  int8: INTEGER,
  numeric: createExactType(DEFAULT_SCALE),
  float8: FLOAT,
  bool: BOOLEAN,
  date: DATE,
  timestamp: LOCAL_TIMESTAMP,
  timestamptz: TIMESTAMP,
  time: TIME,
  interval: INTERVAL,
  json: JSON_TYPE,
  jsonb: JSON_TYPE,
};
const TYPE_LIST =
  "text, integer, decimal, float, boolean, date, timestamp, timestamptz, time, interval, jsonb or an array";
const WRITTEN_NAMES: Record<string, string> = { float4: "real", bpchar: "char" };

/** By the parser's bit mask of the fields in `INTERVAL '3' DAY`. */
const UNIT_BY_FIELD_MASK: Record<number, string> = {
  2: "month",
  4: "year",
  6: "month",
  8: "day",
  1024: "hour",
  2048: "minute",
  4096: "second",
};

const CLOCK_WORDS: Record<string, string> = {
  now: "now()",
  today: "current_date",
  yesterday: "current_date - 1",
  tomorrow: "current_date + 1",
};

function castText(text: Expression, type: ValueType, isTry: boolean, binder: Binder): Expression {
  if (type.name === "json") return call(isTry ? "try_parse_json" : "parse_json", [text], type);
  const parse = (source: Expression, target = type): Expression =>
    call(isTry ? "try_parse" : "parse", [source], target);
  if (type.isLocal) return toLocal(parse(text, TIMESTAMP));
  if (type.name !== "boolean") return parse(text);
  return parse(
    binder.expand(
      "CASE WHEN lower(trim($1)) IN ('t', 'on') THEN 'true' WHEN lower(trim($1)) IN ('f', 'off') THEN 'false' ELSE $1 END",
      text,
    ),
  );
}

function convertValue(value: Expression, type: ValueType, isTry: boolean, binder: Binder): Expression {
  const from = value.type;
  const samples = getSamples(value, binder);
  // The call is kept so that an undeclared column is compared as text, whatever its values.
  if (type.name === "text")
    return from.name === "text" && !samples ? call("to_text", [value], from) : formatAsText(value, binder);
  if (samples && !isTry) {
    const [word = ""] = value.kind === "literal" && isTime(type) ? samples : [];
    if (Object.hasOwn(CLOCK_WORDS, word))
      return convertValue(binder.expand(CLOCK_WORDS[word] as string), type, isTry, binder);
    return convertExpression(value, type.isLocal && samples.some(hasOffset) ? TIMESTAMP : type, binder);
  }
  if (from.name === "text") return castText(value, type, isTry, binder);
  if (from.name === "json" && type.name !== "json") return castText(castToText(value), type, isTry, binder);
  if (isNumber(type) && from.name === "boolean")
    return convertExpression(binder.expand("CASE WHEN $1 THEN 1 WHEN NOT $1 THEN 0 END", value), type, binder);
  if (isExact(type) && isNumber(from) && (!isExact(from) || getScale(from) > getScale(type)))
    return call(isTry ? "try_parse" : "narrow", [castToText(value)], type);
  switch (`${from.name} ${type.name}`) {
    case "integer boolean":
      return binder.expand("$1 <> 0", value);
    case "date date":
      return from.promotesTo ? call("truncate_to_date", [value], DATE) : value;
    case "timestamp date":
      return call("truncate_to_date", [toLocal(value)], DATE);
    case "timestamp time":
      return binder.call("time_of_day", value);
    case "interval time":
      return binder.expand("to_time(interval_microseconds($1))", value);
    case "time interval":
      return binder.expand("pack_interval(0, 0, time_microseconds($1))", value);
  }
  if (findCommonType(from, type)) return convertExpression(value, type, binder);
  throw new RulesetError(
    `There is no cast of ${describeValueType(from)} to ${describeValueType(type)}. Cast it to text first, or use extract or to_timestamp.`,
  );
}

/** With no scale, `numeric` keeps the decimals of an exact number, and the first 15 digits of a float. */
function castToNumeric(
  value: Expression,
  [precision, scale = 0]: number[],
  isTry: boolean,
  binder: Binder,
): Expression {
  if (precision === undefined) {
    if (isExact(value.type)) return value;
    if (value.type.name === "float") return call("float_to_decimal", [value], createExactType(QUOTIENT_SCALE));
    const samples = value.kind === "literal" && !isTry ? getSamples(value, binder) : undefined;
    return convertValue(value, samples ? widenType(INTEGER, samples) : createExactType(DEFAULT_SCALE), isTry, binder);
  }
  if (scale < 0 || scale >= MAX_DIGITS)
    throw new RulesetError(`The scale of a decimal is from 0 to ${MAX_DIGITS - 1}.`, "decimal");
  // Rounding changes nothing here, but records the decimals that the number's text has.
  const number = binder.call("round", convertValue(value, createExactType(scale), isTry, binder), createInteger(scale));
  if (precision >= MAX_DIGITS) return number;
  const fits = `abs($1) < 1e${precision - scale}`;
  return binder.expand(isTry ? `CASE WHEN ${fits} THEN $1 END` : `require_format($1, ${fits})`, number);
}

function bindIntervalWithUnit(value: Expression, mask: number): Expression {
  const unit = UNIT_BY_FIELD_MASK[mask];
  const text = value.kind === "literal" ? (value.text ?? "") : "";
  const parts =
    unit && (mask === 6 ? /^-?\d+(?:-\d+)?$/ : /^[+-]?\d+$/).test(text.trim()) ? parseInterval(text, unit) : undefined;
  if (parts) return createLiteral(serializeInterval(parts), INTERVAL);
  throw new RulesetError("Write an interval's units inside its quotes: INTERVAL '1 day 2 hours'.", "interval");
}

export function bindCast(value: Expression, typeName: SyntaxNode, isTry: boolean, binder: Binder): Expression {
  const name = getNames(typeName.names).at(-1) as string;
  const modifiers: number[] = (typeName.typmods ?? []).map((node: SyntaxNode) => node.A_Const?.ival?.ival ?? 0);
  const type = Object.hasOwn(TYPE_BY_NAME, name) ? TYPE_BY_NAME[name] : undefined;
  if (!type)
    throw new RulesetError(
      `Cannot cast to ${WRITTEN_NAMES[name] ?? name}. Use ${TYPE_LIST}.`,
      WRITTEN_NAMES[name] ?? name,
    );
  const [modifier] = modifiers;
  if (typeName.arrayBounds) {
    if (
      isTry ||
      modifier !== undefined ||
      typeName.arrayBounds.length > 1 ||
      type.name === "json" ||
      !["text", "array"].includes(value.type.name)
    )
      throw new RulesetError(
        "Only a text or an array can be cast to an array of one dimension, as in x::integer[].",
        name,
      );
    return convertArray(value, type.name === "timestamp" ? TIMESTAMP : type, binder);
  }
  if (name === "numeric") return castToNumeric(value, modifiers, isTry, binder);
  if (modifier === undefined) return convertValue(value, type, isTry, binder);
  if (name === "interval") return bindIntervalWithUnit(value, modifier);
  if (name === "varchar") return binder.call("left", convertValue(value, type, isTry, binder), createInteger(modifier));
  throw new RulesetError(`A cast never rounds, so ${name} takes no precision. Use date_trunc().`, name);
}
