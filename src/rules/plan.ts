// A compiled ruleset. It is plain data, so that it can be sent to a child process.

import type { MonitorSettings } from "../model/monitor.ts";
import type { Outline, Severity } from "../model/outline.ts";
import type { ReadSpec } from "../model/table.ts";
import type { Expression, Ordering, Query } from "./expressions/expression.ts";
import type { OutputPlan } from "./output-plan.ts";
import type { Segment } from "./template.ts";
import type { ValueType } from "./value-type.ts";

export interface Plan {
  outline: Outline;
  /** The data table is first. */
  tables: TablePlan[];
  fields: Field[];
  /** Sorted so that each parameter follows its dependencies. */
  params: Parameter[];
  partition: Expression | null;
  /** The field of `time_column`. */
  timeField: number | null;
  /** Null unless the ruleset's runs are incremental. */
  lookbackSeconds: number | null;
  /** Sorted so that each rule follows the rules in its `needs`. */
  rules: Rule[];
  output: OutputPlan;
  monitor?: MonitorPlan | undefined;
  /** The plan's cost is not bounded by the input size, so it never runs in the server process. */
  needsIsolation: boolean;
  /** Set when the dataset has anomalies from ruleset versions that identified rows differently. */
  previousIdentities?: PreviousIdentity[];
  /** Set for a run that reads too few rows for some rules. By rule id, the reason that the run reports. */
  skippedRules?: Record<string, string>;
}

/** Each number is a field's index. */
export interface MonitorPlan {
  settings: MonitorSettings;
  fields: number[];
  by: number[];
  /** The columns whose newest value shows the data's freshness. Under `event_time`, that column alone. */
  times: { field: number; value: Expression }[];
  /** Under `event_time`: the start of a row's period, in local hours or days since the epoch. */
  periodStart: Expression | undefined;
}

/** How an earlier version identified a row, as indexes into this plan's fields. */
export interface PreviousIdentity {
  id: string;
  /** Key fields by table name. */
  keys: Record<string, number[]>;
  /** For a version without a key: every column that it read, with the column's folded name in that version. */
  columns: { name: string; field: number }[];
  /** A rule's findings beyond this count are not matched, because a flood is not tracked per row. */
  maxFindings: number;
}

/** Options for parsing cell text. */
export interface CellParseOptions {
  trim: boolean;
  decimal: string;
  thousands: string | null;
  /** These are absent unless they are set, because a rule's definition hash includes the options. */
  accounting?: true | undefined;
  overpunch?: true | undefined;
  timezone: string;
}

export interface TablePlan {
  name: string;
  /** The table's name in rule ids and messages. */
  label: string;
  role: "data" | "side" | "nested";
  read: ReadSpec;
  parseOptions: CellParseOptions;
  lookup: string | null;
  allowEmpty: boolean;
  key: number[];
  /** Empty unless the table is joined to the data table. */
  on: JoinPair[];
  where: Expression | null;
  /** Indexes into `read.columns` of sensitive columns that no field reads. Only copies of their cells are masked. */
  sensitiveCells?: number[];
}

export interface JoinPair {
  ours: number;
  theirs: number;
}

export interface ComparedPair extends JoinPair {
  /** The least and greatest value that the other side may have, if the column has a tolerance. */
  bounds?: [Expression, Expression] | undefined;
}

export interface Comparison {
  table: string;
  on: JoinPair[];
  pairs: ComparedPair[];
  /** Set if a run adds the other columns that both tables have: to `pairs` or, if `on` is empty, to `on`. */
  shared?: { excludedNames: string[]; ourMissing: string[]; theirMissing: string[] };
}

/** A column or a template part. The rest of the plan refers to a field by its index. */
export interface Field {
  table: string;
  name: string;
  /** The field's name in findings: `table.column` for tables other than the data table. */
  label: string;
  type: ValueType;
  /** `item` is the `*` of `count(items.*)`, which is present for every item. */
  origin: { cell: number } | { field: number; segment: number } | { item: true };
  format: string | null;
  missing: string[];
  template: Segment[] | null;
  sensitive: boolean;
  /** The field is sensitive only because it overlaps a sensitive column. Overlap does not propagate further from it. */
  sensitiveByOverlap?: boolean;
  declared: boolean;
  /** The field declares no `type`, so a join parses it as the type of the other column. */
  untyped: boolean;
  /** An anomaly is raised if the input lacks this column. */
  expected: boolean;
  /** The field's names in earlier versions. */
  renamedFrom: string[];
  /** The field is read only to compute one of the plan's `previousIdentities`. */
  isIdentityOnly?: true;
  /** A run added the field because both sides of a comparison have the column. */
  isComparisonOnly?: true;
}

export interface Parameter {
  name: string;
  isList: boolean;
  /** Null if the parameter is derived or the run must provide it. */
  default: string | string[] | null;
  derived: { table: string; select: Expression; where: Expression | null; order: Ordering[] } | null;
  sensitive: boolean;
}

/** Message text with placeholders that are filled in from a row. */
export type Phrase = (
  | string
  | { field: number; style: "bare" | "quoted" }
  | { param: string }
  | { value: Expression }
  /** A column that a `sql` rule returns. */
  | { output: number }
  /** The finding's row count. */
  | { count: true }
)[];

/** A row passes if it failed no rule in `needs` and `when` is true for it (or, with `otherwise`, is not true). */
export interface RuleGuard {
  needs: string[];
  when: Expression | null;
  otherwise: boolean;
  /** The id of the branch that this condition guards. */
  branch: string | null;
}

export type Check =
  | { kind: "type" | "template"; field: number }
  | { kind: "shape" | "where" }
  | { kind: "fanout"; table: string }
  | { kind: "test"; test: Expression; failMissing: boolean }
  | { kind: "grain"; fields: number[]; skipMissing: boolean }
  | { kind: "determines"; from: number[]; to: number[]; minority: boolean; skipMissing: boolean }
  | {
      kind: "matches";
      table: string;
      on: JoinPair[];
      where: Expression | null;
      min: number;
      max: number | null;
      failMissing: boolean;
    }
  | {
      kind: "aggregate";
      test: Expression;
      by: number[];
      failMissing: boolean;
      /** An unknown result fails even over no rows. */
      failEmpty: boolean;
    }
  | {
      kind: "header";
      has: string[];
      only: boolean;
      ordered: boolean;
      position: number | null;
      min: number;
      max: number | null;
    }
  | ({ kind: "compare"; aspect: "missing" | "mismatch" | "duplicate" } & Comparison)
  /** With `comparison`, the rule returns only the rows of `query` that match no row of the data. */
  | { kind: "sql"; query: Query; comparison?: Comparison };

export interface Rule {
  id: string;
  table: string;
  check: Check;
  guards: RuleGuard[];
  enabled: Expression[];
  /** The fields that the check evaluates, from any table. */
  checkedFields: number[];
  evidence: number[];
  /** Candidates for causes, besides the declared columns and `evidence`. */
  segmentBy: number[];
  /** The author's message, which is used without additions. */
  message: Phrase | null;
  /** The generated message, to which the engine appends run-time details. */
  defaultMessage: Phrase;
  severity: Severity;
  owner: string | null;
  ownerBy: Expression | null;
  link: Phrase | null;
  fix: { field: number; value: Expression }[];
  tolerance: { rows: number } | { percent: number };
  tags: string[];
  builtIn: boolean;
}
