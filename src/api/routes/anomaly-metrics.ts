import { z } from "@hono/zod-openapi";
import {
  anomalyFilter,
  cellFilter,
  createListSchema,
  isoDaySchema,
  splitAtCommas,
} from "../../model/anomaly-filter-schemas.ts";
import { severities } from "../../model/outline.ts";
import { getAnomalyMetrics, getDailyMetrics, groupings } from "../../services/anomalies/metrics.ts";
import { getTrust } from "../../services/anomalies/trust.ts";
import { cellsSchema } from "../anomaly-schemas.ts";
import { type Api, buildPageSchema, defineJsonResponse, defineRoute, pageQuery, timestampSchema } from "../route.ts";

const tags = ["Figures"];
const count = z.number();
const strings = z.array(z.string());

const periodQuery = z.object({
  ...cellFilter,
  from: isoDaySchema.optional().describe("The first day, in UTC. By default the period is 30 days."),
  to: isoDaySchema.optional().describe("The last day. Defaults to today."),
  by: createListSchema(z.enum(groupings), splitAtCommas)
    .refine((names = []) => names.length <= 2, "takes at most two dimensions")
    .describe("One or two dimensions to group by."),
});

const commonMetricFields = {
  outstanding: count.describe("Open, acknowledged or snoozed."),
  cost: count.describe("The total cost of the outstanding anomalies."),
  new: count,
  reopened: count,
  resolved: count,
  meanSecondsToFix: count.nullable().describe("The mean time from opening, or the last reopening, to resolution."),
};

const metricFields = {
  ...commonMetricFields,
  open: count,
  acknowledged: count,
  snoozed: count,
  accepted: count,
  meanAgeSeconds: count.nullable().describe("The mean time since the outstanding anomalies were first seen."),
  oldestFirstSeenAt: timestampSchema.nullable(),
};

const groupFields = Object.fromEntries(groupings.map((name) => [name, z.string().nullish()])) as Record<
  (typeof groupings)[number],
  z.ZodOptional<z.ZodNullable<z.ZodString>>
>;

const metricsSchema = z
  .object({
    from: z.string(),
    to: z.string(),
    total: z.object(metricFields),
    items: z.array(z.object({ ...groupFields, ...metricFields })),
  })
  .openapi("Figures");

const severity = z.enum(severities);
const trustSchema = z
  .object({
    dataset: z.string(),
    trusted: z.boolean().describe("True if neither the requested data nor the whole table has an outstanding anomaly."),
    checks: z
      .array(z.object({ ruleset: z.string(), runId: z.string(), at: timestampSchema }))
      .describe("The last runs."),
    wholeTable: strings.describe("Rules with anomalies that affect every row."),
    columns: z.array(z.object({ name: z.string(), severity, anomalies: count, rules: strings })),
    keys: buildPageSchema(
      z.object({
        anomaly: z.string(),
        rule: z.string(),
        severity,
        columns: strings,
        keys: z.array(cellsSchema),
        count,
      }),
    ),
  })
  .openapi("Trust");

export function registerAnomalyMetricRoutes(api: Api): void {
  api.openapi(
    defineRoute("read", {
      method: "get",
      path: "/v1/figures",
      operationId: "getFigures",
      tags,
      summary: "Get current anomaly counts and the changes in a period",
      description: "Groups by rule unless `by` is given.",
      request: { query: periodQuery },
      responses: { 200: defineJsonResponse("Totals, and groups with the most outstanding first.", metricsSchema) },
    }),
    async (c) => {
      const { by, from, to, ...filter } = c.req.valid("query");
      return c.json(await getAnomalyMetrics(c.var.context, c.var.principal, filter, { by, from, to }), 200);
    },
  );

  const daySchema = z.object({ day: z.string(), ...groupFields, ...commonMetricFields }).openapi("DayFigures");
  api.openapi(
    defineRoute("read", {
      method: "get",
      path: "/v1/figures/daily",
      operationId: "getDailyFigures",
      tags,
      summary: "Get anomaly counts for each day of a period",
      request: { query: periodQuery },
      responses: {
        200: defineJsonResponse(
          "One item per day and group, with the outstanding count at the end of that day.",
          z.object({ items: z.array(daySchema) }),
        ),
      },
    }),
    async (c) => {
      const { by, from, to, ...filter } = c.req.valid("query");
      return c.json({ items: await getDailyMetrics(c.var.context, c.var.principal, filter, { by, from, to }) }, 200);
    },
  );

  const { ruleset, partition, column, key } = anomalyFilter;
  const severityFilter = anomalyFilter.severity.describe("Defaults to error and warning.");
  api.openapi(
    defineRoute("read", {
      method: "get",
      path: "/v1/datasets/{name}/trust",
      operationId: "getTrust",
      tags,
      summary: "Get the columns and keys of a dataset that have outstanding anomalies",
      request: {
        params: z.object({ name: z.string() }),
        query: pageQuery.extend({ ruleset, partition, column, key, severity: severityFilter }),
      },
      responses: {
        200: defineJsonResponse("The affected data. A dataset that was never checked returns 404.", trustSchema),
      },
    }),
    async (c) => {
      const { limit, cursor, ...filter } = c.req.valid("query");
      const { context, principal } = c.var;
      return c.json(await getTrust(context, principal, c.req.valid("param").name, filter, { limit, cursor }), 200);
    },
  );
}
