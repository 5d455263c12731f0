import { z } from "@hono/zod-openapi";
import { METRICS_TYPE, scrapeMetrics } from "../../services/metrics/scrape.ts";
import { type Api, defineRoute } from "../route.ts";

const example = '# TYPE assay_queue_depth gauge\nassay_queue_depth{status="queued"} 3\n';

export function registerMetricRoutes(api: Api): void {
  api.openapi(
    defineRoute("read", {
      method: "get",
      path: "/metrics",
      operationId: "getMetrics",
      tags: ["Health"],
      summary: "Metrics for Prometheus",
      description: "Requires a key that is not limited to specific rulesets or owners.",
      responses: {
        200: { description: "Prometheus's text format.", content: { "text/plain": { schema: z.string(), example } } },
      },
    }),
    async (c) => c.text(await scrapeMetrics(c.var.context, c.var.principal), 200, { "content-type": METRICS_TYPE }),
  );
}
