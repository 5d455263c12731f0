// PGlite has no background processes, so nothing else would vacuum, gather statistics or trim the write-ahead log.
import type { Logger } from "../lib/log.ts";
import type { Db } from "./db.ts";

const UPKEEP_MS = 30_000;

/** The thresholds are autovacuum's. */
export async function tidy(db: Db): Promise<void> {
  await db.raw("select pg_stat_force_next_flush()");
  const due = await db.raw<{ name: string; bloated: boolean }>(`
    select relid::regclass::text as name, n_dead_tup > 50 + 0.2 * reltuples as bloated
    from pg_stat_all_tables join pg_class on pg_class.oid = relid
    where relpersistence <> 't' and (n_dead_tup > 50 + 0.2 * reltuples
      or (schemaname not in ('pg_catalog', 'pg_toast') and n_mod_since_analyze > 50 + 0.1 * reltuples))`);
  for (const { name, bloated } of due) await db.raw(`${bloated ? "vacuum (analyze)" : "analyze"} ${name}`);
  const [log] = await db.raw<{ grown: boolean }>(
    "select pg_current_wal_lsn() - redo_lsn > 16 * 2 ^ 20 as grown from pg_control_checkpoint()",
  );
  if (log?.grown) await db.raw("checkpoint");
}

export function startUpkeep(db: Db, log: Logger) {
  let round = Promise.resolve();
  const timer = setInterval(() => {
    round = round.then(() => tidy(db)).catch((err) => log.warn({ err }, "store upkeep failed"));
  }, UPKEEP_MS).unref();
  return {
    close() {
      clearInterval(timer);
      return round;
    },
  };
}
