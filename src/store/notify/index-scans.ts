import type { SQL } from "drizzle-orm";
import type { Db } from "../db.ts";

/**
 * Forces index scans until `tx` ends, for queries that look up a row for each of many anomalies. After a bulk write, a
 * plan cached while the table was small would scan it for each one, which took over six minutes for 100,000 anomalies.
 */
export async function forceIndexScans(tx: Db): Promise<void> {
  await tx.raw(`select set_config('enable_seqscan', 'off', true), set_config('jit', 'off', true),
    set_config('plan_cache_mode', 'force_custom_plan', true)`);
}

export function queryWithIndexScans<Row>(db: Db, query: SQL): Promise<Row[]> {
  return db.transaction(async (tx) => {
    await forceIndexScans(tx);
    return tx.rows<Row>(query);
  });
}
