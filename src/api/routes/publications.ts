import { z } from "@hono/zod-openapi";
import { createValidationError, errorCodeSchema, problemSchema } from "../../http/problem.ts";
import { readBodyText } from "../../http/upload.ts";
import { AssayError } from "../../lib/errors.ts";
import { scheduleRequestSchema } from "../../model/request-schemas.ts";
import { ownerRequestSchema } from "../../notify/owner-settings.ts";
import { type DocumentKind, requireVersion } from "../../services/library/read.ts";
import { publishEntries } from "../../services/publishing/batch.ts";
import { countPublishedDecisions } from "../../services/trials/decisions.ts";
import { type Api, defineJsonResponse, defineRoute, slug } from "../route.ts";
import { decisionCountsSchema, documentKinds } from "./library.ts";

const MAX_BODY_MEGABYTES = 128;
const MAX_ENTRY_COUNT = 10_000;

function buildDocumentSchema<Kind extends DocumentKind>(kind: Kind) {
  const { maxMegabytes } = documentKinds[kind];
  const isWithinLimit = (text: string) => Buffer.byteLength(text) <= maxMegabytes * 2 ** 20;
  const content = z.string().refine(isWithinLimit, `must be at most ${maxMegabytes} MB`);
  return z.strictObject({ kind: z.literal(kind), id: slug, content });
}

const entrySchema = z.discriminatedUnion("kind", [
  buildDocumentSchema("ruleset"),
  buildDocumentSchema("lookup"),
  buildDocumentSchema("template"),
  z.strictObject({ kind: z.literal("owner"), id: slug, content: ownerRequestSchema }),
  z.strictObject({ kind: z.literal("schedule"), id: slug, content: scheduleRequestSchema }),
]);
const requestSchema = z
  .strictObject({
    entries: z.array(entrySchema).min(1).max(MAX_ENTRY_COUNT).describe("`content` is the body of the entry's own PUT."),
  })
  .openapi("PublicationRequest");

const entryName = z.object({ kind: z.enum(["ruleset", "lookup", "template", "owner", "schedule"]), id: z.string() });
const errorSchema = entryName.extend({
  code: errorCodeSchema,
  message: z.string(),
  faults: problemSchema.shape.faults,
});
const resultSchema = entryName
  .extend({
    version: z.int().optional(),
    decisions: decisionCountsSchema.optional(),
    warnings: z.array(z.string()).optional(),
  })
  .openapi("PublishedEntry");

function parseRequest(text: string): z.output<typeof requestSchema> {
  try {
    return requestSchema.parse(JSON.parse(text));
  } catch (error) {
    if (error instanceof z.ZodError) throw createValidationError(error, "body");
    throw error instanceof SyntaxError ? new AssayError("invalid_request", "The body is not valid JSON.") : error;
  }
}

export function registerPublicationRoutes(api: Api): void {
  api.openAPIRegistry.register("PublicationRequest", requestSchema);
  api.openAPIRegistry.register("PublicationError", errorSchema);
  const schema = { $ref: "#/components/schemas/PublicationRequest" };
  const example = { entries: [{ kind: "ruleset", id: "prices", content: documentKinds.ruleset.example }] };
  api.openapi(
    defineRoute("author", {
      method: "post",
      path: "/v1/publications",
      operationId: "publishEntries",
      tags: ["Library"],
      summary: "Publish rulesets, lookups, templates, owners and schedules in one transaction",
      description:
        "If any entry is rejected, nothing changes, and the problem's `errors` has a `PublicationError` for each such entry. An owner requires the admin role, and must follow its parent.",
      request: { body: { required: true, content: { "application/json": { schema, example } } } },
      responses: {
        200: defineJsonResponse("A result for each entry, in order.", z.object({ items: z.array(resultSchema) })),
      },
    }),
    async (c) => {
      const { context, principal } = c.var;
      const { entries } = parseRequest(await readBodyText(c.env.incoming, MAX_BODY_MEGABYTES));
      const results = await publishEntries(context, principal, entries, c.req.raw.signal);
      const items = await Array.fromAsync(results, async (result) => {
        const { kind, id, version } = result;
        if (kind !== "ruleset") return result;
        const published = await requireVersion(context, { kind, id }, version);
        return { ...result, decisions: await countPublishedDecisions(context, principal, published) };
      });
      return c.json({ items }, 200);
    },
  );
}
