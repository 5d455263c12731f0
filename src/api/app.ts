import { randomUUID } from "node:crypto";
import { OpenAPIHono } from "@hono/zod-openapi";
import type { MiddlewareHandler } from "hono";
import { HTTPException } from "hono/http-exception";
import { prettyJSON } from "hono/pretty-json";
import { routePath } from "hono/route";
import type { ApiEnv, SlackReceiver } from "../http/environment.ts";
import { createProblemResponse, createValidationError } from "../http/problem.ts";
import { AssayError } from "../lib/errors.ts";
import type { Context } from "../services/context.ts";
import { authenticate } from "../services/keys.ts";
import { toPublicError } from "../services/public-error.ts";
import { registerReferenceRoutes } from "./reference.ts";
import type { Api } from "./route.ts";
import { routeRegistrars } from "./routes.ts";

const LOCATION_BY_TARGET: Record<string, string> = { json: "body", param: "path" };

/** Logs the route instead of the URL, because a query string can contain a row's key. */
function trackRequest(context: Context, receiveSlackRequest: SlackReceiver): MiddlewareHandler<ApiEnv> {
  return async (c, next) => {
    const startedAt = performance.now();
    const clientRequestId = c.req.header("x-request-id");
    const requestId = clientRequestId && /^[\w.-]{1,128}$/.test(clientRequestId) ? clientRequestId : randomUUID();
    c.set("context", context);
    c.set("receiveSlackRequest", receiveSlackRequest);
    c.set("requestId", requestId);
    c.env.outgoing.setHeader("x-request-id", requestId);
    await next();
    const principal: { id: string } | undefined = c.get("principal");
    const ms = Math.round(performance.now() - startedAt);
    const entry = { requestId, method: c.req.method, route: routePath(c, -1), status: c.res.status, ms };
    context.log[principal || entry.status >= 400 ? "info" : "debug"]({ ...entry, key: principal?.id }, "request");
  };
}

const requireKey: MiddlewareHandler<ApiEnv> = async (c, next) => {
  const token = /^Bearer +(\S+)$/i.exec(c.req.header("authorization") ?? "")?.[1];
  if (!token) throw new AssayError("unauthenticated", "Send a key in the header Authorization: Bearer <key>.");
  const principal = await authenticate(c.get("context"), token);
  c.set("principal", principal);
  c.var.context.rateLimiter.consumeToken(principal);
  await next();
};

/** Registers the routes without a service context, which is enough to generate the OpenAPI document. */
export function createApi(...middleware: MiddlewareHandler<ApiEnv>[]): Api {
  const api: Api = new OpenAPIHono({
    defaultHook(result) {
      if (!result.success)
        throw createValidationError(result.error, LOCATION_BY_TARGET[result.target] ?? result.target);
    },
  });
  for (const handler of middleware) api.use(handler);
  api.use("/v1/*", prettyJSON(), requireKey);
  api.use("/metrics", requireKey);
  for (const register of [...routeRegistrars, registerReferenceRoutes]) register(api);
  return api;
}

export function createApp(context: Context, receiveSlackRequest: SlackReceiver): Api {
  const app = createApi(trackRequest(context, receiveSlackRequest));
  app.notFound((c) => {
    const error = new AssayError(
      "not_found",
      `There is no ${c.req.method} ${c.req.path}. The calls are listed at /docs.`,
    );
    return createProblemResponse(error, c.get("requestId"));
  });
  app.onError((error, c) => {
    const isMalformed = error instanceof HTTPException && error.status < 500;
    const publicError = isMalformed ? new AssayError("invalid_request", error.message) : toPublicError(error);
    const requestId = c.get("requestId");
    if (publicError.code === "internal") context.log.error({ requestId, err: publicError.cause }, "request failed");
    else if (publicError.code === "unavailable") context.log.warn({ requestId }, publicError.message);
    return createProblemResponse(publicError, requestId);
  });
  return app;
}
