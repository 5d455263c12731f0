import type { Measures } from "../../../model/run-result.ts";
import type { ParameterValues, SourceType } from "../../../model/table.ts";
import type { Field, Plan, TablePlan } from "../../../rules/plan.ts";
import type { ValueType } from "../../../rules/value-type.ts";

/** The run-time values that a program's SQL depends on. It is plain data, and part of the program cache's key. */
export interface CompileContext {
  readonly params: Readonly<ParameterValues>;
  /** The tables whose cells have fixed-width padding. */
  readonly padded: readonly string[];
  /** The values of small lookups, by `getLookupKey`. Larger lookups are joined. */
  readonly lookups: Readonly<Record<string, string[]>>;
  /** The tables that lack a key column. Their rows are identified by all their values. */
  readonly keyless: readonly string[];
  /** By field, for the columns of typed sources. */
  readonly sourceTypes: Readonly<Record<number, SourceType>>;
  /** The data's cells that are loaded in their source type. */
  readonly native: Readonly<NativeCells>;
  /** Several runs may share a query, and each one's rows have their own `RUN`. */
  readonly mayShare: boolean;
  /** The scan retains the candidate cells for causes of one in this many rows. It is a power of two. */
  readonly sampleInterval: number;
  readonly previous: Readonly<Measures>;
  /** Keys the hashes that the SQL computes. */
  readonly salt: string;
}

export const getLookupKey = (lookupField: number, field: number): string => `${lookupField} ${field}`;
export const getRelationName = (plan: Plan, table: string): string =>
  `assay_${plan.tables.findIndex(({ name }) => name === table)}`;

/** By cell index, SQL for the text and, where it is certain, the value of each cell loaded in its source type. */
export type NativeCells = Record<number, { raw: string; value: string; type: ValueType; isNeverInDoubt?: boolean }>;

/** What the SQL of an expression needs to know about the fields that it reads. */
export interface FieldScope {
  readonly context: CompileContext;
  /** The undeclared columns of text formats that a rendered expression orders. */
  readonly orderedFields: Set<number>;
  field(index: number): Field;
  getTable(name: string): TablePlan;
}
