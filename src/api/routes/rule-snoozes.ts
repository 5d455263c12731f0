import { z } from "@hono/zod-openapi";
import { createTimeSchema } from "../../model/anomaly-filter-schemas.ts";
import { endRuleSnooze, listRuleSnoozes, snoozeRule } from "../../services/anomalies/rule-snoozes.ts";
import { noteSchema } from "../anomaly-schemas.ts";
import {
  type Api,
  buildPageSchema,
  defineJsonBody,
  defineJsonResponse,
  defineRoute,
  slug,
  timestampSchema,
} from "../route.ts";

const tags = ["Anomalies"];
const path = "/v1/rulesets/{id}/snoozes/{rule}";
const params = z.object({ id: slug, rule: z.string() });

const requestSchema = z
  .strictObject({ until: createTimeSchema(), note: noteSchema.nullish() })
  .openapi("RuleSnoozeRequest", { example: { until: "2099-03-01", note: "Waiting for the vendor's patch." } });

const snoozeSchema = z
  .object({
    ruleset: z.string(),
    rule: z.string(),
    until: timestampSchema,
    note: z.string().nullable(),
    actor: z.string(),
    actorId: z.string(),
    createdAt: timestampSchema,
  })
  .openapi("RuleSnooze");

export function registerRuleSnoozeRoutes(api: Api): void {
  api.openapi(
    defineRoute("triage", {
      method: "put",
      path,
      operationId: "snoozeRule",
      tags,
      summary: "Snooze a rule's current and future anomalies",
      request: { params, body: defineJsonBody(requestSchema) },
      responses: { 200: defineJsonResponse("The snooze.", snoozeSchema) },
    }),
    async (c) => {
      const { id: ruleset, rule } = c.req.valid("param");
      return c.json(await snoozeRule(c.var.context, c.var.principal, { ruleset, rule }, c.req.valid("json")), 200);
    },
  );

  api.openapi(
    defineRoute("triage", {
      method: "delete",
      path,
      operationId: "endRuleSnooze",
      tags,
      summary: "End a rule's snooze early",
      request: { params },
      responses: { 204: { description: "The rule is not snoozed." } },
    }),
    async (c) => {
      const { id: ruleset, rule } = c.req.valid("param");
      await endRuleSnooze(c.var.context, c.var.principal, { ruleset, rule });
      return c.body(null, 204);
    },
  );

  api.openapi(
    defineRoute("read", {
      method: "get",
      path: "/v1/rulesets/{id}/snoozes",
      operationId: "listRuleSnoozes",
      tags,
      summary: "List the rules that are snoozed now",
      request: { params: z.object({ id: slug }) },
      responses: { 200: defineJsonResponse("All active snoozes, on one page.", buildPageSchema(snoozeSchema)) },
    }),
    async (c) => {
      const items = await listRuleSnoozes(c.var.context, c.var.principal, c.req.valid("param").id);
      return c.json({ items, nextCursor: null }, 200);
    },
  );
}
