import type { Coverage } from "./outline.ts";
import type { FileContent, Input, Labels, SourceReference } from "./table.ts";

/** Data as a caller submits it. A source is not yet resolved against the connections, so it contains no secret. */
export type SubmittedInput =
  Exclude<Input, { kind: "reference" }> | ({ kind: "source"; reference: SourceReference } & Labels);

export function toSubmittedSource({ format, charset, ...reference }: SourceReference & Labels): SubmittedInput {
  return { kind: "source", reference, format, charset };
}

/** The files on this machine that hold an input's data. */
export const listInputFiles = (input: Input | SubmittedInput | undefined): FileContent[] =>
  input?.kind === "parts" ? input.parts : input?.kind === "file" ? [input] : [];

/** The `submittedBy` of a schedule's runs. */
export const getScheduleSubmitter = (id: string): string => `schedule:${id}`;

/** The resolved inputs of a run. */
export interface Inputs {
  data: Input;
  tables: Record<string, Input>;
}

export interface RunRequest {
  ruleset: string;
  /** Defaults to the ruleset's own source. */
  data?: SubmittedInput | undefined;
  tables?: Record<string, SubmittedInput> | undefined;
  /** The keys of rows that no longer exist, for a partial run. */
  deletedKeys?: Record<string, unknown>[] | undefined;
  params?: Record<string, string | string[]> | undefined;
  version?: number | undefined;
  dataset?: string | undefined;
  coverage?: Coverage | undefined;
  asOf?: string | undefined;
  /** The time zone of `$today`. */
  timezone?: string | undefined;
  tags?: string[] | undefined;
  mapping?: Record<string, string> | undefined;
  includeRows?: boolean | undefined;
  track?: boolean | undefined;
  dryRun?: boolean | undefined;
  /** Retains the input, for `keepHours` or the maximum time, so that its flagged rows can be downloaded. */
  output?: boolean | undefined;
  keepHours?: number | undefined;
  /** Saves the ruleset's outputs on their connections. */
  save?: boolean | undefined;
  /** When the first part of an upload arrived. The data is no newer than that. */
  receivedAt?: Date | undefined;
  idempotencyKey?: string | undefined;
  /** Set by a schedule: the dataset that it covers in full, unless the schedule or the ruleset overrides that. */
  ownDataset?: string | undefined;
}
