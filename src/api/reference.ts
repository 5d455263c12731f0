// Serves the OpenAPI document, and a Swagger UI page that makes no external requests.
import { readFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { packagePath } from "../lib/paths.ts";
import type { Api } from "./route.ts";
import { registerWebhookSchemas } from "./webhook-schemas.ts";

const assets = { "swagger-ui.css": "text/css", "swagger-ui-bundle.js": "text/javascript" };

const page = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Assay API</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="docs/swagger-ui.css">
<div id="reference"></div>
<script src="docs/swagger-ui-bundle.js"></script>
<script>SwaggerUIBundle({ url: "openapi.json", dom_id: "#reference", validatorUrl: null });</script>
</html>`;

export function buildOpenApiDocument(api: Api): ReturnType<Api["getOpenAPI31Document"]> {
  const { version, description } = JSON.parse(readFileSync(packagePath("package.json"), "utf8"));
  return api.getOpenAPI31Document({ openapi: "3.1.0", info: { title: "Assay", version, description } });
}

export function registerReferenceRoutes(api: Api): void {
  api.openAPIRegistry.registerComponent("securitySchemes", "key", { type: "http", scheme: "bearer" });
  registerWebhookSchemas(api);
  let document: string | undefined;
  api.get("/openapi.json", (c) => {
    document ??= JSON.stringify(buildOpenApiDocument(api));
    return c.body(document, 200, { "content-type": "application/json" });
  });
  api.get("/docs", (c) => c.html(page));
  // The page's relative links need the path without its slash.
  api.get("/docs/", (c) => c.redirect("../docs", 308));
  for (const [name, type] of Object.entries(assets)) {
    api.get(`/docs/${name}`, async (c) => {
      const content = await readFile(createRequire(import.meta.url).resolve(`swagger-ui-dist/${name}`));
      return c.body(content, 200, { "content-type": `${type}; charset=utf-8`, "cache-control": "max-age=3600" });
    });
  }
}
