// Translates quality rules, which compare a metric with a threshold. A maximum row count becomes a row-level rule.
import { z } from "zod";
import { addQueryCaveat } from "../checks.ts";
import { buildSearchSql } from "../patterns.ts";
import {
  getOwnEntry,
  nameSchema,
  namesSchema,
  numeric,
  parseElement,
  type Scalar,
  scalar,
  UntranslatableError,
} from "../source-document.ts";
import { buildInSql, formatSqlName, joinWithAnd } from "../sql.ts";
import type { RuleWriter } from "../translation.ts";
import { translatePattern } from "./options.ts";
import type { SchemaObject } from "./schemas.ts";

const values = z.array(scalar.nullable()).optional();
const equalitySchema = z.union([numeric, z.boolean()], "expected a number").optional();
const rangeSchema = z.tuple([numeric, numeric]).optional();
const operators = {
  mustBe: equalitySchema,
  mustNotBe: equalitySchema,
  mustBeGreaterThan: numeric.optional(),
  mustBeGreaterOrEqualTo: numeric.optional(),
  mustBeLessThan: numeric.optional(),
  mustBeLessOrEqualTo: numeric.optional(),
  mustBeBetween: rangeSchema,
  mustNotBeBetween: rangeSchema,
};
const SQL_OPERATORS = {
  mustBe: "=",
  mustNotBe: "<>",
  mustBeGreaterThan: ">",
  mustBeGreaterOrEqualTo: ">=",
  mustBeLessThan: "<",
  mustBeLessOrEqualTo: "<=",
} as const;
const argumentsSchema = z.strictObject({
  validValues: values,
  missingValues: values,
  pattern: z.string().optional(),
  properties: namesSchema.optional(),
});
const qualitySchema = z.object({
  ...operators,
  id: nameSchema.optional(),
  name: nameSchema.optional(),
  description: z.string().optional(),
  type: z.enum(["text", "library", "sql", "custom"]).default("library"),
  metric: z.string().optional(),
  rule: z.string().optional(),
  arguments: argumentsSchema.default({}),
  validValues: values,
  unit: z.string().default("rows"),
  severity: z.string().default("error"),
  tags: namesSchema.default([]),
  query: z.string().optional(),
  engine: z.string().default("another engine"),
  schedule: z.string().optional(),
});
type Quality = z.output<typeof qualitySchema>;

export interface QualityTarget {
  object: SchemaObject;
  /** Undefined for a table-level rule. */
  column?: string | undefined;
}

const hasThreshold = (quality: Quality): boolean => Object.keys(operators).some((key) => key in quality);

type PredicateBuilder = (measure: string) => string;

function buildThresholdTest(
  writer: RuleWriter,
  quality: Quality,
  convert = (threshold: Scalar): Scalar => threshold,
): PredicateBuilder {
  if (!hasThreshold(quality)) throw new UntranslatableError("It has no threshold, such as mustBe.");
  const [between, notBetween] = [quality.mustBeBetween?.map(convert), quality.mustNotBeBetween?.map(convert)];
  if (between ?? notBetween)
    writer.addCaveat("As the standard says, the ends are not between. Some tools include them.");
  return (measure) =>
    joinWithAnd([
      ...Object.entries(SQL_OPERATORS).map(([key, operator]) => {
        const threshold = quality[key as keyof typeof SQL_OPERATORS];
        return threshold !== undefined && `${measure} ${operator} ${convert(threshold)}`;
      }),
      between && `${measure} > ${between[0]} AND ${measure} < ${between[1]}`,
      notBetween && `(${measure} <= ${notBetween[0]} OR ${measure} >= ${notBetween[1]})`,
    ]);
}

/** Returns the number or percentage of rows that may fail, if the threshold is only an upper limit. */
function getTolerance(quality: Quality): number | undefined {
  const { mustBe, mustBeLessOrEqualTo: inclusiveMax, mustBeLessThan: exclusiveMax, unit } = quality;
  if (Object.keys(operators).filter((key) => key in quality).length > 1) return undefined;
  if (mustBe === 0) return 0;
  if (typeof inclusiveMax === "number" && inclusiveMax >= 0)
    return unit === "percent" ? inclusiveMax : Math.floor(inclusiveMax);
  return typeof exclusiveMax === "number" && exclusiveMax > 0 && unit !== "percent"
    ? Math.ceil(exclusiveMax) - 1
    : undefined;
}

