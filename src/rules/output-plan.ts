// The compiled form of a ruleset's `outputs`.
import type { Destination } from "../model/table.ts";
import type { Expression } from "./expressions/expression.ts";
import type { Segment } from "./template.ts";

export const outputFormats = ["csv", "fixed", "ndjson", "parquet", "xlsx"] as const;
export type OutputFormat = (typeof outputFormats)[number];

export const rowSelections = ["all", "valid", "invalid"] as const;
export type RowSelection = (typeof rowSelections)[number];

/** The columns that Assay adds. */
export const metadataColumns = ["_status", "_reasons", "_rules", "_branches", "_as_of", "_row", "_record"] as const;
export type MetadataColumn = (typeof metadataColumns)[number];

export const ORIGINAL_PREFIX = "_original_";

/** A template's segments, each with the value that it formats. */
export type BoundTemplate = { segment: Segment; value: Expression | null }[];

export interface OutputColumnHeader {
  /** Null to use the column's name in the input. */
  name: string | null;
  /** The column width in fixed-width output. */
  width: number | null;
}

export type OutputColumn = OutputColumnHeader &
  (
    | { form: "inputs" }
    | { form: "mark"; mark: MetadataColumn }
    | { form: "field" | "original"; field: number }
    | { form: "value"; value: Expression }
    | { form: "template"; filling: BoundTemplate }
  );

export interface OutputSettings {
  rows: RowSelection;
  format: OutputFormat;
  /** Applies the rules' `fix`. */
  fix: boolean;
  /** Disables formula escaping in CSV. */
  exact: boolean;
}

export interface NamedOutput extends OutputSettings {
  name: string;
  where: Expression | null;
  columns: OutputColumn[];
  save: Destination | null;
}

export interface OutputPlan {
  named: NamedOutput[];
  /** Each column's `output_template`. */
  templates: { field: number; filling: BoundTemplate }[];
}
