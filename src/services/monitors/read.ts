// Lists the series of monitors, with each observation's value and range.
import { z } from "zod";
import { AssayError } from "../../lib/errors.ts";
import { getMonitorRule, type MetricKey, type MonitorSettings, type Observation } from "../../model/monitor.ts";
import { describeBasis, describeSeries } from "../../monitors/messages.ts";
import {
  type MonitoredDataset,
  type MonitorFilter,
  type MonitorSeriesRow,
  selectMonitoredDatasets,
  selectSeriesPage,
} from "../../store/monitors.ts";
import { authorize, type Principal } from "../access.ts";
import { getAnomaly } from "../anomalies/history.ts";
import type { Context } from "../context.ts";
import { buildPage, decodeCursor, type Page, type PageRequest } from "../paging.ts";
import { getPendingRedactions } from "../sensitivity/redactions.ts";
import { unpackSeries } from "./content.ts";

export interface MonitorObservation {
  at: Date;
  value: number;
  expected: number | null;
  low: number | null;
  high: number | null;
  status: Observation["status"];
}

export interface MonitorSeries extends MetricKey, Pick<MonitorSeriesRow, "id" | "ruleset" | "dataset" | "partition"> {
  rule: string;
  title: string;
  period: MonitorSettings["period"];
  /** What the latest range was learned from. */
  basis: string | null;
  anomalyId: string | null;
  observations: MonitorObservation[];
}

const positionSchema = z.tuple([z.string(), z.string(), z.string(), z.guid()]);

function toMonitorSeries(secret: string, row: MonitorSeriesRow): MonitorSeries {
  const { id, ruleset, dataset, partition, alertId } = row;
  const { key, observations, eventTime } = unpackSeries(secret, row.content);
  const [period, latest] = [eventTime?.period ?? null, observations.at(-1)];
  return {
    ...{ id, ruleset, dataset, partition, rule: getMonitorRule(key), ...key, title: describeSeries(key), period },
    basis: latest?.range && key.metric !== "schema" ? describeBasis(latest, period) : null,
    anomalyId: alertId,
    observations: observations.map(({ time, value, range, status }) => ({
      ...{ at: new Date(time), value, status },
      ...{ expected: range?.expected ?? null, low: range?.low ?? null, high: range?.high ?? null },
    })),
  };
}

/** A series describes a whole dataset, so a key that is limited to owners sees only those behind its own anomalies. */
function authorizeAllSeries(principal: Principal): void {
  authorize(principal, "read");
  if (!principal.owners) return;
  throw new AssayError("forbidden", "A key that is limited to some owners lists series only by `anomaly`.");
}

export async function listMonitorSeries(
  context: Context,
  principal: Principal,
  filter: MonitorFilter,
  { limit, cursor }: PageRequest,
): Promise<Page<MonitorSeries>> {
  if (filter.anomaly === undefined) authorizeAllSeries(principal);
  else await getAnomaly(context, principal, filter.anomaly);
  for (const ruleset of filter.ruleset ?? []) authorize(principal, "read", ruleset);
  const allowedFilter = { ...filter, ruleset: filter.ruleset ?? principal.rulesets ?? undefined };
  const rows = await selectSeriesPage(context.store, allowedFilter, decodeCursor(cursor, positionSchema), limit + 1);
  const entries = [];
  for (const row of rows) {
    const maskedLabels = (await getPendingRedactions(context, row)).flatMap(({ labels }) => labels);
    const isHidden = row.revealedColumns.some((label) => maskedLabels.includes(label));
    const position = [row.ruleset, row.dataset, row.rank, row.id];
    entries.push({ position, series: isHidden ? [] : [toMonitorSeries(context.secret, row)] });
  }
  const { items, nextCursor } = buildPage(entries, limit, ({ position }) => position);
  return { items: items.flatMap(({ series }) => series), nextCursor };
}

/** Those with alerts are first. */
export function listMonitoredDatasets({ store }: Context, principal: Principal): Promise<MonitoredDataset[]> {
  authorizeAllSeries(principal);
  return selectMonitoredDatasets(store, principal.rulesets);
}
