// Generates JSON Schemas for editors from the Zod schemas that validate a document when it is published.
import { z } from "zod";
import { formatSchema, rulesetSchema } from "./schema.ts";

/** Widens scalar types: the compiler reads every scalar as text, whereas editors apply YAML's types. */
function widenScalarTypes({
  zodSchema,
  jsonSchema,
}: {
  zodSchema: unknown;
  jsonSchema: Record<string, unknown>;
}): void {
  if (Array.isArray(jsonSchema.type)) jsonSchema.type = [...new Set(jsonSchema.type)];
  if (zodSchema instanceof z.ZodArray && zodSchema.element instanceof z.ZodString)
    jsonSchema.items = { type: ["string", "number", "boolean", "null"] };
}

/** Draft 7 is the newest version that every editor supports. */
function buildJsonSchema(schema: z.ZodType, title: string): Record<string, unknown> {
  return {
    title,
    ...z.toJSONSchema(schema, { target: "draft-7", io: "input", override: widenScalarTypes }),
  };
}

export const buildRulesetJsonSchema = () => buildJsonSchema(rulesetSchema, "Assay ruleset");
export const buildTemplateJsonSchema = () => buildJsonSchema(formatSchema, "Assay named template");
