// Writes the rollup tables. Many transactions update the same rows, so each writes them last and in key order.
import { type SQL, sql } from "drizzle-orm";
import { outstandingStatuses, type State } from "../../model/anomaly.ts";
import type { Db } from "../db.ts";
import { NO_OWNER } from "../schema/anomalies.ts";
import { bindRows } from "./sql.ts";

export type Cell = Pick<State, "status" | "owner" | "severity">;

export const toEpochSeconds = (time: Date) => Math.floor(time.getTime() / 1000);

const NO_ACTIVITY = { opened: 0, reopened: 0, resolved: 0, fixed: 0, fixSeconds: 0, growth: 0 };
type Activity = typeof NO_ACTIVITY;

/** A map of rows that creates each one on first use. */
class RowAccumulator<Row extends object> {
  readonly #rows = new Map<string, Row>();

  getOrCreate(key: (string | null)[], initialRow: Row): Row {
    return this.#rows.getOrInsert(key.join("\n"), initialRow);
  }

  get rows(): Row[] {
    return [...this.#rows.values()];
  }
}

/** `size` is a delta. The times are set only if the run found the sighting's anomalies. */
interface Sighting {
  size: number;
  seenAt?: Date;
  readAt?: Date;
  provenance?: string | undefined;
  digest?: string | undefined;
}

export class RollupWriter {
  readonly #counts = new RowAccumulator<Cell & { series: string; count: number; seconds: number }>();
  readonly #days = new RowAccumulator<Activity & Omit<Cell, "status"> & { series: string; day: string }>();
  readonly #sightings = new RowAccumulator<Sighting & { series: string; id: string }>();
  readonly #formattedDays = new Map<Date, string>();

  /** Adds `count` anomalies to a cell, or removes them if `count` is negative. */
  addCount(at: Date, series: string, cell: Cell, firstSeenAt: Date, count: number): void {
    const { status, severity } = cell;
    const owner = cell.owner ?? NO_OWNER;
    const row = this.#counts.getOrCreate([series, status, severity, owner], {
      series,
      status,
      severity,
      owner,
      count: 0,
      seconds: 0,
    });
    row.count += count;
    row.seconds += count * toEpochSeconds(firstSeenAt);
    if (outstandingStatuses.some((outstanding) => outstanding === status))
      this.getDay(at, series, cell).growth += count;
  }

  getDay(at: Date, series: string, { owner, severity }: Cell): Activity {
    const day = this.#formattedDays.get(at) ?? at.toISOString().slice(0, 10);
    this.#formattedDays.set(at, day);
    return this.#days.getOrCreate([series, day, severity, owner], {
      series,
      day,
      severity,
      owner: owner ?? NO_OWNER,
      ...NO_ACTIVITY,
    });
  }

  /** The changes to `anomaly_counts` that `write` will apply. */
  listCountDeltas() {
    return this.#counts.rows.map((row) => ({ ...row, owner: row.owner ?? NO_OWNER }));
  }

  /** Clears the sighting's stored `digest`, unless `setDigests` sets one. */
  getSighting(series: string, id: string): Sighting {
    return this.#sightings.getOrCreate([series, id], { series, id, size: 0 });
  }

  /** Sets the digest of each sighting that a run has renewed. `digests` is keyed by series id. */
  setDigests(digests: Map<string, string>): void {
    for (const sighting of this.#sightings.rows) if (sighting.seenAt) sighting.digest = digests.get(sighting.series);
  }

  async write(tx: Db): Promise<void> {
    const sightings = this.#sightings.rows;
    const counts = this.#counts.rows.filter(({ count, seconds }) => count !== 0 || seconds !== 0);
    const days = this.#days.rows.filter((row) =>
      Object.values(row).some((value) => typeof value === "number" && value),
    );
    const statements: SQL[] = [];
    if (sightings.length > 0) {
      statements.push(sql`
        insert into anomaly_sightings as s (series, id, size, seen_at, read_at, provenance, digest)
        select series, id, size, coalesce("seenAt", 'epoch'), coalesce("readAt", 'epoch'), provenance, digest
        from ${bindRows(sightings, `series text, id bigint, size integer, "seenAt" timestamptz, "readAt" timestamptz, provenance text, digest text`)}
        order by 1, 2
        on conflict (series, id) do update set size = s.size + excluded.size, digest = excluded.digest,
          seen_at = greatest(s.seen_at, excluded.seen_at), read_at = greatest(s.read_at, excluded.read_at),
          provenance = case when excluded.read_at >= s.read_at then excluded.provenance else s.provenance end`);
    }
    if (counts.length > 0) {
      statements.push(sql`
        insert into anomaly_counts as c (series, status, owner, severity, count, first_seen_seconds)
        select * from ${bindRows(counts, "series text, status text, owner text, severity text, count bigint, seconds bigint")}
        order by 1, 2, 3, 4
        on conflict (series, status, owner, severity) do update
          set count = c.count + excluded.count, first_seen_seconds = c.first_seen_seconds + excluded.first_seen_seconds`);
    }
    if (days.length > 0) {
      const activityColumns = Object.keys(NO_ACTIVITY).map((name) => `"${name}" bigint`);
      statements.push(sql`
        insert into anomaly_days as d (day, series, owner, severity, opened, reopened, resolved, fixed, fix_seconds, growth)
        select * from ${bindRows(days, `day date, series text, owner text, severity text, ${activityColumns}`)}
        order by 2, 1, 3, 4
        on conflict (series, day, owner, severity) do update set
          opened = d.opened + excluded.opened, reopened = d.reopened + excluded.reopened,
          resolved = d.resolved + excluded.resolved, fixed = d.fixed + excluded.fixed,
          fix_seconds = d.fix_seconds + excluded.fix_seconds, growth = d.growth + excluded.growth`);
    }
    // The statements are pipelined, and execute in this order.
    await Promise.all(statements.map((statement) => tx.rows(statement)));
  }
}
