// Caches parsed lookups, since reading one can cost more than checking a small run's rows.
import { LRUCache } from "lru-cache";
import type { Input, Reader, ReadSpec, Table } from "../../model/table.ts";

/** The limit on the lookups' text size. Their parsed records take about twenty times as much memory. */
const MAX_CACHED_BYTES = 2 * 2 ** 20;

export class LookupCache {
  readonly #cache = new LRUCache<ReadSpec, { input: Input; table: Table }>({ max: 1000, maxSize: MAX_CACHED_BYTES });

  /** `reader` must hold its tables in memory. A lookup version is recognised by its object identity. */
  wrapReader(reader: Reader, lookups: Input[]): Reader {
    const read: Reader["read"] = async (input, spec, params) => {
      if (input.kind !== "bytes" || !lookups.includes(input)) return reader.read(input, spec, params);
      const cached = this.#cache.get(spec);
      if (cached?.input === input) return cached.table;
      const table = await reader.read(input, spec, params);
      this.#cache.set(spec, { input, table }, { size: input.bytes.length + 1 });
      return table;
    };
    return { ...reader, read };
  }
}
