// What the SQL forms of functions can use from the engine.
import type { ValueType } from "../../value-type.ts";

export type EngineName = "duckdb" | "trino";

/** The arguments of a call whose count has been checked. An optional argument that was omitted is undefined. */
export type Arguments<Item> = [Item, Item, Item, Item, ...Item[]];

/** The SQL helpers that a function's forms can use. */
export interface SqlHelpers {
  readonly timezone: string;
  readonly dialect: {
    readonly name: EngineName;
    /** Integer division, which truncates toward zero. */
    divide(dividend: string, divisor: string | number): string;
    /** The shortest text that reads back as the same double. */
    formatFloat(value: string): string;
    /** `2024-03-05 14:30:00`, with a fraction only if it is not zero. */
    formatTimestamp(value: string): string;
    /** Joins the texts that are not NULL with `separator`. */
    joinTexts(separator: string, texts: string[]): string;
    /** Applies `buildBody` to each element of `array`. */
    mapArray(array: string, buildBody: (element: string) => string, parameter?: string): string;
    filterArray(array: string, buildTest: (element: string) => string): string;
  };
  call(name: string, args: string[], type?: ValueType, types?: ValueType[]): string;
  text(text: string): string;
  bind(values: string[], buildBody: (names: Arguments<string>) => string): string;
  cast(value: string, type: ValueType): string;
  tryCast(value: string, type: ValueType): string;
  matches(text: string, pattern: string): string;
  extract(text: string, pattern: string, group: number): string;
  replacePattern(text: string, pattern: string, replacement: string): string;
}

export const asVarchar = (value: string): string => `CAST(${value} AS VARCHAR)`;
export const asBigint = (value: string): string => `TRY_CAST(${value} AS BIGINT)`;
