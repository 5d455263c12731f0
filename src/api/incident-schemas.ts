import { z } from "@hono/zod-openapi";
import { statuses } from "../model/anomaly.ts";
import { incidentStatuses } from "../model/incident.ts";
import { causeReportShape, causeSchema } from "./cause-schemas.ts";
import { timestampSchema } from "./route.ts";

const incidentShape = {
  id: z.uuid(),
  ruleset: z.string(),
  dataset: z.string(),
  partition: z.string().nullable(),
  rule: z.string(),
  maintainer: z.string().nullable(),
  runId: z.uuid().describe("The run in which it started."),
  startedAt: timestampSchema,
  endedAt: timestampSchema.nullable().describe("When the last of its anomalies was resolved or accepted."),
  count: z.int().describe("The number of its anomalies."),
  usualCount: z.number().describe("The median number of the rule's new anomalies in the runs before it."),
};

export const incidentSchema = z
  .object({
    ...incidentShape,
    description: z.string(),
    status: z.enum(incidentStatuses),
    statusCounts: z.record(z.enum(statuses), z.int()).describe("Of the anomalies that the key may read."),
    failed: z.int().describe("The rule's failing rows in the first run, to which the causes refer."),
    ...causeReportShape,
    causes: z.array(causeSchema),
  })
  .openapi("Incident");

export const incidentEventData = z
  .object({ ...incidentShape, causes: z.array(causeSchema).optional().describe("Set for incident.opened.") })
  .openapi("IncidentEventData");
