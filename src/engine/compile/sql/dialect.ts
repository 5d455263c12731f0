// The differences between the engines' SQL, apart from functions, whose forms are in their registry.
// The rest of this directory generates only standard SQL.
import type { SqlHelpers } from "../../../rules/expressions/functions/sql-helpers.ts";
import type { ValueType } from "../../../rules/value-type.ts";

type FunctionSyntax = SqlHelpers["dialect"];

export interface Dialect extends FunctionSyntax {
  /** Tables have no row order, and a CTE that is referenced twice is evaluated twice. */
  isDistributed: boolean;
  /** Whether to generate longer SQL that does less work per row. */
  isForManyRows?: boolean;
  /** Returns one value that holds all of `values`. */
  buildRow(values: string[]): string;
  getRowField(row: string, index: number): string;
  /** Returns an arbitrary value of the group. */
  buildAnyValue(value: string): string;
  text(text: string): string;
  typeName(type: ValueType): string;
  /** Whether a text is one of `texts`; NULL when it is missing. */
  buildMembership(value: string, texts: string[]): string;
  /** Returns a join condition under which NULL equals NULL. */
  buildNullSafeEquals(left: string, right: string): string;
  /** Removes Unicode spaces and tabs from both ends. */
  trimBlanks(text: string): string;
  /** Tests whether `trimBlanks` would leave any character. */
  isFilled(text: string): string;
  normalize(text: string): string;
  /** Like `normalize`, for a column that is normalised in every row. */
  normalizeCells(name: string): string;
  /** A cheap test that may also be false for some ASCII texts. */
  isAscii(text: string): string;
  /** Whether a text has only the characters of a regex class such as `0-9`. It is cheaper than a pattern. */
  hasOnly(text: string, characters: string): string;
  /** A UTC or local timestamp, or NULL. The text is known to have the shape of the strftime `format`. */
  readTime(text: string, format: string): string;
  jsonArray(texts: string[]): string;
  quickHash(text: string): string;
  /** An aggregate that estimates the number of distinct values. */
  estimateDistinct(value: string): string;
  /** Defined if grouping by a hash before the keys is faster. Equal keys, including NULLs, have equal hashes. */
  hashKeys?(keys: string[]): string;
  /** Defined if storing many values in one column is cheaper. The values are read as `list[1]` and so on. */
  buildList?(values: string[]): string;
  sha256(text: string): string;
  bitAnd(left: string, right: string): string;
  bitOr(values: string[]): string;
  /** Raises an error that aborts the query. */
  raise(message: string): string;
}

let lambdaDepth = 0;

/** Passes `buildLambda` a name for its parameter. By default, it is one that no enclosing lambda has. */
export function withLambdaParameter(buildLambda: (name: string) => string, name?: string): string {
  lambdaDepth += 1;
  try {
    return buildLambda(name ?? `bound${lambdaDepth}`);
  } finally {
    lambdaDepth -= 1;
  }
}
