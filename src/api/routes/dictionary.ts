// The data dictionary, and the JSON Schemas of rulesets and templates for editors.
import { z } from "@hono/zod-openapi";
import { severities } from "../../model/outline.ts";
import { buildRulesetJsonSchema, buildTemplateJsonSchema } from "../../rules/json-schema.ts";
import { columnTypes } from "../../rules/value-type.ts";
import { searchDictionary } from "../../services/library/dictionary.ts";
import { type Api, buildPageSchema, defineJsonResponse, defineRoute, pageQuery, slug } from "../route.ts";

const owner = z.string().nullable();

const entrySchema = z
  .object({
    ruleset: z.string(),
    version: z.int(),
    column: z.string(),
    type: z.enum(columnTypes),
    description: z.string().nullable(),
    owner: owner.describe("The column's owner, or else the ruleset's."),
    sensitive: z.boolean(),
    required: z.boolean(),
    isKey: z.boolean(),
    allowed: z.union([
      z.object({ values: z.array(z.string()) }),
      z.object({ lookup: z.string() }),
      z.object({ param: z.string() }),
      z.null(),
    ]),
    rules: z.array(
      z.object({ id: z.string(), kind: z.string(), severity: z.enum(severities), owner, description: z.string() }),
    ),
  })
  .openapi("DictionaryEntry");

export function registerDictionaryRoutes(api: Api): void {
  api.openapi(
    defineRoute("read", {
      method: "get",
      path: "/v1/dictionary",
      operationId: "searchDictionary",
      tags: ["Rulesets"],
      summary: "Search the columns of all active rulesets",
      request: {
        query: pageQuery.extend({
          q: z.string().max(200).optional().describe("Search terms. An entry must contain all of them."),
          ruleset: slug.optional(),
          owner: z.string().optional().describe("The owner of the column, or of one of its rules."),
          type: z.enum(columnTypes).optional(),
        }),
      },
      responses: {
        200: defineJsonResponse("Entries, ordered by ruleset and column position.", buildPageSchema(entrySchema)),
      },
    }),
    async (c) => c.json(await searchDictionary(c.var.context, c.var.principal, c.req.valid("query")), 200),
  );

  // These routes require no key, because editors send none.
  api.get("/schemas/ruleset.json", (c) => c.json(buildRulesetJsonSchema()));
  api.get("/schemas/template.json", (c) => c.json(buildTemplateJsonSchema()));
}
