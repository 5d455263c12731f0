// Rulesets, lookups and named templates share one set of routes.
import { z } from "@hono/zod-openapi";
import type { ApiEnv } from "../../http/environment.ts";
import { readBodyText } from "../../http/upload.ts";
import { diffVersions } from "../../services/library/diff.ts";
import {
  type DocumentKind,
  getDocument,
  listDocuments,
  listVersions,
  type Version,
} from "../../services/library/read.ts";
import type { Page } from "../../services/paging.ts";
import { activateVersion, authorizeChange, publishDocument } from "../../services/publishing/publish.ts";
import { removeDocument } from "../../services/publishing/remove.ts";
import { countPublishedDecisions } from "../../services/trials/decisions.ts";
import {
  type Api,
  buildPageSchema,
  defineJsonResponse,
  defineRoute,
  pageQuery,
  queryFlag,
  slug,
  timestampSchema,
} from "../route.ts";

export const documentKinds = {
  ruleset: {
    name: "Ruleset",
    maxMegabytes: 2,
    mediaType: "application/yaml",
    example: "key: [sku]\ncolumns:\n  sku: { required: true, unique: true }\n  price: { type: decimal, min: 0 }\n",
  },
  lookup: { name: "Lookup", maxMegabytes: 64, mediaType: "text/csv", example: "code,name\nN,North\nS,South\n" },
  template: { name: "Template", maxMegabytes: 1, mediaType: "application/yaml", example: 'template: "INV-%Y-%4i"\n' },
};

const versionSchema = z
  .object({
    id: z.string(),
    version: z.int(),
    active: z.boolean(),
    activeVersion: z.int().nullable().describe("Null if the document has only drafts."),
    latestVersion: z.int(),
    title: z.string().nullish(),
    uses: z.array(z.object({ kind: z.enum(["ruleset", "lookup", "template"]), id: z.string() })).optional(),
    format: z.enum(["csv", "json"]).optional().describe("Lookups only, as are columns and rowCount."),
    columns: z.array(z.string()).optional(),
    rowCount: z.int().optional(),
    sha256: z.string(),
    createdAt: timestampSchema,
    createdBy: z.string(),
    activations: z
      .array(z.object({ at: timestampSchema, by: z.string() }))
      .describe("Each activation of this version, oldest first."),
  })
  .openapi("Version");

export const decisionCountsSchema = z
  .object({
    discarded: z
      .int()
      .describe("Acknowledged, accepted, snoozed or assigned anomalies whose decision would not carry over."),
    atRisk: z.int().describe("Decisions whose key changes. Each carries over if the next run matches it one to one."),
  })
  .openapi("DecisionCounts");

const publishedSchema = versionSchema
  .extend({ decisions: decisionCountsSchema.optional() })
  .openapi("PublishedVersion");

const diffSchema = z
  .object({
    from: z.int().describe("0 is the empty document before the first version."),
    to: z.int(),
    added: z.int(),
    removed: z.int(),
    hunks: z.array(
      z.object({
        ...{ oldStart: z.int(), oldLines: z.int(), newStart: z.int(), newLines: z.int() },
        lines: z.array(z.string()).describe("Each line starts with +, - or a space."),
      }),
    ),
    patch: z.string().describe("The hunks as a unified diff."),
  })
  .openapi("Diff");

const versionNumber = z.coerce.number().pipe(z.int32().min(1));
const params = z.object({ id: slug });

function presentVersion<Row extends Version>({ kind: _kind, facts, ...version }: Row) {
  return { ...version, active: version.version === version.activeVersion, ...facts };
}

async function presentPublished({ context, principal }: ApiEnv["Variables"], version: Version) {
  if (version.kind !== "ruleset") return presentVersion(version);
  return { ...presentVersion(version), decisions: await countPublishedDecisions(context, principal, version) };
}

const presentVersionPage = (page: Page<Version>) => ({ ...page, items: page.items.map(presentVersion) });

