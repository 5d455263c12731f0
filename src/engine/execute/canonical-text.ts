// Reads stored cell text by its column's type, with the SQL that a run uses.
import type { CellParseOptions, Field } from "../../rules/plan.ts";
import { connectSharedDuckDb } from "../../sql/shared-duckdb.ts";
import { duckdbDialect } from "../backends/duckdb/dialect.ts";
import { SET_UTC_SQL, translateDuckdbError } from "../backends/duckdb/instance.ts";
import { readCell } from "../compile/sql/cells.ts";
import { cellColumn, Frame, NameGenerator } from "../compile/sql/frame.ts";
import { SqlBuilder } from "../compile/sql/sql-builder.ts";

const PLAIN_NUMBER = /^(?=.{1,15}$)(?!-0$)-?(0|[1-9]\d*)(\.\d*[1-9])?$/;

/** Two different texts that both match are different values, so they need no query. */
const distinctSpellings: Partial<Record<Field["type"]["name"], RegExp>> = {
  integer: PLAIN_NUMBER,
  decimal: PLAIN_NUMBER,
  float: PLAIN_NUMBER,
  date: /^\d{4}-\d\d-\d\d$/,
};

/** Maps texts that are the same value of `field` to one text. A text that has no entry equals only itself. */
export async function getCanonicalTexts(
  field: Field,
  parseOptions: CellParseOptions,
  texts: string[],
): Promise<Map<string, string>> {
  const pattern = distinctSpellings[field.type.name];
  if (field.type.name === "text" || texts.every((text) => pattern?.test(text))) return new Map();

  const sql = new SqlBuilder(duckdbDialect, parseOptions.timezone);
  const raw = cellColumn(0);
  const frame = new Frame(
    `(SELECT unnest(from_json($1::VARCHAR, '["VARCHAR"]')) AS ${raw})`,
    new NameGenerator(),
    false,
  );
  // Whether the source gave text or a typed value is not stored, so both readings are tried.
  const parsedValues = ["false", "true"].map((isTyped) => {
    const cell = readCell(sql, { raw, isTyped, parseOptions, isPadded: false }, field, (fragment) =>
      frame.define(fragment),
    );
    return sql.asText(cell.value, field.type);
  });
  const input = JSON.stringify(texts.map((text) => text.toWellFormed()));
  const canonicalTexts = new Map<string, string>();
  for (const [text, fromText, fromTyped] of await queryTexts(frame.select([raw, ...parsedValues]), input)) {
    const value = fromText ?? fromTyped ?? null;
    if (value !== null && value === (fromTyped ?? value)) canonicalTexts.set(text as string, value);
  }
  return canonicalTexts;
}

/** Runs `sql`, whose columns are text, in this process, with `input` as its one parameter. */
export async function queryTexts(sql: string, input: string): Promise<(string | null)[][]> {
  const connection = await connectSharedDuckDb();
  try {
    await connection.run(`${SET_UTC_SQL}; PRAGMA disable_optimizer`);
    return (await connection.runAndReadAll(sql, [input])).getRows() as (string | null)[][];
  } catch (error) {
    throw translateDuckdbError(error);
  } finally {
    connection.closeSync();
  }
}
