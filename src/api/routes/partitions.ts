import { z } from "@hono/zod-openapi";
import { closePartition } from "../../services/anomalies/partitions.ts";
import { type Api, defineJsonResponse, defineRoute, slug } from "../route.ts";

const name = z.string().refine((text) => !text.includes("\0"), "must not hold a NUL character");

const resultSchema = z
  .object({ resolved: z.int().describe("The anomalies that this call resolved.") })
  .openapi("ClosedPartition");

export function registerPartitionRoutes(api: Api): void {
  api.openapi(
    defineRoute(["triage", "author"], {
      method: "post",
      path: "/v1/rulesets/{id}/partitions/{value}/close",
      operationId: "closePartition",
      tags: ["Anomalies"],
      summary: "Resolve a partition's remaining anomalies",
      description: "Its anomalies get the reason `partition_closed`. Nobody is notified, and none counts as fixed.",
      request: {
        params: z.object({ id: slug, value: name }),
        query: z.object({ dataset: name.optional().describe("Limits the call to one dataset.") }),
      },
      responses: { 200: defineJsonResponse("The partition has no unresolved anomaly.", resultSchema) },
    }),
    async (c) => {
      const { id: ruleset, value: partition } = c.req.valid("param");
      const { dataset } = c.req.valid("query");
      return c.json(await closePartition(c.var.context, c.var.principal, { ruleset, partition, dataset }), 200);
    },
  );
}
