import { z } from "@hono/zod-openapi";
import { webhookEvents } from "../../model/delivery.ts";
import { createWebhook, deleteWebhook, enableWebhook, listWebhooks } from "../../services/notify/webhooks.ts";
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

const tags = ["Notices"];
const params = z.object({ id: z.string() });
const events = z.array(z.enum(webhookEvents)).min(1);
const rulesets = z.array(slug).min(1);

const requestSchema = z
  .strictObject({
    url: z.url({ protocol: /^https?$/, error: "must be an http:// or https:// URL" }).max(2000),
    events: events.optional().describe("Defaults to all events."),
    rulesets: rulesets.optional().describe("Defaults to all rulesets."),
  })
  .openapi("WebhookRequest", {
    example: { url: "http://127.0.0.1:8080/assay", events: ["run.finished"], rulesets: ["orders"] },
  });

const webhookSchema = z
  .object({
    id: z.string(),
    origin: z.string().describe("The rest of the URL is hidden, because it may contain a token."),
    events: events.nullable(),
    rulesets: rulesets.nullable(),
    createdAt: timestampSchema,
    disabledAt: timestampSchema.nullable().describe("When the endpoint returned 410."),
  })
  .openapi("Webhook");

export function registerWebhookRoutes(api: Api): void {
  api.openapi(
    defineRoute("admin", {
      method: "post",
      path: "/v1/webhooks",
      operationId: "createWebhook",
      tags,
      summary: "Register an endpoint",
      request: { body: defineJsonBody(requestSchema) },
      responses: {
        201: defineJsonResponse(
          "The endpoint, with its secret, which is shown only now.",
          webhookSchema.extend({ secret: z.string() }),
        ),
      },
    }),
    async (c) => c.json(await createWebhook(c.var.context, c.var.principal, c.req.valid("json")), 201),
  );

  api.openapi(
    defineRoute("admin", {
      method: "get",
      path: "/v1/webhooks",
      operationId: "listWebhooks",
      tags,
      summary: "List endpoints",
      request: { query: pageQuery },
      responses: { 200: defineJsonResponse("Endpoints.", buildPageSchema(webhookSchema)) },
    }),
    async (c) => c.json(await listWebhooks(c.var.context, c.var.principal, c.req.valid("query")), 200),
  );

  api.openapi(
    defineRoute("admin", {
      method: "post",
      path: "/v1/webhooks/{id}/enable",
      operationId: "enableWebhook",
      tags,
      summary: "Enable an endpoint that returned 410",
      request: { params },
      responses: { 200: defineJsonResponse("The endpoint.", webhookSchema) },
    }),
    async (c) => c.json(await enableWebhook(c.var.context, c.var.principal, c.req.valid("param").id), 200),
  );

  api.openapi(
    defineRoute("admin", {
      method: "delete",
      path: "/v1/webhooks/{id}",
      operationId: "deleteWebhook",
      tags,
      summary: "Delete an endpoint",
      request: { params },
      responses: { 200: defineJsonResponse("The deleted endpoint.", webhookSchema) },
    }),
    async (c) => c.json(await deleteWebhook(c.var.context, c.var.principal, c.req.valid("param").id), 200),
  );
}
