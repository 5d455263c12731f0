// Translates a property's `logicalType` and `logicalTypeOptions`.
import { z } from "zod";
import { addBoundCheck, addPatternCheck, addSchemaLengthCheck, EXACT_NUMBER } from "../checks.ts";
import { addSearchCheck, findAnchoredPattern, toRe2, URI_PATTERN } from "../patterns.ts";
import { getOwnEntry, numeric, parseElement, scalar, UntranslatableError } from "../source-document.ts";
import { formatSqlName } from "../sql.ts";
import { addTimeOfDayBound, addTimeOfDayCheck, convertJavaFormat, toIsoTime } from "../times.ts";
import type { RuleWriter } from "../translation.ts";
import type { Property } from "./schemas.ts";

/** Before version 3.1, the logical type `date` also covered times and timestamps. */
function getLogicalType({ logicalType, logicalTypeOptions: { format }, physicalType }: Property): string {
  if (logicalType !== "date") return logicalType ?? "string";
  if (typeof format === "string") {
    const letters = format.replace(/'[^']*'/g, "");
    return /[Hh]/.test(letters) ? (/[yu]/.test(letters) ? "timestamp" : "time") : "date";
  }
  return /timestamp|datetime/i.test(physicalType) ? "timestamp" : /^time/i.test(physicalType) ? "time" : "date";
}

function getStrftimeFormat({ logicalTypeOptions: { format } }: Property): string | undefined {
  return format ? convertJavaFormat(parseElement(z.string(), format)) : undefined;
}

export function translateType(writer: RuleWriter, property: Property): void {
  const { name, logicalTypeOptions: options } = property;
  const type = getLogicalType(property);
  if (type === "number") {
    const isExact =
      property.primaryKey || property.unique || options.multipleOf || /int|serial|dec|num/i.test(property.physicalType);
    writer.addColumn(name, isExact ? EXACT_NUMBER : { type: "float" });
  } else if (["integer", "boolean", "date", "timestamp"].includes(type)) writer.addColumn(name, { type });
  else if (type === "time") addTimeOfDayCheck(writer, name, getStrftimeFormat(property));
  else if (type === "object" || type === "array")
    writer.translation.addCaveat("objects and arrays", "Only what is asked of their contents is checked.");
  else if (type !== "string") throw new UntranslatableError(`The rule language has no type like ${type}.`);
}

type OptionTranslator = (writer: RuleWriter, property: Property, value: unknown) => void;

const OCTET = "(25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)";
const HOST_LABEL = "[A-Za-z0-9]([A-Za-z0-9-]{0,61}[A-Za-z0-9])?";
const PATTERNS = { uri: URI_PATTERN, ipv4: `${OCTET}(\\.${OCTET}){3}`, hostname: `${HOST_LABEL}(\\.${HOST_LABEL})*` };

function translateFormat(writer: RuleWriter, property: Property, value: unknown): void {
  const [{ name }, type, formatName] = [property, getLogicalType(property), parseElement(z.string(), value)];
  const [, sign, bits] = /^([iu])(8|16|32|64)$/.exec(formatName) ?? [];
  const pattern = getOwnEntry(PATTERNS, formatName);
  if (type === "date" || type === "timestamp") writer.addColumn(name, { format: getStrftimeFormat(property) });
  else if (type === "integer" && bits) {
    const span = 2n ** BigInt(bits);
    const min = sign === "u" ? 0n : -span / 2n;
    writer.addRule([name, "fits", formatName], {
      assert: `${formatSqlName(name)} BETWEEN ${min} AND ${min + span - 1n}`,
    });
  } else if (formatName === "email" || formatName === "uuid") writer.addCheck(name, "template", { use: formatName });
  else if (formatName === "password") writer.addColumn(name, { sensitive: true });
  else if (pattern) addPatternCheck(writer, name, pattern);
  else if (formatName === "u128") addBoundCheck(writer, name, "min", 0, false);
  // An integer's 38 digits fit in 128 bits, and a float's width only describes its storage.
  else if (type !== "time" && !["i128", "f32", "f64"].includes(formatName))
    throw new UntranslatableError(`There is no named format for ${formatName}.`);
}

/** In version 3.0, `exclusiveMinimum` is true or false, and the bound is `minimum`. */
const createBoundTranslator =
  (side: "min" | "max", isStrict: boolean): OptionTranslator =>
  (writer, property, value) => {
    if (typeof value === "boolean") return;
    const { name, logicalTypeOptions: options } = property;
    const [type, boundValue] = [getLogicalType(property), parseElement(scalar, value)];
    const isExclusive = isStrict || options[side === "min" ? "exclusiveMinimum" : "exclusiveMaximum"] === true;
    if (type === "time")
      return addTimeOfDayBound(getStrftimeFormat(property), writer, name, side, boundValue, isExclusive);
    const isTime = type === "date" || type === "timestamp";
    addBoundCheck(
      writer,
      name,
      side,
      isTime ? toIsoTime(boundValue, type, getStrftimeFormat(property)) : boundValue,
      isExclusive,
    );
  };

function translateLength(writer: RuleWriter, { name, logicalTypeOptions }: Property): void {
  addSchemaLengthCheck(writer, name, logicalTypeOptions);
}

export function translatePattern(writer: RuleWriter, source: string): string {
  const pattern = toRe2(writer, source, "ecmascript");
  if (!findAnchoredPattern(pattern))
    writer.addCaveat("As in JSON Schema, it may match anywhere in the value, unless it has ^ and $.");
  return pattern;
}

export const options: Record<string, OptionTranslator> = {
  format: translateFormat,
  minimum: createBoundTranslator("min", false),
  maximum: createBoundTranslator("max", false),
  exclusiveMinimum: createBoundTranslator("min", true),
  exclusiveMaximum: createBoundTranslator("max", true),
  minLength: translateLength,
  maxLength: (writer, property) =>
    (property.logicalTypeOptions.minLength ?? undefined) === undefined && translateLength(writer, property),
  pattern: (writer, { name }, value) =>
    addSearchCheck(writer, name, translatePattern(writer, parseElement(z.string(), value))),
  multipleOf(writer, { name }, value) {
    writer.addRule([name, "is a multiple"], { assert: `${formatSqlName(name)} % ${parseElement(numeric, value)} = 0` });
  },
  timezone(_, property, value) {
    if (getStrftimeFormat(property)?.includes("%z") !== value)
      throw new UntranslatableError("Only a `format` can say whether a value has an offset.");
  },
  defaultTimezone(writer, _, value) {
    const zone = parseElement(z.string(), value);
    const existing = writer.translation.fragments.find(({ path }) => path.join() === "input,timezone");
    if (existing && existing.value !== zone)
      throw new UntranslatableError(`A ruleset has one time zone, here ${existing.value}.`);
    writer.set(["input"], { timezone: zone });
    writer.addCaveat("It is the time zone of every timestamp in the ruleset that has no offset.");
  },
};
