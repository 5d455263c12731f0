// The options of a run request, in a query string or a JSON body.
import { z } from "@hono/zod-openapi";
import { AssayError } from "../../lib/errors.ts";
import { labelSchemas, runOptionSchemas, sourceSchema } from "../../model/request-schemas.ts";
import { MAX_PAGE_SIZE } from "../../services/paging.ts";
import { queryFlag, slug } from "../route.ts";

export { sourceSchema };

const PARAM_PREFIX = "param.";
const MAPPING_PREFIX = "mapping.";
export const queryPrefixes = [PARAM_PREFIX, MAPPING_PREFIX];

const options = {
  dataset: runOptionSchemas.dataset,
  coverage: runOptionSchemas.coverage,
  asOf: z
    .union(
      [z.iso.date(), z.iso.datetime({ offset: true, local: true })],
      "must be a date such as 2026-03-02, or an ISO 8601 time",
    )
    .describe("Sets $today and $now."),
  version: z.coerce.number().pipe(z.int32().min(1)).describe("A ruleset version to use instead of the active one."),
  tags: runOptionSchemas.tags,
  include: z
    .union([z.literal("rows"), z.array(z.literal("rows")).min(1)], 'must be "rows"')
    .describe("Adds each row's verdict and reasons."),
  keepHours: z.coerce.number().int().min(1).describe("Hours to retain the output, up to ASSAY_OUTPUT_HOURS."),
  limit: z.coerce.number().int().min(1).max(MAX_PAGE_SIZE).describe("The size of the first page of findings."),
};

/** `flag` is the boolean schema, which differs between a query string and JSON. */
const buildFlagSchemas = <Flag extends z.ZodType>(flag: Flag) => ({
  track: flag.describe("False stores the run but opens no anomaly. It is the default for a draft."),
  dryRun: flag.describe("Returns the full result and stores nothing."),
  output: flag.describe("Retains the input, so that the flagged rows can be downloaded."),
  save: flag.describe("Saves the ruleset's outputs on their connections."),
});

export const runQuery = z.object({ ...options, ...buildFlagSchemas(queryFlag) }).partial();
export const uploadQuery = runQuery.extend(labelSchemas);

export const runHeaders = z.object({
  "idempotency-key": z.string().min(1).max(255).optional().describe("A retry with the same key returns the same run."),
  prefer: z.string().optional().describe("`respond-async` returns 202 immediately, `wait=N` after N seconds."),
});

const rowsSchema = z.array(z.record(z.string(), z.unknown()).openapi({ title: "Row" }));

export const deletedKeysSchema = rowsSchema.describe(
  'For a partial run, the keys of deleted rows, such as [{"id": 7}].',
);

/** `splitEnvelope` removes the arrays of rows before the body is validated against this schema. */
export const runRequestSchema = z
  .strictObject({
    ...options,
    ...buildFlagSchemas(z.boolean()),
    rows: rowsSchema,
    deletedKeys: deletedKeysSchema,
    source: sourceSchema,
    tables: z.record(z.string(), z.union([sourceSchema, rowsSchema], "must be a list of rows or a source")),
    params: runOptionSchemas.params,
    mapping: runOptionSchemas.mapping,
  })
  .partial()
  .extend({ ruleset: slug })
  .openapi("RunRequest", {
    example: { ruleset: "products", rows: [{ sku: "A-100", price: "12.50" }], include: "rows", dryRun: true },
  });

/** Parses `param.NAME`, which is repeated for a list, and `mapping.NAME`. */
export function parsePrefixedOptions(queries: Record<string, string[] | undefined>) {
  const listWithPrefix = (prefix: string) =>
    Object.entries(queries).flatMap(([name, values = []]) =>
      name.startsWith(prefix) ? [[name.slice(prefix.length), values] as const] : [],
    );
  const [params, mapping] = [listWithPrefix(PARAM_PREFIX), listWithPrefix(MAPPING_PREFIX)];
  const duplicate = mapping.find(([, values]) => values.length > 1);
  if (duplicate) throw new AssayError("invalid_request", `The query has ${MAPPING_PREFIX}${duplicate[0]} twice.`);
  return {
    ...(params.length > 0 && {
      params: Object.fromEntries(params.map(([name, values]) => [name, values.length > 1 ? values : String(values)])),
    }),
    ...(mapping.length > 0 && { mapping: Object.fromEntries(mapping.map(([name, values]) => [name, String(values)])) }),
  };
}

export const uploadRequestSchema = z
  .strictObject({ ...runRequestSchema.omit({ rows: true, source: true }).shape, ...labelSchemas })
  .openapi("UploadRequest", { example: { ruleset: "products", coverage: "full" } });
