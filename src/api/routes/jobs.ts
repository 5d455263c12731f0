import { z } from "@hono/zod-openapi";
import { streamSSE } from "hono/streaming";
import { toPublicError } from "../../services/public-error.ts";
import { cancelRun } from "../../services/runs/cancel.ts";
import { presentRun } from "../../services/runs/present.ts";
import { findProgress, watchRun } from "../../services/runs/progress.ts";
import { requireRun } from "../../services/runs/read.ts";
import { type Api, defineJsonResponse, defineRoute } from "../route.ts";
import { runSummarySchema } from "../runs/schemas.ts";

const tags = ["Runs"];
const params = z.object({ id: z.string() });
/** Progress is repeated at this interval, because proxies close idle connections. */
const KEEPALIVE_INTERVAL_MS = 15_000;

export function registerJobRoutes(api: Api): void {
  api.openapi(
    defineRoute("submit", {
      method: "post",
      path: "/v1/runs/{id}/cancel",
      operationId: "cancelRun",
      tags,
      summary: "Cancel a run",
      description: "No anomaly changes. Cancelling a run that another key submitted requires the author role.",
      request: { params },
      responses: { 200: defineJsonResponse("The cancelled run.", runSummarySchema) },
    }),
    async (c) => c.json(await cancelRun(c.var.context, c.var.principal, c.req.valid("param").id), 200),
  );

  api.openapi(
    defineRoute(["read", "submit"], {
      method: "get",
      path: "/v1/runs/{id}/events",
      operationId: "watchRun",
      tags,
      summary: "Stream a run's progress",
      request: { params },
      responses: {
        200: {
          description: "`progress` events, then `end` with the run. Reconnect if the stream closes without `end`.",
          content: { "text/event-stream": { schema: { type: "string" } } },
        },
      },
    }),
    async (c) => {
      const { context, principal } = c.var;
      const initialRun = await requireRun(context, principal, c.req.valid("param").id);
      const releaseSlot = context.runWatchers.acquireSlot();
      c.header("x-accel-buffering", "no");
      return streamSSE(c, async (stream) => {
        let lastEvent = { data: "", sentAt: 0 };
        try {
          for await (const run of watchRun(context, initialRun, c.req.raw.signal)) {
            if (run.finishedAt) return await stream.writeSSE({ event: "end", data: JSON.stringify(presentRun(run)) });
            const progress = await findProgress(context, run);
            const data = JSON.stringify({ status: run.status, ...progress });
            if (!progress || (data === lastEvent.data && performance.now() - lastEvent.sentAt < KEEPALIVE_INTERVAL_MS))
              continue;
            lastEvent = { data, sentAt: performance.now() };
            await stream.writeSSE({ event: "progress", data });
          }
        } catch (error) {
          const { code, message } = toPublicError(error);
          await stream.writeSSE({ event: "problem", data: JSON.stringify({ code, detail: message }) });
        } finally {
          releaseSlot();
        }
      });
    },
  );
}
