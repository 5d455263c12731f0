// The generic tests of the dbt-utils package.
import { z } from "zod";
import { foldName } from "../../lib/fold-name.ts";
import { DATA } from "../../model/outline.ts";
import { UntranslatableError } from "../source-document.ts";
import { formatSqlName } from "../sql.ts";
import {
  buildMembershipTest,
  buildNotNullTest,
  buildRelationshipTest,
  buildUniqueColumnTest,
  countByValue,
  timeUnit,
} from "./built-in-tests.ts";
import { buildIntervalSql } from "./jinja.ts";
import {
  buildAggregateTest,
  buildMeasurePairsSql,
  buildQueryTest,
  buildRangeTest,
  buildRowTest,
  buildUniqueTest,
  column,
  columnNames,
  defineTest,
  flag,
  formatPartitionBy,
  groupColumns,
  linkColumns,
  operand,
  operands,
  sqlText,
  type TestContext,
  type TestTranslator,
  valueList,
  wholeNumber,
} from "./test-definition.ts";

const grouping = { group_by_columns: groupColumns };
const comparison = { compare_model: sqlText, column_name: sqlText.optional() };

function buildRowCountPairsSql(context: TestContext, table: string, groups: string[]): string {
  const measure = "count(*)";
  return buildMeasurePairsSql(context, { table: DATA, measure, groups }, { table, measure, groups });
}

/** Selects the rows that only one of the two queries returns. */
const buildDifferenceSql = (ours: string, theirs: string): string =>
  `SELECT * FROM (${ours} EXCEPT ${theirs}) only_here\nUNION ALL SELECT * FROM (${theirs} EXCEPT ${ours}) only_there`;

const equality = defineTest(
  {
    ...comparison,
    compare_columns: columnNames.optional(),
    exclude_columns: columnNames.optional(),
    precision: wholeNumber.optional(),
  },
  ({ compare_model, compare_columns, exclude_columns: exclude, precision }, context) => {
    const table = context.declareTable(compare_model);
    const names = compare_columns ?? context.resource.allColumnNames;
    if (!names && table === DATA) return {};
    if (!names && !precision) return { rule: { compare: { table, on: "*", exclude } } };
    if (!names)
      throw new UntranslatableError("With precision, it needs compare_columns: the table's columns are not known.");
    const columns = names.filter((name) => !exclude?.map(foldName).includes(foldName(name))).map(formatSqlName);
    linkColumns(context, columns, table, columns);
    // dbt rounds the columns that the warehouse declares as numbers, so here every value that is a number is rounded.
    const outputs = columns.map((sql) =>
      precision
        ? `coalesce(round(TRY_CAST(${sql}::text AS numeric(38, 20)), ${precision})::text, ${sql}::text) AS ${sql}`
        : sql,
    );
    const selectRows = (from: string): string => `SELECT ${outputs.join(", ")} FROM ${formatSqlName(from)}`;
    return buildQueryTest(buildDifferenceSql(selectRows(DATA), selectRows(table)), `It has the same rows as ${table}.`);
  },
);

const GAP_OPERATORS = { allowed: "<=", not_allowed: "=", required: "<" };

const mutuallyExclusiveRanges = defineTest(
  {
    lower_bound_column: operand,
    upper_bound_column: operand,
    partition_by: sqlText.optional(),
    gaps: z.enum(["allowed", "not_allowed", "required"]).default("allowed"),
    zero_length_range_allowed: flag.default(false),
  },
  ({ lower_bound_column: lower, upper_bound_column: upper, partition_by, gaps, zero_length_range_allowed }) => {
    const partition = formatPartitionBy(partition_by ? [partition_by] : []);
    const nextLower = `lead(${lower}) OVER (${partition}ORDER BY ${lower}, ${upper})`;
    const isLast = `rank() OVER (${partition}ORDER BY ${lower} DESC, ${upper} DESC) = 1`;
    const isOrdered = `${lower} ${zero_length_range_allowed ? "<=" : "<"} ${upper}`;
    const precedesNext = `CASE WHEN ${nextLower} IS NULL THEN ${isLast} ELSE ${upper} ${GAP_OPERATORS[gaps]} ${nextLower} END`;
    const test = buildRowTest(`${isOrdered} AND ${precedesNext}`, { failsMissing: true });
    const gapText = { allowed: "", not_allowed: ", with no gaps", required: ", with a gap after each" }[gaps];
    const description = `The ranges from ${lower} to ${upper} are in order and do not overlap${gapText}.`;
    return { ...test, rule: { description, ...test.rule } };
  },
);

