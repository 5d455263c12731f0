import { type RouteConfig, z } from "@hono/zod-openapi";
import type { Context as HonoContext } from "hono";
import type { ApiEnv } from "../../http/environment.ts";
import { TABLES_PART, type Upload } from "../../http/upload.ts";
import { authorizeRun } from "../../services/runs/prepare.ts";
import { getRun, getRunWithRows, listFindings, listRuns, runStatuses } from "../../services/runs/read.ts";
import { submitRun } from "../../services/runs/submit.ts";
import { type Api, buildPageSchema, defineJsonResponse, defineRoute, pageQuery, slug } from "../route.ts";
import {
  parsePrefixedOptions,
  queryPrefixes,
  runHeaders,
  runQuery,
  runRequestSchema,
  uploadQuery,
} from "../runs/options.ts";
import { type ReceivedRun, receiveEnvelope, receiveFiles } from "../runs/receive.ts";
import { handleRunSubmission, respondWithRun, runResponses } from "../runs/respond.ts";
import { findingsPageSchema, runSchema, runSummarySchema, verdictSchema } from "../runs/schemas.ts";

type RequestBody = NonNullable<NonNullable<RouteConfig["request"]>["body"]>;

const tags = ["Runs"];
const runId = z.object({ id: z.string() });
const file = { type: "string", format: "binary" } as const;
export const fileBody: RequestBody = {
  required: true,
  content: {
    "text/csv": { schema: { type: "string" }, example: "sku,price\nA-100,12.50\nA-101,-3\n" },
    "application/octet-stream": { schema: file },
    "multipart/form-data": {
      schema: {
        type: "object",
        required: ["data"],
        properties: {
          data: file,
          [TABLES_PART]: { type: "array", items: file, description: "Other tables: prices.csv is the table prices." },
        },
        additionalProperties: true,
      },
    },
  },
};
export const envelopeBody: RequestBody = {
  required: true,
  content: { "application/json": { schema: { $ref: "#/components/schemas/RunRequest" } } },
};
const PREFIX_HELP = "Give a parameter as `param.NAME=VALUE`, and rename a column with `mapping.THEIRS=OURS`.";
const time = z
  .union([z.iso.datetime({ offset: true }), z.iso.date()], "must be an ISO 8601 date or time")
  .transform((text) => new Date(text));

function submitReceivedRun(c: HonoContext<ApiEnv>, receive: (upload: Upload) => Promise<ReceivedRun>) {
  const idempotencyKey = c.req.header("idempotency-key");
  return handleRunSubmission(c, idempotencyKey !== undefined, async (upload, caller) => {
    const { request, limit } = await receive(upload);
    return submitRun(c.var.context, c.var.principal, { ...request, idempotencyKey }, limit, caller);
  });
}

export function registerRunRoutes(api: Api): void {
  api.openapi(
    defineRoute("submit", {
      method: "post",
      path: "/v1/rulesets/{id}/runs",
      operationId: "runFile",
      tags,
      summary: "Check a file",
      description: `The body is the file itself, or multipart with a part \`data\` and one for each table. ${PREFIX_HELP}`,
      "x-query-prefixes": queryPrefixes,
      request: {
        params: z.object({ id: slug }),
        query: uploadQuery,
        headers: runHeaders,
        body: fileBody,
      },
      responses: runResponses,
    }),
    async (c) => {
      const { id } = c.req.valid("param");
      const options = { ...c.req.valid("query"), ...parsePrefixedOptions(c.req.queries()) };
      await authorizeRun(c.var.context, c.var.principal, id, options.version);
      return submitReceivedRun(c, (upload) => receiveFiles(upload, id, options));
    },
  );

  // The route uses a $ref, so that the body is documented but not parsed before the handler streams it.
  api.openAPIRegistry.register("RunRequest", runRequestSchema);
  api.openapi(
    defineRoute("submit", {
      method: "post",
      path: "/v1/runs",
      operationId: "createRun",
      tags,
      summary: "Check rows, or a source",
      description: `With neither, the ruleset's own source is read. Options may also be in the query. ${PREFIX_HELP}`,
      "x-query-prefixes": queryPrefixes,
      request: {
        query: runQuery,
        headers: runHeaders,
        body: envelopeBody,
      },
      responses: runResponses,
    }),
    (c) =>
      submitReceivedRun(c, (upload) =>
        receiveEnvelope(upload, { ...c.req.valid("query"), ...parsePrefixedOptions(c.req.queries()) }),
      ),
  );

  api.openapi(
    defineRoute(["read", "submit"], {
      method: "get",
      path: "/v1/runs",
      operationId: "listRuns",
      tags,
      summary: "List runs, newest first",
      request: {
        query: pageQuery.extend({
          ruleset: slug.optional(),
          dataset: z.string().optional(),
          schedule: slug.optional(),
          status: z.enum(runStatuses).optional(),
          verdict: verdictSchema.optional(),
          since: time.optional(),
          before: time.optional(),
        }),
      },
      responses: {
        200: defineJsonResponse("Runs. A submit-only key sees only its own.", buildPageSchema(runSummarySchema)),
      },
    }),
    async (c) => c.json(await listRuns(c.var.context, c.var.principal, c.req.valid("query")), 200),
  );

  api.openapi(
    defineRoute(["read", "submit"], {
      method: "get",
      path: "/v1/runs/{id}",
      operationId: "getRun",
      tags,
      summary: "Get a run",
      request: { params: runId, query: pageQuery.pick({ limit: true }).extend({ include: runQuery.shape.include }) },
      responses: { 200: defineJsonResponse("The run, with the first page of its findings.", runSchema) },
    }),
    async (c) => {
      const { include, limit } = c.req.valid("query");
      const get = include ? getRunWithRows : getRun;
      return respondWithRun(c, await get(c.var.context, c.var.principal, c.req.valid("param").id, limit));
    },
  );

  api.openapi(
    defineRoute(["read", "submit"], {
      method: "get",
      path: "/v1/runs/{id}/anomalies",
      operationId: "listRunAnomalies",
      tags,
      summary: "List a run's findings as they were when it finished",
      request: { params: runId, query: pageQuery },
      responses: { 200: defineJsonResponse("Table-level findings first, then by row.", findingsPageSchema) },
    }),
    async (c) =>
      c.json(await listFindings(c.var.context, c.var.principal, c.req.valid("param").id, c.req.valid("query")), 200),
  );
}
