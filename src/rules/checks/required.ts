import { call } from "../expressions/expression.ts";
import { buildCellTest, type ColumnCheck, getCheckValue } from "./check.ts";

export const required: ColumnCheck = (column) => {
  if (getCheckValue(column.source.required) === false) return undefined;
  const test = call("not", [call("is_missing", [column.catalog.createReference(column.index)])]);
  return {
    ...buildCellTest(column, test, [], "has a value", "is missing"),
    defaultMessage: [`${column.field.label} is missing.`],
  };
};
