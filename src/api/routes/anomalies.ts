import { z } from "@hono/zod-openapi";
import { SHEET_MEDIA_TYPES } from "../../formats/sheets/sheet.ts";
import { createDownloadResponse } from "../../http/download.ts";
import { anomalyFilter } from "../../model/anomaly-filter-schemas.ts";
import { exportAnomalies } from "../../services/anomalies/export.ts";
import { getAnomaly, listAnomalies } from "../../services/anomalies/history.ts";
import { anomalySchema, anomalyWithEventsSchema, exportContent, exportFormatSchema } from "../anomaly-schemas.ts";
import { type Api, buildPageSchema, defineJsonResponse, defineRoute, pageQuery, timestampSchema } from "../route.ts";
import { registerIncidentRoutes } from "./incidents.ts";

const tags = ["Anomalies"];
const listedAt = timestampSchema.describe("Send the first page's value as unchangedSince, to skip later changes.");

export function registerAnomalyRoutes(api: Api): void {
  registerIncidentRoutes(api);
  api.openapi(
    defineRoute("read", {
      method: "get",
      path: "/v1/anomalies",
      operationId: "listAnomalies",
      tags,
      summary: "List anomalies, ordered by firstSeenAt",
      description: "All statuses are listed by default. A repeated filter matches any of its values.",
      request: { query: pageQuery.extend({ ...anomalyFilter, order: z.enum(["oldest", "newest"]).default("oldest") }) },
      responses: {
        200: defineJsonResponse(
          "The current state of each anomaly.",
          buildPageSchema(anomalySchema).extend({ listedAt }),
        ),
      },
    }),
    async (c) => {
      const { limit, cursor, order, ...filter } = c.req.valid("query");
      return c.json(await listAnomalies(c.var.context, c.var.principal, filter, { limit, cursor, order }), 200);
    },
  );

  api.openapi(
    defineRoute("read", {
      method: "get",
      path: "/v1/exports/anomalies",
      operationId: "exportAnomalies",
      tags,
      summary: "Export all anomalies that match a filter",
      request: { query: z.object({ ...anomalyFilter, format: exportFormatSchema }) },
      responses: {
        200: {
          description: "A stream. A workbook has a summary sheet, then a sheet for each rule.",
          content: exportContent,
        },
      },
    }),
    async (c) => {
      const { format, ...filter } = c.req.valid("query");
      const bytes = await exportAnomalies(c.var.context, c.var.principal, filter, format);
      return createDownloadResponse(c.var.context, `anomalies.${format}`, SHEET_MEDIA_TYPES[format], bytes);
    },
  );

  api.openapi(
    defineRoute("read", {
      method: "get",
      path: "/v1/anomalies/{id}",
      operationId: "getAnomaly",
      tags,
      summary: "Get an anomaly with its events",
      request: { params: z.object({ id: z.string() }) },
      responses: { 200: defineJsonResponse("The anomaly.", anomalyWithEventsSchema) },
    }),
    async (c) => c.json(await getAnomaly(c.var.context, c.var.principal, c.req.valid("param").id), 200),
  );
}
