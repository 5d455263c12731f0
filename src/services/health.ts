import { setTimeout } from "node:timers/promises";
import { createStoreUnavailableError } from "../store/connection.ts";
import type { Context } from "./context.ts";

const TIMEOUT_MS = 5000;

/** Throws `unavailable` unless the store responds. A long transaction in the embedded store is not a failure. */
export async function checkReady({ store }: Context): Promise<void> {
  if (store.isBusy()) return;
  const result = await Promise.race([store.raw("select 1"), setTimeout(TIMEOUT_MS, null, { ref: false })]);
  if (result === null) throw createStoreUnavailableError("it is slow to respond");
}
