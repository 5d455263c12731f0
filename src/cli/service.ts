import { readConfig } from "../config.ts";
import { AssayError } from "../lib/errors.ts";
import { formatCount } from "../lib/format.ts";
import type { Config } from "../model/config.ts";
import { serve } from "../serve.ts";
import { backUp, moveToPostgres, type RowCounts, restore } from "../services/backup.ts";
import { print } from "./text.ts";

/** Adds a hint to an `unavailable` error, because a wrong DATABASE_URL is more likely than a busy store. */
async function withConfig<Result>(work: (config: Config) => Promise<Result>, overrides = {}): Promise<Result> {
  const config = readConfig({ ...process.env, ...overrides });
  return work(config).catch((error) => {
    if (!(error instanceof AssayError && error.code === "unavailable" && config.DATABASE_URL)) throw error;
    throw new AssayError(error.code, `${error.message} If it lasts, check DATABASE_URL.`);
  });
}

export function runService({ port, host }: { port?: string; host?: string }, role?: "worker"): Promise<void> {
  // Restores Node's default handler, so that a crash of the service prints its stack trace.
  process.removeAllListeners("uncaughtException");
  return withConfig(serve, {
    ...(port && { PORT: port }),
    ...(host && { HOST: host }),
    ...(role && { ASSAY_ROLE: role }),
  });
}

function formatRowCounts(counts: RowCounts): string {
  const rows = Object.values(counts).reduce((sum, count) => sum + count, 0);
  return `${formatCount(rows, "row")} of ${formatCount(Object.keys(counts).length, "table")}`;
}

export async function runBackupCommand(file: string): Promise<void> {
  const counts = await withConfig((config) => backUp(config, file));
  await print(`Wrote ${formatRowCounts(counts)} to ${file}. It holds the secret, so guard it like the store.\n`);
}

export async function runRestoreCommand(file: string): Promise<void> {
  await print(`Restored ${formatRowCounts(await withConfig((config) => restore(config, file)))}.\n`);
}

export async function runMoveCommand(): Promise<void> {
  const counts = await withConfig(moveToPostgres);
  await print(`Copied ${formatRowCounts(counts)} to PostgreSQL. Start the service with the same settings to use it.\n`);
}
