// Translates the type and the constraints of a Table Schema field.
import { z } from "zod";
import {
  addBoundCheck,
  addMembershipCheck,
  addPatternCheck,
  addRequiredCheck,
  addSchemaLengthCheck,
  addUniqueCheck,
  EXACT_NUMBER,
} from "../checks.ts";
import { findAnchoredPattern, toRe2, URI_PATTERN } from "../patterns.ts";
import { getOwnEntry, nameSchema, parseElement, type Scalar, scalar, UntranslatableError } from "../source-document.ts";
import { formatSqlName } from "../sql.ts";
import { addTimeOfDayBound, addTimeOfDayCheck, convertStrptimeFormat, toIsoTime } from "../times.ts";
import type { RuleWriter, Translation } from "../translation.ts";

/** A list of values, each either a scalar or a `{ value, label }` object. */
export const valueListSchema = z.array(z.union([scalar, z.object({ value: scalar }).transform(({ value }) => value)]));

export const fieldSchema = z.object({
  name: nameSchema,
  title: z.string().optional(),
  description: z.string().optional(),
  type: z.string().default("string"),
  format: z.string().default("default"),
  missingValues: valueListSchema.optional(),
  trueValues: z.array(z.string()).default(["true", "True", "TRUE", "1"]),
  falseValues: z.array(z.string()).default(["false", "False", "FALSE", "0"]),
  decimalChar: z.string().default("."),
  groupChar: z.string().default(""),
  bareNumber: z.boolean().default(true),
  categories: valueListSchema.optional(),
  constraints: z.record(z.string(), z.unknown()).default({}),
});

export interface Field extends z.output<typeof fieldSchema> {
  isKey: boolean;
  /** The number separators that are set in the ruleset's `input`. */
  separators: { decimalChar: string; groupChar: string };
}

const getStrftimeFormat = ({ format }: Field): string | undefined =>
  ["default", "any"].includes(format) ? undefined : convertStrptimeFormat(format.replace(/^fmt:/, ""));

function translateNumber(
  writer: RuleWriter,
  { name, type, bareNumber, decimalChar, groupChar, separators, ...field }: Field,
): void {
  if (!bareNumber) throw new UntranslatableError("A number cannot have a currency or other text around it.");
  if (
    (type === "number" && decimalChar !== separators.decimalChar) ||
    (groupChar && groupChar !== separators.groupChar)
  )
    throw new UntranslatableError("A ruleset has one pair of separators for all numbers, and this field has another.");
  if (groupChar !== separators.groupChar)
    writer.addCaveat(`As another field does, it takes "${separators.groupChar}" in numbers.`);
  if (groupChar)
    writer.translation.addCaveat("grouped numbers", "Their digits must be in proper groups, as in 1,234,567.");
  if (type === "integer") {
    writer.addColumn(name, { type });
    return;
  }
  writer.translation.addCaveat(
    "all numbers",
    "NaN and INF are not numbers here. List them under `missing` to allow them.",
  );
  writer.addColumn(name, field.isKey || field.constraints.unique ? EXACT_NUMBER : { type: "float" });
}

function translateDateTime(writer: RuleWriter, field: Field): void {
  const { name, type, format } = field;
  if (format === "any")
    writer.addCaveat("It takes the usual spellings, but none such as 03/05/2024. For those, add a `format`.");
  const isDate = type === "date";
  const iso = isDate && format === "default" ? "%Y-%m-%d" : undefined;
  writer.addColumn(name, { type: isDate ? "date" : "timestamp", format: getStrftimeFormat(field) ?? iso });
  if (!isDate && format === "default") addPatternCheck(writer, name, "\\d{4}-\\d\\d-\\d\\d[T ]\\d\\d:\\d\\d:\\d\\d.*");
}

function translateString(writer: RuleWriter, { name, format }: Field): void {
  if (format === "email" || format === "uuid") writer.addCheck(name, "template", { use: format });
  else if (format === "uri") addPatternCheck(writer, name, URI_PATTERN);
  else if (format === "binary")
    addPatternCheck(writer, name, "([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?");
  else if (format !== "default") throw new UntranslatableError(`There is no named format for ${format}.`);
}

const createJsonTranslator =
  (openingBracket: string) =>
  (writer: RuleWriter, { name, type }: Field) => {
    const value = formatSqlName(name);
    writer.addRule([name, "is", type], {
      assert: `json_valid(${value}) AND starts_with(ltrim(${value}), '${openingBracket}')`,
    });
  };

function translateGeopoint(writer: RuleWriter, { name, format }: Field): void {
  if (format !== "default") throw new UntranslatableError("Only a point written as `lon, lat` can be checked.");
  const toDegrees = (position: number): string =>
    `abs(TRY_CAST(split_part(${formatSqlName(name)}, ',', ${position}) AS float))`;
  const assert = `${toDegrees(1)} <= 180 AND ${toDegrees(2)} <= 90 AND ${formatSqlName(name)} NOT LIKE '%,%,%'`;
  writer.addRule([name, "is a point"], { when: `${formatSqlName(name)} IS NOT NULL`, assert, missing: "fail" });
}

const AMOUNT = "\\d+([.,]\\d+)?";
const buildUnitsPattern = (units: string): string => [...units].map((unit) => `(${AMOUNT}${unit})?`).join("");

