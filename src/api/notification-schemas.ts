import { z } from "@hono/zod-openapi";
import { deliveryStatuses, webhookEvents } from "../model/delivery.ts";
import { fallbackCauses, occasions, reasons, recipientRoles } from "../model/digest.ts";
import { severities } from "../model/outline.ts";
import { channelNames, channels, deliveryKinds } from "../notify/channels/registry.ts";
import { slug, timestampSchema } from "./route.ts";

export const deliverySchema = z
  .object({
    id: z.string(),
    kind: z.enum(deliveryKinds),
    target: z
      .string()
      .describe("The id of an owner for a digest, of a digest for a file, an update or a mail retry, or of a webhook."),
    occasion: z.enum(occasions).nullable(),
    message: z
      .object({ id: z.string(), type: z.enum(webhookEvents), timestamp: timestampSchema, data: z.looseObject({}) })
      .nullable(),
    envelope: z
      .object({ recipients: z.array(z.string()), messageId: z.string() })
      .nullable()
      .describe("For a mail_retry: the recipients that the mail server deferred."),
    status: z.enum(deliveryStatuses),
    attempts: z.number(),
    error: z.string().nullable().describe("The error of the last attempt, or the recipients that a mail missed."),
    digestId: z.string().nullable(),
    createdAt: timestampSchema,
    dueAt: timestampSchema.nullable().describe("The time of the next attempt."),
    heldUntil: timestampSchema
      .nullable()
      .describe("Other deliveries of this kind to this target wait until this time."),
    finishedAt: timestampSchema.nullable(),
  })
  .openapi("Delivery");

export const deliveryListSchema = z
  .object({
    deliveries: z.array(deliverySchema).describe("Their state after one attempt. Empty if the digest was empty."),
  })
  .openapi("Sent");

const countsSchema = z.record(z.enum(reasons), z.number());

const groupSchema = z.object({
  ruleset: z.string(),
  rule: z.string(),
  description: z.string(),
  heading: z.string().describe("The problem that the rule finds."),
  part: z.enum(recipientRoles).describe("The role of the digest's owner for these anomalies."),
  fallback: z
    .object({ cause: z.enum(fallbackCauses), reviewer: z.string().nullable() })
    .optional()
    .describe("Why their owners, or their reviewer, cannot be notified."),
  incidentId: z.uuid().optional().describe("The incident that these anomalies are part of."),
  owners: z.array(z.string()).describe("The owners of these anomalies."),
  severity: z.enum(severities),
  cost: z.number(),
  counts: countsSchema,
  shown: z.array(z.object({ id: z.string(), reason: z.enum(reasons) })),
});

const summaryRowSchema = z.object({
  owner: slug,
  name: z.string(),
  open: z.number(),
  acknowledged: z.number(),
  snoozed: z.number(),
  new: z.number().describe("In the last seven days, as is resolved."),
  resolved: z.number(),
  oldestDays: z.number().nullable().describe("The age of the oldest outstanding anomaly."),
});

export const previewSchema = z
  .object({
    owner: slug,
    medium: z.enum(channelNames),
    occasion: z.enum(occasions),
    counts: countsSchema,
    groups: z.array(groupSchema),
    summary: z.array(summaryRowSchema).nullable().describe("A row for each child owner, with its descendants."),
    ...Object.fromEntries(channels.map(({ name, messageSchema }) => [name, messageSchema.nullable()])),
  })
  .openapi("DigestPreview");
