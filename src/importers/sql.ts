// Formats identifiers and literals for rule expressions.
import { quoteIdentifier } from "../lib/quote.ts";
import type { Scalar } from "./source-document.ts";

/** SQL keywords that must be quoted when used as column names. */
const RESERVED_WORDS = new Set(
  `current_date current_timestamp all analyse analyze and anti any array as asc asof asymmetric at authorization binary both by case cast check
  collate collation column concurrently constraint create cross default deferrable desc describe distinct do else
  end except false fetch for foreign freeze from full glob group having ilike in initially inner intersect into is
  isnull join lambda lateral leading left like limit natural not notnull null offset on only or order outer
  overlaps pivot pivot_longer pivot_wider placing positional primary qualify references returning right select semi
  setof show similar some summarize symmetric table tablesample then to trailing true union unique unpack unpivot
  using variadic verbose when where window with`.split(/\s+/),
);

export const formatSqlName = (name: string): string =>
  /^[a-z_]\w*$/i.test(name) && !RESERVED_WORDS.has(name.toLowerCase()) ? name : quoteIdentifier(name);

export const formatSqlValue = (value: Scalar): string =>
  typeof value === "string" ? `'${value.replaceAll("'", "''")}'` : String(value);

export const buildInSql = (subject: string, values: Scalar[]): string =>
  values.length > 0 ? `${subject} IN (${values.map(formatSqlValue).join(", ")})` : `nullif(${subject} IS NULL, true)`;

export const joinWithOr = (predicates: string[]): string =>
  predicates.length > 1 ? `(${predicates.join(" OR ")})` : (predicates[0] ?? "false");

export const joinWithAnd = (predicates: (string | false | undefined)[]): string =>
  predicates.filter(Boolean).join(" AND ") || "true";
