import { z } from "@hono/zod-openapi";
import { withUpload } from "../../http/upload.ts";
import { AssayError } from "../../lib/errors.ts";
import { MAX_PART_COUNT, runUpload, savePart } from "../../services/uploads/parts.ts";
import { createUpload, deleteUpload, getUpload } from "../../services/uploads/uploads.ts";
import { type Api, defineJsonBody, defineJsonResponse, defineRoute, timestampSchema } from "../route.ts";
import { parsePrefixedOptions, queryPrefixes, runHeaders, uploadQuery, uploadRequestSchema } from "../runs/options.ts";
import { receiveUploadOptions } from "../runs/receive.ts";
import { handleRunSubmission, runResponses } from "../runs/respond.ts";

const tags = ["Uploads"];
const params = z.object({ id: z.string() });
const partNumber = z.int().min(1).max(MAX_PART_COUNT);
const file = { type: "string", format: "binary" } as const;

const partSchema = z.object({ number: z.int(), sizeBytes: z.int() }).openapi("UploadPart");
const uploadSchema = z
  .object({
    id: z.uuid(),
    ruleset: z.string(),
    parts: z.array(partSchema).describe("The parts that are stored. They are deleted when their run succeeds."),
    runId: z.uuid().nullable().describe("The latest run of the parts."),
    createdAt: timestampSchema,
    expiresAt: timestampSchema,
  })
  .openapi("Upload");

export function registerUploadRoutes(api: Api): void {
  api.openAPIRegistry.register("UploadRequest", uploadRequestSchema);
  api.openapi(
    defineRoute("submit", {
      method: "post",
      path: "/v1/uploads",
      operationId: "createUpload",
      tags,
      summary: "Begin a dataset that is sent in parts",
      description: "It takes the options of a run, in the body or the query. An upload expires after a day.",
      "x-query-prefixes": queryPrefixes,
      request: {
        query: uploadQuery,
        body: {
          required: true,
          content: { "application/json": { schema: { $ref: "#/components/schemas/UploadRequest" } } },
        },
      },
      responses: { 201: defineJsonResponse("The upload, which has no parts yet.", uploadSchema) },
    }),
    async (c) => {
      const { context, principal } = c.var;
      const query = { ...c.req.valid("query"), ...parsePrefixedOptions(c.req.queries()) };
      const upload = await withUpload(context, c.env.incoming, async (body) =>
        createUpload(context, principal, await receiveUploadOptions(body, query)),
      );
      return c.json(upload, 201, { location: `/v1/uploads/${upload.id}` });
    },
  );

  api.openapi(
    defineRoute("submit", {
      method: "put",
      path: "/v1/uploads/{id}/parts/{n}",
      operationId: "putUploadPart",
      tags,
      summary: "Store or replace a part",
      description: "Each part is a whole file in any format, with its own header. Parts are numbered from 1.",
      request: {
        params: params.extend({ n: z.coerce.number().pipe(partNumber) }),
        body: {
          required: true,
          content: {
            "text/csv": { schema: { type: "string" }, example: "sku,price\nA-100,12.50\n" },
            "application/json": { schema: { type: "array", items: { type: "object", title: "Row" } } },
            "application/octet-stream": { schema: file },
            "multipart/form-data": { schema: { type: "object", required: ["data"], properties: { data: file } } },
          },
        },
      },
      responses: { 200: defineJsonResponse("The part is stored durably.", partSchema) },
    }),
    async (c) => {
      const { context, principal } = c.var;
      const { id, n: number } = c.req.valid("param");
      const part = await withUpload(context, c.env.incoming, (body) => {
        async function receive() {
          const { data, ...others } = await body.parts();
          if (data && Object.keys(others).length === 0) return data;
          throw new AssayError("invalid_request", 'The multipart body of a part must have only the field "data".');
        }
        return savePart(context, principal, { id, number }, { receive, createPath: () => body.newPath() });
      });
      return c.json(part, 200);
    },
  );

  api.openapi(
    defineRoute("submit", {
      method: "post",
      path: "/v1/uploads/{id}/runs",
      operationId: "runUpload",
      tags,
      summary: "Check the parts as one dataset",
      description: "A repeated request returns the same run. After a failed run, parts can be replaced and run again.",
      request: {
        params,
        headers: runHeaders.pick({ prefer: true }),
        body: defineJsonBody(z.strictObject({ partCount: partNumber }).openapi({ example: { partCount: 2 } })),
      },
      responses: runResponses,
    }),
    (c) =>
      handleRunSubmission(c, true, (body, caller) => {
        const request = { ...c.req.valid("param"), ...c.req.valid("json") };
        return runUpload(c.var.context, c.var.principal, request, { ...caller, createPath: () => body.newPath() });
      }),
  );

  api.openapi(
    defineRoute("submit", {
      method: "get",
      path: "/v1/uploads/{id}",
      operationId: "getUpload",
      tags,
      summary: "Get an upload and its parts",
      request: { params },
      responses: { 200: defineJsonResponse("The upload.", uploadSchema) },
    }),
    async (c) => c.json(await getUpload(c.var.context, c.var.principal, c.req.valid("param").id), 200),
  );

  api.openapi(
    defineRoute("submit", {
      method: "delete",
      path: "/v1/uploads/{id}",
      operationId: "deleteUpload",
      tags,
      summary: "Discard an upload",
      request: { params },
      responses: { 204: { description: "The upload has expired, and its parts are deleted." } },
    }),
    async (c) => {
      await deleteUpload(c.var.context, c.var.principal, c.req.valid("param").id);
      return c.body(null, 204);
    },
  );
}
