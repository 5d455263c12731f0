// The files in which a run stores its flagged rows. Every output is written from these files alone.

import type { Part } from "../../../model/table.ts";
import type { MetadataColumn, NamedOutput, OutputColumnHeader } from "../../../rules/output-plan.ts";
import type { ValueType } from "../../../rules/value-type.ts";

export const flaggedFiles = {
  /** A `Layout`, as JSON. */
  layout: "layout.json",
  /** For each row, in order: `row_index`, `is_invalid`, `reasons`, `rules`, and the columns that the layout names. */
  rows: "rows.parquet",
  /** The input, if it was a single text file. Otherwise its cells are in `rows`, and this file does not exist. */
  cells: "cells.csv",
} as const;

export type RetainedPart = Omit<Extract<Part, { kind: "csv" }>, "path" | "restage"> | { kind: "staged" };

/** A text column that the run computed. */
export interface Derived {
  sql: string;
  type?: ValueType;
  /** True in rows for which it could not be written. */
  misfit?: string;
}

export interface InputColumn {
  /** The name as it appears in the input. */
  name: string;
  cell: number;
  /** The ruleset reads it, but the input does not have it. */
  isAbsent: boolean;
  at: [number, number] | null;
  /** NULL in rows that no `fix` corrects, and empty where one clears the cell. */
  fix?: string;
  template?: Derived;
}

export type OutputSelection = OutputColumnHeader &
  (
    | { form: "inputs" }
    | { form: "mark"; mark: MetadataColumn }
    | { form: "cell" | "original"; cell: number }
    | DerivedSelection
  );
export type DerivedSelection = { form: "derived"; name: string } & Derived;

export interface NamedLayout extends Omit<NamedOutput, "where" | "columns"> {
  where: Derived | null;
  picks: OutputSelection[];
  /** The reason why the output cannot be written for this input, if any. */
  obstacle: string | null;
}

export interface Layout {
  asOf: string;
  kept: RetainedPart | null;
  isFromDatabase: boolean;
  cellCount: number;
  /** In the input's order. */
  inputs: InputColumn[];
  /** For a fixed-width input, the index of the cell that holds the whole line. */
  lineCell: number | null;
  parts: OutputSelection[];
  branches: string;
  named: NamedLayout[];
  hasUnreadable: boolean;
  /** False if no cell of the input would be evaluated as a spreadsheet formula. */
  mayHoldFormulas: boolean;
}
