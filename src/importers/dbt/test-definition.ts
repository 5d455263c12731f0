// What the translation of each generic test receives and returns, and builders for the common forms of test.
import { z } from "zod";
import { DATA } from "../../model/outline.ts";
import { nameSchema, namesSchema, parseElement, type Scalar, scalar, UntranslatableError } from "../source-document.ts";
import { formatSqlName, formatSqlValue, joinWithAnd } from "../sql.ts";
import type { RuleWriter, Settings } from "../translation.ts";
import type { ColumnType, ColumnTypes } from "./column-types.ts";
import type { Resource } from "./resources.ts";

export interface TestContext {
  resource: Resource;
  writer: RuleWriter;
  types: ColumnTypes;
  /** Declares the table that a `ref()` or `source()` names, and returns its name in the ruleset. */
  declareTable(reference: string): string;
}

export interface TranslatedTest {
  /** The body of a rule that fails exactly when the test returns a row. */
  rule?: Settings;
  /** The same as checks of the test's column, which have clearer messages. */
  checks?: Settings;
  /** The type that the test requires of its column. */
  columnType?: ColumnType;
  /** The test skips the rows of which this is not true. */
  when?: string | undefined;
  /** Returns the rows that dbt counts for `error_if` and `warn_if`. */
  failureQuery?: string;
  /** The test's own `fail_calc`, over the columns of `failureQuery`. */
  failureCountSql?: string;
  /** dbt's count of failures is the number of rows that fail `rule`. */
  countsRows?: boolean;
}

export type TestTranslator = (testArguments: unknown, context: TestContext) => TranslatedTest;

/** An argument that is not in `shape` makes the test untranslatable, as it may change the result. */
export function defineTest<Shape extends z.ZodRawShape>(
  shape: Shape,
  translate: (testArguments: z.output<z.ZodObject<Shape>>, context: TestContext) => TranslatedTest,
): TestTranslator {
  const schema = z.strictObject(shape);
  return (testArguments, context) => translate(parseElement(schema, testArguments) as never, context);
}

/** Returns the column's name if `sql` is no more than that. */
export function parseColumnName(sql: string): string | undefined {
  const [, plain, quoted, backticked] = /^(?:([\p{L}_][\p{L}\p{N}_$]*)|"([^"]+)"|`([^`]+)`)$/u.exec(sql.trim()) ?? [];
  return /^(?:true|false|null|current_date|current_timestamp)$/i.test(plain ?? "")
    ? undefined
    : (plain ?? quoted ?? backticked);
}

export function requireColumnName(sql: string): string {
  const name = parseColumnName(sql);
  if (name === undefined) throw new UntranslatableError(`Expected the name of a column, not ${sql}.`);
  return name;
}

/** Quotes a reserved name, and parenthesizes an expression so that it can be an operand. */
export function formatOperand(sql: string): string {
  const name = parseColumnName(sql);
  if (name !== undefined) return formatSqlName(name);
  return /^(?:-?[\d.]+|'[^']*')$/.test(sql.trim()) ? sql.trim() : `(${sql.trim()}${sql.includes("--") ? "\n" : ""})`;
}

export const sqlText = scalar.transform((value) => String(value).trim());
export const operand = sqlText.transform(formatOperand);
export const operands = z.union([z.array(operand), operand.transform((sql) => [sql])], "expected a list of columns");
export const groupColumns = operands.default([]);
export const flag = z.union([z.boolean(), z.stringbool()], "expected true or false");
export const wholeNumber = nameSchema.pipe(z.string().regex(/^\d+$/, "expected a whole number")).transform(Number);
export const columnNames = namesSchema.transform((names) => names.map((name) => parseColumnName(name) ?? name));
export const valueList = z.array(scalar).min(1);
export const column = { column_name: operand };

/** dbt pastes a value between quotes, so a quote in it is already doubled. */
export function formatValue(value: Scalar, isQuoted: boolean): string {
  if (typeof value === "number" && Number.isInteger(value) && !Number.isSafeInteger(value))
    throw new UntranslatableError(`The value ${value} has too many digits to be read exactly. Quote it.`);
  const isNumberOrBoolean = typeof value === "boolean" || (typeof value === "number" && !Number.isInteger(value));
  return isQuoted && !isNumberOrBoolean ? formatSqlValue(String(value).replaceAll("''", "'")) : String(value);
}

export const formatValues = (values: Scalar[], isQuoted: boolean): string =>
  values.map((value) => formatValue(value, isQuoted)).join(", ");

export const formatGroupBy = (groups: string[]): string => (groups.length > 0 ? ` GROUP BY ${groups.join(", ")}` : "");
export const formatPartitionBy = (groups: string[]): string =>
  groups.length > 0 ? `PARTITION BY ${groups.join(", ")} ` : "";

/** Each row for which `assert` is false is one failure. */
export function buildRowTest(assert: string, { failsMissing = false } = {}): TranslatedTest {
  const isFailed = failsMissing ? "is_valid IS NOT TRUE" : "NOT is_valid";
  return {
    rule: { assert, missing: failsMissing ? "fail" : undefined },
    failureQuery: `SELECT is_valid FROM (SELECT ${formatOperand(assert)} AS is_valid FROM data) results WHERE ${isFailed}`,
    countsRows: true,
  };
}

