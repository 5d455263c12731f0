import { sql } from "drizzle-orm";
import { bigint, index, integer, json, pgTable, primaryKey, text, uniqueIndex, uuid } from "drizzle-orm/pg-core";
import type { ErrorCode } from "../../lib/errors.ts";
import type { FailedMeasures } from "../../model/measure-history.ts";
import type { Coverage } from "../../model/outline.ts";
import type { CheckSummary, Measures, RowVerdict, Verdict } from "../../model/run-result.ts";
import type { Destination, SourceReference } from "../../model/table.ts";
import type { Tracking } from "../../model/tracking.ts";
import { bytes, instant } from "./columns.ts";

export const runStatuses = ["queued", "running", "succeeded", "failed", "cancelled"] as const;
export type RunStatus = (typeof runStatuses)[number];

/** The version of everything that a ruleset named, by id. */
export type UsedVersions = Record<"rulesets" | "lookups" | "templates", Record<string, number>>;

export interface RunUses extends UsedVersions {
  /** By table, the lookup in whose place the run sent rows. That lookup is in `lookups` only if something else read it. */
  overrides?: Record<string, string>;
}

/** A run's options, without its data or parameters, which can be sensitive. */
export interface RunOptions {
  track: boolean;
  /** It overrides the version, the date, a parameter or a lookup, and states no coverage. */
  overridden: boolean;
  source?: SourceReference | undefined;
  fileName?: string | undefined;
  asOf?: string | undefined;
  tags?: string[] | undefined;
  mapping?: Record<string, string> | undefined;
  /** Set for an incremental run. `since` is the start of its lookback, in ISO 8601. */
  incremental?: { since: string } | undefined;
  /** Set for a recheck: the anomaly's id. */
  recheck?: string | undefined;
}

/** What the next incremental run continues from. Times are in ISO 8601. */
export interface Checkpoint {
  /** Only a run with the same rules, source and options can continue from it. */
  configurationHash: string;
  watermark: string;
  /** When the last full run began to read. */
  fullReadAt: string;
  /** See `SourceMeasurements`. */
  normalizedColumns: number[];
}

export interface RunOutput {
  /** Null if the run did not request that its rows be retained. */
  kept: { id: string; expiresAt: string } | null;
  /** The names of the ruleset's `outputs`. */
  names: string[];
  saved: ({ name: string } & Destination)[];
}

export interface RunSummary
  extends Pick<CheckSummary, "unreadableRows" | "unverified" | "rules" | "repeatedColumns" | "params" | "phasesMs"> {
  /** Rules whose anomalies outlast a partition, kept so that findings can be shown without the ruleset. */
  unpartitioned: string[];
  /** See `Provenance`. Absent in runs of store format 1. */
  inputScope?: string;
  output?: RunOutput | undefined;
  checkpoint?: Checkpoint | undefined;
}

export const runs = pgTable(
  "runs",
  {
    /** Version 7, so ids sort by time. */
    id: uuid().primaryKey(),
    ruleset: text().notNull(),
    version: integer().notNull(),
    uses: json().$type<RunUses>().notNull(),
    dataset: text().notNull(),
    coverage: text().$type<Coverage>().notNull(),
    partition: text(),
    status: text().$type<RunStatus>().notNull(),
    verdict: text().$type<Verdict>(),
    rowCount: bigint({ mode: "number" }),
    findingCount: bigint({ mode: "number" }),
    options: json().$type<RunOptions>().notNull(),
    summary: json().$type<RunSummary>(),
    /** Set for a full run in which a rule uses `previous`. The values are encrypted. */
    measures: json().$type<Measures>(),
    /** The measures of rules that are failing, which `previous` does not compare with yet. */
    failedMeasures: json().$type<FailedMeasures>(),
    /** The result of reconciling. Null when the run is not tracked. */
    tracking: json().$type<Tracking>(),
    error: json().$type<{ code: ErrorCode; message: string }>(),
    /** The principal's id. */
    submittedBy: text().notNull(),
    idempotencyKey: text(),
    /** With an idempotency key: a keyed hash of the request. */
    requestHash: text(),
    /** Stored only if they were requested and can be fetched again: for a job, or with an idempotency key. */
    rowVerdicts: json().$type<RowVerdict[]>(),
    createdAt: instant().notNull(),
    /** When it began to read its data. */
    startedAt: instant(),
    finishedAt: instant(),
  },
  (table) => [
    index().on(table.ruleset, table.dataset, table.id),
    index().on(table.ruleset, table.partition, table.dataset, table.finishedAt).where(sql`partition is not null`),
    uniqueIndex().on(table.submittedBy, table.idempotencyKey).where(sql`idempotency_key is not null`),
  ],
);

export const findingChunks = pgTable(
  "finding_chunks",
  {
    runId: uuid()
      .notNull()
      .references(() => runs.id, { onDelete: "cascade" }),
    /** How many of the run's findings come before it. */
    start: bigint({ mode: "number" }).notNull(),
    count: integer().notNull(),
    bytes: bytes().notNull(),
  },
  (table) => [primaryKey({ columns: [table.runId, table.start] })],
);
