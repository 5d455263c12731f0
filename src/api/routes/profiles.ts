import { z } from "@hono/zod-openapi";
import { draftRuleKinds } from "../../engine/profile-job.ts";
import { isObject, parseJsonWithStringNumbers } from "../../formats/json/values.ts";
import { createValidationError } from "../../http/problem.ts";
import { type ReceivedInput, type Upload, withUpload } from "../../http/upload.ts";
import { AssayError } from "../../lib/errors.ts";
import { toSubmittedSource } from "../../model/run-request.ts";
import { columnTypes } from "../../rules/value-type.ts";
import { createProfile, type ProfileRequest } from "../../services/profiles.ts";
import { type Api, defineJsonResponse, defineRoute, queryFlag, slug } from "../route.ts";
import { sourceSchema, uploadQuery } from "../runs/options.ts";

const count = z.int();
const names = z.array(z.string());
const rows = z.array(z.int()).describe("The first ten row numbers, starting at 1.");
const buildRangeSchema = <Bound extends z.ZodType>(end: Bound) => z.object({ min: end, max: end }).nullable();

const columnSchema = z.object({
  name: z.string(),
  type: z.enum(columnTypes),
  format: z.string().nullable().describe("The date format, if the column needs one."),
  namedFormat: z.string().nullable(),
  sensitive: z.string().nullable().describe("The reason why values are hidden."),
  missing: count,
  missingShare: z.number(),
  missingWords: names,
  misfits: count.describe("Cells that are not of the type or named format."),
  distinct: count,
  range: buildRangeSchema(z.string()),
  length: buildRangeSchema(count),
  common: z.array(z.object({ value: z.string(), count })),
  shapes: z.array(z.object({ shape: z.string(), share: z.number() })),
  sampled: z.boolean().describe("Whether the type and shapes are based on a sample."),
  doubt: z.string().nullable().describe("An alternative interpretation that fits equally well."),
  named: z.boolean().describe("False if the header has no distinct name for the column."),
});

const duplicateSchema = z.object({ values: z.record(z.string(), z.string().nullable()), count, rows });

const draftRuleSchema = z.object({
  id: z.string(),
  kind: z.enum(draftRuleKinds),
  columns: names.describe("For determines, the determinant and then the dependent column."),
  value: z.union([z.string(), names]).nullable().describe("The type, named format, pattern, list or bound."),
  checked: count.describe("The number of rows that the rule evaluates."),
  exceptions: count,
  support: z.number().describe("The share of the checked rows that are not exceptions."),
});

const profileSchema = z
  .object({
    rowCount: count,
    unreadableRows: count,
    decimal: z.string(),
    thousands: z.string().nullable(),
    columns: z.array(columnSchema),
    keys: z.array(names).describe("The minimal unique column sets, smallest first."),
    nearKeys: z.array(z.object({ columns: names, surplusRows: count, duplicates: z.array(duplicateSchema) })),
    dependencies: z.array(z.object({ from: z.string(), to: z.string(), exceptions: count, rows })),
    limits: z
      .array(z.object({ search: z.enum(["keys", "nearKeys", "dependencies"]), message: z.string() }))
      .describe("Searches that stopped at a limit. All other lists are complete."),
    rules: z.array(draftRuleSchema).describe("The rules of the draft, with their support in the profiled rows."),
    notes: names,
    draft: z.string().describe("A commented ruleset, in YAML."),
  })
  .openapi("Profile");

const ruleset = slug.optional().describe("Supplies the input options and the sensitive columns.");
const query = uploadQuery.pick({ format: true, charset: true }).extend({
  ruleset,
  header: queryFlag.optional().describe("False: the columns are named column 1, column 2 and so on."),
  delimiter: z.string().min(1).max(4).optional(),
  sheet: z.string().optional(),
});
const sourceRequest = z.strictObject({ source: sourceSchema, ruleset }).openapi("ProfileRequest");

/** Returns undefined unless `body` is JSON with a `source` object. Any other JSON is data to profile. */
function parseSourceRequest(body: ReceivedInput): z.output<typeof sourceRequest> | undefined {
  if (body.kind !== "bytes" || body.fileName) return undefined;
  const json = parseJsonWithStringNumbers(Buffer.from(body.bytes).toString());
  if (!isObject(json) || !isObject(json.source)) return undefined;
  const parsed = sourceRequest.safeParse(json);
  if (!parsed.success) throw createValidationError(parsed.error, "body");
  return parsed.data;
}

async function receiveProfileRequest(
  upload: Upload,
  { format, charset, ...options }: z.output<typeof query>,
): Promise<ProfileRequest> {
  const { data, ...others } = await upload.parts();
  if (!data || Object.keys(others).length > 0) {
    throw new AssayError("invalid_request", 'A multipart body has one part here, named "data".');
  }
  const sourceBody = format ? undefined : parseSourceRequest(data);
  if (!sourceBody) return { ...options, data: { ...data, format, charset } };
  return {
    ...options,
    ruleset: sourceBody.ruleset ?? options.ruleset,
    data: toSubmittedSource({ charset, ...sourceBody.source }),
  };
}

export function registerProfileRoutes(api: Api): void {
  const file = { type: "string", format: "binary" } as const;
  api.openAPIRegistry.register("ProfileRequest", sourceRequest);
  api.openapi(
    defineRoute("author", {
      method: "post",
      path: "/v1/profiles",
      operationId: "createProfile",
      tags: ["Library"],
      summary: "Profile a file or a source, and draft a ruleset",
      description: "The body is the file itself, multipart with a part `data`, or JSON that names a `source`.",
      request: {
        query,
        body: {
          required: true,
          content: {
            "text/csv": { schema: { type: "string" }, example: "sku,price\nA-100,12.50\nA-101,3\n" },
            "application/octet-stream": { schema: file },
            "multipart/form-data": { schema: { type: "object", required: ["data"], properties: { data: file } } },
            "application/json": { schema: { $ref: "#/components/schemas/ProfileRequest" } },
          },
        },
      },
      responses: { 200: defineJsonResponse("The profile. Nothing is stored.", profileSchema) },
    }),
    async (c) => {
      const { context, principal } = c.var;
      const profile = await withUpload(context, c.env.incoming, async (upload) =>
        createProfile(context, principal, {
          ...(await receiveProfileRequest(upload, c.req.valid("query"))),
          signal: c.req.raw.signal,
        }),
      );
      return c.json(profile, 200);
    },
  );
}
