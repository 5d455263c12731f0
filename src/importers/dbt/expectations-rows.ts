// The tests of the dbt-expectations package that judge each row.
import { z } from "zod";
import { DATA } from "../../model/outline.ts";
import { scalar, UntranslatableError } from "../source-document.ts";
import { formatSqlValue, joinWithAnd, joinWithOr } from "../sql.ts";
import { buildMembershipTest, buildNotNullTest, buildUniqueColumnTest } from "./built-in-tests.ts";
import {
  buildQueryTest,
  buildRangeSql,
  buildRangeTest,
  buildRowTest,
  buildUniqueTest,
  column,
  defineTest,
  flag,
  formatGroupBy,
  formatPartitionBy,
  formatValue,
  formatValues,
  groupColumns,
  operand,
  operands,
  sqlText,
  type TestContext,
  type TestTranslator,
  type TranslatedTest,
  valueList,
  wholeNumber,
} from "./test-definition.ts";

/** Adds the `row_condition` argument, which most of the package's tests take. */
export function defineExpectation<Shape extends z.ZodRawShape>(
  shape: Shape,
  translate: (testArguments: z.output<z.ZodObject<Shape>>, context: TestContext) => TranslatedTest,
): TestTranslator {
  return defineTest({ ...shape, row_condition: sqlText.optional() }, (testArguments, context) => {
    const test = translate(testArguments as never, context);
    const conditions = [(testArguments as { row_condition?: string }).row_condition, test.when].filter(Boolean);
    return { ...test, when: conditions.length > 1 ? joinWithAnd(conditions.map((sql) => `(${sql})`)) : conditions[0] };
  });
}

export const range = { min_value: operand.optional(), max_value: operand.optional(), strictly: flag.default(false) };
export const valueSet = { ...column, value_set: valueList, quote_values: flag.default(true) };
const pair = { column_A: operand, column_B: operand };
const matchOn = z.enum(["any", "all"]).default("any");
const regexOptions = { ...column, is_raw: flag.default(false), flags: z.string().default("") };
const columnList = {
  column_list: operands,
  quote_columns: flag.optional(),
  ignore_row_if: z.enum(["all_values_are_missing", "any_value_is_missing"]).default("all_values_are_missing"),
};

const joinPredicates = (predicates: string[], quantifier: "any" | "all"): string =>
  quantifier === "all" ? joinWithAnd(predicates) : joinWithOr(predicates);

function buildPresenceSql(columns: string[], ignoreRowIf: string): string {
  const predicates = columns.map((sql) => `${sql} IS NOT NULL`);
  return joinPredicates(predicates, ignoreRowIf === "any_value_is_missing" ? "all" : "any");
}

function definePatternTests(prefix: "" | "not_"): Record<string, TestTranslator> {
  const negation = prefix && "NOT ";
  const buildRegexSql = (
    options: z.output<z.ZodObject<typeof regexOptions>>,
    regex: string,
    { writer }: TestContext,
  ) => {
    if (regex.includes("\\\\") && !options.is_raw)
      writer.addCaveat("As in PostgreSQL, \\\\ matches a backslash. Snowflake and BigQuery read it as an escape.");
    const flags = options.flags ? `, ${formatSqlValue(options.flags)}` : "";
    return `${negation}regexp_like(${options.column_name}::text, ${formatValue(regex, true)}${flags})`;
  };
  const buildLikeSql = (sql: string, pattern: string) => `${sql} ${negation}LIKE ${formatValue(pattern, true)}`;
  const patternList = z.array(z.coerce.string()).min(1);
  return {
    [`expect_column_values_to_${prefix}match_regex`]: defineExpectation(
      { ...regexOptions, regex: z.string() },
      (options, context) => buildRowTest(buildRegexSql(options, options.regex, context)),
    ),
    [`expect_column_values_to_${prefix}match_regex_list`]: defineExpectation(
      { ...regexOptions, regex_list: patternList, match_on: matchOn },
      (options, context) => {
        const predicates = options.regex_list.map((regex) => buildRegexSql(options, regex, context));
        return buildRowTest(joinPredicates(predicates, options.match_on));
      },
    ),
    [`expect_column_values_to_${prefix}match_like_pattern`]: defineExpectation(
      { ...column, like_pattern: z.string() },
      ({ column_name, like_pattern }) => buildRowTest(buildLikeSql(column_name, like_pattern)),
    ),
    [`expect_column_values_to_${prefix}match_like_pattern_list`]: defineExpectation(
      { ...column, like_pattern_list: patternList, match_on: matchOn },
      ({ column_name, like_pattern_list, match_on }) => {
        const predicates = like_pattern_list.map((pattern) => buildLikeSql(column_name, pattern));
        return buildRowTest(joinPredicates(predicates, match_on));
      },
    ),
  };
}

const defineMonotonicTest = (operator: ">" | "<"): TestTranslator =>
  defineExpectation(
    {
      ...column,
      sort_column: sqlText.optional(),
      strictly: flag.default(true),
      group_by: groupColumns,
      step: operand.optional(),
    },
    ({ column_name, sort_column = column_name, strictly, group_by, step }) => {
      const previous = `lag(${column_name}) OVER (${formatPartitionBy(group_by)}ORDER BY ${sort_column})`;
      if (step === undefined) return buildRowTest(`${column_name} ${operator}${strictly ? "" : "="} ${previous}`);
      return buildRowTest(`${column_name} = ${previous} ${operator === ">" ? "+" : "-"} ${step}`);
    },
  );

