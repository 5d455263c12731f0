// Describes the requests that Assay sends to webhook endpoints, for the `webhooks` section of the OpenAPI document.

import { z } from "@hono/zod-openapi";
import { type WebhookEvent, webhookEvents } from "../model/delivery.ts";
import { severities } from "../model/outline.ts";
import { resolutionReasons } from "../model/resolution-reasons.ts";
import { changesSchema } from "./anomaly-schemas.ts";
import { incidentEventData } from "./incident-schemas.ts";
import { type Api, defineJsonBody, timestampSchema } from "./route.ts";
import { runSummarySchema } from "./runs/schemas.ts";

const { id, ruleset, version, dataset, partition, status, verdict, rowCount, findingCount, error } =
  runSummarySchema.shape;

const runEventData = z
  .object({
    ...{ id, ruleset, version, dataset, partition, status, verdict, rowCount, findingCount, error },
    notEvaluatedRules: z.array(z.object({ id: z.string(), reason: z.string().optional() })),
    changes: z.union([changesSchema, z.null()]).describe("Null when the run is not tracked."),
  })
  .openapi("RunEventData");

const anomalyEventData = z
  .object({
    ...{ ruleset, dataset, partition },
    rule: z.string(),
    severity: z.enum(severities),
    owner: z.string().nullable(),
    actor: z.string(),
    note: z.string().nullable(),
    runId: z.uuid().nullable(),
    reason: z.enum(resolutionReasons).optional().describe("Set for anomaly.resolved."),
    incident: z.uuid().optional().describe("Set if they opened or reopened as part of an incident."),
    anomalies: z.array(z.string()).describe("The ids of the anomalies to which this happened."),
  })
  .openapi("AnomalyEventData");

const headers = z.object({
  "webhook-id": z.string().describe("The same on every attempt, so that a receiver can drop repeats."),
  "webhook-timestamp": z.string().describe("The attempt's time, in seconds since 1970."),
  "webhook-signature": z.string().describe("As Standard Webhooks defines it."),
});

const buildEventSchema = (type: WebhookEvent) =>
  z.object({
    type: z.literal(type),
    timestamp: timestampSchema,
    data: type === "run.finished" ? runEventData : type.startsWith("incident.") ? incidentEventData : anomalyEventData,
  });

export function registerWebhookSchemas({ openAPIRegistry }: Api): void {
  for (const type of webhookEvents) {
    openAPIRegistry.registerWebhook({
      method: "post",
      path: type,
      tags: ["Webhooks"],
      summary: `The event ${type}`,
      request: { headers, body: defineJsonBody(buildEventSchema(type)) },
      responses: {
        "2XX": { description: "The event is delivered. Any other status is retried." },
        410: { description: "The endpoint is disabled." },
      },
    });
  }
}
