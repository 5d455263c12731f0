import { createRoute } from "@hono/zod-openapi";
import { bodyLimit } from "hono/body-limit";
import { PROBLEM_TYPE, problemSchema } from "../../http/problem.ts";
import { AssayError } from "../../lib/errors.ts";
import type { Api } from "../route.ts";

const MAX_BYTES = 1024 * 1024;

const limit = bodyLimit({
  maxSize: MAX_BYTES,
  onError() {
    throw new AssayError("too_large", `A request from Slack is at most ${MAX_BYTES} bytes.`);
  },
});

export function registerSlackRoutes(api: Api): void {
  api.openapi(
    createRoute({
      method: "post",
      path: "/slack/events",
      operationId: "receiveFromSlack",
      tags: ["Notices"],
      summary: "Receive a request from Slack",
      description: "Events, interactions and commands. It is authenticated by Slack's signature instead of a key.",
      middleware: limit,
      responses: {
        200: { description: "Accepted. The body is JSON or empty, depending on the payload." },
        "4XX": { description: "A client error.", content: { [PROBLEM_TYPE]: { schema: problemSchema } } },
      },
    }),
    async (c) => {
      const response = await c.var.receiveSlackRequest({
        body: await c.req.text(),
        signature: c.req.header("x-slack-signature"),
        timestamp: c.req.header("x-slack-request-timestamp"),
      });
      return response ? c.json(response, 200) : c.body(null, 200);
    },
  );
}
