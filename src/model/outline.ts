// The metadata of a compiled ruleset, without the details of its evaluation.

import type { Format, RequestedColumn, SourceReference } from "./table.ts";
import type { ColumnType, ValueType } from "./value-type.ts";

export const severities = ["error", "warning", "info"] as const;
export type Severity = (typeof severities)[number];

export const coverages = ["full", "partial"] as const;
export type Coverage = (typeof coverages)[number];

export interface RuleOutline {
  id: string;
  /** `required`, `pattern`, `assert`, `grain`, `shape`, … */
  kind: string;
  /** The scope of one anomaly. A partial run can resolve only the anomalies of `row` rules. */
  about: "row" | "group" | "table";
  severity: Severity;
  /** The rule's owner, else its column's, else the ruleset's. */
  owner: string | null;
  /** The owner who receives all of the rule's notifications while it is under review. */
  review: string | null;
  cost: number | null;
  tags: string[];
  /** The author's description, else the rule in plain words. */
  description: string;
  /** The problem that the rule finds, such as "Citizenship is missing". */
  heading: string;
  /** The columns that the rule checks. Another table's columns are written as `table.column`. */
  columns: string[];
  /** False when the rule's anomalies are tracked across partitions. */
  partitioned: boolean;
  builtIn: boolean;
  /** The earlier ids whose anomalies it takes over, from its own or its column's `renamed_from`. */
  renamedFrom: string[];
}

export interface ColumnOutline {
  name: string;
  type: ColumnType;
  description: string | null;
  owner: string | null;
  sensitive: boolean;
  optional: boolean;
  /** False when only a rule names it. */
  declared: boolean;
  allowed: { values: string[] } | { lookup: string } | { param: string } | null;
  at: [number, number] | null;
}

export interface RulesetTest {
  name: string;
  rows: Record<string, string | null>[];
  tables: Record<string, Record<string, string | null>[]>;
  params: Record<string, string | string[]>;
  asOf: string | null;
  /** Exactly the rules that the rows must raise. */
  raises: string[];
  line: number;
  column: number;
}

export interface TableOutline {
  name: string;
  /** The lookup that fills it, unless the run sends it. */
  lookup: string | null;
  source: SourceReference | null;
  /** It is an array inside each record, so it is never sent. */
  nested: boolean;
}

export interface Outline {
  title: string | null;
  description: string | null;
  owner: string | null;
  /** The owner of technical anomalies: the `maintainer`, else `owner`. */
  maintainer: string | null;
  dataset: string | null;
  coverage: Coverage | null;
  /** By how much a full run's counts may fall before it is suspect. Null: runs are not compared with a baseline. */
  volumeDropPercent: number | null;
  key: string[];
  /** True when a `unique` or `grain` rule enforces the uniqueness of `key`. */
  keyIsUnique: boolean;
  format: Format | null;
  source: SourceReference | null;
  columns: ColumnOutline[];
  tables: TableOutline[];
  params: string[];
  /** Every rule that can raise a finding, built-in ones too. */
  rules: RuleOutline[];
  uses: { lookups: string[]; templates: string[]; rulesets: string[] };
  tests: RulesetTest[];
}

/** Provides the active version of each lookup, template and ruleset that a ruleset can reference. */
export interface Library {
  lookupColumns(id: string): Promise<string[] | undefined>;
  /** YAML: a mapping with `template` or `pattern`, and optionally `description`, `sensitive` and `check`. */
  templateText(id: string): Promise<string | undefined>;
  rulesetText(id: string): Promise<string | undefined>;
  ids(kind: "lookup" | "template" | "ruleset"): Promise<string[]>;
}

/** An `invalid_ruleset` error lists these as `details.faults`. */
export interface RulesetDiagnostic {
  message: string;
  line: number;
  column: number;
}

export interface RuleDefinition {
  /** Covers the check, its conditions, the types of its columns, and the lookups and parameters that it reads. */
  hash: string;
  /** The labels of the data's columns that it reads. */
  dataColumns: string[];
  /** The labels of the columns that it reads, or identifies items by, in other tables. */
  otherColumns: string[];
  /** It reads a table other than its own, the data or a lookup. */
  readsOtherTable: boolean;
  /** Its result for an unchanged row can change with the date, another table or another row. */
  dependsOnContext: boolean;
}

/** The name of a run's main table. */
export const DATA = "data";

export interface IdentityColumn {
  name: string;
  type: ValueType;
  format: string | null;
  missing: string[];
  /** The column's location in the input. Null for a part of a template. */
  location: Omit<RequestedColumn, "name"> | null;
}

export interface RowIdentity {
  /** False: the ruleset has no `key`, and `columns` are all that it reads. */
  isKeyed: boolean;
  columns: IdentityColumn[];
  /** The `key` of each nested table that has one. */
  itemKeys: Record<string, IdentityColumn[]>;
  spelling: { trim: boolean };
}
