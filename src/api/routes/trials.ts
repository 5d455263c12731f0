// A trial compares a draft with the active version on real data. Its request has the same form as a run's.

import { z } from "@hono/zod-openapi";
import type { Context as HonoContext } from "hono";
import type { ApiEnv } from "../../http/environment.ts";
import { type Upload, withUpload } from "../../http/upload.ts";
import { AssayError } from "../../lib/errors.ts";
import { ruleStatuses } from "../../model/run-result.ts";
import { authorizeTrial, type Draft, tryDraft } from "../../services/trials/trial.ts";
import { runAnomalySchema } from "../anomaly-schemas.ts";
import { type Api, defineJsonResponse, defineRoute, slug } from "../route.ts";
import { parsePrefixedOptions, queryPrefixes, uploadQuery } from "../runs/options.ts";
import { type ReceivedRun, receiveEnvelope, receiveFiles } from "../runs/receive.ts";
import { runSummarySchema } from "../runs/schemas.ts";
import { decisionCountsSchema } from "./library.ts";
import { envelopeBody, fileBody } from "./runs.ts";

const kinds = ["lookup", "template", "ruleset"] as const;

const trialSideSchema = runSummarySchema
  .pick({ version: true, uses: true, verdict: true, rowCount: true, findingCount: true })
  .openapi("TrialSide");
const changes = z.object({
  appear: z.int(),
  disappear: z.int(),
  stay: z.int(),
  renewed: z.int().describe("Findings of both versions whose identity differs, so each would get a new id."),
});
const status = z.enum(ruleStatuses).nullable();
const finding = runAnomalySchema
  .omit({ id: true, ruleset: true, dataset: true, partition: true })
  .omit({ status: true, snoozedUntil: true, firstSeenAt: true, lastSeenAt: true })
  .openapi("Finding");

const trialSchema = z
  .object({
    ruleset: z.string(),
    active: z.union([trialSideSchema, z.null()]).describe("Null while the ruleset has only drafts."),
    draft: trialSideSchema,
    changes,
    decisions: decisionCountsSchema,
    rules: z.array(z.object({ id: z.string(), active: status, draft: status, ...changes.shape })),
    appearing: z.array(finding).describe("At most `limit` findings, as in `disappearing`."),
    disappearing: z.array(finding),
  })
  .openapi("Trial");

const sharedRouteConfig = {
  tags: ["Rulesets"],
  description:
    "Checks the data under the active version and under `version`, by default the latest, and stores nothing. " +
    "To try a draft of a dependency, add `lookup.ID=VERSION`, `template.ID=…` or `ruleset.ID=…`.",
  "x-query-prefixes": [...queryPrefixes, ...kinds.map((kind) => `${kind}.`)],
  responses: { 200: defineJsonResponse("What would change.", trialSchema) },
};
const trialQuery = uploadQuery.pick({ version: true, dataset: true, asOf: true, tags: true, limit: true });

function parseDraftParameters(queries: Record<string, string[] | undefined>): Draft[] {
  return Object.entries(queries).flatMap(([name, values]) => {
    const kind = kinds.find((candidate) => name.startsWith(`${candidate}.`));
    if (!kind) return [];
    if (!/^[1-9]\d{0,8}$/.test(String(values)))
      throw new AssayError("invalid_request", `${name} takes one version number.`);
    return { kind, id: name.slice(kind.length + 1), version: Number(values) };
  });
}

async function respondWithTrial(c: HonoContext<ApiEnv>, receive: (upload: Upload) => Promise<ReceivedRun>) {
  const { context, principal } = c.var;
  const drafts = parseDraftParameters(c.req.queries());
  const result = await withUpload(context, c.env.incoming, async (upload) => {
    const { request, limit } = await receive(upload);
    return tryDraft(context, principal, request, { drafts, limit, disconnectSignal: c.req.raw.signal });
  });
  return c.json(result, 200);
}

export function registerTrialRoutes(api: Api): void {
  api.openapi(
    defineRoute("author", {
      ...sharedRouteConfig,
      method: "post",
      path: "/v1/rulesets/{id}/trials",
      operationId: "tryOnFile",
      summary: "Try a draft on a file",
      request: {
        params: z.object({ id: slug }),
        query: trialQuery.extend(uploadQuery.pick({ format: true, charset: true }).shape),
        body: fileBody,
      },
    }),
    async (c) => {
      const { id } = c.req.valid("param");
      await authorizeTrial(c.var.context, c.var.principal, id);
      const options = { ...c.req.valid("query"), ...parsePrefixedOptions(c.req.queries()) };
      return respondWithTrial(c, (upload) => receiveFiles(upload, id, options));
    },
  );

  api.openapi(
    defineRoute("author", {
      ...sharedRouteConfig,
      method: "post",
      path: "/v1/trials",
      operationId: "createTrial",
      summary: "Try a draft on rows, or a source",
      request: { query: trialQuery, body: envelopeBody },
    }),
    (c) =>
      respondWithTrial(c, (upload) =>
        receiveEnvelope(upload, { ...c.req.valid("query"), ...parsePrefixedOptions(c.req.queries()) }),
      ),
  );
}
