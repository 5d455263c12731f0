// Reads incidents. Their causes come from their runs, and so are masked in the same way.
import { z } from "zod";
import { AssayError } from "../../lib/errors.ts";
import { statuses } from "../../model/anomaly.ts";
import type { Incident } from "../../model/incident.ts";
import { countIncidentStatuses, type IncidentFilter, selectIncidents } from "../../store/anomalies/incidents.ts";
import { findRun } from "../../store/runs.ts";
import type { Principal } from "../access.ts";
import type { Context } from "../context.ts";
import { buildPage, decodeCursor, type Page, type PageRequest } from "../paging.ts";
import { redactRun } from "../sensitivity/stored-runs.ts";
import { authorizeAnomalyFilter } from "./authorize.ts";

/** `filter` must be authorised. Returns the newest first. */
export async function loadIncidents(context: Context, filter: IncidentFilter, limit: number): Promise<Incident[]> {
  const { store } = context;
  const rows = await selectIncidents(store, filter, limit);
  if (rows.length === 0) return [];
  const counts = await countIncidentStatuses(
    store,
    rows.map(({ id }) => id),
    filter,
  );
  const incidents: Incident[] = [];
  for (const { series: _series, ...row } of rows) {
    const run = await findRun(store, row.runId);
    const result = run && (await redactRun(context, run)).summary?.rules.find(({ id }) => id === row.rule);
    const { causes = [], commonValue, commonCorrection, failed = 0 } = result ?? {};
    const getCount = (status: string) => counts.find((entry) => entry.id === row.id && entry.status === status)?.count;
    incidents.push({
      ...row,
      status: row.endedAt ? "ended" : "open",
      ...{ failed, causes, ...(commonValue && { commonValue }), ...(commonCorrection && { commonCorrection }) },
      statusCounts: Object.fromEntries(
        statuses.map((status) => [status, getCount(status) ?? 0]),
      ) as Incident["statusCounts"],
    });
  }
  return incidents;
}

export async function listIncidents(
  context: Context,
  principal: Principal,
  filter: IncidentFilter,
  { limit, cursor }: PageRequest,
): Promise<Page<Incident>> {
  const authorized = await authorizeAnomalyFilter(context, principal, "read", filter);
  const incidents = await loadIncidents(
    context,
    { ...authorized, beforeId: decodeCursor(cursor, z.uuid()) },
    limit + 1,
  );
  return buildPage(incidents, limit, ({ id }) => id);
}

export async function getIncident(context: Context, principal: Principal, id: string): Promise<Incident> {
  const isId = z.uuid().safeParse(id).success;
  const [incident] = (await listIncidents(context, principal, { id: isId ? [id] : [] }, { limit: 1 })).items;
  if (!incident) throw new AssayError("not_found", `There is no incident ${id}.`);
  return incident;
}
