// The request schemas that the API and the CLI share.
import { z } from "@hono/zod-openapi";
import { coverages } from "./outline.ts";
import { formats } from "./table.ts";

/** The id of a ruleset, lookup, owner or the like. */
export const slug = z
  .string()
  .regex(/^[A-Za-z0-9][\w.-]{0,99}$/, "must be 1 to 100 letters, digits, dots, dashes or underscores");

export const referenceSchema = z.strictObject({
  connection: z.string().describe("The lower-case NAME of an ASSAY_CONNECTION_<NAME>."),
  table: z.string().optional(),
  query: z.string().optional().describe("Takes the author role."),
  path: z.string().optional().describe("A file, glob, object or prefix under the connection's root."),
});

export const labelSchemas = {
  format: z.enum(formats).optional().describe("Outranks the ruleset's, the file name and the content type."),
  charset: z.string().max(50).optional(),
};

export const sourceSchema = referenceSchema.extend(labelSchemas).openapi("Source");

const scalar = z.union([z.string(), z.number(), z.boolean()]).transform(String);

/** The options that a run and a schedule have in common. */
export const runOptionSchemas = {
  dataset: z.string().min(1).max(200).describe("What the rows belong to. Anomalies are followed within one dataset."),
  coverage: z.enum(coverages).describe("Whether the rows are the whole dataset, so that absence resolves."),
  tags: z
    .union([z.string(), z.array(z.string())])
    .transform((input) => [input].flat().flatMap((tags) => tags.split(",").map((tag) => tag.trim())))
    .refine((tags) => tags.length > 0 && !tags.includes(""), "must name at least one tag, and no empty one")
    .describe("Runs only the rules with one of these, separated by commas."),
  params: z.record(z.string(), z.union([scalar, z.array(scalar)])),
  mapping: z.record(z.string(), z.string()).describe("The input's name for a column, to the ruleset's."),
};

const { dataset, coverage, mapping, params, tags } = z.object(runOptionSchemas).partial().shape;
const day = z.string().describe("03-01 for every year, or 2026-03-01 for one.");

export const scheduleFieldSchemas = {
  ruleset: slug,
  cron: z.string().trim().max(200).describe("Minute, hour, day, month and weekday."),
  timezone: z.string().max(100).default("UTC").describe("Of the cron, the windows and $today."),
  windows: z
    .array(z.strictObject({ from: day, to: day }))
    .min(1)
    .max(100)
    .optional()
    .describe("It fires only on these days, both ends included."),
  paused: z.boolean().default(false),
  source: sourceSchema.optional(),
  tables: z.record(z.string(), sourceSchema).optional(),
  params,
  tags,
  mapping,
  dataset,
  coverage,
  save: z.boolean().optional().describe("False keeps its runs from saving the ruleset's outputs."),
};

export const scheduleRequestSchema = z.strictObject(scheduleFieldSchemas).openapi("ScheduleRequest", {
  example: {
    ruleset: "admissions",
    cron: "30 2 * * *",
    timezone: "America/Chicago",
    source: { connection: "warehouse", table: "applicants" },
    windows: [{ from: "03-01", to: "05-31" }],
  },
});
