// Helpers and shared schemas for defining routes.
import { createRoute, type OpenAPIHono, type RouteConfig, z } from "@hono/zod-openapi";
import type { HonoRequest, MiddlewareHandler } from "hono";
import type { ApiEnv } from "../http/environment.ts";
import { PROBLEM_TYPE, problemSchema } from "../http/problem.ts";
import { readBodyText } from "../http/upload.ts";
import { AssayError } from "../lib/errors.ts";
import { didYouMean } from "../lib/nearest-match.ts";
import { authorize, type Role } from "../services/access.ts";
import { DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE } from "../services/paging.ts";

export type Api = OpenAPIHono<ApiEnv>;

const MAX_JSON_MEGABYTES = 1;

function rejectUnknownQueryParameters(request: HonoRequest, knownNames: string[], prefixes: string[]): void {
  for (const name of Object.keys(request.queries())) {
    if (name === "pretty" || knownNames.includes(name) || prefixes.some((prefix) => name.startsWith(prefix))) continue;
    const hint = didYouMean(name, knownNames) || ` This call takes ${knownNames.join(", ") || "none"}.`;
    throw new AssayError("invalid_request", `There is no query parameter "${name}".${hint}`);
  }
}

/** Parses any body as JSON. The validator would otherwise ignore other content types, such as that of `curl -d`. */
const readAsJson: MiddlewareHandler<ApiEnv> = async (c, next) => {
  const text = await readBodyText(c.env.incoming, MAX_JSON_MEGABYTES);
  if (text === "") c.req.raw.headers.delete("content-type");
  else c.req.raw.headers.set("content-type", "application/json");
  Object.assign(c.req.bodyCache, { text: Promise.resolve(text) });
  await next();
};

/**
 * Defines a `/v1` route that requires one of `allowedRoles`. It rejects unknown query parameters, except those that
 * start with one of `x-query-prefixes`. A body with a plain OpenAPI schema, not a zod one, is read by the handler.
 */
export function defineRoute<Path extends string, Config extends Omit<RouteConfig, "path"> & { path: Path }>(
  allowedRoles: Role | Role[],
  config: Config,
) {
  const knownNames = Object.keys((config.request?.query as z.ZodObject | undefined)?.shape ?? {});
  const prefixes = (config["x-query-prefixes"] ?? []) as string[];
  const jsonContent = config.request?.body?.content["application/json"];
  const hasJsonBody = jsonContent && "schema" in jsonContent && jsonContent.schema instanceof z.ZodType;
  const guard: MiddlewareHandler<ApiEnv> = (c, next) => {
    authorize(c.var.principal, allowedRoles);
    rejectUnknownQueryParameters(c.req, knownNames, prefixes);
    return hasJsonBody ? readAsJson(c, next) : next();
  };
  const errorResponse = { description: "An error.", content: { [PROBLEM_TYPE]: { schema: problemSchema } } };
  const guarded = {
    ...config,
    "x-roles": [allowedRoles].flat(),
    security: [{ key: [] }],
    middleware: guard,
    responses: { ...config.responses, "4XX": errorResponse, "5XX": errorResponse },
  };
  // The type omits the added keys, so that a handler is checked only against its own responses.
  return createRoute<Path, Config>(guarded as never);
}

export function defineJsonResponse<Schema extends z.ZodType>(description: string, schema: Schema) {
  return { description, content: { "application/json": { schema } } };
}

export function defineJsonBody<Schema extends z.ZodType>(schema: Schema, required = true) {
  return { required, content: { "application/json": { schema } } };
}

export function buildPageSchema<Item extends z.ZodType>(item: Item) {
  return z.object({ items: z.array(item), nextCursor: z.string().nullable() });
}

/** The pagination parameters. A list route extends them with its filters. */
export const pageQuery = z.object({
  limit: z.coerce.number().int().min(1).max(MAX_PAGE_SIZE).default(DEFAULT_PAGE_SIZE),
  cursor: z.string().optional().describe("The nextCursor of the previous page."),
});

/** A Date in a response. */
export const timestampSchema = z.iso.datetime();

/** `?name` alone means true. */
export const queryFlag = z.enum(["true", "false", ""], "must be true or false").transform((text) => text !== "false");

export { slug } from "../model/request-schemas.ts";
