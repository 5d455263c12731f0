import { z } from "@hono/zod-openapi";
import { SHEET_MEDIA_TYPES } from "../../formats/sheets/sheet.ts";
import { createDownloadResponse, createResponseEndSignal } from "../../http/download.ts";
import { extras } from "../../output/selection.ts";
import { outputFormats, rowSelections } from "../../rules/output-plan.ts";
import { deleteOutput, fetchOutput } from "../../services/runs/download-output.ts";
import { type Api, defineRoute, queryFlag } from "../route.ts";

const path = "/v1/runs/{id}/output";
const tags = ["Runs"];
const params = z.object({ id: z.string() });
const file = { schema: { type: "string", format: "binary" } } as const;

const query = z
  .object({
    rows: z.enum(rowSelections).describe("By default all. A row is invalid when it fails a rule of severity error."),
    format: z.enum(outputFormats).describe("Defaults to csv, or to the format of the named output."),
    include: z
      .union([z.string(), z.array(z.string())])
      .transform((input) => [input].flat().flatMap((names) => names.split(",").map((name) => name.trim())))
      .pipe(z.array(z.enum(extras)))
      .describe(`Additional columns, separated by commas: ${extras.join(", ")}.`),
    fix: queryFlag.describe("Applies the rules' `fix`, with each original beside its column."),
    templates: queryFlag.describe("Formats columns with their `output_template`."),
    exact: queryFlag.describe(
      "CSV only: does not escape text that a spreadsheet would evaluate as a formula. It is the default for valid rows.",
    ),
    name: z.string().describe("One of the ruleset's `outputs`. It sets every option except `format` and `exact`."),
  })
  .partial();

export function registerOutputRoutes(api: Api): void {
  api.openapi(
    defineRoute("submit", {
      method: "get",
      path,
      operationId: "getRunOutput",
      tags,
      summary: "Download a run's rows, flagged",
      description: "Requires a run submitted with `output=true`, and the submitting key or the admin role.",
      request: { params, query },
      responses: {
        200: {
          description: "The input's rows in order, with `_status` and `_reasons`.",
          content: {
            "text/csv": file,
            "text/plain": file,
            [SHEET_MEDIA_TYPES.ndjson]: file,
            "application/vnd.apache.parquet": file,
            [SHEET_MEDIA_TYPES.xlsx]: file,
          },
        },
      },
    }),
    async (c) => {
      const { context, principal } = c.var;
      const responseEndSignal = createResponseEndSignal(c.env.outgoing);
      const output = await fetchOutput(
        context,
        principal,
        c.req.valid("param").id,
        c.req.valid("query"),
        responseEndSignal,
      );
      return createDownloadResponse(context, output.fileName, output.mediaType, output.bytes);
    },
  );

  api.openapi(
    defineRoute("submit", {
      method: "delete",
      path,
      operationId: "deleteRunOutput",
      tags,
      summary: "Delete the input that a run retained for its output",
      request: { params },
      responses: { 204: { description: "The input was deleted." } },
    }),
    async (c) => {
      await deleteOutput(c.var.context, c.var.principal, c.req.valid("param").id);
      return c.body(null, 204);
    },
  );
}
