import { z } from "@hono/zod-openapi";
import { PROBLEM_TYPE, problemSchema } from "../../http/problem.ts";
import { anomalyFilter, createTimeSchema } from "../../model/anomaly-filter-schemas.ts";
import { type TriageRequest, triageAnomaly, triageMatchingAnomalies } from "../../services/anomalies/triage.ts";
import { anomalyWithEventsSchema, noteSchema } from "../anomaly-schemas.ts";
import { type Api, defineJsonBody, defineJsonResponse, defineRoute, slug } from "../route.ts";

const tags = ["Anomalies"];

const triageActions = {
  acknowledge: { summary: "Acknowledge", fields: {}, example: { note: "Asked the registrar." } },
  snooze: {
    summary: "Snooze",
    fields: { until: createTimeSchema().describe("A time in the future. A date means its start, in UTC.") },
    example: { until: "2099-03-01T09:00:00Z", note: "Waiting for the transcript." },
  },
  accept: { summary: "Accept", fields: {}, example: { note: "She really is 103." } },
  assign: { summary: "Assign", fields: { owner: slug }, example: { owner: "registrar" } },
  comment: {
    summary: "Comment on",
    fields: { note: noteSchema },
    example: { note: "It came in with the March import." },
  },
  undo: { summary: "Undo the caller's last action on", fields: {}, example: {} },
} satisfies Record<TriageRequest["verb"], object>;

const filterSchema = z
  .strictObject(anomalyFilter)
  .refine(({ below: _below, ...filter }) => Object.keys(filter).length > 0, "must name something to match")
  .openapi("AnomalyFilter");

const resultSchema = z
  .object({
    matched: z.number(),
    changed: z.number(),
    unchanged: z.number().describe("Anomalies that were already in that state, or had nothing to undo."),
    resolved: z.number().describe("Anomalies that were skipped because they are resolved."),
    conflicts: z.number().describe("Anomalies that were skipped because they changed after unchangedSince."),
  })
  .openapi("ActResult");

const expectedRevision = z
  .int()
  .min(1)
  .optional()
  .describe("The revision that the client last read. If it is stale, the response is 409.");
const unchangedSince = createTimeSchema()
  .optional()
  .describe("A list's listedAt. Anomalies that opened or changed later are skipped.");

const triagedAnomalySchema = anomalyWithEventsSchema.extend({
  detail: z.string().optional().describe("If the action changed nothing, the reason."),
});

const conflictResponse = {
  description: "expectedRevision is stale, the anomaly is resolved, or there is nothing to undo.",
  content: { [PROBLEM_TYPE]: { schema: problemSchema.extend({ anomaly: anomalyWithEventsSchema }) } },
};

export function registerTriageRoutes(api: Api): void {
  for (const [verb, { summary, fields, example }] of Object.entries(triageActions)) {
    const body = z.strictObject({ note: noteSchema.nullish(), ...fields });
    api.openapi(
      defineRoute("triage", {
        method: "post",
        path: `/v1/anomalies/{id}/${verb}`,
        operationId: `${verb}Anomaly`,
        tags,
        summary: `${summary} an anomaly`,
        description: "Idempotent. On a resolved anomaly, every action except comment returns 409.",
        request: {
          params: z.object({ id: z.string() }),
          body: defineJsonBody(body.extend({ expectedRevision }).openapi({ example }), Object.keys(fields).length > 0),
        },
        responses: { 200: defineJsonResponse("The updated anomaly.", triagedAnomalySchema), 409: conflictResponse },
      }),
      async (c) => {
        const { expectedRevision: revision, ...fields } = c.req.valid("json");
        const request = { ...fields, verb } as TriageRequest;
        return c.json(
          await triageAnomaly(c.var.context, c.var.principal, c.req.valid("param").id, request, revision),
          200,
        );
      },
    );

    const filter = { ruleset: ["students"], status: ["open" as const] };
    api.openapi(
      defineRoute("triage", {
        method: "post",
        path: `/v1/anomalies/${verb}`,
        operationId: `${verb}Anomalies`,
        tags,
        summary: `${summary} all anomalies that match a filter`,
        request: {
          body: defineJsonBody(
            body.extend({ filter: filterSchema, unchangedSince }).openapi({ example: { ...example, filter } }),
          ),
        },
        responses: { 200: defineJsonResponse("The number of anomalies with each outcome.", resultSchema) },
      }),
      async (c) => {
        const { filter, unchangedSince: since, ...fields } = c.req.valid("json");
        const request = { ...fields, verb } as TriageRequest;
        const { context, principal } = c.var;
        const { conflictIds: _ids, ...result } = await triageMatchingAnomalies(context, principal, filter, request, {
          unchangedSince: since,
        });
        return c.json(result, 200);
      },
    );
  }
}
