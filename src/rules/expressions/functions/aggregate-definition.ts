// The shape of the registry entry of an aggregate or window function.
import type { ValueType } from "../../value-type.ts";
import type { Expression } from "../expression.ts";
import type { Binder, CallSite, Signature } from "./definition.ts";
import type { Arguments } from "./sql-helpers.ts";

export interface AggregateSite extends CallSite {
  /** Calls one of the engine's aggregates with this call's DISTINCT, ORDER BY and OVER clauses. */
  aggregate(name: string, args: string[], filter?: string): string;
  isWindow: boolean;
  /** The condition of the FILTER clause, for a function that `keepsMissing`. */
  filter?: string | undefined;
}

export type AggregateRenderer = (args: Arguments<string>, site: AggregateSite) => string;

export interface AggregateDefinition extends Signature {
  /** Converts the arguments and returns the result's type, if `returns` cannot state it. */
  infer?(args: Arguments<Expression>, binder: Binder): { args: Expression[]; type: ValueType };
  /** It has a value only with OVER. */
  isWindowOnly?: boolean;
  /** Its value depends on the position of a row among those that tie. */
  isPositional?: boolean;
  /** It reads one row of its frame, so it depends on the order of the rows that tie. */
  selectsFromFrame?: boolean;
  /** It takes an ORDER BY among its arguments. */
  isOrdered?: boolean;
  /** It returns one of the values of its first argument. */
  preservesValue?: boolean;
  /** It selects that value by the values' order. */
  comparesValues?: boolean;
  /** A missing value is part of its result, so FILTER cannot be expressed by making values missing. */
  keepsMissing?: boolean;
  /** Without a form, the engine's function of the same name is called. */
  sql?: AggregateRenderer;
  duckdb?: AggregateRenderer;
  trino?: AggregateRenderer;
}
