// Translates table-level expectations: column names, column and row counts, and queries.
import { z } from "zod";
import { addQueryCaveat, declareTable } from "../checks.ts";
import { nameSchema, UntranslatableError } from "../source-document.ts";
import { formatSqlName } from "../sql.ts";
import type { Settings } from "../translation.ts";
import { type Context, countSchema, defineExpectation, type Expectation, forColumn } from "./expectation.ts";
import { boundSchema, getBounds, type Range, rangeShape } from "./operands.ts";

function addHeaderRule({ writer }: Context, names: string[], settings: Settings): void {
  // A row condition does not affect the header.
  writer.options.when = undefined;
  writer.addRule(names, { header: settings });
}

function addColumnCountRule(context: Context, min: number | undefined, max: number | undefined): void {
  if ((min ?? 0) > (max ?? Number.POSITIVE_INFINITY))
    throw new UntranslatableError("Its minimum is above its maximum.");
  if (min || max !== undefined) addHeaderRule(context, ["column count"], { min, max });
}

function addRowCountRule(context: Context, kwargs: Partial<Range>): void {
  const { min, max, test } = getBounds(context, kwargs);
  if (min || max) context.writer.addRule(["row count"], { aggregate: test("count(*)") });
}

function addColumnNamesRule(context: Context, names: string[], isExact: boolean, ordered?: true): void {
  if (names.length > 0) addHeaderRule(context, ["columns"], { has: names, only: isExact || undefined, ordered });
  else if (isExact) addColumnCountRule(context, undefined, 0);
}

const unexpectedRows = defineExpectation({ unexpected_rows_query: z.string() }, ({ writer, columns }, kwargs) => {
  const sql = kwargs.unexpected_rows_query.replaceAll("{batch}", "data").trimEnd().replace(/;$/, "");
  const code = sql.replace(/'[^']*'|--.*/g, "''");
  // Infers a numeric type for each column that a simple query's WHERE clause compares with a number.
  const [, condition = ""] = /^\s*select\s+\*\s+from\s+data\s+where\s((?:(?!\bselect\b).)*)$/is.exec(code) ?? [];
  const numericComparison = /(?<![\w."])(?:"([^"]+)"|([a-z_]\w*))\s*(?:[<>=!]+|(?:not\s+)?between\s)\s*-?\d/gi;
  for (const [, quoted, bare = ""] of condition.matchAll(numericComparison)) columns.readAs(quoted ?? bare, "number");
  addQueryCaveat(writer);
  writer.addRule(["unexpected rows"], { sql });
});

export const tableExpectations: Record<string, Expectation> = {
  expect_column_to_exist: forColumn(
    { column_index: countSchema.optional() },
    (context, column, { column_index: index }) => {
      if (index === 0)
        context.writer.addCaveat("The column must come first, though the original overlooks an index of 0.");
      // JSON records can all omit a declared column, so only a header rule requires its key. It lists no nested field.
      if (index !== undefined) addHeaderRule(context, [column, "position"], { has: [column], position: index + 1 });
      else if (!column.includes(".")) addHeaderRule(context, [column, "exists"], { has: [column] });
    },
  ),
  expect_table_columns_to_match_ordered_list: defineExpectation(
    { column_list: z.array(nameSchema).optional() },
    (context, { column_list }) => column_list && addColumnNamesRule(context, column_list, true, true),
  ),
  expect_table_columns_to_match_set: defineExpectation(
    { column_set: z.array(nameSchema).default([]), exact_match: z.boolean().default(true) },
    (context, { column_set, exact_match }) => addColumnNamesRule(context, [...new Set(column_set)], exact_match),
  ),
  expect_table_column_count_to_equal: defineExpectation({ value: countSchema }, (context, { value }) =>
    addColumnCountRule(context, value, value),
  ),
  expect_table_column_count_to_be_between: defineExpectation(
    { min_value: countSchema.optional(), max_value: countSchema.optional() },
    (context, { min_value, max_value }) => addColumnCountRule(context, min_value, max_value),
  ),
  expect_table_row_count_to_equal: defineExpectation({ value: boundSchema.unwrap() }, (context, { value }) =>
    addRowCountRule(context, { min_value: value, max_value: value }),
  ),
  expect_table_row_count_to_be_between: defineExpectation(rangeShape, addRowCountRule),
  expect_table_row_count_to_equal_other_table: defineExpectation(
    { other_table_name: nameSchema },
    ({ writer }, kwargs) => {
      if (writer.options.when) throw new UntranslatableError("Its row_condition would have to apply to both tables.");
      const table = declareTable(writer, kwargs.other_table_name);
      writer.addRule(["as many rows as", table], {
        description: `The data has as many rows as ${table}`,
        sql: `SELECT count(*) AS row_count FROM data HAVING count(*) <> (SELECT count(*) FROM ${formatSqlName(table)})`,
      });
    },
  ),
  unexpected_rows_expectation: unexpectedRows,
};