const typeTranslators: Record<string, (writer: RuleWriter, field: Field) => void> = {
  any: () => undefined,
  string: translateString,
  number: translateNumber,
  integer: translateNumber,
  boolean: (writer, { name, trueValues, falseValues }) =>
    addMembershipCheck(writer, name, [...trueValues, ...falseValues]),
  date: translateDateTime,
  datetime: translateDateTime,
  time(writer, field) {
    if (field.format === "any") throw new UntranslatableError("A time of day needs a format.");
    addTimeOfDayCheck(writer, field.name, getStrftimeFormat(field));
  },
  year(writer, { name }) {
    writer.addColumn(name, { type: "integer" });
    addPatternCheck(writer, name, "\\d{4}");
  },
  yearmonth: (writer, { name }) => addPatternCheck(writer, name, "\\d{4}-(0[1-9]|1[0-2])"),
  duration: (writer, { name }) =>
    addPatternCheck(writer, name, `-?P${buildUnitsPattern("YMWD")}(T${buildUnitsPattern("HMS")})?`),
  object: createJsonTranslator("{"),
  array: createJsonTranslator("["),
  geopoint: translateGeopoint,
};

/** Types that are compared as text, although one value can have several representations. */
const NON_CANONICAL_TYPES = ["boolean", "time", "duration", "object", "array", "geopoint", "geojson", "list"];

function normalizeValue(field: Field, value: Scalar): Scalar {
  if (field.type === "date" || field.type === "datetime") return toIsoTime(value, field.type, getStrftimeFormat(field));
  if (field.type !== "number" || typeof value !== "string") return value;
  return value.replaceAll(field.groupChar, "").replace(field.decimalChar, ".");
}

function translateEnum(writer: RuleWriter, field: Field, input: unknown): void {
  const values = parseElement(valueListSchema, input);
  if (field.type === "boolean") {
    const literalGroups = [field.trueValues, field.falseValues];
    const isAllowed = (group: string[], index: number): boolean =>
      values.some((value) => value === (index === 0) || group.includes(String(value)));
    addMembershipCheck(writer, field.name, literalGroups.filter(isAllowed).flat());
    return;
  }
  addTextComparisonCaveat(writer, field);
  const normalized = values.map((value) => normalizeValue(field, value));
  addMembershipCheck(writer, field.name, normalized);
}

export function addTextComparisonCaveat(writer: RuleWriter, { type }: Pick<Field, "type">): void {
  if (NON_CANONICAL_TYPES.includes(type))
    writer.addCaveat(`Values of the type ${type} are compared as they are written.`);
}

type ConstraintTranslator = (writer: RuleWriter, field: Field, value: unknown) => void;

const createBoundTranslator =
  (side: "min" | "max", isStrict: boolean): ConstraintTranslator =>
  (writer, field, value) => {
    const args = [writer, field.name, side, normalizeValue(field, parseElement(scalar, value)), isStrict] as const;
    if (field.type === "time") addTimeOfDayBound(getStrftimeFormat(field), ...args);
    else if (/^(?:number|integer|date|year)/.test(field.type)) addBoundCheck(...args);
    else throw new UntranslatableError(`Values of the type ${field.type} cannot be compared.`);
  };

function translateLength(writer: RuleWriter, { name, type, constraints }: Field): void {
  if (type !== "string" && type !== "any")
    throw new UntranslatableError(`The size of ${type} values cannot be measured.`);
  addSchemaLengthCheck(writer, name, constraints);
}

const constraints: Record<string, ConstraintTranslator> = {
  required: (writer, { name, isKey }, value) =>
    parseElement(z.boolean(), value) && !isKey && addRequiredCheck(writer, name),
  unique(writer, field, value) {
    if (!parseElement(z.boolean(), value)) return;
    addTextComparisonCaveat(writer, field);
    addUniqueCheck(writer, field.name);
  },
  minLength: translateLength,
  maxLength: (writer, field) =>
    (field.constraints.minLength ?? undefined) === undefined && translateLength(writer, field),
  minimum: createBoundTranslator("min", false),
  maximum: createBoundTranslator("max", false),
  exclusiveMinimum: createBoundTranslator("min", true),
  exclusiveMaximum: createBoundTranslator("max", true),
  enum: translateEnum,
  pattern(writer, { name }, value) {
    const pattern = toRe2(writer, parseElement(z.string(), value), "python");
    addPatternCheck(writer, name, findAnchoredPattern(pattern) ?? pattern);
  },
};

export function translateField(translation: Translation, field: Field, location: string): void {
  const untranslatedCount = translation.untranslated.length;
  translation.tryTranslate(`${location}.type`, (writer) => {
    const translate = getOwnEntry(typeTranslators, field.type);
    if (!translate) throw new UntranslatableError(`The rule language has no type like ${field.type}.`);
    translate(writer, field);
  });
  const lacksType = translation.untranslated.length > untranslatedCount && field.type !== "string";
  if (field.categories)
    translation.tryTranslate(`${location}.categories`, (writer) => translateEnum(writer, field, field.categories));
  for (const [key, value] of Object.entries(field.constraints).filter(([, entry]) => entry !== null)) {
    translation.tryTranslate(`${location}.constraints.${key}`, (writer) => {
      const translate = getOwnEntry(constraints, key);
      if (!translate) throw new UntranslatableError("The rule language has no such check.");
      if (lacksType && key !== "required") throw new UntranslatableError("It needs the field's type.");
      translate(writer, field, value);
    });
  }
}
