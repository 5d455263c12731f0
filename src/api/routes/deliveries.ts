import { z } from "@hono/zod-openapi";
import { deliveryStatuses } from "../../model/delivery.ts";
import { deliveryKinds } from "../../notify/channels/registry.ts";
import { getDelivery, listDeliveries, resendDelivery } from "../../services/notify/deliveries.ts";
import { deliveryListSchema, deliverySchema } from "../notification-schemas.ts";
import { type Api, buildPageSchema, defineJsonResponse, defineRoute, pageQuery, slug } from "../route.ts";

const tags = ["Notices"];
const params = z.object({ id: z.string() });

const query = pageQuery.extend({
  kind: z.enum(deliveryKinds).optional(),
  status: z.enum(deliveryStatuses).optional(),
  target: slug.optional().describe("The id of an owner, a digest or a webhook."),
});

export function registerDeliveryRoutes(api: Api): void {
  api.openapi(
    defineRoute("admin", {
      method: "get",
      path: "/v1/deliveries",
      operationId: "listDeliveries",
      tags,
      summary: "List deliveries, newest first",
      request: { query },
      responses: { 200: defineJsonResponse("Deliveries.", buildPageSchema(deliverySchema)) },
    }),
    async (c) => c.json(await listDeliveries(c.var.context, c.var.principal, c.req.valid("query")), 200),
  );

  api.openapi(
    defineRoute("admin", {
      method: "get",
      path: "/v1/deliveries/{id}",
      operationId: "getDelivery",
      tags,
      summary: "Get a delivery",
      request: { params },
      responses: { 200: defineJsonResponse("The delivery.", deliverySchema) },
    }),
    async (c) => c.json(await getDelivery(c.var.context, c.var.principal, c.req.valid("param").id), 200),
  );

  api.openapi(
    defineRoute("admin", {
      method: "post",
      path: "/v1/deliveries/{id}/resend",
      operationId: "resendDelivery",
      tags,
      summary: "Send a delivery again",
      description:
        "A webhook retains its id and body. A digest is rebuilt from those of its anomalies that are still open.",
      request: { params },
      responses: { 200: defineJsonResponse("The new delivery.", deliveryListSchema) },
    }),
    async (c) =>
      c.json({ deliveries: await resendDelivery(c.var.context, c.var.principal, c.req.valid("param").id) }, 200),
  );
}
