// The engine's request and result types.

import type { FindingChunk } from "../model/finding-chunks.ts";
import type { Coverage, Library } from "../model/outline.ts";
import type { CheckSummary, InspectedAnomaly, InspectionRequest, Measures, Progress } from "../model/run-result.ts";
import type { Input } from "../model/table.ts";
import type { Plan, TablePlan } from "../rules/plan.ts";
import type { Profile, ProfileJob } from "./profile-job.ts";
import type { Task, TaskName, TaskResult } from "./subprocess/tasks.ts";

export interface CheckJob {
  plan: Plan;
  data: Input;
  /** By table name. A table that names a lookup needs no entry. */
  tables: Record<string, Input>;
  /** By lookup id: all of `plan.outline.uses.lookups`. */
  lookups: Record<string, Input>;
  /** Overrides of the ruleset's parameters. A lone string for a list parameter is split at commas. */
  params: Record<string, string | string[]>;
  /** The secret key of the hashes. */
  secret: string;
  /** ISO 8601. */
  now: string;
  /** Only with `full` is the absence of a group, or of every row within `where`, reported. */
  coverage?: Coverage | undefined;
  /** A date or timestamp that overrides the current time. */
  asOf?: string | undefined;
  /** The time zone of `$today`, if it differs from the input's. */
  timezone?: string | undefined;
  tags?: string[] | undefined;
  /** Maps the input's column names to the ruleset's. */
  mapping?: Record<string, string> | undefined;
  /** The `measures` of the last full run, for `previous(…)`. */
  previous?: Measures | undefined;
  includeRows?: boolean | undefined;
  /** Fills `CheckSummary.volume`. */
  measuresVolume?: boolean | undefined;
  /** Keeps what `inspectAnomalies` reads. Only `detailedRules` get their rows' values, and rows that have no key. */
  inspection?: { detailedRules: string[] | "all" } | undefined;
  /** An empty directory that receives every input row with its result. See `flagged/layout.ts`. */
  flaggedDirectory?: string | undefined;
}

export interface CheckOptions {
  signal?: AbortSignal | undefined;
  onProgress?: ((progress: Progress) => void) | undefined;
  /** A test has a short timeout, and does not wait for the slots of large runs. */
  isRulesetTest?: boolean | undefined;
}

/** A finished check. It holds an engine slot until it is closed. */
export interface CheckResult {
  summary: CheckSummary;
  /** Findings about the table first, then in the order of their first rows. */
  chunks: FindingChunk[];
  /** Returns the subjects that the rule `ruleId` skipped for their type, `needs` or a fan-out. */
  listBlockedSubjects(ruleId: string): Promise<string[]>;
  /** Yields the subject of every readable row with a complete key, in batches. It computes one hash per row. */
  rowSubjects(): AsyncIterable<string[]>;
  /** Requires the job's `inspection`. Returns a result for each request, in order. */
  inspectAnomalies(requests: InspectionRequest[]): Promise<InspectedAnomaly[]>;
  close(): Promise<void>;
}

export interface EngineSettings {
  /** The parent of the runs' work directories. */
  scratchDirectory: string;
  timeLimitSeconds: number;
  memoryLimitMegabytes: number;
  /** The maximum number of concurrent runs in child processes. Further runs are queued. */
  maxLargeRuns: number;
  /** The scan cache, on the file system of `scratchDirectory`. Without it or with 0 `megabytes`, nothing is cached. */
  cache?: { directory: string; megabytes: number };
}

export interface Engine {
  /** Throws `AssayError`. Small bodies are checked in this process, all else in a child that can be killed. */
  check(job: CheckJob, options?: CheckOptions): Promise<CheckResult>;
  /** Always runs in a child process. */
  profile(job: ProfileJob, options?: CheckOptions): Promise<Profile>;
  /** Small documents are processed in this process, all others in a child, which `signal` kills. */
  runTask<Name extends TaskName>(task: Task<Name>, library: Library, signal?: AbortSignal): Promise<TaskResult<Name>>;
  /** Evicts cache entries that exceed the size or age limit. */
  trimCache(): Promise<void>;
  close(): Promise<void>;
}

/** Bodies to this size are best passed as bytes, larger ones as files. */
export const SMALL_INPUT_BYTES = 512 * 1024;

export function getTableInput({ tables, lookups, data }: CheckJob, table: TablePlan): Input | undefined {
  if (table.role !== "side") return data;
  return (
    (Object.hasOwn(tables, table.name) ? tables[table.name] : undefined) ??
    (table.lookup ? lookups[table.lookup] : undefined)
  );
}
