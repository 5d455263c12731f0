// Writes openapi/openapi.json from the built routes, and the client's types from that. With --check, fails if either would change.
import { readFileSync, writeFileSync } from "node:fs";
import generateTypes from "openapi-typescript";
import { createApi } from "../dist/api/app.js";
import { buildOpenApiDocument } from "../dist/api/reference.js";

const document = `${JSON.stringify(buildOpenApiDocument(createApi()), null, 2)}\n`;
const files = {
  "openapi/openapi.json": document,
  "src/client/schema.ts": await generateTypes(JSON.parse(document), {
    commentHeader: "// Generated from openapi/openapi.json by: npm run openapi\n",
    // An interface is not assignable to an index signature, so a row is any object.
    transform: ({ format, title }) => (format === "binary" ? "Blob" : title === "Row" ? "object" : undefined),
  }),
};

for (const [name, text] of Object.entries(files)) {
  const path = new URL(`../${name}`, import.meta.url);
  if (!process.argv.includes("--check")) writeFileSync(path, text);
  else if (readFileSync(path, "utf8") !== text) {
    console.error(`${name} differs from the routes. Run: npm run openapi`);
    process.exitCode = 1;
  }
}
