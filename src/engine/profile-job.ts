// The request and result of `Engine.profile`, which src/profile implements. Both are serialised to a child process.

import type { Input, ReadSpec } from "../model/table.ts";
import type { ColumnMark } from "../rules/column-marks.ts";
import type { CellParseOptions } from "../rules/plan.ts";
import type { FormatSource } from "../rules/schema.ts";
import type { ColumnType } from "../rules/value-type.ts";

export interface ProfileJob {
  data: Input;
  /** The input's other columns are read too. */
  read: ReadSpec;
  /** If the separators are the defaults, others are tried as well. */
  parseOptions: CellParseOptions;
  /** Names of columns whose values must not be shown. */
  sensitive: string[];
  /** The marks that active rulesets put on the source's columns. */
  marks?: ColumnMark[];
  /** The named formats that a column may be found to have. */
  formats: Record<string, FormatSource>;
}

export interface ColumnProfile {
  name: string;
  type: ColumnType;
  /** The date format, if the column needs one. */
  format: string | null;
  namedFormat: string | null;
  /** The reason why values are hidden, if they are. */
  sensitive: string | null;
  missing: number;
  missingShare: number;
  /** Words such as NA that stand for a missing value. */
  missingWords: string[];
  /** Cells that are not of the type, or of the named format. */
  misfits: number;
  distinct: number;
  range: { min: string; max: string } | null;
  length: { min: number; max: number } | null;
  common: { value: string; count: number }[];
  /** `A` is a capital, `a` another letter and `9` a digit. */
  shapes: { shape: string; share: number }[];
  /** The type was chosen, and the shapes were counted, on a sample. */
  sampled: boolean;
  /** An alternative interpretation that fits equally well. */
  doubt: string | null;
  /** False when the header does not give it a name of its own, so that no rule can read it. */
  named: boolean;
}

export interface NearKey {
  columns: string[];
  /** Rows that repeat an earlier row's values. */
  surplusRows: number;
  duplicates: { values: Record<string, string | null>; count: number; rows: number[] }[];
}

export interface Dependency {
  from: string;
  to: string;
  /** Rows that `flag: minority` with `missing: skip` would report, and the first of them. */
  exceptions: number;
  rows: number[];
}

export interface Limit {
  search: "keys" | "nearKeys" | "dependencies";
  message: string;
}

export interface Relations {
  keys: string[][];
  nearKeys: NearKey[];
  dependencies: Dependency[];
  limits: Limit[];
}

export const draftRuleKinds = [
  "type",
  "required",
  "template",
  "pattern",
  "in",
  "not_in",
  "min",
  "max",
  "grain",
  "determines",
] as const;

/** A rule of the draft, with its support in the profiled rows. */
export interface DraftRule {
  id: string;
  kind: (typeof draftRuleKinds)[number];
  /** For `determines`, the determinant and then the dependent column. */
  columns: string[];
  /** The type, named format, pattern, list or bound. */
  value: string | string[] | null;
  /** The number of rows that the rule evaluates. */
  checked: number;
  exceptions: number;
  /** The share of `checked` rows that are not exceptions. */
  support: number;
}

export interface Profile extends Relations {
  rowCount: number;
  /** The number of records with too many or too few cells. No statistic includes them. */
  unreadableRows: number;
  decimal: string;
  thousands: string | null;
  columns: ColumnProfile[];
  rules: DraftRule[];
  notes: string[];
}