/** A percentage is compared as a fraction, so that 7 of 100 is exactly 0.07. */
function applyUnit(
  writer: RuleWriter,
  quality: Quality,
  countSql: string,
  totalSql: string,
): { measure: string; test: PredicateBuilder } {
  if (quality.unit !== "percent") return { measure: countSql, test: buildThresholdTest(writer, quality) };
  const toFraction = (percent: Scalar): number => Number((Number(percent) / 100).toPrecision(15));
  return {
    measure: `coalesce(${countSql} / nullif(${totalSql}, 0), 0)`,
    test: buildThresholdTest(writer, quality, toFraction),
  };
}

/** `predicate` is never NULL, so a percentage is relative to all rows. */
function addRowCountRule(writer: RuleWriter, quality: Quality, id: string[], predicate: string): void {
  const tolerance = getTolerance(quality);
  if (tolerance === undefined) {
    const { measure, test: buildPredicate } = applyUnit(
      writer,
      quality,
      `count(*) FILTER (WHERE NOT (${predicate}))`,
      "count(*)",
    );
    writer.addRule(id, { aggregate: buildPredicate(measure) });
    return;
  }
  writer.addRule(id, {
    assert: predicate,
    tolerance: tolerance ? `${tolerance}${quality.unit === "percent" ? "%" : ""}` : undefined,
  });
}

const omitMissing = (list: (Scalar | null)[]): Scalar[] =>
  list.flatMap((value) => (value === null || value === "" ? [] : value));

type MetricTranslator = (writer: RuleWriter, quality: Quality, id: string[], column: string | undefined) => void;

const defineColumnMetric =
  (buildPredicate: (writer: RuleWriter, quality: Quality, column: string) => string): MetricTranslator =>
  (writer, quality, id, column) => {
    if (column === undefined) throw new UntranslatableError("This metric is for a property.");
    addRowCountRule(writer, quality, id, buildPredicate(writer, quality, column));
  };

const nullValues = defineColumnMetric((_, __, column) => `${formatSqlName(column)} IS NOT NULL`);

const missingValues = defineColumnMetric((writer, { arguments: { missingValues: markers = [null, ""] } }, column) => {
  if (!markers.includes(null) || !markers.includes("")) writer.addCaveat("Null and blank text both count as missing.");
  const textMarkers = omitMissing(markers);
  return joinWithAnd([
    `${formatSqlName(column)} IS NOT NULL`,
    textMarkers.length > 0 && `NOT (${buildInSql(formatSqlName(column), textMarkers)})`,
  ]);
});

const invalidValues = defineColumnMetric((writer, quality, column) => {
  const { validValues = quality.validValues, pattern } = quality.arguments;
  if (!validValues && pattern === undefined) throw new UntranslatableError("It has neither validValues nor a pattern.");
  const isValid = joinWithAnd([
    validValues && buildInSql(formatSqlName(column), omitMissing(validValues)),
    pattern !== undefined && buildSearchSql(column, translatePattern(writer, pattern)),
  ]);
  return `${formatSqlName(column)} IS NULL OR ${isValid}`;
});

const duplicateValues: MetricTranslator = (writer, quality, id, column) => {
  const grain = column === undefined ? quality.arguments.properties : [column];
  if (!grain) throw new UntranslatableError("It names no properties.");
  const names = grain.map(formatSqlName);
  if (grain.length > 1) writer.addCaveat("A row that lacks any of these values is no duplicate.");
  if (getTolerance(quality) === 0) return writer.addRule(id, { grain, missing: "skip" });
  writer.addCaveat("Duplicates are the rows after the first with each value. Some tools count the values instead.");
  const notNullSql = joinWithAnd(names.map((name) => `${name} IS NOT NULL`));
  const groups = `SELECT count(*) AS n, bool_and(${notNullSql}) AS filled FROM data GROUP BY ${names.join(", ")}`;
  const { measure, test: buildPredicate } = applyUnit(
    writer,
    quality,
    "coalesce(sum(n - 1) FILTER (WHERE filled), 0)",
    "sum(n)",
  );
  addQueryRule(writer, buildPredicate, id, `SELECT ${measure} FROM (${groups}) AS sets`);
};

