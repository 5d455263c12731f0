// The response schemas of runs.

import { z } from "@hono/zod-openapi";
import { errorCodeSchema } from "../../http/problem.ts";
import { coverages, severities } from "../../model/outline.ts";
import { referenceSchema } from "../../model/request-schemas.ts";
import { ruleStatuses } from "../../model/run-result.ts";
import { runStatuses } from "../../services/runs/read.ts";
import { changesSchema, runAnomalySchema, unresolvedSchema } from "../anomaly-schemas.ts";
import { causeReportShape } from "../cause-schemas.ts";
import { buildPageSchema, timestampSchema } from "../route.ts";

export const verdictSchema = z.enum(["pass", "warn", "fail"]);
const versions = z.record(z.string(), z.int());

const ruleResultSchema = z
  .object({
    id: z.string(),
    status: z.enum(ruleStatuses).describe("`not_evaluated`: the rule ran, and had no row or value to evaluate."),
    severity: z.enum(severities),
    passed: z.int(),
    failed: z.int(),
    skipped: z.int(),
    findings: z.int(),
    reason: z.string().optional().describe("Why it was not run, was not evaluated or is inconclusive."),
    durationMs: z.number().optional().describe("Set if the rule ran as a separate query."),
    ...causeReportShape,
  })
  .openapi("RuleResult", {
    example: { id: "hours.max", status: "failed", severity: "error", passed: 38, failed: 1, skipped: 1, findings: 1 },
  });

const rowVerdictSchema = z
  .object({
    row: z.int(),
    verdict: verdictSchema,
    reasons: z.array(z.object({ rule: z.string(), severity: z.enum(severities), message: z.string() })),
  })
  .openapi("RowVerdict");

const errorSchema = z.object({ code: errorCodeSchema, message: z.string() });

const progressSchema = z
  .object({
    phase: z.enum(["waiting", "reading", "checking", "reporting", "saving"]),
    bytes: z.int().optional().describe("Bytes read from the source so far."),
    rows: z.int().optional(),
    lock: z.string().optional().describe("The lock on a source's table that the run is waiting for."),
    attempt: z.int().describe("The number of attempts started."),
    lastError: errorSchema.nullable().describe("The error that ended the previous attempt."),
  })
  .openapi("Progress");

export const runSummarySchema = z
  .object({
    id: z.uuid(),
    ruleset: z.string(),
    version: z.int(),
    uses: z
      .object({
        rulesets: versions,
        lookups: versions,
        templates: versions,
        overrides: z
          .record(z.string(), z.string())
          .optional()
          .describe("For each table that the request supplied, the lookup that it replaced."),
      })
      .describe("The version of each document that the ruleset references."),
    dataset: z.string(),
    coverage: z.enum(coverages),
    partition: z.string().nullable(),
    status: z.enum(runStatuses),
    verdict: verdictSchema.nullable().describe("Null until the run has succeeded, as are the counts."),
    rowCount: z.int().nullable(),
    findingCount: z.int().nullable(),
    unreadableRows: z.int().nullable(),
    unverified: z
      .string()
      .optional()
      .describe("Why rows of the source may be missing from the read. Such a run resolves nothing by absence."),
    rules: z.array(ruleResultSchema),
    changes: changesSchema,
    unresolved: z.array(unresolvedSchema),
    incidents: z
      .array(z.object({ id: z.uuid(), rule: z.string() }))
      .optional()
      .describe("The incidents that it opened or extended."),
    unrouted: z.int().describe("Open anomalies of the dataset and partition with no recipient when the run ended."),
    params: z.record(z.string(), z.union([z.string(), z.array(z.string()), z.null()])).describe("The resolved values."),
    phasesMs: z.record(z.string(), z.number()),
    output: z
      .object({
        expiresAt: timestampSchema.nullable().describe("When the retained rows expire. Null if none were retained."),
        names: z.array(z.string()).describe("The names of the ruleset's outputs."),
        saved: z.array(referenceSchema.omit({ query: true }).extend({ name: z.string() })),
      })
      .nullable()
      .describe("Null unless the run succeeded and retained or saved output."),
    options: z.object({
      track: z.boolean(),
      overridden: z
        .boolean()
        .describe("The request overrode the version, date, a parameter or a lookup, and set no coverage."),
      source: referenceSchema.optional(),
      fileName: z.string().optional(),
      incremental: z
        .object({ since: timestampSchema })
        .optional()
        .describe("Set for an incremental run: the start of its lookback."),
      recheck: z.string().optional().describe("Set for a recheck: the anomaly's id."),
      asOf: z.string().optional(),
      tags: z.array(z.string()).optional(),
      mapping: z.record(z.string(), z.string()).optional(),
    }),
    error: errorSchema.nullable(),
    submittedBy: z.string().describe("The key's id, or schedule:ID."),
    createdAt: timestampSchema,
    startedAt: timestampSchema.nullable(),
    finishedAt: timestampSchema.nullable(),
  })
  .openapi("RunSummary");

export const findingsPageSchema = buildPageSchema(runAnomalySchema);

export const runSchema = runSummarySchema
  .extend({
    anomalies: findingsPageSchema.describe("The first page of its findings."),
    progress: progressSchema.optional().describe("Set while the job is unfinished."),
    rows: z.array(rowVerdictSchema).optional().describe("With include=rows."),
    dryRun: z.boolean().optional(),
    omitted: z.int().optional().describe("The number of a dry run's findings beyond the 50,000 in the response."),
  })
  .openapi("Run");
