// The type that a typed source gives a column. Cells are read as text, and this says how those texts compare.
import type { SourceType, Table } from "../model/table.ts";

/** By the type names of PostgreSQL, Trino and DuckDB. */
const KIND_PATTERNS: [RegExp, SourceType["kind"]][] = [
  [/^(?:text|name|char|bpchar|varchar|uuid|bool|boolean|bytea|blob|varbinary|bit|varbit|macaddr8?|unknown)$/, "text"],
  [/^citext$/, "citext"],
  [/^(?:u?(?:tiny|small|big|huge)?int(?:eger|[248])?|oid)$/, "integer"],
  [/^(?:numeric|decimal|money|float[48]?|real|double)$/, "number"],
  [/^date$/, "date"],
  [/^timestamp(?:tz|_\w+| with time zone)?$/, "timestamp"],
  [/^time(?:_ns)?$/, "time"],
  [/^interval$/, "interval"],
];

export function parseSourceType(name: string): SourceType {
  const baseName = name.toLowerCase().replace(/\([\d, ]+\)/, "");
  return { name, kind: KIND_PATTERNS.find(([pattern]) => pattern.test(baseName))?.[1] ?? "unordered" };
}

/** Returns undefined for a text format, and for a directory whose files disagree about the column's kind. */
export function getSourceType({ columns, parts }: Table, columnIndex: number): SourceType | undefined {
  const names = new Set(parts.map((part) => ("fields" in part ? part.fields?.[columnIndex]?.type : undefined)));
  const [first, ...others] = [...names].map((name) => (name ? parseSourceType(name) : undefined));
  return columns[columnIndex]?.sourceType ?? (others.every((other) => other?.kind === first?.kind) ? first : undefined);
}
