import { join } from "node:path";
import type { Config } from "../model/config.ts";
import { deleteStagedAnomalies } from "./anomalies/staging.ts";
import { createDb, type Db } from "./db.ts";
import { openEmbedded } from "./embedded.ts";
import { migrate } from "./migrate.ts";
import { openPostgres } from "./postgres.ts";

export interface Store extends Db {
  kind: "embedded" | "postgres";
  /** Whether work that is making progress holds the only session, so that a query would wait for it. */
  isBusy(): boolean;
  close(): Promise<void>;
}

export const getEmbeddedStoreDirectory = (config: Config): string => join(config.ASSAY_DATA_DIR, "store");

/** Connects to the configured store without migrating it. */
export async function connectStore(config: Config): Promise<Store> {
  const kind: Store["kind"] = config.DATABASE_URL ? "postgres" : "embedded";
  const driver = config.DATABASE_URL
    ? { ...(await openPostgres(config.DATABASE_URL, config.ASSAY_DATABASE_CONNECTIONS)), isBusy: () => false }
    : await openEmbedded(getEmbeddedStoreDirectory(config));
  return Object.assign(createDb(driver), { kind, isBusy: driver.isBusy, close: driver.close });
}

/** Connects to the configured store and applies its migrations. */
export async function openStore(config: Config): Promise<Store> {
  const store = await connectStore(config);
  try {
    await migrate(store);
    // Only a killed process leaves any, and a backup may have copied them.
    await deleteStagedAnomalies(store);
  } catch (error) {
    await store.close();
    throw error;
  }
  return store;
}
