import { createRoute, z } from "@hono/zod-openapi";
import { PROBLEM_TYPE, problemSchema } from "../../http/problem.ts";
import { checkReady } from "../../services/health.ts";
import { type Api, defineJsonResponse } from "../route.ts";

const healthy = { status: "ok" } as const;
const healthSchema = z.object({ status: z.literal("ok") }).openapi("Health", { example: healthy });

export function registerHealthRoutes(api: Api): void {
  api.openapi(
    createRoute({
      method: "get",
      path: "/healthz",
      operationId: "getHealth",
      tags: ["Health"],
      summary: "Check that the process is alive",
      responses: { 200: defineJsonResponse("The process is alive.", healthSchema) },
    }),
    (c) => c.json(healthy, 200),
  );

  api.openapi(
    createRoute({
      method: "get",
      path: "/readyz",
      operationId: "getReadiness",
      tags: ["Health"],
      summary: "Check that the service can accept requests",
      responses: {
        200: defineJsonResponse("The store is reachable.", healthSchema),
        503: { description: "The store is unreachable.", content: { [PROBLEM_TYPE]: { schema: problemSchema } } },
      },
    }),
    async (c) => {
      await checkReady(c.var.context);
      return c.json(healthy, 200);
    },
  );
}
