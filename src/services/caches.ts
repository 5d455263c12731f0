// Every in-process cache of the services, with its bound.
import { LRUCache } from "lru-cache";
import type { Input } from "../model/table.ts";
import type { Store } from "../store/open.ts";
import type { ActivePlanEntry, IndexedDictionaryEntry, Ruleset } from "./library/types.ts";
import type { RedactionPlan } from "./sensitivity/redaction-plan.ts";

/** How long a process trusts a cached query on a store that other processes can change. */
export const CACHE_LEASE_MS = 100;

const MAX_LOOKUP_BYTES = 128 * 2 ** 20;
const MAX_RUN_INPUTS = 50_000;
const UNROUTED_WARNING_INTERVAL_MS = 60_000;

export type LookupInput = Extract<Input, { kind: "bytes" }>;

export type Caches = ReturnType<typeof createCaches>;

export function createCaches(storeKind: Store["kind"]) {
  return {
    /** See `getCached`. No other process changes the embedded store, so its entries do not expire. */
    queries: new LRUCache<string, Promise<unknown>>({
      max: 10_000,
      ttl: storeKind === "embedded" ? 0 : CACHE_LEASE_MS,
    }),
    rulesets: new LRUCache<string, Promise<Ruleset>>({ max: 500 }),
    /** By ruleset id, so that a change to the library recompiles only the rulesets that it affects. */
    activePlans: new Map<string, ActivePlanEntry>(),
    dictionary: new LRUCache<string, Promise<IndexedDictionaryEntry[]>>({ max: 1 }),
    lookups: new LRUCache<string, LookupInput, () => Promise<LookupInput>>({
      maxSize: MAX_LOOKUP_BYTES,
      sizeCalculation: ({ bytes }) => bytes.length + 1,
      ignoreFetchAbort: true,
      fetchMethod: (_key, _staleValue, { context: load }) => load(),
    }),
    recordedRunInputs: new LRUCache<string, Promise<void>>({ max: MAX_RUN_INPUTS }),
    /** Avoids recompiling old versions while the marks on their inputs are unchanged. */
    redactionPlans: new LRUCache<string, Promise<Map<string, RedactionPlan>>>({ max: MAX_RUN_INPUTS }),
    /** The rulesets for which a warning about unrouted anomalies was logged recently. */
    unroutedWarnings: new LRUCache<string, true>({ max: 1000, ttl: UNROUTED_WARNING_INTERVAL_MS }),
  };
}
