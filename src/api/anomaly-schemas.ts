import { z } from "@hono/zod-openapi";
import { SHEET_MEDIA_TYPES } from "../formats/sheets/sheet.ts";
import { eventTypes, statuses } from "../model/anomaly.ts";
import { severities } from "../model/outline.ts";
import { resolutionReasons, type UnresolvedReason, unresolvedDetails } from "../model/resolution-reasons.ts";
import { timestampSchema } from "./route.ts";

export const cellsSchema = z.record(z.string(), z.string().nullable());
const inputLocationFields = { file: z.string().optional(), pointer: z.string().optional() };

const findingFields = {
  id: z.string().describe("Stable across all runs that find the anomaly."),
  ruleset: z.string(),
  dataset: z.string(),
  partition: z.string().nullable(),
  rule: z.string(),
  severity: z.enum(severities),
  owner: z.string().nullable(),
  status: z.enum(statuses),
  snoozedUntil: timestampSchema.nullable(),
  key: cellsSchema.describe("The key of the first row, as raw text."),
  values: cellsSchema.describe("The values of the first row, as raw text."),
  message: z.string(),
  rows: z.array(z.number()).describe("Up to 100 row numbers. Empty for a table-level anomaly."),
  members: z.array(
    z.object({
      row: z.number(),
      line: z.number(),
      key: cellsSchema,
      values: cellsSchema,
      owner: z.string().optional().describe("Set when `owner_by` gives this row a different owner."),
      ...inputLocationFields,
    }),
  ),
  count: z.number().describe("The total number of rows."),
  position: z.number().optional().describe("The 1-based position of the first template mismatch."),
  reason: z.string().optional(),
  ...inputLocationFields,
  link: z.string().optional(),
  suggestion: cellsSchema.optional(),
  firstSeenAt: timestampSchema,
  lastSeenAt: timestampSchema,
};

/** A finding, with the state of its anomaly when the run finished. */
export const runAnomalySchema = z.object(findingFields).openapi("RunAnomaly");

const anomalyFields = {
  ...findingFields,
  revision: z.int().describe("Incremented by every event except a comment. Send it as expectedRevision."),
  description: z.string().describe("The rule's description."),
  columns: z.array(z.string()).describe("The columns that the rule checks."),
  cost: z.number().nullable(),
  assigned: z.boolean().describe("Whether the owner was assigned manually."),
  awaitedOwner: z.string().nullable().describe("The intended owner, while that owner is not registered."),
  tellOnce: z.boolean().describe("No reminders are sent: no run can resolve it, or its partition is past."),
  runId: z.string().nullable().describe("The run that supplied the values and row numbers."),
  reopenedAt: timestampSchema.nullable(),
  resolvedAt: timestampSchema.nullable(),
  resolution: z.enum(resolutionReasons).nullable().describe("The reason for the resolution. Null while unresolved."),
};

export const anomalySchema = z.object(anomalyFields).openapi("Anomaly");

const eventSchema = z
  .object({
    type: z.enum(eventTypes),
    at: timestampSchema,
    actor: z.string(),
    actorId: z.string(),
    runId: z.string().nullable(),
    reason: z.string().nullable(),
    note: z.string().nullable(),
    status: z.enum(statuses).describe("The status after the event, as are owner and snoozedUntil."),
    snoozedUntil: timestampSchema.nullable(),
    owner: z.string().nullable(),
  })
  .openapi("AnomalyEvent");

const { ruleset, dataset, partition, rule, severity, key } = findingFields;

export const feedEventSchema = z
  .object({
    id: z.string().describe("Unique to the event. As a cursor, it continues after the event."),
    anomalyId: z.string(),
    ...eventSchema.shape,
    ...{ ruleset, dataset, partition, rule, severity, key },
  })
  .openapi("FeedEvent");

export const exportFormatSchema = z.enum(["csv", "ndjson", "xlsx"]).default("csv");

const file = { schema: { type: "string", format: "binary" } } as const;
export const exportContent = { "text/csv": file, [SHEET_MEDIA_TYPES.ndjson]: file, [SHEET_MEDIA_TYPES.xlsx]: file };

export const anomalyWithEventsSchema = z
  .object({ ...anomalyFields, events: z.array(eventSchema).describe("Oldest first.") })
  .openapi("AnomalyWithEvents");

export const changesSchema = z
  .object({ new: z.number(), continuing: z.number(), reopened: z.number(), resolved: z.number() })
  .openapi("Changes");

export const unresolvedSchema = z
  .object({
    rule: z.string(),
    count: z.number(),
    reason: z.enum(Object.keys(unresolvedDetails) as [UnresolvedReason, ...UnresolvedReason[]]),
    detail: z.string(),
  })
  .openapi("Unresolved", { description: "Anomalies that the run did not find but could not resolve." });

export const noteSchema = z.string().max(4000).describe("Stored with the event.");
