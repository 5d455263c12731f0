import { z } from "@hono/zod-openapi";
import { cellFilter } from "../../model/anomaly-filter-schemas.ts";
import { incidentStatuses } from "../../model/incident.ts";
import { getIncident, listIncidents } from "../../services/anomalies/incidents.ts";
import { incidentSchema } from "../incident-schemas.ts";
import { type Api, buildPageSchema, defineJsonResponse, defineRoute, pageQuery } from "../route.ts";

const tags = ["Anomalies"];
const { ruleset, dataset, partition, rule, owner } = cellFilter;

export function registerIncidentRoutes(api: Api): void {
  api.openapi(
    defineRoute("read", {
      method: "get",
      path: "/v1/incidents",
      operationId: "listIncidents",
      tags,
      summary: "List incidents, newest first",
      description: "To list or triage an incident's anomalies, pass its id as the anomaly filter `incident`.",
      request: {
        query: pageQuery.extend({
          ruleset,
          dataset,
          partition,
          rule,
          owner,
          status: z.enum(incidentStatuses).optional(),
        }),
      },
      responses: { 200: defineJsonResponse("The incidents.", buildPageSchema(incidentSchema)) },
    }),
    async (c) => {
      const { limit, cursor, ...filter } = c.req.valid("query");
      return c.json(await listIncidents(c.var.context, c.var.principal, filter, { limit, cursor }), 200);
    },
  );

  api.openapi(
    defineRoute("read", {
      method: "get",
      path: "/v1/incidents/{id}",
      operationId: "getIncident",
      tags,
      summary: "Get an incident",
      request: { params: z.object({ id: z.string() }) },
      responses: { 200: defineJsonResponse("The incident.", incidentSchema) },
    }),
    async (c) => c.json(await getIncident(c.var.context, c.var.principal, c.req.valid("param").id), 200),
  );
}
