import { z } from "@hono/zod-openapi";
import { roles } from "../../services/access.ts";
import { createKey, listKeys, revokeKey } from "../../services/keys.ts";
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

const tags = ["Keys"];
const scopeSchema = z.array(slug).min(1).max(1000).nullable();
const sourceName = z.string().min(1).max(1000);
const grantSchema = z.union([
  sourceName.describe("`connection`, `connection.table` or `connection/path`."),
  z.strictObject({ connection: sourceName, table: sourceName.optional(), path: sourceName.optional() }),
]);
const sourcesSchema = z.array(grantSchema).max(1000).nullable();

const keyRequestSchema = z
  .strictObject({
    name: z.string().min(1).max(200).describe("Recorded as the actor of the key's actions."),
    roles: z.array(z.enum(roles)).min(1),
    rulesets: scopeSchema.optional().describe("Limits the key to these rulesets."),
    owners: scopeSchema.optional().describe("Limits the key to these owners and those below them."),
    sources: sourcesSchema
      .optional()
      .describe("With `rulesets`: additional connections, tables and paths that the key can read."),
    requestsPerSecond: z.int32().min(1).nullish().describe("Overrides ASSAY_REQUESTS_PER_SECOND."),
  })
  .openapi("KeyRequest", { example: { name: "payroll loader", roles: ["submit"], rulesets: ["payroll"] } });

const keySchema = z
  .object({
    id: z.uuid(),
    name: z.string(),
    hint: z.string().describe("The key's last four characters."),
    roles: z.array(z.enum(roles)),
    rulesets: scopeSchema,
    owners: scopeSchema,
    sources: sourcesSchema,
    requestsPerSecond: z.int().nullable(),
    createdAt: timestampSchema,
    createdBy: z.string(),
    revokedAt: timestampSchema.nullable(),
  })
  .openapi("Key");

export function registerKeyRoutes(api: Api): void {
  api.openapi(
    defineRoute("admin", {
      method: "post",
      path: "/v1/keys",
      operationId: "createKey",
      tags,
      summary: "Create a key",
      request: { body: defineJsonBody(keyRequestSchema) },
      responses: {
        201: defineJsonResponse("The key, which is shown only here.", keySchema.extend({ key: z.string() })),
      },
    }),
    async (c) => c.json(await createKey(c.var.context, c.var.principal, c.req.valid("json")), 201),
  );

  api.openapi(
    defineRoute("admin", {
      method: "get",
      path: "/v1/keys",
      operationId: "listKeys",
      tags,
      summary: "List keys, oldest first",
      request: { query: pageQuery },
      responses: { 200: defineJsonResponse("Keys, including revoked ones.", buildPageSchema(keySchema)) },
    }),
    async (c) => c.json(await listKeys(c.var.context, c.var.principal, c.req.valid("query")), 200),
  );

  api.openapi(
    defineRoute("admin", {
      method: "delete",
      path: "/v1/keys/{id}",
      operationId: "revokeKey",
      tags,
      summary: "Revoke a key",
      request: { params: z.object({ id: z.uuid() }) },
      responses: { 200: defineJsonResponse("The revoked key.", keySchema) },
    }),
    async (c) => c.json(await revokeKey(c.var.context, c.var.principal, c.req.valid("param").id), 200),
  );
}
