import { z } from "@hono/zod-openapi";
import { SHEET_MEDIA_TYPES } from "../../formats/sheets/sheet.ts";
import { createDownloadResponse } from "../../http/download.ts";
import { eventFilter } from "../../model/anomaly-filter-schemas.ts";
import { exportEvents, listEvents } from "../../services/anomalies/event-feed.ts";
import { exportContent, exportFormatSchema, feedEventSchema } from "../anomaly-schemas.ts";
import { type Api, buildPageSchema, defineJsonResponse, defineRoute, pageQuery } from "../route.ts";

const tags = ["Anomalies"];
const cursor = z
  .string()
  .optional()
  .describe("A resumeCursor, a nextCursor or an event's id. Only later events follow.");
const resumeCursor = z.string().describe("Send it later as cursor, to get each event after this page exactly once.");

export function registerEventRoutes(api: Api): void {
  api.openapi(
    defineRoute("read", {
      method: "get",
      path: "/v1/events",
      operationId: "listEvents",
      tags,
      summary: "List the events of all anomalies, in commit order",
      description: "The anomaly filters apply to the current state of each event's anomaly.",
      request: { query: pageQuery.extend({ cursor, ...eventFilter }) },
      responses: {
        200: defineJsonResponse("Oldest first.", buildPageSchema(feedEventSchema).extend({ resumeCursor })),
      },
    }),
    async (c) => {
      const { limit, cursor, ...filter } = c.req.valid("query");
      return c.json(await listEvents(c.var.context, c.var.principal, filter, { limit, cursor }), 200);
    },
  );

  api.openapi(
    defineRoute("read", {
      method: "get",
      path: "/v1/exports/events",
      operationId: "exportEvents",
      tags,
      summary: "Export all events that match a filter",
      request: { query: z.object({ cursor, ...eventFilter, format: exportFormatSchema }) },
      responses: { 200: { description: "A stream of the events, in commit order.", content: exportContent } },
    }),
    async (c) => {
      const { format, cursor, ...filter } = c.req.valid("query");
      const bytes = await exportEvents(c.var.context, c.var.principal, filter, { format, cursor });
      return createDownloadResponse(c.var.context, `events.${format}`, SHEET_MEDIA_TYPES[format], bytes);
    },
  );
}
