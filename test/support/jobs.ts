import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { vi } from "vitest";
import { buildPricesCsv } from "./service/samples.ts";

export const ASYNC = { prefer: "respond-async" };

/** This file exceeds the in-memory limit. Six of its rows fail. */
export const LARGE_FILE = buildPricesCsv(69_000, (row) => row % 10_000 === 0);

/** Its one rule takes hours on `LARGE_FILE`. */
export const SLOW_RULESET = `
rules:
  - id: pairs
    sql: SELECT a.sku FROM data a, data b, data c WHERE length(a.sku || b.sku || c.sku) = 1
`;

export const waitUntil = <T>(check: () => T | Promise<T>) => vi.waitFor(check, { timeout: 20_000, interval: 50 });

export function waitForRun(client, id: string, predicate: (run) => unknown) {
  return waitUntil(async () => {
    const run = await client.get(`/v1/runs/${id}`);
    if (!predicate(run)) throw new Error(`The run is ${run.status}: ${JSON.stringify(run.progress ?? run.error)}`);
    return run;
  });
}

export const waitForRunEnd = (client, id: string) => waitForRun(client, id, (run) => run.finishedAt);

/** Lists the jobs, uploads and temporary files that a service has not deleted. */
export async function listLeftovers({ context }) {
  const listDirectory = (directory: string) => readdir(directory).catch(() => []);
  return [
    ...(await context.store.raw("select run_id as id from jobs")),
    ...(await listDirectory(join(context.config.ASSAY_DATA_DIR, "uploads"))),
    ...(await listDirectory(context.scratchDirectory)),
  ];
}
