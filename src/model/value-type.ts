export const columnTypes = [
  "text",
  "integer",
  "decimal",
  "float",
  "boolean",
  "date",
  "timestamp",
  "time",
  "interval",
] as const;
export type ColumnType = (typeof columnTypes)[number];

export interface ValueType {
  /** Only expressions have the types `json` and `array`. */
  name: ColumnType | "json" | "array";
  /** Digits after the point of a decimal. */
  scale?: number;
  ignoreCase?: boolean;
  /** The type of an array's elements. */
  element?: ValueType;
  /** A timestamp without a time zone. Any other timestamp is an instant. */
  isLocal?: boolean;
  /** The date is a timestamp at midnight in PostgreSQL, as a date plus an interval is. It is displayed as a date. */
  promotesTo?: "local" | "instant";
}
