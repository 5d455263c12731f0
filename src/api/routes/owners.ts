import { z } from "@hono/zod-openapi";
import { ownerRequestSchema, ownerSettingsSchema } from "../../notify/owner-settings.ts";
import { deleteOwner, getOwner, listOwners, putOwner } from "../../services/owners.ts";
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

const tags = ["Owners"];
const path = "/v1/owners/{id}";
const params = z.object({ id: slug });

const ownerSchema = z
  .object({
    id: slug,
    name: z.string(),
    parent: slug.nullable(),
    ...ownerSettingsSchema.shape,
    updatedAt: timestampSchema,
  })
  .openapi("Owner");

export function registerOwnerRoutes(api: Api): void {
  api.openapi(
    defineRoute("admin", {
      method: "put",
      path,
      operationId: "putOwner",
      tags,
      summary: "Create or replace an owner",
      request: { params, body: defineJsonBody(ownerRequestSchema) },
      responses: { 200: defineJsonResponse("The owner.", ownerSchema) },
    }),
    async (c) =>
      c.json(await putOwner(c.var.context, c.var.principal, c.req.valid("param").id, c.req.valid("json")), 200),
  );

  api.openapi(
    defineRoute("read", {
      method: "get",
      path: "/v1/owners",
      operationId: "listOwners",
      tags,
      summary: "List owners by id",
      request: { query: pageQuery },
      responses: { 200: defineJsonResponse("Owners.", buildPageSchema(ownerSchema)) },
    }),
    async (c) => c.json(await listOwners(c.var.context, c.var.principal, c.req.valid("query")), 200),
  );

  api.openapi(
    defineRoute("read", {
      method: "get",
      path,
      operationId: "getOwner",
      tags,
      summary: "Get an owner",
      request: { params },
      responses: { 200: defineJsonResponse("The owner.", ownerSchema) },
    }),
    async (c) => c.json(await getOwner(c.var.context, c.var.principal, c.req.valid("param").id), 200),
  );

  api.openapi(
    defineRoute("admin", {
      method: "delete",
      path,
      operationId: "deleteOwner",
      tags,
      summary: "Delete an owner that has no child owners and no unresolved anomalies",
      request: { params },
      responses: { 200: defineJsonResponse("The deleted owner.", ownerSchema) },
    }),
    async (c) => c.json(await deleteOwner(c.var.context, c.var.principal, c.req.valid("param").id), 200),
  );
}
