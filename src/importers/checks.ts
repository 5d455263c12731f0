// Checks that all importers share. Each is written as a column check, or as a rule if the column already has one.
import { z } from "zod";
import { parseElement, type Scalar, UntranslatableError } from "./source-document.ts";
import { buildInSql, formatSqlName, formatSqlValue, joinWithAnd } from "./sql.ts";
import type { RuleWriter } from "./translation.ts";

/** The column type for amounts and ids. A float would round two long ids to the same value. */
export const EXACT_NUMBER = { type: "decimal", scale: 18 };

export const addBlanksCaveat = (writer: RuleWriter): void =>
  writer.translation.addCaveat(
    "all columns",
    "Empty or blank text is missing: only `required` looks at it. Column names match whatever their letter case.",
  );

export function addRequiredCheck(writer: RuleWriter, name: string): void {
  writer.addCheck(name, "required", true, { assert: `${formatSqlName(name)} IS NOT NULL` });
}

export function addUniqueCheck(writer: RuleWriter, name: string): void {
  writer.addCheck(name, "unique", true, { grain: [name], missing: "skip" });
}

export function addMembershipCheck(writer: RuleWriter, name: string, values: Scalar[]): void {
  writer.addCheck(name, "in", values, { assert: buildInSql(formatSqlName(name), values) });
}

export function addLengthCheck(
  writer: RuleWriter,
  name: string,
  min: number | undefined,
  max: number | undefined,
): void {
  if (min === undefined && max === undefined) return;
  const lengthSql = `length(${formatSqlName(name)})`;
  const bounds = joinWithAnd([
    min !== undefined && `${lengthSql} >= ${min}`,
    max !== undefined && `${lengthSql} <= ${max}`,
  ]);
  // A comparison with 0 or 1 tests for emptiness, which would fail a missing value.
  const assert = min === 1 ? `${formatSqlName(name)} IS NULL OR (${bounds})` : bounds;
  writer.addCheck(name, "length", min === max ? min : { min, max }, { assert });
}

const lengthSchema = z.object({ minLength: z.int().optional(), maxLength: z.int().optional() });

/** Adds a length check from JSON Schema's `minLength` and `maxLength`. */
export function addSchemaLengthCheck(writer: RuleWriter, name: string, keywords: unknown): void {
  const { minLength, maxLength } = parseElement(lengthSchema, keywords);
  addLengthCheck(writer, name, minLength, maxLength);
}

/** `pattern` is in RE2 syntax and must match the whole value. */
export function addPatternCheck(writer: RuleWriter, name: string, pattern: string): void {
  writer.addCheck(name, "pattern", pattern, {
    assert: `regexp_full_match(${formatSqlName(name)}, ${formatSqlValue(pattern)})`,
  });
}

const EXCLUSIVE_BOUNDS = { min: "gt", max: "lt" };

export function addBoundCheck(
  writer: RuleWriter,
  name: string,
  side: "min" | "max",
  limit: Scalar,
  isStrict: boolean,
): void {
  if (String(limit).startsWith("$")) throw new UntranslatableError(`${limit} is not a number or a date.`);
  const assert = `${formatSqlName(name)} ${side === "min" ? ">" : "<"}${isStrict ? "" : "="} ${formatSqlValue(limit)}`;
  writer.addCheck(name, isStrict ? EXCLUSIVE_BOUNDS[side] : side, limit, { assert });
}

export function addPrimaryKey(writer: RuleWriter, names: string[]): void {
  writer.set([], { key: names });
  writer.addRule(["primary key"], { grain: names });
}

/** Converts `name` to a table name that is valid in the rule language. */
export const toTableName = (name: string): string =>
  name.replace(/[^\p{L}\p{N}_]+/gu, "_").replace(/^(?=\p{N}|data(?:set)?$|$)/iu, "table_");

export function declareTable(writer: RuleWriter, name: string): string {
  const table = toTableName(name);
  writer.set(["tables", table], { allow_empty: true });
  writer.translation.addCaveat(`table ${table}`, "Send it with each run, or give it a `source` or a `lookup`.");
  return table;
}

/** If `target` is undefined, the foreign key references the dataset itself. */
export function addForeignKey(
  writer: RuleWriter,
  columns: string[],
  target: string | undefined,
  targetColumns: string[],
): void {
  if (columns.length !== targetColumns.length)
    throw new UntranslatableError("Its two sides have different numbers of columns.");
  const table = target === undefined ? "data" : declareTable(writer, target);
  if (columns.length > 1) writer.addCaveat("As in SQL, a row that lacks any of these values is skipped.");
  const on = new Map(columns.map((name, index) => [name, targetColumns[index]]));
  writer.addRule([...columns, "in", table], { matches: { table, on } });
}

export const addQueryCaveat = (writer: RuleWriter): void =>
  writer.addCaveat("The query is read as Assay's SQL, in which / never rounds and a column with no `type` is text.");
