// Caches the queries that nearly every request makes, without serving stale results. A process trusts an entry for one
// lease, and a writer waits for the lease to expire before it reports success.
import { setTimeout } from "node:timers/promises";
import type { LRUCache } from "lru-cache";
import { CACHE_LEASE_MS } from "./caches.ts";
import type { Context } from "./context.ts";

const TIMER_SLACK_MS = 5;

/** Do not call it inside a transaction. */
export function getCached<T>(context: Context, name: string, load: () => Promise<T>): Promise<T> {
  return getOrLoad(context.caches.queries as LRUCache<string, Promise<T>>, name, load);
}

/** Call it after committing a change to anything that `getCached` caches. */
export async function invalidateCache(context: Context): Promise<void> {
  context.caches.queries.clear();
  if (context.store.kind !== "embedded") await setTimeout(CACHE_LEASE_MS + TIMER_SLACK_MS);
}

/** Concurrent callers share one call of `load`. A rejection is not cached. */
export function getOrLoad<T>(cache: LRUCache<string, Promise<T>>, name: string, load: () => Promise<T>): Promise<T> {
  let result = cache.get(name);
  if (!result) {
    result = load();
    cache.set(name, result);
    result.catch(() => cache.delete(name));
  }
  return result;
}
