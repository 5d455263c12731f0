// `to_char`, `to_date`, `to_timestamp` and `to_number`. Their formats are literals, so each call is bound to an
// expression over simpler functions.
import { RulesetError } from "../../diagnostics.ts";
import { createExactType, DEFAULT_SCALE, isNumber, TEXT } from "../../value-type.ts";
import { expectLiteral } from "../calls.ts";
import { call, createLiteral, type Expression } from "../expression.ts";
import { expectNumber, expectTime } from "../typing.ts";
import type { Binder, FunctionDefinitions } from "./definition.ts";

const MONTHS = "January February March April May June July August September October November December".split(" ");
const DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split(" ");
const NAME_WIDTH = 9;

/** By format field: its value over `$1`, and the width to which it is padded with zeros. */
const NUMERIC_FIELDS: Record<string, [template: string, width: number]> = {
  YYYY: ["extract(year FROM $1)", 4],
  IYYY: ["extract(isoyear FROM $1)", 4],
  HH24: ["extract(hour FROM $1)", 2],
  HH12: ["(extract(hour FROM $1) + 11) % 12 + 1", 2],
  DDD: ["extract(doy FROM $1)", 3],
  HH: ["(extract(hour FROM $1) + 11) % 12 + 1", 2],
  YY: ["extract(year FROM $1) % 100", 2],
  MM: ["extract(month FROM $1)", 2],
  DD: ["extract(day FROM $1)", 2],
  MI: ["extract(minute FROM $1)", 2],
  SS: ["floor(extract(second FROM $1))", 2],
  MS: ["floor(extract(millisecond FROM $1)) % 1000", 3],
  US: ["extract(microsecond FROM $1) % 1000000", 6],
  IW: ["extract(week FROM $1)", 2],
  WW: ["divide_integer(extract(doy FROM $1) + 6, 7)", 2],
  ID: ["extract(isodow FROM $1)", 1],
  D: ["extract(dow FROM $1) + 1", 1],
  W: ["divide_integer(extract(day FROM $1) + 6, 7)", 1],
  Q: ["extract(quarter FROM $1)", 1],
};

/** Fields that PostgreSQL knows and Assay does not, which must not pass as literal text. */
const UNSUPPORTED_FIELDS =
  "SSSSS?|IDDD|IYY?(?!Y)|Y,YYY|YYY(?!Y)|FF\\d|TZ[HM]?|OF|[AP]\\.M\\.|A\\.?D|B\\.?C|CC|RM|T[HM]|FX";
const FORMAT_TOKEN = new RegExp(
  `"(?<quoted>[^"]*)"?|(?<unsupported>${UNSUPPORTED_FIELDS})|(?<fill>FM)?(?<field>MONTH|MON|DAY|DY|[AP]M|${Object.keys(NUMERIC_FIELDS).join("|")})|(?<letter>[YIJ])|.`,
  "gis",
);

type FormatToken = { text: string } | { field: string; rawField: string; isTrimmed: boolean };

function parseTimeFormat(name: string, format: Expression): FormatToken[] {
  return Array.from(expectLiteral(name, format, TEXT, "format").matchAll(FORMAT_TOKEN), ({ 0: token, groups = {} }) => {
    const { quoted, unsupported, letter, fill, field } = groups;
    if (unsupported ?? letter) {
      const fields = `${Object.keys(NUMERIC_FIELDS).join(", ")}, Month, Mon, Day, Dy and AM`;
      throw new RulesetError(
        `${name}() has no field ${token}. Its fields are ${fields}. Put other letters in double quotes.`,
        token,
      );
    }
    return field
      ? { field: field.toUpperCase(), rawField: field, isTrimmed: Boolean(fill) }
      : { text: quoted ?? token };
  });
}

function buildFieldTemplate({ field, rawField, isTrimmed }: Exclude<FormatToken, { text: string }>): string {
  const [number, width] = NUMERIC_FIELDS[field] ?? [];
  if (number) return isTrimmed ? `to_text(${number})` : `pad_digits(to_text(${number}), ${width})`;
  const [names, index] = field.startsWith("MON")
    ? [MONTHS, "extract(month FROM $1)"]
    : field.startsWith("D")
      ? [DAYS, "extract(isodow FROM $1)"]
      : [["Am", "Pm"], "divide_integer(extract(hour FROM $1), 12) % 2 + 1"];
  const formatted = names.map((name) => {
    const text = field === "MONTH" || field === "DAY" ? name.padEnd(isTrimmed ? 0 : NAME_WIDTH) : name.slice(0, 3);
    return rawField === field ? text.toUpperCase() : rawField === field.toLowerCase() ? text.toLowerCase() : text;
  });
  return `array_element(ARRAY['${formatted.join("', '")}'], ${index})`;
}

