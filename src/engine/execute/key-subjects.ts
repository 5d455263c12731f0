// Computes the subjects of rows from their keys alone, with the SQL that a run uses.
import { hash } from "node:crypto";
import { SUBJECT_DIGITS } from "../../model/finding.ts";
import type { Field, Plan, TablePlan } from "../../rules/plan.ts";
import { duckdbDialect } from "../backends/duckdb/dialect.ts";
import { buildCanonicalSql, buildIdentitySql, readCell } from "../compile/sql/cells.ts";
import { cellColumn, Frame, NameGenerator } from "../compile/sql/frame.ts";
import { SqlBuilder } from "../compile/sql/sql-builder.ts";
import { queryTexts } from "./canonical-text.ts";

export type KeyValue = string | number | boolean;

/** Each of `keys` has a value for each column of the ruleset's key, in order. Returns a subject for each. */
export async function hashKeySubjects(plan: Plan, secret: string, keys: KeyValue[][]): Promise<string[]> {
  const { key, parseOptions } = plan.tables[0] as TablePlan;
  const sql = new SqlBuilder(duckdbDialect, parseOptions.timezone);
  // Each value is sent as its text, followed by whether it was a number or a boolean.
  const cells = Array.from({ length: 2 * key.length }, (_, index) => `cells[${index + 1}] AS ${cellColumn(index)}`);
  const source = `(SELECT ${cells} FROM (SELECT unnest(from_json($1::VARCHAR, '[["VARCHAR"]]')) AS cells))`;
  const frame = new Frame(source, new NameGenerator(), false);
  const values = key.map((fieldIndex, index) => {
    const field = plan.fields[fieldIndex] as Field;
    const isTyped = `(${cellColumn(2 * index + 1)} = 'true')`;
    const rawCell = { raw: cellColumn(2 * index), isTyped, parseOptions, isPadded: false };
    return buildCanonicalSql(
      sql,
      readCell(sql, rawCell, field, (fragment) => frame.define(fragment)),
      field.type,
    );
  });
  const input = keys.map((row) =>
    row.flatMap((value) => [String(value).toWellFormed(), String(typeof value !== "string")]),
  );
  const rows = await queryTexts(frame.select([buildIdentitySql(sql, values)]), JSON.stringify(input));
  const salt = hash("sha256", secret);
  return rows.map(([identity]) => hash("sha256", salt + identity).slice(0, SUBJECT_DIGITS));
}
