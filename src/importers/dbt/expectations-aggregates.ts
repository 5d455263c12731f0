// The tests of the dbt-expectations package that judge a table or its groups.
import { z } from "zod";
import { DATA } from "../../model/outline.ts";
import { UntranslatableError } from "../source-document.ts";
import { joinWithAnd } from "../sql.ts";
import { countByValue, timeUnit } from "./built-in-tests.ts";
import { defineExpectation, range, valueSet } from "./expectations-rows.ts";
import { buildIntervalSql } from "./jinja.ts";
import {
  buildAggregateTest,
  buildMeasurePairsSql,
  buildQueryTest,
  buildRangeSql,
  buildRowTest,
  column,
  defineTest,
  flag,
  formatValue,
  formatValues,
  groupColumns,
  operand,
  operands,
  sqlText,
  type TestContext,
  type TestTranslator,
  type TranslatedTest,
  wholeNumber,
} from "./test-definition.ts";

const grouping = { group_by: groupColumns };
const AGGREGATE_CALL = /\b(?:count|sum|avg|min|max|stddev\w*|median|bool_and|bool_or)\s*\(/i;

const defineMeasureRange = (buildMeasureSql: (column: string) => string): TestTranslator =>
  defineExpectation({ ...column, ...range, ...grouping }, (options, context) => {
    const { column_name, min_value, max_value, strictly, group_by } = options;
    const inRange = buildRangeSql(buildMeasureSql(column_name), min_value, max_value, strictly);
    return buildAggregateTest(context, inRange, group_by);
  });

const defineDistinctCount = (operator: string): TestTranslator =>
  defineExpectation(
    { ...column, value: operand, quote_values: flag.optional(), ...grouping },
    ({ column_name, value, group_by }, context) =>
      buildAggregateTest(context, `count(DISTINCT ${column_name}) ${operator} ${value}`, group_by),
  );

function buildExpressionTest(context: TestContext, sql: string, groups: string[]): TranslatedTest {
  const isAggregate = groups.length > 0 || (AGGREGATE_CALL.test(sql) && !/\bover\s*\(/i.test(sql));
  return isAggregate ? buildAggregateTest(context, sql, groups) : buildRowTest(sql);
}

const otherTable = {
  compare_model: sqlText.optional(),
  ...grouping,
  compare_group_by: operands.optional(),
  row_condition: sqlText.optional(),
  compare_row_condition: sqlText.optional(),
  tolerance: operand.default("0"),
  tolerance_percent: operand.optional(),
};

function buildEqualMeasuresTest(
  context: TestContext,
  options: z.output<z.ZodObject<typeof otherTable>>,
  measure: string,
  theirMeasure: string,
): TranslatedTest {
  const { compare_model, group_by, compare_group_by, row_condition, compare_row_condition } = options;
  const table = compare_model ? context.declareTable(compare_model) : DATA;
  const pairs = buildMeasurePairsSql(
    context,
    { table: DATA, measure, groups: group_by, where: row_condition },
    {
      table,
      measure: theirMeasure,
      groups: compare_group_by ?? group_by,
      where: compare_row_condition ?? row_condition,
    },
  );
  const difference = "abs(coalesce(ours, 0) - coalesce(theirs, 0))";
  const isFailed = Number(options.tolerance_percent)
    ? `${difference} / nullif(ours, 0) > ${options.tolerance_percent}`
    : `${difference} > ${options.tolerance}`;
  return buildQueryTest(`SELECT * FROM ${pairs} WHERE ${isFailed}`, `${measure} matches ${theirMeasure} of ${table}.`);
}

const equalExpression = defineTest(
  { ...otherTable, expression: sqlText, compare_expression: sqlText.optional() },
  (options, context) =>
    buildEqualMeasuresTest(context, options, options.expression, options.compare_expression ?? options.expression),
);

const equalRowCount = defineTest({ ...otherTable, factor: operand.default("1") }, (options, context) =>
  buildEqualMeasuresTest(
    context,
    options,
    "count(*)",
    options.factor === "1" ? "count(*)" : `count(*) * ${options.factor}`,
  ),
);

const recency = { datepart: timeUnit, interval: wholeNumber };
/** The package ignores times in the future. */
const buildRecentDataTest = (
  context: TestContext,
  sql: string,
  interval: string,
  groups: string[],
): TranslatedTest => ({
  ...buildAggregateTest(context, `max(${sql}) >= now() - ${interval}`, groups, { failsMissing: true }),
  when: `${sql} <= now()`,
});

const defineSetCoverage = (isExact: boolean): TestTranslator =>
  defineExpectation(valueSet, ({ column_name, value_set, quote_values }, context) => {
    const predicates = value_set.map((value) => `count_if(${column_name} = ${formatValue(value, quote_values)}) > 0`);
    if (isExact) predicates.push(`count_if(${column_name} IN (${formatValues(value_set, quote_values)})) = count(*)`);
    const { rule } = buildAggregateTest(context, joinWithAnd([...new Set(predicates)]), [], { failsMissing: true });
    const description = `${column_name} has ${isExact ? "exactly" : "each of"} the values ${value_set.join(", ")}.`;
    return { rule: { description, ...rule } };
  });

export const aggregateExpectations: Record<string, TestTranslator> = {
  expect_column_min_to_be_between: defineMeasureRange((sql) => `min(${sql})`),
  expect_column_max_to_be_between: defineMeasureRange((sql) => `max(${sql})`),
  expect_column_sum_to_be_between: defineMeasureRange((sql) => `sum(${sql})`),
  expect_column_mean_to_be_between: defineMeasureRange((sql) => `avg(${sql})`),
  expect_column_median_to_be_between: defineMeasureRange((sql) => `median(${sql})`),
  expect_column_stdev_to_be_between: defineMeasureRange((sql) => `stddev(${sql})`),
  expect_column_unique_value_count_to_be_between: defineMeasureRange((sql) => `count(DISTINCT ${sql})`),
  expect_column_proportion_of_unique_values_to_be_between: defineMeasureRange(
    (sql) => `coalesce(count(DISTINCT ${sql}) / nullif(count(${sql}), 0), 1)`,
  ),
  expect_column_quantile_values_to_be_between: defineExpectation(
    { ...column, ...range, ...grouping, quantile: operand },
    ({ column_name, quantile, min_value, max_value, strictly, group_by }, context) => {
      const inRange = buildRangeSql(`quantile_cont(${column_name}, ${quantile})`, min_value, max_value, strictly);
      return buildAggregateTest(context, inRange, group_by);
    },
  ),
  expect_column_distinct_count_to_equal: defineDistinctCount("="),
  expect_column_distinct_count_to_be_greater_than: defineDistinctCount(">"),
  expect_column_distinct_count_to_be_less_than: defineDistinctCount("<"),
  expect_column_distinct_values_to_be_in_set: defineExpectation(valueSet, ({ column_name, value_set, quote_values }) =>
    countByValue(
      buildRowTest(`${column_name} IN (${formatValues(value_set, quote_values)})`, { failsMissing: true }),
      column_name,
    ),
  ),
  expect_column_distinct_values_to_contain_set: defineSetCoverage(false),
  expect_column_distinct_values_to_equal_set: defineSetCoverage(true),
  expect_column_most_common_value_to_be_in_set: defineExpectation(
    { ...valueSet, top_n: wholeNumber, data_type: sqlText.optional(), ties_okay: flag.default(false) },
    ({ column_name, value_set, quote_values, top_n, ties_okay }, { types }) => {
      const values = formatValues(value_set, quote_values);
      types.addExpression(`${column_name} IN (${values})`, DATA);
      const ranked = `SELECT ${column_name} AS value, rank() OVER (ORDER BY count(*) DESC) AS count_rank FROM data GROUP BY ${column_name}`;
      const noTieIsInSet =
        ties_okay && `NOT EXISTS (SELECT 1 FROM (${ranked}) ties WHERE count_rank = ${top_n} AND value IN (${values}))`;
      return buildQueryTest(
        `SELECT value FROM (${ranked}) ranked WHERE ${joinWithAnd([`count_rank = ${top_n}`, `value NOT IN (${values})`, noTieIsInSet])}`,
        `The ${column_name} of frequency rank ${top_n} is one of ${values}.`,
      );
    },
  ),
  expect_column_values_to_have_consistent_casing: defineTest(
    { ...column, display_inconsistent_columns: flag.default(false) },
    ({ column_name: sql, display_inconsistent_columns }, context) =>
      display_inconsistent_columns
        ? buildAggregateTest(context, `count(DISTINCT ${sql}) <= 1`, [`lower(${sql})`])
        : buildAggregateTest(context, `count(DISTINCT ${sql}) = count(DISTINCT lower(${sql}))`),
  ),
  expect_multicolumn_sum_to_equal: defineExpectation(
    { column_list: operands, sum_total: operand, ...grouping },
    ({ column_list, sum_total, group_by }, context) =>
      buildAggregateTest(context, `${column_list.map((sql) => `sum(${sql})`).join(" + ")} = ${sum_total}`, group_by),
  ),
  expect_table_row_count_to_equal: defineExpectation({ value: operand, ...grouping }, ({ value, group_by }, context) =>
    buildAggregateTest(context, `count(*) = ${value}`, group_by),
  ),
  expect_table_row_count_to_be_between: defineExpectation(
    { ...range, ...grouping },
    ({ min_value, max_value, strictly, group_by }, context) =>
      buildAggregateTest(context, buildRangeSql("count(*)", min_value, max_value, strictly), group_by),
  ),
  expect_table_row_count_to_equal_other_table: equalRowCount,
  expect_table_row_count_to_equal_other_table_times_factor: equalRowCount,
  expect_table_aggregation_to_equal_other_table: equalExpression,
  equal_expression: equalExpression,
  expect_column_distinct_count_to_equal_other_table: defineTest(
    { ...otherTable, ...column, compare_column_name: operand.optional() },
    (options, context) => {
      const { column_name: ours, compare_column_name: theirs = ours } = options;
      return buildEqualMeasuresTest(context, options, `count(DISTINCT ${ours})`, `count(DISTINCT ${theirs})`);
    },
  ),
  expression_is_true: defineExpectation(
    { expression: sqlText, test_condition: sqlText.optional(), group_by_columns: groupColumns },
    ({ expression, test_condition, group_by_columns }, context) =>
      buildExpressionTest(context, test_condition ? `(${expression}) ${test_condition}` : expression, group_by_columns),
  ),
  expression_between: defineExpectation(
    { expression: operand, ...range, group_by_columns: groupColumns },
    ({ expression, min_value, max_value, strictly, group_by_columns }, context) =>
      buildExpressionTest(context, buildRangeSql(expression, min_value, max_value, strictly), group_by_columns),
  ),
  expect_row_values_to_have_recent_data: defineExpectation(
    { ...column, ...recency },
    ({ column_name, datepart, interval }, context) =>
      buildRecentDataTest(context, column_name, buildIntervalSql(interval, datepart), []),
  ),
  expect_grouped_row_values_to_have_recent_data: defineExpectation(
    { group_by: operands, timestamp_column: operand, ...recency },
    ({ group_by, timestamp_column, datepart, interval }, context) => {
      const test = buildRecentDataTest(context, timestamp_column, buildIntervalSql(interval, datepart), group_by);
      context.writer.addCaveat("dbt also fails if no row meets the conditions. Here the rule is then not evaluated.");
      return test;
    },
  ),
  expect_row_values_to_have_data_for_every_n_datepart: defineExpectation(
    { date_col: operand, date_part: timeUnit.default("day"), interval: z.literal(1).optional() },
    ({ date_col, date_part }, { types }) => {
      if (/^(?:hour|minute|second)/i.test(date_part))
        throw new UntranslatableError(
          "The package's range of times for a date_part below a day depends on the warehouse.",
        );
      const period = `date_trunc('${date_part}', ${date_col})`;
      types.addExpression(period, DATA, false);
      const periods = `SELECT period, lead(period) OVER (ORDER BY period) AS next_period FROM (SELECT DISTINCT ${period} AS period FROM data) present`;
      const sql = `SELECT * FROM (${periods}) periods WHERE next_period > period + ${buildIntervalSql(1, date_part)}`;
      return { rule: { description: `No ${date_part} between the first and last ${date_col} lacks rows.`, sql } };
    },
  ),
};
