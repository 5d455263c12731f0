import { z } from "@hono/zod-openapi";
import { recheckAnomaly, recheckOutcomes } from "../../services/recheck.ts";
import { anomalyWithEventsSchema } from "../anomaly-schemas.ts";
import { type Api, defineJsonResponse, defineRoute, timestampSchema } from "../route.ts";

const recheckSchema = z
  .object({
    outcome: z.enum(recheckOutcomes).describe("`not_run`: the data was uploaded, or the rule needs a full run."),
    detail: z.string().describe("The outcome, in words for the anomaly's owner."),
    runId: z.uuid().nullable(),
    lastCheckedAt: timestampSchema.nullable().describe("The end of the dataset's last run, apart from rechecks."),
    nextDueAt: timestampSchema.nullable().describe("From its schedule, else from the interval between its last runs."),
  })
  .openapi("Recheck");

export function registerRecheckRoutes(api: Api): void {
  api.openapi(
    defineRoute("triage", {
      method: "post",
      path: "/v1/anomalies/{id}/recheck",
      operationId: "recheckAnomaly",
      tags: ["Anomalies"],
      summary: "Check an anomaly's rows in their source again",
      description: "It returns 409 unless the ruleset has a unique key that is not sensitive.",
      request: { params: z.object({ id: z.string() }) },
      responses: {
        200: defineJsonResponse("The updated anomaly.", anomalyWithEventsSchema.extend({ recheck: recheckSchema })),
      },
    }),
    async (c) => c.json(await recheckAnomaly(c.var.context, c.var.principal, c.req.valid("param").id), 200),
  );
}
