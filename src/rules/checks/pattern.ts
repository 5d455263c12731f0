import { RulesetError } from "../diagnostics.ts";
import { checkRegex } from "../expressions/duckdb-parser.ts";
import { call, createLiteral, type Expression } from "../expressions/expression.ts";
import { buildCellTest, type CheckedColumn, type ColumnCheck, getCheckValue, getColumnText } from "./check.ts";

export async function buildPatternTest(column: CheckedColumn, regex: string): Promise<Expression> {
  await checkRegex(regex);
  return call("regexp_full_match", [getColumnText(column), createLiteral(regex.normalize("NFC"))]);
}

export const pattern: ColumnCheck = async (column) => {
  const regex = getCheckValue(column.source.pattern);
  if (regex === undefined) throw new RulesetError("pattern needs a value.");
  return buildCellTest(
    column,
    await buildPatternTest(column, regex),
    [`, which is not in the expected format (${regex})`],
    `has the form ${regex}`,
    "is not in the expected format",
  );
};