function registerDocumentRoutes(api: Api, kind: DocumentKind): void {
  const { name, maxMegabytes, mediaType, example } = documentKinds[kind];
  const [base, tags] = [`/v1/${kind}s`, [`${name}s`]];

  api.openapi(
    defineRoute("author", {
      method: "put",
      path: `${base}/{id}`,
      operationId: `publish${name}`,
      tags,
      summary: `Publish a new version of a ${kind}`,
      description: "Text that equals the latest version creates no new version.",
      request: {
        params,
        query: z.object({ draft: queryFlag.optional().describe("Stores the version without activating it.") }),
        body: {
          required: true,
          content: { [mediaType]: { schema: { type: "string" }, example }, "application/json": { schema: {} } },
        },
      },
      responses: { 200: defineJsonResponse("The version.", publishedSchema) },
    }),
    async (c) => {
      const { context, principal } = c.var;
      const document = { kind, id: c.req.valid("param").id };
      authorizeChange(principal, document);
      const text = await readBodyText(c.env.incoming, maxMegabytes);
      const options = { ...c.req.valid("query"), signal: c.req.raw.signal };
      return c.json(
        await presentPublished(c.var, await publishDocument(context, principal, document, text, options)),
        200,
      );
    },
  );

  api.openapi(
    defineRoute("read", {
      method: "get",
      path: base,
      operationId: `list${name}s`,
      tags,
      summary: `List ${kind}s by id`,
      request: { query: pageQuery },
      responses: {
        200: defineJsonResponse(
          "The active version of each, or else its latest draft.",
          buildPageSchema(versionSchema),
        ),
      },
    }),
    async (c) =>
      c.json(presentVersionPage(await listDocuments(c.var.context, c.var.principal, kind, c.req.valid("query"))), 200),
  );

  api.openapi(
    defineRoute("read", {
      method: "get",
      path: `${base}/{id}`,
      operationId: `get${name}`,
      tags,
      summary: `Get a ${kind} with its text`,
      request: { params, query: z.object({ version: versionNumber.optional() }) },
      responses: {
        200: defineJsonResponse(
          "By default the active version, else the latest draft.",
          versionSchema.extend({ text: z.string() }),
        ),
      },
    }),
    async (c) => {
      const document = { kind, id: c.req.valid("param").id };
      return c.json(
        presentVersion(await getDocument(c.var.context, c.var.principal, document, c.req.valid("query").version)),
        200,
      );
    },
  );

  api.openapi(
    defineRoute("read", {
      method: "get",
      path: `${base}/{id}/versions`,
      operationId: `list${name}Versions`,
      tags,
      summary: `List a ${kind}'s versions, newest first`,
      request: { params, query: pageQuery },
      responses: { 200: defineJsonResponse("The versions.", buildPageSchema(versionSchema)) },
    }),
    async (c) => {
      const document = { kind, id: c.req.valid("param").id };
      return c.json(
        presentVersionPage(await listVersions(c.var.context, c.var.principal, document, c.req.valid("query"))),
        200,
      );
    },
  );

  api.openapi(
    defineRoute("author", {
      method: "post",
      path: `${base}/{id}/versions/{version}/activate`,
      operationId: `activate${name}`,
      tags,
      summary: `Activate a draft of a ${kind}, or roll back`,
      request: { params: params.extend({ version: versionNumber }) },
      responses: { 200: defineJsonResponse("The version that is now active.", publishedSchema) },
    }),
    async (c) => {
      const { id, version } = c.req.valid("param");
      return c.json(
        await presentPublished(
          c.var,
          await activateVersion(c.var.context, c.var.principal, { kind, id }, version, c.req.raw.signal),
        ),
        200,
      );
    },
  );

  api.openapi(
    defineRoute("read", {
      method: "get",
      path: `${base}/{id}/diff`,
      operationId: `diff${name}`,
      tags,
      summary: `Compare two versions of a ${kind}`,
      request: {
        params,
        query: z.object({
          from: z.coerce
            .number()
            .pipe(z.int32().min(0))
            .optional()
            .describe("Defaults to the active version or, if that is `to`, the previous version."),
          to: versionNumber.optional().describe("By default the latest version."),
        }),
      },
      responses: { 200: defineJsonResponse("The lines that differ.", diffSchema) },
    }),
    async (c) => {
      const document = { kind, id: c.req.valid("param").id };
      return c.json(await diffVersions(c.var.context, c.var.principal, document, c.req.valid("query")), 200);
    },
  );

  api.openapi(
    defineRoute("author", {
      method: "delete",
      path: `${base}/{id}`,
      operationId: `remove${name}`,
      tags,
      summary: `Remove a ${kind} with all its versions`,
      description: "Returns 409, with `usedBy`, if the document is in use.",
      request: { params },
      responses: { 204: { description: "The document was removed." } },
    }),
    async (c) => {
      await removeDocument(c.var.context, c.var.principal, { kind, id: c.req.valid("param").id });
      return c.body(null, 204);
    },
  );
}

export function registerLibraryRoutes(api: Api): void {
  for (const kind of Object.keys(documentKinds) as DocumentKind[]) registerDocumentRoutes(api, kind);
}
