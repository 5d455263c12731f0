import { Ajv2020 } from "ajv/dist/2020.js";

const formatJsonPointer = (...steps: string[]) =>
  steps.map((step) => encodeURIComponent(step.replaceAll("~", "~0").replaceAll("/", "~1"))).join("/");

/** Returns a function that throws when a response violates the OpenAPI document. */
export function createResponseValidator(document) {
  const ajv = new Ajv2020({ strict: false, validateFormats: false, allErrors: true }).addSchema(document, "api");
  const templates = Object.keys(document.paths)
    .sort((a, b) => a.split("{").length - b.split("{").length)
    .map((template) => ({ template, pattern: new RegExp(`^${template.replace(/\{\w+\}/g, "[^/]+")}$`) }));

  return (method: string, path: string, response: Response, body: unknown) => {
    const verb = method.toLowerCase();
    const { template } = templates.find((t) => t.pattern.test(path) && document.paths[t.template][verb]) ?? {};
    const createViolation = (detail: string) => new Error(`${method} ${path} returned ${response.status}, ${detail}`);
    if (!template) {
      if (path.startsWith("/v1/") && response.ok) throw createViolation("but is not in the OpenAPI document");
      return;
    }
    const { responses } = document.paths[template][verb];
    const status = [String(response.status), `${String(response.status)[0]}XX`].find((key) => responses[key]);
    if (!status) throw createViolation("which the OpenAPI document does not list");
    const { content } = responses[status];
    if (!content) return;
    const type = response.headers.get("content-type")?.split(";")[0] ?? "";
    if (!content[type]) throw createViolation(`as ${type}, which the OpenAPI document does not list`);
    if (!/[/+]json$/.test(type) || !content[type].schema) return;
    const validate = ajv.getSchema(
      `api#/${formatJsonPointer("paths", template, verb, "responses", status, "content", type)}/schema`,
    );
    if (!validate(body)) throw createViolation(`against its schema: ${ajv.errorsText(validate.errors)}`);
  };
}
