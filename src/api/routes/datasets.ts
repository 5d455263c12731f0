import { z } from "@hono/zod-openapi";
import { cellFilter } from "../../model/anomaly-filter-schemas.ts";
import { listDatasets } from "../../services/datasets.ts";
import { type Api, buildPageSchema, defineJsonResponse, defineRoute, pageQuery, timestampSchema } from "../route.ts";

const datasetSchema = z
  .object({
    name: z.string(),
    ruleset: z.string(),
    lastCheckedAt: timestampSchema.nullable().describe("When its last tracked run succeeded."),
    lastRun: z
      .object({ id: z.string(), verdict: z.enum(["pass", "warn", "fail"]), rowCount: z.number() })
      .nullable()
      .describe("That run. Null for a key that is limited to some owners."),
    outstanding: z.number().describe("Open, acknowledged or snoozed."),
    open: z.number(),
    acknowledged: z.number(),
    snoozed: z.number(),
    accepted: z.number(),
    partitions: z.array(z.string()).describe("The partitions that have outstanding anomalies."),
  })
  .openapi("Dataset");

export function registerDatasetRoutes(api: Api): void {
  const { ruleset, dataset, owner, below } = cellFilter;
  api.openapi(
    defineRoute("read", {
      method: "get",
      path: "/v1/datasets",
      operationId: "listDatasets",
      tags: ["Figures"],
      summary: "List datasets with their last run and their anomaly counts",
      request: { query: pageQuery.extend({ ruleset, dataset, owner, below }) },
      responses: {
        200: defineJsonResponse(
          "By name, with an item for each ruleset that checks it.",
          buildPageSchema(datasetSchema),
        ),
      },
    }),
    async (c) => {
      const { limit, cursor, ...filter } = c.req.valid("query");
      return c.json(await listDatasets(c.var.context, c.var.principal, filter, { limit, cursor }), 200);
    },
  );
}