export const buildQueryTest = (sql: string, description: string): TranslatedTest => ({
  rule: { description, sql },
  failureQuery: sql,
});

const selectGroups = (groups: string[]): string => [...groups, "count(*) AS row_count"].join(", ");

/** The table, or each group, for which `aggregate` is false is one failure. */
export function buildAggregateTest(
  { types }: TestContext,
  aggregate: string,
  groups: string[] = [],
  { failsMissing = false } = {},
): TranslatedTest {
  types.addExpression(aggregate, DATA);
  for (const group of groups) types.addExpression(group, DATA, false);
  const isFailed = `(${aggregate}) IS ${failsMissing ? "NOT TRUE" : "FALSE"}`;
  const failureQuery = `SELECT ${selectGroups(groups)} FROM data${formatGroupBy(groups)} HAVING ${isFailed}`;
  const by = groups.map(parseColumnName);
  if (by.includes(undefined)) return buildQueryTest(failureQuery, `Each group has ${aggregate}.`);
  return {
    rule: { aggregate, by: by.length > 0 ? by : undefined, missing: failsMissing ? "fail" : "skip" },
    failureQuery,
  };
}

/** Each repeated combination of `columns` is one failure. */
export function buildUniqueTest(columns: string[], { skipsMissing = false } = {}): TranslatedTest {
  const where = skipsMissing ? ` WHERE ${joinWithAnd(columns.map((sql) => `${sql} IS NOT NULL`))}` : "";
  const failureQuery = `SELECT ${selectGroups(columns)} FROM data${where}${formatGroupBy(columns)} HAVING count(*) > 1`;
  const grain = columns.map(parseColumnName);
  if (grain.includes(undefined)) return buildQueryTest(failureQuery, `No two rows share ${columns.join(", ")}.`);
  return { rule: { grain, missing: skipsMissing ? "skip" : undefined }, failureQuery };
}

export function buildRangeSql(
  subject: string,
  min: string | undefined,
  max: string | undefined,
  isStrict: boolean,
): string {
  if (min === undefined && max === undefined) throw new UntranslatableError("It needs min_value or max_value.");
  const equals = isStrict ? "" : "=";
  return joinWithAnd([min && `${subject} >${equals} ${min}`, max && `${subject} <${equals} ${max}`]);
}

export function buildRangeTest(
  subject: string,
  min: string | undefined,
  max: string | undefined,
  isStrict: boolean,
): TranslatedTest {
  const test = buildRowTest(buildRangeSql(subject, min, max, isStrict));
  if (![min, max].every((bound) => bound === undefined || /^-?[\d.]+$/.test(bound))) return test;
  return { ...test, checks: isStrict ? { gt: min, lt: max } : { min, max } };
}

/** Records that each of `ours` has the type of the column of `table` at the same index in `theirs`. */
export function linkColumns({ types }: TestContext, ours: string[], table: string, theirs: string[]): void {
  for (const [index, sql] of ours.entries()) {
    const [ourName, theirName] = [parseColumnName(sql), parseColumnName(theirs[index] ?? "")];
    if (ourName && theirName) types.link({ table: DATA, name: ourName }, { table, name: theirName });
  }
}

export interface GroupedMeasure {
  table: string;
  measure: string;
  groups: string[];
  where?: string | undefined;
}

/**
 * Selects `ours`, `theirs` and the group's values, for each group of either table. As in dbt, a group with a missing
 * value has no partner.
 */
export function buildMeasurePairsSql(context: TestContext, ours: GroupedMeasure, theirs: GroupedMeasure): string {
  if (ours.groups.length !== theirs.groups.length)
    throw new UntranslatableError("Its two sides have different numbers of grouping columns.");
  linkColumns(context, ours.groups, theirs.table, theirs.groups);
  const names = ours.groups.map((sql, index) => formatSqlName(parseColumnName(sql) ?? `group_${index + 1}`));
  const selectSide = ({ table, measure, groups, where }: GroupedMeasure): string => {
    for (const sql of [measure, ...groups]) context.types.addExpression(sql, table, false);
    if (where) context.types.addExpression(where, table);
    const outputs = [...groups.map((sql, index) => `${sql} AS ${names[index]}`), `${measure} AS measure`].join(", ");
    return `(SELECT ${outputs} FROM ${formatSqlName(table)}${where ? ` WHERE ${where}` : ""}${formatGroupBy(groups)})`;
  };
  const outputs = [
    ...names.map((name) => `coalesce(a.${name}, b.${name}) AS ${name}`),
    "a.measure AS ours",
    "b.measure AS theirs",
  ];
  const on = joinWithAnd(names.map((name) => `a.${name} = b.${name}`));
  const join = names.length > 0 ? "FULL JOIN" : "JOIN";
  return `(SELECT ${outputs.join(", ")}\nFROM ${selectSide(ours)} a\n${join} ${selectSide(theirs)} b ON ${on}) pairs`;
}
