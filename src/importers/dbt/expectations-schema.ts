// The tests of the dbt-expectations package that read a table's columns and types instead of its rows.
import { z } from "zod";
import { EXACT_NUMBER } from "../checks.ts";
import { UntranslatableError } from "../source-document.ts";
import { type ColumnType, parseDataType } from "./column-types.ts";
import {
  column,
  columnNames,
  defineTest,
  requireColumnName,
  sqlText,
  type TestContext,
  type TestTranslator,
  type TranslatedTest,
  wholeNumber,
} from "./test-definition.ts";

/** Names match whatever their letter case, so `transform` has no effect. */
const transform = { transform: z.enum(["upper", "lower"]).optional() };

const defineHeaderTest = (options: object): TestTranslator =>
  defineTest({ column_list: columnNames, ...transform }, ({ column_list }) => ({
    rule: { header: { has: column_list, ...options } },
  }));

/** Each list starts with the type that accepts the values of the others. */
const TYPE_FAMILIES = [["float", "decimal", "integer"], ["timestamp", "date"], ["boolean"], ["text"]];

function buildTypeTest(dataTypes: string[], { writer }: TestContext): TranslatedTest {
  const types = dataTypes.map(parseDataType);
  const unknownType = dataTypes[types.indexOf(undefined)];
  if (unknownType) throw new UntranslatableError(`No column type corresponds to ${unknownType}.`);
  const names = (types as ColumnType[]).map(({ type }) => type);
  const family = TYPE_FAMILIES.find((members) => names.every((name) => members.includes(name)));
  const type = family?.find((name) => names.includes(name));
  if (!type) throw new UntranslatableError(`A column has one type, and none covers ${dataTypes.join(", ")}.`);
  writer.translation.addCaveat(
    "all type tests",
    "dbt reads the type that the warehouse declares. Here each value must be readable as that type, and any is text.",
  );
  return { columnType: type === "decimal" ? EXACT_NUMBER : { type } };
}

export const schemaExpectations: Record<string, TestTranslator> = {
  expect_column_to_exist: defineTest(
    { ...column, column_index: wholeNumber.optional(), ...transform },
    ({ column_name, column_index }) => ({
      rule: { header: { has: [requireColumnName(column_name)], position: column_index } },
      // A declared column is checked by its built-in rule.
      ...(column_index === undefined && { checks: {} }),
    }),
  ),
  expect_table_columns_to_contain_set: defineHeaderTest({}),
  expect_table_columns_to_match_set: defineHeaderTest({ only: true }),
  expect_table_columns_to_match_ordered_list: defineHeaderTest({ only: true, ordered: true }),
  expect_table_column_count_to_equal: defineTest({ value: wholeNumber }, ({ value }) => ({
    rule: { header: { min: value, max: value } },
  })),
  expect_table_column_count_to_be_between: defineTest(
    { min_value: wholeNumber.optional(), max_value: wholeNumber.optional() },
    ({ min_value, max_value }) => ({ rule: { header: { min: min_value, max: max_value } } }),
  ),
  expect_column_values_to_be_of_type: defineTest({ ...column, column_type: sqlText }, ({ column_type }, context) =>
    buildTypeTest([column_type], context),
  ),
  expect_column_values_to_be_in_type_list: defineTest(
    { ...column, column_type_list: z.array(sqlText).min(1) },
    ({ column_type_list }, context) => buildTypeTest(column_type_list, context),
  ),
};