export const utilsTests: Record<string, TestTranslator> = {
  equality,
  mutually_exclusive_ranges: mutuallyExclusiveRanges,
  equal_rowcount: defineTest({ ...comparison, ...grouping }, ({ compare_model, group_by_columns }, context) => {
    const table = context.declareTable(compare_model);
    const difference = "abs(coalesce(ours, 0) - coalesce(theirs, 0))";
    const sql = `SELECT * FROM ${buildRowCountPairsSql(context, table, group_by_columns)} WHERE ${difference} > 0`;
    return { ...buildQueryTest(sql, `It has as many rows as ${table}.`), failureCountSql: `sum(${difference})` };
  }),
  fewer_rows_than: defineTest({ ...comparison, ...grouping }, ({ compare_model, group_by_columns }, context) => {
    const table = context.declareTable(compare_model);
    // dbt has no count for an empty table, and passes unless both are empty.
    const isFailed = "ours >= theirs AND (theirs > 0 OR ours = 0)";
    const sql = `SELECT * FROM ${buildRowCountPairsSql(context, table, group_by_columns)} WHERE ${isFailed}`;
    return {
      ...buildQueryTest(sql, `It has fewer rows than ${table}.`),
      failureCountSql: "sum(greatest(ours - theirs, 1))",
    };
  }),
  expression_is_true: defineTest(
    { expression: sqlText, column_name: operand.optional(), condition: sqlText.optional() },
    ({ expression, column_name, condition }) => ({
      ...buildRowTest(column_name ? `${column_name} ${expression}` : expression),
      when: condition,
    }),
  ),
  recency: defineTest(
    {
      field: operand,
      datepart: timeUnit,
      interval: wholeNumber,
      ignore_time_component: flag.default(false),
      column_name: sqlText.optional(),
      ...grouping,
    },
    ({ field, datepart, interval, ignore_time_component, group_by_columns }, context) => {
      const threshold = `now() - ${buildIntervalSql(interval, datepart)}`;
      const isRecent = `max(${field}) >= ${ignore_time_component ? `date_trunc('day', ${threshold})` : threshold}`;
      return buildAggregateTest(context, isRecent, group_by_columns, { failsMissing: true });
    },
  ),
  at_least_one: defineTest({ ...column, ...grouping }, ({ column_name, group_by_columns }, context) =>
    buildAggregateTest(context, `count(${column_name}) > 0`, group_by_columns),
  ),
  not_constant: defineTest({ ...column, ...grouping }, ({ column_name, group_by_columns }, context) =>
    buildAggregateTest(context, `count(DISTINCT ${column_name}) <> 1`, group_by_columns),
  ),
  not_empty_string: defineTest({ ...column, trim_whitespace: flag.optional() }, () => {
    throw new UntranslatableError(
      "Empty text is a missing value, which this test allows. Use `required` to fail both.",
    );
  }),
  cardinality_equality: defineTest(
    { ...column, to: sqlText, field: operand },
    ({ column_name, to, field }, context) => {
      const table = context.declareTable(to);
      linkColumns(context, [column_name], table, [field]);
      const countValues = (sql: string, from: string): string =>
        `SELECT ${sql} AS value, count(*) AS row_count FROM ${formatSqlName(from)} GROUP BY ${sql}`;
      return buildQueryTest(
        buildDifferenceSql(countValues(column_name, DATA), countValues(field, table)),
        `Each ${column_name} is in as many rows as the same ${field} is in ${table}.`,
      );
    },
  ),
  not_null_proportion: defineTest(
    { ...column, at_least: operand, at_most: operand.default("1"), ...grouping },
    ({ column_name, at_least, at_most, group_by_columns }, context) =>
      buildAggregateTest(
        context,
        `count(${column_name}) / nullif(count(*), 0) BETWEEN ${at_least} AND ${at_most}`,
        group_by_columns,
      ),
  ),
  not_accepted_values: defineTest(
    { ...column, values: valueList, quote: flag.default(true) },
    ({ column_name, values, quote }) =>
      countByValue(buildMembershipTest(column_name, values, quote, true), column_name),
  ),
  relationships_where: defineTest(
    { ...column, to: sqlText, field: operand, from_condition: sqlText.optional(), to_condition: sqlText.optional() },
    ({ column_name, to, field, from_condition, to_condition }, context) => ({
      ...buildRelationshipTest(context, column_name, to, field, to_condition),
      when: from_condition,
    }),
  ),
  sequential_values: defineTest(
    { ...column, interval: operand.default("1"), datepart: timeUnit.optional(), ...grouping },
    ({ column_name, interval, datepart, group_by_columns }) => {
      const previous = `lag(${column_name}) OVER (${formatPartitionBy(group_by_columns)}ORDER BY ${column_name})`;
      return buildRowTest(
        `${column_name} = ${previous} + ${datepart ? buildIntervalSql(interval, datepart) : interval}`,
      );
    },
  ),
  unique_combination_of_columns: defineTest(
    { combination_of_columns: operands, quote_columns: flag.optional(), column_name: sqlText.optional() },
    ({ combination_of_columns, quote_columns }) =>
      buildUniqueTest(combination_of_columns.map((sql) => (quote_columns ? sql.replace(/^\((.*)\)$/, '"$1"') : sql))),
  ),
  accepted_range: defineTest(
    { ...column, min_value: operand.optional(), max_value: operand.optional(), inclusive: flag.default(true) },
    ({ column_name, min_value, max_value, inclusive }) => buildRangeTest(column_name, min_value, max_value, !inclusive),
  ),
  // Before dbt had the `where` configuration, these two provided it.
  unique_where: defineTest(column, ({ column_name }) => buildUniqueColumnTest(column_name)),
  not_null_where: defineTest(column, ({ column_name }, context) => buildNotNullTest(column_name, context)),
};
