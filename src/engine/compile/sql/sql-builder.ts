// Helpers that build fragments of standard SQL.
import type { CallRenderer, CallSite } from "../../../rules/expressions/functions/definition.ts";
import type { Arguments, SqlHelpers } from "../../../rules/expressions/functions/sql-helpers.ts";
import { getFunction } from "../../../rules/expressions/functions.ts";
import { TEXT, type ValueType } from "../../../rules/value-type.ts";
import type { Dialect } from "./dialect.ts";

export type Branch = [condition: string, result: string];

/** Returns a column name for SQL that is used more than once, or the SQL unchanged. */
export type Share = (sql: string) => string;

export function buildCaseSql(branches: Branch[], otherwise?: string): string {
  if (branches.length === 0) return otherwise ?? "NULL";
  const whens = branches.map(([condition, result]) => `WHEN ${condition} THEN ${result}`).join(" ");
  return `CASE ${whens}${otherwise === undefined ? "" : ` ELSE ${otherwise}`} END`;
}

export const buildIfSql = (condition: string, result: string): string => buildCaseSql([[condition, result]]);
export const buildOrSql = (conditions: string[]): string =>
  conditions.length > 0 ? `(${conditions.join(" OR ")})` : "false";
export const buildAndSql = (conditions: string[]): string =>
  conditions.length > 0 ? `(${conditions.join(" AND ")})` : "true";
export const isTrue = (condition: string): string => `coalesce(${condition}, false)`;
export const buildCoalesceSql = (values: string[]): string | undefined =>
  values.length > 1 ? `coalesce(${values.join(", ")})` : values[0];
export const asVarchar = (value: string): string => `CAST(${value} AS VARCHAR)`;
export const NULL_TEXT = asVarchar("NULL");
export const filterTruthy = <Item>(items: (Item | null | undefined | false)[]): Item[] =>
  items.filter(Boolean) as Item[];

/** Wraps a dialect with shorthands for its functions. */
export class SqlBuilder implements SqlHelpers {
  readonly dialect: Dialect;
  readonly timezone: string;

  constructor(dialect: Dialect, timezone: string) {
    this.dialect = dialect;
    this.timezone = timezone;
  }

  call(
    name: string,
    args: string[],
    type: ValueType = TEXT,
    types: ValueType[] = [type],
    parseText?: CallSite["parseText"],
  ): string {
    const definition = getFunction(name);
    const renderCall = (definition[this.dialect.name] ?? definition.sql) as CallRenderer;
    return renderCall(args as Arguments<string>, { sql: this, type, types: types as Arguments<ValueType>, parseText });
  }

  text(text: string): string {
    return this.dialect.text(text);
  }

  /** Gives `buildBody` a short name for each of `values`, so that it can repeat them at no cost. */
  bind(values: string[], buildBody: (names: Arguments<string>) => string): string {
    // DuckDB compiles a lambda's patterns again for each chunk of rows, so a cheap value is repeated instead.
    const isShort = (value: string): boolean => /^(?:trim\()?(?:[\w.]+(?:\['?\w+'?\])?|'[^']*')\)?$/.test(value);
    return values.every(isShort) ? buildBody(values as Arguments<string>) : this.bindInLambda(values, buildBody);
  }

  /** Evaluates `values` once, and `buildBody` over their names. Only `values` can contain an aggregate or a subquery. */
  bindInLambda(values: string[], buildBody: (names: Arguments<string>) => string): string {
    const { mapArray, buildRow, getRowField } = this.dialect;
    const buildFromRow = (row: string): string =>
      buildBody(values.map((_, index) => getRowField(row, index)) as Arguments<string>);
    return `${mapArray(`ARRAY[${buildRow(values)}]`, buildFromRow)}[1]`;
  }

  matches(text: string, pattern: string): string {
    return this.call("regexp_full_match", [text, this.text(pattern)]);
  }

  extract(text: string, pattern: string, group: number): string {
    return this.call("regexp_extract", [text, this.text(pattern), String(group)]);
  }

  replacePattern(text: string, pattern: string, replacement: string): string {
    return this.call("regexp_replace", [text, this.text(pattern), this.text(replacement)]);
  }

  cast(value: string, type: ValueType): string {
    return `CAST(${value} AS ${this.dialect.typeName(type)})`;
  }

  tryCast(value: string, type: ValueType): string {
    return `TRY_CAST(${value} AS ${this.dialect.typeName(type)})`;
  }

  /** Formats a value as canonical text, independent of its scale. */
  asText(value: string, type: ValueType): string {
    return type.name === "text" ? value : this.call("to_text", [value], TEXT, [type]);
  }
}
