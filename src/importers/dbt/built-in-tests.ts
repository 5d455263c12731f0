// The generic tests that ship with dbt, and source freshness.
import { z } from "zod";
import { DATA } from "../../model/outline.ts";
import { addBlanksCaveat } from "../checks.ts";
import { type Scalar, UntranslatableError } from "../source-document.ts";
import { formatSqlName, joinWithAnd } from "../sql.ts";
import { buildIntervalSql } from "./jinja.ts";
import { FRESHNESS_TEST } from "./resources.ts";
import {
  buildAggregateTest,
  buildQueryTest,
  buildRowTest,
  buildUniqueTest,
  column,
  defineTest,
  flag,
  formatValues,
  linkColumns,
  operand,
  parseColumnName,
  sqlText,
  type TestContext,
  type TestTranslator,
  type TranslatedTest,
  valueList,
  wholeNumber,
} from "./test-definition.ts";

export function buildNotNullTest(sql: string, { writer }: TestContext): TranslatedTest {
  addBlanksCaveat(writer);
  return { ...buildRowTest(`${sql} IS NOT NULL`), checks: { required: true } };
}

export const buildUniqueColumnTest = (sql: string): TranslatedTest => ({
  ...buildUniqueTest([sql], { skipsMissing: true }),
  checks: { unique: true },
});

/** Missing values pass. */
export function buildMembershipTest(
  sql: string,
  values: Scalar[],
  isQuoted: boolean,
  isNegated: boolean,
): TranslatedTest {
  const test = buildRowTest(`${sql} ${isNegated ? "NOT IN" : "IN"} (${formatValues(values, isQuoted)})`);
  if (!values.every((value) => typeof value !== "string" || (isQuoted && value.trim() !== ""))) return test;
  const texts = values.map((value) => String(value).replaceAll("''", "'"));
  return { ...test, checks: { [isNegated ? "not_in" : "in"]: texts } };
}

/** dbt counts each wrong value once, however many rows have it. */
export const countByValue = (test: TranslatedTest, sql: string): TranslatedTest => ({
  ...test,
  failureQuery: `SELECT DISTINCT ${sql} FROM data WHERE (${test.rule?.assert}) IS ${test.rule?.missing ? "NOT TRUE" : "FALSE"}`,
  countsRows: false,
});

export function buildRelationshipTest(
  context: TestContext,
  ours: string,
  reference: string,
  theirs: string,
  where?: string,
): TranslatedTest {
  const table = context.declareTable(reference);
  if (where) context.types.addExpression(where, table);
  const [ourName, theirName] = [parseColumnName(ours), parseColumnName(theirs)];
  linkColumns(context, [ours], table, [theirs]);
  const parents = `SELECT ${theirs} FROM ${formatSqlName(table)} parent${where ? ` WHERE ${where}` : ""}`;
  const failureQuery = `SELECT * FROM data WHERE ${joinWithAnd([`${ours} IS NOT NULL`, `${ours} NOT IN (${parents})`])}`;
  if (!ourName || !theirName) return buildQueryTest(failureQuery, `Each ${ours} is a ${theirs} of ${table}.`);
  const rule = { matches: { table, on: new Map([[ourName, theirName]]), where } };
  // In a query, `data` lacks the rows that the test's `where` skips, which can still be parents.
  return { rule, countsRows: true, ...(table !== DATA && { failureQuery }) };
}

export const timeUnit = z
  .string()
  .regex(/^(?:second|minute|hour|day|week|month|quarter|year)s?$/i, "expected a date part");

export const builtInTests: Record<string, TestTranslator> = {
  not_null: defineTest(column, ({ column_name }, context) => buildNotNullTest(column_name, context)),
  unique: defineTest(column, ({ column_name }) => buildUniqueColumnTest(column_name)),
  accepted_values: defineTest(
    { ...column, values: valueList, quote: flag.default(true) },
    ({ column_name, values, quote }) =>
      countByValue(buildMembershipTest(column_name, values, quote, false), column_name),
  ),
  relationships: defineTest({ ...column, to: sqlText, field: operand }, ({ column_name, to, field }, context) =>
    buildRelationshipTest(context, column_name, to, field),
  ),
  [FRESHNESS_TEST]: defineTest(
    { loaded_at_field: operand.optional(), count: wholeNumber, period: timeUnit },
    ({ loaded_at_field: field, count, period }, context) => {
      if (!field) throw new UntranslatableError("Without loaded_at_field, dbt reads the warehouse's metadata.");
      const isFresh = `max(${field}) >= now() - ${buildIntervalSql(count, period)}`;
      return buildAggregateTest(context, isFresh, [], { failsMissing: true });
    },
  ),
};
