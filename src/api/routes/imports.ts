import { z } from "@hono/zod-openapi";
import { readBodyText } from "../../http/upload.ts";
import { importFormats } from "../../importers/import.ts";
import { createImport } from "../../services/imports.ts";
import { type Api, defineJsonResponse, defineRoute, slug } from "../route.ts";

const MAX_MEGABYTES = 2;
const MAX_DBT_MEGABYTES = 128;

const remarks = z.array(
  z.object({
    ruleset: z.string().nullable().describe("Null for a remark about the whole document."),
    at: z.string().describe("The location in the original document."),
    reason: z.string(),
  }),
);

const importSchema = z
  .object({
    format: z.enum(importFormats),
    rulesets: z.array(z.object({ id: z.string(), text: z.string() })).describe("One for each table, in YAML."),
    untranslated: remarks.describe("What the rulesets do not check."),
    caveats: remarks.describe("Checks whose results can differ from the original's."),
  })
  .openapi("Import");

export function registerImportRoutes(api: Api): void {
  const example = "fields:\n  - { name: sku, type: string, constraints: { required: true } }\n";
  api.openapi(
    defineRoute("author", {
      method: "post",
      path: "/v1/imports",
      operationId: "createImport",
      tags: ["Library"],
      summary: "Translate a data contract, Table Schema, Great Expectations suite or dbt project into rulesets",
      request: {
        query: z.object({
          format: z.enum(importFormats).optional().describe("By default, detected from the document."),
          name: slug.optional().describe("The ruleset id to use if the document has no name."),
          connection: z.string().min(1).optional().describe("For dbt: the connection that each ruleset reads."),
        }),
        body: {
          required: true,
          content: { "application/yaml": { schema: { type: "string" }, example }, "application/json": { schema: {} } },
        },
      },
      responses: { 200: defineJsonResponse("The rulesets, and what they leave out. Nothing is stored.", importSchema) },
    }),
    async (c) => {
      const maxMegabytes = c.req.valid("query").format === "dbt" ? MAX_DBT_MEGABYTES : MAX_MEGABYTES;
      const text = await readBodyText(c.env.incoming, maxMegabytes);
      return c.json(
        await createImport(c.var.context, c.var.principal, text, c.req.valid("query"), c.req.raw.signal),
        200,
      );
    },
  );
}
