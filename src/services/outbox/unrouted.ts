import { resolveRecipients } from "../../notify/policy/recipients.ts";
import type { SeriesRow } from "../../store/anomalies/series.ts";
import type { Db } from "../../store/db.ts";
import type { CountCell } from "../../store/notify/routing.ts";
import type { Context } from "../context.ts";
import { getCachedDirectory } from "./directory.ts";

export const sumCellCounts = (cells: Pick<CountCell, "count">[]): number =>
  cells.reduce((total, { count }) => total + count, 0);

/** Counts the unrouted anomalies of one run's `series`. A cell's `count` may be a delta that is not yet stored. */
export async function countUnrouted(context: Context, tx: Db, series: SeriesRow[], cells: CountCell[]) {
  const directory = await getCachedDirectory(context, tx);
  const seriesById = new Map(series.map((row) => [row.id, row]));
  return sumCellCounts(
    cells.filter(({ series: seriesId, status, owner, severity }) => {
      const row = status === "open" ? seriesById.get(seriesId) : undefined;
      return row && resolveRecipients(directory, { ...row, owner, severity }).isUnrouted;
    }),
  );
}

export function logUnrouted({ log }: Context, fields: { ruleset: string; unrouted: number; runId?: string }): void {
  log.warn(fields, "unrouted anomalies reach nobody: give their owner a working address or set ASSAY_DEFAULT_OWNER");
}

/** Logs at most once a minute for each ruleset, because a feed can submit hundreds of runs a second. */
export function logUnroutedRun(context: Context, ruleset: string, runId: string, unrouted: number): void {
  const recentlyLogged = context.caches.unroutedWarnings;
  if (unrouted === 0 || recentlyLogged.has(ruleset)) return;
  recentlyLogged.set(ruleset, true);
  logUnrouted(context, { ruleset, runId, unrouted });
}