/** A comparison of a length with 0 or 1 tests for emptiness, so a missing value is skipped explicitly. */
function buildLengthTest(
  sql: string,
  min: number | undefined,
  max: number | undefined,
  isStrict: boolean,
): TranslatedTest {
  const inRange = buildRangeSql(`length(${sql}::text)`, min?.toString(), max?.toString(), isStrict);
  const test = buildRowTest(`${sql} IS NULL OR (${inRange})`);
  return isStrict ? test : { ...test, checks: { length: min === max ? min : { min, max } } };
}

export const rowExpectations: Record<string, TestTranslator> = {
  ...definePatternTests(""),
  ...definePatternTests("not_"),
  expect_column_values_to_be_increasing: defineMonotonicTest(">"),
  expect_column_values_to_be_decreasing: defineMonotonicTest("<"),
  expect_column_values_to_be_unique: defineExpectation(column, ({ column_name }) => buildUniqueColumnTest(column_name)),
  expect_column_values_to_not_be_null: defineExpectation(column, ({ column_name }, context) =>
    buildNotNullTest(column_name, context),
  ),
  expect_column_values_to_be_null: defineExpectation(column, ({ column_name }) =>
    buildRowTest(`${column_name} IS NULL`),
  ),
  expect_column_values_to_be_between: defineExpectation(
    { ...column, ...range },
    ({ column_name, min_value, max_value, strictly }) => buildRangeTest(column_name, min_value, max_value, strictly),
  ),
  expect_column_values_to_be_in_set: defineExpectation(valueSet, ({ column_name, value_set, quote_values }) =>
    buildRowTest(`${column_name} IN (${formatValues(value_set, quote_values)})`, { failsMissing: true }),
  ),
  expect_column_values_to_not_be_in_set: defineExpectation(valueSet, ({ column_name, value_set, quote_values }) =>
    buildMembershipTest(column_name, value_set, quote_values, true),
  ),
  expect_column_value_lengths_to_be_between: defineExpectation(
    { ...column, ...range, min_value: wholeNumber.optional(), max_value: wholeNumber.optional() },
    ({ column_name, min_value, max_value, strictly }) => buildLengthTest(column_name, min_value, max_value, strictly),
  ),
  expect_column_value_lengths_to_equal: defineExpectation({ ...column, value: wholeNumber }, ({ column_name, value }) =>
    buildLengthTest(column_name, value, value, false),
  ),
  expect_column_pair_values_A_to_be_greater_than_B: defineExpectation(
    { ...pair, or_equal: flag.default(false) },
    ({ column_A, column_B, or_equal }) => buildRowTest(`${column_A} ${or_equal ? ">=" : ">"} ${column_B}`),
  ),
  expect_column_pair_values_to_be_equal: defineExpectation(pair, ({ column_A, column_B }) =>
    buildRowTest(`${column_A} = ${column_B}`),
  ),
  expect_column_pair_values_to_be_in_set: defineExpectation(
    { ...pair, value_pairs_set: z.array(z.tuple([scalar, scalar])).min(1) },
    ({ column_A, column_B, value_pairs_set }) =>
      buildRowTest(joinWithOr(value_pairs_set.map(([a, b]) => `(${column_A} = ${a} AND ${column_B} = ${b})`))),
  ),
  expect_compound_columns_to_be_unique: defineExpectation(columnList, ({ column_list, ignore_row_if }) => ({
    ...buildUniqueTest(column_list),
    when: buildPresenceSql(column_list, ignore_row_if),
  })),
  expect_select_column_values_to_be_unique_within_record: defineExpectation(
    columnList,
    ({ column_list, ignore_row_if }) => {
      if (column_list.length > 50) throw new UntranslatableError("column_list has more than 50 columns.");
      const predicates = column_list.flatMap((left, index) =>
        column_list.slice(index + 1).map((right) => `${left} IS DISTINCT FROM ${right}`),
      );
      // dbt counts repeated values instead of rows, so there is no failure query.
      return { rule: { assert: joinWithAnd(predicates) }, when: buildPresenceSql(column_list, ignore_row_if) };
    },
  ),
  expect_column_values_to_be_within_n_stdevs: defineTest(
    { ...column, group_by: groupColumns, sigma_threshold: operand.default("3") },
    ({ column_name, group_by, sigma_threshold }, { types }) => {
      const buildIsNearSql = (sql: string): string =>
        `abs(${sql} - avg(${sql}) OVER ()) <= ${sigma_threshold} * nullif(stddev(${sql}) OVER (), 0)`;
      types.addExpression(`sum(${column_name})`, DATA, false);
      if (group_by.length === 0) return buildRowTest(buildIsNearSql(`${column_name}::float`));
      const totals = `SELECT ${group_by.join(", ")}, sum(${column_name})::float AS total FROM data${formatGroupBy(group_by)}`;
      return buildQueryTest(
        `SELECT * FROM (SELECT *, ${buildIsNearSql("total")} AS is_near FROM (${totals}) totals) scores WHERE NOT is_near`,
        `Each group's total ${column_name} is within ${sigma_threshold} standard deviations of the mean.`,
      );
    },
  ),
};
