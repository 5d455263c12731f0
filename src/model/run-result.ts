import type { CauseReport, RepeatedColumns } from "./causes.ts";
import type { Cells } from "./finding.ts";
import type { RunMetrics } from "./monitor.ts";
import type { Severity } from "./outline.ts";
import type { SourceMeasurements } from "./row-filter.ts";
import type { ParameterValues } from "./table.ts";
import type { Volume } from "./volume.ts";

/** Metrics that the next run may compare with. They are JSON, and only the engine interprets them. */
export type Measures = Record<string, Record<string, string | null>>;

export type Verdict = "pass" | "warn" | "fail";

export const ruleStatuses = ["passed", "failed", "not_evaluated", "not_run"] as const;

/** It has `causes` if the rule has at least `MIN_FAILING_ROWS` failing rows. */
export interface RuleResult extends Partial<CauseReport> {
  id: string;
  status: (typeof ruleStatuses)[number];
  severity: Severity;
  passed: number;
  failed: number;
  skipped: number;
  findings: number;
  /** Why it was not run, was not evaluated or is inconclusive. */
  reason?: string;
  /** Set when the rule ran as a separate query. */
  durationMs?: number;
}

export interface RowVerdict {
  row: number;
  verdict: Verdict;
  reasons: { rule: string; severity: Severity; message: string }[];
}

export interface CheckSummary {
  verdict: Verdict;
  rowCount: number;
  /** Records that could not be read. With any, absence from the run proves nothing. */
  unreadableRows: number;
  /** Why rows of the source may be missing from the read. When set, absence from the run proves nothing. */
  unverified?: string | undefined;
  /** Built-in rules are listed only when raised; the others of them passed. */
  rules: RuleResult[];
  /** The ids of rules that were not run to the end or lacked an input. A finding's absence proves nothing about them. */
  inconclusiveRules: string[];
  findingCount: number;
  /** For masking the causes if a column becomes sensitive. */
  repeatedColumns?: RepeatedColumns | undefined;
  /** The labels of the columns that no JSON record of their table has. */
  unmetColumns: string[];
  /** False when no JSON record has any of the ruleset's columns. */
  hasAnyColumn: boolean;
  volume?: Volume | undefined;
  sourceMeasurements?: SourceMeasurements | undefined;
  /** What the run measured for its monitor. */
  metrics?: RunMetrics | undefined;
  /** The resolved parameters, including `today`. Sensitive values are masked. */
  params: ParameterValues;
  partition: string | null;
  measures: Measures;
  phasesMs: Record<string, number>;
  /** When the plan has `previousIdentities`. */
  identityMatches?: IdentityMatch[];
  /** With `includeRows`. */
  rows?: RowVerdict[];
}

export interface Progress {
  phase: "reading" | "checking" | "reporting";
  rows?: number;
  bytes?: number;
}

/** An anomaly that a run did not find. */
export interface InspectionRequest {
  rule: string;
  subject: string;
  rowSubjects: string[] | null;
  /** The stored cells of each of its rows, which narrow the search. */
  cells: Cells[];
}

/** How a rule treated a row. Columns are given by label, and are only those that the rule read in that row. */
export interface InspectedRow {
  /** For a `compare` rule: the labels of the other table's columns that this run compared. */
  comparison?: { table: string; columns: string[] };
  /** `not_passed`: it failed, or was skipped for a value's type, `needs` or a fan-out. */
  outcome: "passed" | "skipped" | "not_passed";
  missingColumns: string[];
  /** Columns and arrays that a partial run's record omits, and columns that no record has. */
  omittedColumns: string[];
  /** Empty unless the rule is among the job's `detailedRules`. Sensitive cells are left out. */
  values: Cells;
}

export interface InspectedAnomaly {
  /** The anomaly's rows that are present in the run. */
  rows: InspectedRow[];
  /** For an item in a partial run: its record omits the array. */
  isArrayOmitted?: boolean;
  /** For an item that has no key: the values of its record's failing items. */
  failingSiblings?: Cells[];
}

export interface IdentityMatch {
  rule: string;
  subject: string;
  marks: string[];
  identityId: string;
  /** More than one when the current key merges rows that the previous one kept apart. */
  previousSubjects: string[];
  previousMarks: string[];
  /** False when the rows have no value in the previous key, as when its columns are gone. */
  hasPreviousKey: boolean;
}
