// Asks a database for only some rows of a source. A connector may return more rows than these, but never fewer.
import type { ValueType } from "./value-type.ts";

/** A column that the filter compares, as the ruleset declares it. */
export interface FilterColumn {
  /** Its index in `ReadSpec.columns`, by which the other types refer to it. */
  index: number;
  type: ValueType;
  /** Some texts besides blank ones count as missing. */
  hasMissingMarkers: boolean;
  /** Earlier reads found every value trimmed and normalised, so equality can use an index on the column. */
  isNormalized: boolean;
}

/** The rows that have one of `tuples` in `columns`. Each tuple holds the cells' text as an earlier read returned it. */
export interface ValueMatch {
  columns: number[];
  tuples: (string | null)[][];
}

export interface RowGrouping {
  columns: number[];
  /** Rows with a missing value also form groups. */
  matchesMissing: boolean;
}

export interface RowSelection {
  /** ISO 8601. Selects the rows whose time is this or later, or is missing. */
  since?: string | undefined;
  /** The source's rows are counted if one of these keys may be absent. */
  keys: ValueMatch;
  values: ValueMatch[];
  /** Adds every row that is in one group with a row that the properties above select. */
  groupings: RowGrouping[];
  /** Counts the source's rows even if every key is present. */
  requiresRowCount: boolean;
}

export interface RowFilter {
  columns: FilterColumn[];
  /** `timezone` is that of times that have no offset. */
  time?: { column: number; timezone: string } | undefined;
  /** Without it, every row is read, and the source is only measured. */
  selection?: RowSelection | undefined;
}

/** Measurements of the whole source, from the same snapshot as its rows. */
export interface SourceMeasurements {
  rowCount?: number | undefined;
  /** ISO 8601. Absent unless the time column has a date or timestamp type and a value. */
  maxTime?: string | undefined;
  /** The columns for which the next filter can set `isNormalized`. */
  normalizedColumns: number[];
}
