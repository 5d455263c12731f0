// The response schemas of causes.
import { z } from "@hono/zod-openapi";
import { MIN_FAILING_ROWS } from "../model/causes.ts";

const cellsSchema = z.record(z.string(), z.string().nullable());

export const causeSchema = z
  .object({
    segment: cellsSchema.describe("One or two columns, each with a value. Null is a missing value."),
    failingRatio: z.number().describe("The fraction of the rule's failing rows that are in the segment."),
    passingRatio: z.number().describe("The fraction of its passing rows that are in the segment."),
  })
  .openapi("Cause", { example: { segment: { register: "7" }, failingRatio: 0.98, passingRatio: 0.04 } });

const commonValuesSchema = z
  .object({
    values: cellsSchema,
    count: z.int(),
    sampleSize: z.int().describe("The number of failing rows that were examined."),
  })
  .openapi("CommonValues");

export const causeReportShape = {
  causes: z
    .array(causeSchema)
    .optional()
    .describe(`Set from ${MIN_FAILING_ROWS} failing rows, best first. It is empty for scattered failures.`),
  commonValue: commonValuesSchema.optional(),
  commonCorrection: commonValuesSchema.optional(),
};
