import { z } from "zod";
import { applyRoute } from "../anomalies/lifecycle.ts";
import { routeAnomaly } from "../anomalies/routing.ts";
import { AssayError } from "../lib/errors.ts";
import { didYouMean } from "../lib/nearest-match.ts";
import { liveStatuses } from "../model/anomaly.ts";
import type { OwnerSettings } from "../notify/owner-settings.ts";
import { selectAwaitingOwner } from "../store/anomalies/comparison.ts";
import { selectSeriesCounts } from "../store/anomalies/metrics.ts";
import { type SeriesRow, selectSeries } from "../store/anomalies/series.ts";
import type { AnomalyWriter } from "../store/anomalies/writer.ts";
import type { Db } from "../store/db.ts";
import {
  findOwner,
  lockOwners,
  type OwnerRow,
  removeOwner,
  saveOwner,
  selectIdsWithDescendants,
  selectOwnerIds,
  selectOwners,
} from "../store/owners.ts";
import { authorize, authorizeUnlimited, type Principal } from "./access.ts";
import { listAccessibleOwners, requireOwners } from "./anomalies/authorize.ts";
import { withAnomalyWriter } from "./anomalies/transaction.ts";
import type { Context } from "./context.ts";
import { buildPage, decodeCursor, type Page, type PageRequest } from "./paging.ts";
import { invalidateCache } from "./query-cache.ts";

export type Owner = Omit<OwnerRow, "settings"> & OwnerSettings;

export type OwnerRequest = { name?: string | undefined; parent?: string | null | undefined } & OwnerSettings;

export const toOwner = ({ settings, ...owner }: OwnerRow): Owner => ({ ...owner, ...settings });

async function requireOwner(db: Db, id: string): Promise<Owner> {
  const row = await findOwner(db, id);
  if (!row) throw new AssayError("not_found", `There is no owner "${id}".`);
  return toOwner(row);
}

export function assertParentExists(parent: string, registered: Set<string>): void {
  if (registered.has(parent)) return;
  const hint = didYouMean(parent, registered) || " Put parents before their children.";
  throw new AssayError("invalid_request", `The parent "${parent}" is not an owner.${hint}`);
}

async function checkParent(tx: Db, id: string, parent: string, registered: Set<string>): Promise<void> {
  if ((await selectIdsWithDescendants(tx, [id])).includes(parent)) {
    throw new AssayError("invalid_request", `The parent "${parent}" would put "${id}" below itself.`);
  }
  assertParentExists(parent, registered);
}

/** Reroutes the anomalies that were waiting for this owner to be registered, without waiting for a run. */
async function rerouteAwaitingAnomalies(writer: AnomalyWriter, id: string, registered: Set<string>): Promise<void> {
  const awaiting = await selectAwaitingOwner(writer.tx, id);
  const rows = await selectSeries(writer.tx, [...new Set(awaiting.map(({ series }) => series))]);
  const seriesById = new Map(rows.map((row) => [row.id, row]));
  await writer.change(
    awaiting.map((anomaly) => anomaly.id),
    ({ state, series }) =>
      state.awaitedOwner === null
        ? undefined
        : applyRoute(state, routeAnomaly(state.awaitedOwner, seriesById.get(series) as SeriesRow, registered)),
  );
}

/** The caller authorises the change, and calls `invalidateCache` after the commit. */
export async function writeOwner(writer: AnomalyWriter, id: string, request: OwnerRequest): Promise<Owner> {
  const { name = id, parent = null, ...settings } = request;
  const { tx, cause } = writer;
  await lockOwners(tx);
  const registered = await selectOwnerIds(tx);
  if (parent !== null) await checkParent(tx, id, parent, registered);
  const row = { id, name, parent, settings, updatedAt: cause.at };
  await saveOwner(tx, row);
  if (!registered.has(id)) await rerouteAwaitingAnomalies(writer, id, registered.add(id));
  return toOwner(row);
}

/** Creates an owner, or replaces all its settings. */
export async function putOwner(
  context: Context,
  principal: Principal,
  id: string,
  request: OwnerRequest,
): Promise<Owner> {
  authorizeUnlimited(principal, "admin");
  const owner = await withAnomalyWriter(context, { actor: principal }, (writer) => writeOwner(writer, id, request));
  await invalidateCache(context);
  return owner;
}

export async function getOwner(context: Context, principal: Principal, id: string): Promise<Owner> {
  authorize(principal, "read");
  requireOwners(await listAccessibleOwners(context, principal), [id]);
  return requireOwner(context.store, id);
}

export async function listOwners(context: Context, principal: Principal, page: PageRequest): Promise<Page<Owner>> {
  authorize(principal, "read");
  const accessibleOwners = await listAccessibleOwners(context, principal);
  const rows = await selectOwners(
    context.store,
    accessibleOwners,
    decodeCursor(page.cursor, z.string()),
    page.limit + 1,
  );
  return buildPage(rows.map(toOwner), page.limit, ({ id }) => id);
}

/** Fails while the owner has children or unresolved anomalies. */
export async function deleteOwner(context: Context, principal: Principal, id: string): Promise<Owner> {
  authorizeUnlimited(principal, "admin");
  const deleted = await context.store.transaction(async (tx) => {
    await lockOwners(tx);
    const owner = await requireOwner(tx, id);
    if ((await selectIdsWithDescendants(tx, [id])).length > 1) {
      throw new AssayError("conflict", `"${id}" has owners below it. Give them another parent first.`);
    }
    if ((await selectSeriesCounts(tx, { owner: [id], status: [...liveStatuses] })).length > 0) {
      throw new AssayError(
        "conflict",
        `"${id}" has anomalies that are not resolved. Assign them to another owner first.`,
      );
    }
    await removeOwner(tx, id);
    return owner;
  });
  await invalidateCache(context);
  return deleted;
}
