import { resolve } from "node:path";
import { z } from "zod";
import { URL_SCHEMES } from "./connectors/registry.ts";
import { AssayError } from "./lib/errors.ts";
import { type Config, createUrlSchema, environmentSchema } from "./model/config.ts";

const CONNECTION_PREFIX = "ASSAY_CONNECTION_";

const connectionUrl = createUrlSchema(...URL_SCHEMES);

/** An empty variable counts as unset. The error names each invalid variable, but never its value. */
export function readConfig(environment: Record<string, string | undefined>): Config {
  const variables = Object.entries(environment).filter(([, value]) => value);
  const connectionVariables = variables.filter(([name]) => name.startsWith(CONNECTION_PREFIX));
  const settings = environmentSchema.safeParse(Object.fromEntries(variables));
  const urls = z.record(z.string(), connectionUrl).safeParse(Object.fromEntries(connectionVariables));
  if (!settings.success || !urls.success) {
    const issues = [settings, urls].flatMap(({ error }) => error?.issues ?? []);
    const messages = issues.map(({ path, message }) => `${path.join("")} ${message}`);
    throw new AssayError("invalid_request", `${messages.join("; ")}.`);
  }
  const connections = Object.fromEntries(
    Object.entries(urls.data).map(([name, value]) => [name.slice(CONNECTION_PREFIX.length).toLowerCase(), value]),
  );
  return { ...settings.data, ASSAY_DATA_DIR: resolve(settings.data.ASSAY_DATA_DIR), connections };
}