function formatTime(value: Expression, format: Expression, binder: Binder): Expression {
  const time = ["time", "interval"].includes(value.type.name) ? value : expectTime(value, binder);
  const pieces = parseTimeFormat("to_char", format).map((token) =>
    "text" in token ? createLiteral(token.text) : binder.expand(buildFieldTemplate(token), time),
  );
  return binder.call("when_present", call("||", [createLiteral(""), ...pieces], TEXT), time);
}

function formatNumber(value: Expression, format: Expression, binder: Binder): Expression {
  const rawFormat = expectLiteral("to_char", format, TEXT, "format");
  const [match, fill, wholeFormat = "", point, fraction = ""] =
    /^(FM)?([90][90,G]*)(?:([.D])([90]+))?$/i.exec(rawFormat) ?? [];
  if (!match)
    throw new RulesetError(
      "A number's format has 9, 0, commas and a point, after an optional FM, as in 'FM9,990.00'.",
      rawFormat,
    );
  const whole = wholeFormat.replace(/G/gi, ",");
  const digitPositions = whole.replaceAll(",", "");
  const minDigits = Math.max(digitPositions.replace(/^9+/, "").length, point ? 0 : 1);
  const rounded = binder.expand(`round($1, ${fraction.length})`, value);
  const digits = binder.expand("to_text(floor(abs($1)))", rounded);
  const significant = binder.expand(`pad_digits(ltrim($1, '0'), ${minDigits})`, digits);
  let position = 1;
  const groups = whole.split(",").map(({ length }) => {
    position += length;
    return `substr(lpad($1, ${digitPositions.length}), ${position - length}, ${length})`;
  });
  const decimalCount = fill ? fraction.replace(/9+$/, "").length : fraction.length;
  const decimals = point ? ` || '.' || split_part(pad_decimals(to_text($2), ${decimalCount}), '.', 2)` : "";
  const number = `ltrim(${groups.join(" || ',' || ")}, ' ,')${decimals}`;
  const overflow = `'${`${whole}${point ? "." : ""}${fraction}`.replace(/\d/g, "#")}'`;
  const sign = "CASE WHEN $2 < 0 THEN '-' ELSE '' END";
  const text = binder.expand(
    `${sign} || CASE WHEN length($1) > ${digitPositions.length} THEN ${overflow} ELSE ${number} END`,
    significant,
    rounded,
  );
  return fill
    ? binder.expand("regexp_replace($1, '^\\.$', '0.')", text)
    : binder.expand(`lpad($1, ${rawFormat.length + 1})`, text);
}

const PARSED_FIELDS = ["YYYY", "YY", "MM", "DD", "HH24", "HH12", "HH", "MI", "SS", "MS", "US"];

function buildFieldPattern(token: FormatToken, next: FormatToken | undefined): string {
  if ("text" in token) return /^[^\p{L}\d]$/u.test(token.text) ? "[^\\pL\\d]?" : `.{0,${token.text.length}}`;
  const { field } = token;
  if (/^[AP]M$/.test(field)) return " *([ap]m)?";
  if (field.startsWith("MON"))
    return ` *(${MONTHS.map((name) => (field === "MON" ? name.slice(0, 3) : name)).join("|")})`;
  if (/^DA?Y$/.test(field)) return " *([a-z]+)";
  if (!PARSED_FIELDS.includes(field))
    throw new RulesetError(
      `A text cannot be read by the field ${field}. Use ${PARSED_FIELDS.join(", ")}, Month, Mon or AM.`,
      field,
    );
  const width = NUMERIC_FIELDS[field]?.[1] as number;
  const isDelimited = !next || "text" in next || !(next.field in NUMERIC_FIELDS);
  // As in PostgreSQL, a text can end before the fields of the time do.
  return ` *(${isDelimited ? "\\d+" : `\\d{${width}}`}${/^[HSU]|^M[IS]/.test(field) ? "|$" : ""})`;
}

