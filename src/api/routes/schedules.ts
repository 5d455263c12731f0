import { z } from "@hono/zod-openapi";
import { scheduleFieldSchemas, scheduleRequestSchema } from "../../model/request-schemas.ts";
import {
  deleteSchedule,
  getSchedule,
  listSchedules,
  putSchedule,
  runScheduleNow,
} from "../../services/schedules/manage.ts";
import {
  type Api,
  buildPageSchema,
  defineJsonBody,
  defineJsonResponse,
  defineRoute,
  pageQuery,
  slug,
  timestampSchema,
} from "../route.ts";
import { runSummarySchema } from "../runs/schemas.ts";

const tags = ["Schedules"];
const path = "/v1/schedules/{id}";
const params = z.object({ id: slug });

const scheduleSchema = z
  .object({
    id: z.string(),
    ...scheduleFieldSchemas,
    nextAt: timestampSchema.nullable().describe("Null if the schedule is paused, or its last window has passed."),
    lastRunId: z.uuid().nullable(),
    troubles: z
      .object({ failed: z.string(), missed: z.string(), slow: z.string() })
      .partial()
      .describe("The current alerts. Each is also an anomaly for the ruleset's owner."),
    updatedAt: timestampSchema,
    updatedBy: z.string(),
  })
  .openapi("Schedule");

const savedScheduleSchema = scheduleSchema
  .extend({
    warnings: z.array(z.string()).describe("Suggested settings, such as `coverage: full` for dated snapshots."),
  })
  .openapi("SavedSchedule");

export function registerScheduleRoutes(api: Api): void {
  api.openapi(
    defineRoute("author", {
      method: "put",
      path,
      operationId: "putSchedule",
      tags,
      summary: "Create or replace a schedule",
      request: { params, body: defineJsonBody(scheduleRequestSchema) },
      responses: { 200: defineJsonResponse("The schedule.", savedScheduleSchema) },
    }),
    async (c) =>
      c.json(await putSchedule(c.var.context, c.var.principal, c.req.valid("param").id, c.req.valid("json")), 200),
  );

  api.openapi(
    defineRoute("read", {
      method: "get",
      path: "/v1/schedules",
      operationId: "listSchedules",
      tags,
      summary: "List schedules",
      request: { query: pageQuery.extend({ ruleset: slug.optional() }) },
      responses: { 200: defineJsonResponse("Schedules, ordered by id.", buildPageSchema(scheduleSchema)) },
    }),
    async (c) => c.json(await listSchedules(c.var.context, c.var.principal, c.req.valid("query")), 200),
  );

  api.openapi(
    defineRoute("read", {
      method: "get",
      path,
      operationId: "getSchedule",
      tags,
      summary: "Get a schedule",
      request: { params },
      responses: { 200: defineJsonResponse("The schedule.", scheduleSchema) },
    }),
    async (c) => c.json(await getSchedule(c.var.context, c.var.principal, c.req.valid("param").id), 200),
  );

  api.openapi(
    defineRoute("author", {
      method: "delete",
      path,
      operationId: "deleteSchedule",
      tags,
      summary: "Delete a schedule",
      request: { params },
      responses: { 204: { description: "The schedule was deleted. Its runs and anomalies are retained." } },
    }),
    async (c) => {
      await deleteSchedule(c.var.context, c.var.principal, c.req.valid("param").id);
      return c.body(null, 204);
    },
  );

  api.openapi(
    defineRoute("author", {
      method: "post",
      path: "/v1/schedules/{id}/runs",
      operationId: "runSchedule",
      tags,
      summary: "Run a schedule now",
      request: { params },
      responses: { 202: defineJsonResponse("The queued run. Location has its URL.", runSummarySchema) },
    }),
    async (c) => {
      const run = await runScheduleNow(c.var.context, c.var.principal, c.req.valid("param").id);
      return c.json(run, 202, { location: `/v1/runs/${run.id}` });
    },
  );
}
