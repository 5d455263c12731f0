import { z } from "@hono/zod-openapi";
import { anomalyFilter } from "../../model/anomaly-filter-schemas.ts";
import { metricNames, observationStatuses, periods } from "../../model/monitor.ts";
import { listMonitorSeries } from "../../services/monitors/read.ts";
import { cellsSchema } from "../anomaly-schemas.ts";
import { type Api, buildPageSchema, defineJsonResponse, defineRoute, pageQuery, timestampSchema } from "../route.ts";

const bound = z.number().nullable();

const observationSchema = z.object({
  at: timestampSchema.describe("The run's `asOf` or its own time, or the start of the period."),
  value: z.number().describe("A ratio is from 0 to 1, and `freshness` is in seconds."),
  expected: bound,
  low: bound.describe("Null while the monitor is learning, and on a holiday."),
  high: bound,
  status: z.enum(observationStatuses).describe("`adopted` is an outlier that has become the new level."),
});

const seriesSchema = z
  .object({
    id: z.string(),
    ruleset: z.string(),
    dataset: z.string(),
    partition: z.string().nullable(),
    rule: z.string(),
    metric: z.enum(metricNames),
    column: z.string().nullable(),
    segment: cellsSchema.nullable(),
    category: z.string().nullable(),
    title: z.string(),
    period: z.enum(periods).nullable().describe("Null where each run is one observation."),
    basis: z.string().nullable().describe("What the latest range was learned from."),
    anomalyId: z.string().nullable().describe("Its current alert."),
    observations: z.array(observationSchema).describe("Oldest first."),
  })
  .openapi("MonitorSeries");

const query = pageQuery.extend({
  ruleset: anomalyFilter.ruleset,
  dataset: z.string().optional(),
  partition: z.string().optional(),
  anomaly: z.string().optional().describe("Only the series that this anomaly reports."),
});

export function registerMonitorRoutes(api: Api): void {
  api.openapi(
    defineRoute("read", {
      method: "get",
      path: "/v1/monitors",
      operationId: "listMonitorSeries",
      tags: ["Monitors"],
      summary: "List the series that monitors track, with each observation's value and expected range",
      request: { query },
      responses: { 200: defineJsonResponse("By ruleset and dataset, row count first.", buildPageSchema(seriesSchema)) },
    }),
    async (c) => {
      const { limit, cursor, ...filter } = c.req.valid("query");
      return c.json(await listMonitorSeries(c.var.context, c.var.principal, filter, { limit, cursor }), 200);
    },
  );
}