function parseTime(name: string, text: Expression, format: Expression, binder: Binder): Expression {
  const tokens = parseTimeFormat(name, format);
  const fields = tokens.flatMap((token) => ("field" in token ? token.field : []));
  const pattern = createLiteral(
    `(?is)^${tokens.map((token, index) => buildFieldPattern(token, tokens[index + 1])).join("")}`,
  );
  const getText = (...names: string[]): string | undefined => {
    const index = fields.findIndex((field) => names.includes(field));
    return index < 0 ? undefined : `regexp_extract($1, $2, ${index + 1})`;
  };
  const toNumber = (digits: string | undefined): string | undefined => digits && `parse_digits(${digits})`;
  const getNumber = (...names: string[]): string | undefined => toNumber(getText(...names));
  const [shortYear, monthName, meridiem] = [getNumber("YY"), getText("MON", "MONTH"), getText("AM", "PM")];
  const year =
    getNumber("YYYY") ??
    (shortYear && `CASE WHEN ${shortYear} < 100 THEN (${shortYear} + 30) % 100 + 1970 ELSE ${shortYear} END`);
  if (!year)
    throw new RulesetError(`The format of ${name}() needs a year. For a time of day, cast the text to time.`, name);
  const abbreviations = MONTHS.map((month) => month.slice(0, 3).toLowerCase()).join(" ");
  const month = monthName
    ? `divide_integer(strpos('${abbreviations}', lower(left(${monthName}, 3))) + 3, 4)`
    : getNumber("MM");
  const date = `make_date(${year}, greatest(${month ?? 1}, 1), greatest(${getNumber("DD") ?? 1}, 1))`;
  const halfDayHour = getNumber("HH12", "HH");
  const afternoon = meridiem ? ` + CASE WHEN lower(${meridiem}) = 'pm' THEN 12 ELSE 0 END` : "";
  const hour =
    getNumber("HH24") ?? (halfDayHour ? `require(${halfDayHour}, ${halfDayHour} <= 12) % 12${afternoon}` : "0");
  const fraction = getText("MS", "US");
  const seconds = `${getNumber("SS") ?? 0}${fraction ? ` + ${toNumber(`rpad(${fraction}, 6, '0')`)} * 0.000001` : ""}`;
  const value =
    name === "to_date" ? date : `(${date} + make_time(${hour}, ${getNumber("MI") ?? 0}, ${seconds}))::timestamptz`;
  const checked = binder.call("require_format", text, call("regexp_matches", [text, pattern]));
  return binder.call("when_present", binder.expand(value, checked, pattern), text);
}

export const formattingFunctions: FunctionDefinitions = {
  /** Pads digits with zeros on the left, and never truncates them. */
  pad_digits: {
    isInternal: true,
    parameters: ["text", "count"],
    sql: ([digits, width]) =>
      `CASE WHEN length(${digits}) < ${width} THEN lpad(${digits}, ${width}, '0') ELSE ${digits} END`,
  },
  /** Reads a text of digits. An empty text is 0. */
  parse_digits: {
    isInternal: true,
    parameters: ["text"],
    returns: createExactType(0),
    errorCode: "overflow",
    sql: ([digits], { sql, type }) => sql.tryCast(`'0' || ${digits}`, type),
  },
  to_char: {
    parameters: ["any", "literal"],
    bind: ([value, format], binder) => (isNumber(value.type) ? formatNumber : formatTime)(value, format, binder),
  },
  to_date: {
    parameters: ["text", "literal"],
    bind: ([text, format], binder) => parseTime("to_date", text, format, binder),
  },
  to_timestamp: {
    parameters: ["any", "literal"],
    optional: 1,
    bind: ([value, format], binder) =>
      format
        ? parseTime("to_timestamp", value, format, binder)
        : binder.expand("from_epoch_microseconds(to_integer($1 * 1000000))", expectNumber(value, binder)),
  },
  to_number: {
    parameters: ["text", "literal"],
    bind([text, format], binder) {
      const rawFormat = expectLiteral("to_number", format, TEXT, "format");
      const [match, whole = "", fraction = ""] = /^(?:FM)?[SL$]*([90][90,G]*)(?:[.D]([90]+))?$/i.exec(rawFormat) ?? [];
      if (!match)
        throw new RulesetError("The format of to_number() has 9, 0, commas and a point, as in '9,999.99'.", rawFormat);
      // PostgreSQL drops the digits for which a format has no position. That would misread the number, so it is an error.
      const shape = `^[+-]?\\d{0,${whole.replace(/\D/g, "").length}}(?:\\.\\d{0,${fraction.length}})?$`;
      const digits = binder.expand(
        `translate($1, ' ${/[,G]/i.test(whole) ? "," : ""}${/[L$]/i.test(rawFormat) ? "$" : ""}', '')`,
        text,
      );
      const checked = binder.call("require_format", digits, call("regexp_matches", [digits, createLiteral(shape)]));
      return call("parse", [checked], createExactType(Math.min(fraction.length, 2 * DEFAULT_SCALE)));
    },
  },
};
