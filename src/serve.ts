// Runs the service as a process: prints the start-up banner and handles shutdown signals.

import { type Service, startService } from "./app.ts";
import { packagePath } from "./lib/paths.ts";
import type { Config } from "./model/config.ts";
import { systemPrincipal } from "./services/access.ts";
import { listVersions } from "./services/library/read.ts";

const quoteShellArgument = (word: string) => (/^[\w@./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** Returns a curl command that checks the payroll example, unless that ruleset was modified or removed. */
async function buildExampleCommand({ url, firstKey, context }: Service): Promise<string | undefined> {
  const versions = await listVersions(context, systemPrincipal, { kind: "ruleset", id: "payroll" }, { limit: 1 }).catch(
    () => undefined,
  );
  if (versions?.items[0]?.createdBy !== systemPrincipal.name) return undefined;
  const file = packagePath("rules/payroll/data.txt");
  const authorization = `"Authorization: Bearer ${firstKey ?? "$ASSAY_ADMIN_KEY"}"`;
  return `curl -s -H ${authorization} --data-binary ${quoteShellArgument(`@${file}`)} "${url}/v1/rulesets/payroll/runs?pretty"`;
}

/** Serves until SIGINT or SIGTERM. */
export async function serve(config: Config): Promise<void> {
  const service = await startService(config);
  const { log } = service.context;
  // The handlers are never removed, because npm forwards Ctrl-C and so SIGINT can arrive twice.
  const shutdownSignal = new Promise((resolve) => process.on("SIGINT", resolve).on("SIGTERM", resolve));

  const isWorker = config.ASSAY_ROLE === "worker";
  const usageLine = isWorker
    ? "It is a worker, and answers only probes and metrics."
    : `API reference: ${service.url}/docs`;
  const lines = [`Assay is listening on ${service.url}`, usageLine];
  if (service.firstKey) lines.push("", `Admin key, shown only this once: ${service.firstKey}`);
  const command = !isWorker && (await buildExampleCommand(service));
  if (command) lines.push("", "See the anomalies in the example payroll file:", "", `  ${command}`);
  console.log(`${lines.join("\n")}\n`);

  log.info({ signal: await shutdownSignal }, "stopping");
  await service.close();
}
