// The operations of the OpenAPI document, for tests that must try every route.
import { createApi } from "../../src/api/app.ts";
import { buildOpenApiDocument } from "../../src/api/reference.ts";

export const api = createApi();
const document = buildOpenApiDocument(api);

export const operations = Object.entries(document.paths)
  .flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ ...operation, path, method: method.toUpperCase() })),
  )
  .filter(({ path }) => path.startsWith("/v1/"));

function getExampleBody({ requestBody }) {
  const [media] = Object.values(requestBody?.content ?? {});
  const schema = media?.schema?.$ref ? document.components.schemas[media.schema.$ref.split("/").at(-1)] : media?.schema;
  return media && (media.example ?? schema?.example ?? schema?.examples?.[0] ?? {});
}

/** Builds the operation's path and example body, with `id` as every resource id. */
export function buildExampleRequest(operation, id: string) {
  const path: string = operation.path.replace(/\{(\w+)\}/g, (_match, name) =>
    name === "version" || name === "n" ? "1" : id,
  );
  const example = getExampleBody(operation);
  const targetedBody = example?.constructor === Object && {
    ...example,
    ...("ruleset" in example && { ruleset: id }),
    ...("filter" in example && { filter: { ruleset: [id] } }),
    ...("until" in example && { until: new Date(Date.now() + 86_400_000).toISOString() }),
  };
  return { path, body: targetedBody || example };
}

/** Lists the empty query string and, for a download, one for each format. */
export function listQueryStrings(operation): string[] {
  const formats = operation.parameters?.find(({ name }) => name === "format")?.schema.enum ?? [];
  return ["", ...(operation.method === "GET" ? formats.map((format) => `?format=${format}`) : [])];
}
