import { onTestFinished } from "vitest";
import { startPostgres } from "../../../bench/support/postgres.mjs";
import { createEmptyStore } from "../store.ts";

export const STORES = ["embedded", "postgres"];

/** Creates a store for one test. PostgreSQL gets a dedicated server, which the test may restart. */
export async function createDedicatedStore(kind: string) {
  const server = kind === "postgres" ? await startPostgres() : undefined;
  onTestFinished(() => server?.stop());
  const { env, remove } = await createEmptyStore({ embedded: true, migrated: !server });
  onTestFinished(remove);
  if (!server) return { env, roles: ["all"] };
  return { env: { ...env, DATABASE_URL: server.url }, roles: ["api", "worker", "worker"], server };
}