const rowCount: MetricTranslator = (writer, quality, id) =>
  writer.addRule(id, { aggregate: buildThresholdTest(writer, quality)("count(*)") });

/** Includes the version 3.0 aliases of each metric. */
const metrics: Record<string, MetricTranslator> = {
  nullValues,
  nullCheck: nullValues,
  missingValues,
  invalidValues,
  validValues: invalidValues,
  duplicateValues,
  duplicateCount: duplicateValues,
  rowCount,
};

/** Adds a rule that tests the result of `query`. It fails if the query returns no row. */
function addQueryRule(writer: RuleWriter, buildPredicate: PredicateBuilder, id: string[], query: string): void {
  const sql = `SELECT min(measure) AS measure FROM (\n${query}\n) AS result (measure)`;
  writer.addRule(id, {
    sql: `${sql}\nHAVING NOT coalesce(bool_and(coalesce(${buildPredicate("measure")}, false)), false)`,
  });
}

function translateQuery(writer: RuleWriter, quality: Quality, id: string[], { object, column }: QualityTarget): void {
  const isOwnTable = (name: string): boolean =>
    [object.name, object.physicalName].some((tableName) => tableName?.toLowerCase() === name.toLowerCase());
  const query = parseElement(z.object({ query: z.string() }), quality)
    .query.replace(/\$?\{(?:object|table|model)\}/g, "data")
    .replace(/\$?\{(?:property|column|field)\}/g, (placeholder) =>
      column === undefined ? placeholder : formatSqlName(column),
    )
    .replace(/'[^']*'|\b(from|join)(\s+)"?([\w-]+)"?/gi, (text, keyword?: string, whitespace = "", name = "") =>
      keyword && isOwnTable(name) ? `${keyword}${whitespace}data` : text,
    )
    .trimEnd()
    .replace(/;$/, "");
  addQueryCaveat(writer);
  const [, condition] = /^\s*select\s+count\(\s*[*1]\s*\)\s+from\s+data\s+where\s+(.*)$/is.exec(query) ?? [];
  const isSimpleCount =
    condition && !/--|\b(?:select|group|having|order|limit|union|except|intersect)\b/i.test(condition);
  // The unit only describes what a query returns.
  if (isSimpleCount) addRowCountRule(writer, { ...quality, unit: "rows" }, id, `NOT coalesce(${condition}, false)`);
  else addQueryRule(writer, buildThresholdTest(writer, quality), id, query);
}

export function translateQuality(writer: RuleWriter, input: unknown, target: QualityTarget): void {
  const quality = parseElement(qualitySchema, input);
  const { type, description, engine, tags, unit, metric = quality.rule } = quality;
  if (type === "custom") throw new UntranslatableError(`It is written for ${engine}.`);
  if (type === "text" || (type === "library" && !metric))
    throw new UntranslatableError(`It is prose${description ? `: ${description}` : "."}`);
  const severity = /^(?:warn|info)/i.exec(quality.severity)?.[0].toLowerCase().replace("warn", "warning");
  writer.options = { severity, description, tags: tags.length > 0 ? tags : undefined };
  if (quality.schedule)
    writer.addCaveat(`It runs with the whole ruleset, not by its own schedule (${quality.schedule}).`);
  const explicitId = quality.id ?? quality.name;
  const id = explicitId ? [explicitId] : [target.column ?? "", (metric ?? "query").replace(/[A-Z]/g, " $&")];
  if (type === "sql") {
    translateQuery(writer, quality, id, target);
    return;
  }

  const translate = getOwnEntry(metrics, metric ?? "");
  if (!translate) throw new UntranslatableError(`${metric} is not one of the standard's metrics.`);
  if (unit !== "rows" && unit !== "percent")
    throw new UntranslatableError(`A metric is in rows or percent, not ${unit}.`);
  // In version 3.0 these two need no threshold.
  const hasImplicitThreshold = /^(?:validValues|nullCheck)$/.test(metric ?? "") && !hasThreshold(quality);
  translate(writer, hasImplicitThreshold ? { ...quality, mustBe: 0 } : quality, id, target.column);
}
