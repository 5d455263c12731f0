import { z } from "zod";
import { hideForeignEvidence } from "../../anomalies/member-access.ts";
import { redactFinding } from "../../anomalies/redaction.ts";
import { AssayError } from "../../lib/errors.ts";
import type { AnomalyFilter } from "../../model/anomaly-filter.ts";
import { isAnomalyId } from "../../model/anomaly-identity.ts";
import type { Details } from "../../model/finding-text.ts";
import { waitForCommits } from "../../store/anomalies/commits.ts";
import { type EventRow, selectEvents } from "../../store/anomalies/events.ts";
import { type AnomalyRow, type Order, selectPage } from "../../store/anomalies/history.ts";
import { type FindingColumns, formatStoredFinding } from "../../store/anomalies/stored-finding.ts";
import { SYSTEM_ACTOR } from "../../store/anomalies/writer.ts";
import type { Principal } from "../access.ts";
import type { Context } from "../context.ts";
import { buildPage, decodeCursor, type Page, type PageRequest } from "../paging.ts";
import { authorizeAnomalyFilter } from "./authorize.ts";

export type Anomaly = Omit<AnomalyRow, keyof FindingColumns | "redactions" | "seq" | "firstRunId"> &
  Omit<Details, "marks">;
export type AnomalyEvent = Omit<EventRow, "id" | "anomalyId" | `${string}Before`>;
export type AnomalyWithEvents = Anomaly & { events: AnomalyEvent[] };

export function toAnomaly(stored: AnomalyRow): Anomaly {
  const { finding, markDigits, keyTexts, templateJson, redactions, seq: _seq, firstRunId: _run, ...row } = stored;
  const { marks: _marks, ...found } = formatStoredFinding({ finding, markDigits, keyTexts, templateJson });
  return { ...row, ...redactFinding(found, row, redactions ?? []) };
}

/** `filter` must come from `authorizeAnomalyFilter`. */
export async function loadAnomalyPage(
  { store }: Context,
  filter: AnomalyFilter,
  { limit, cursor, order = "oldest" }: PageRequest & { order?: Order | undefined },
): Promise<Page<Anomaly>> {
  const after = decodeCursor(cursor, z.tuple([z.literal(order), z.int().min(0).max(2e14), z.int()]));
  const position = after && { firstSeenAt: new Date(after[1]), seq: after[2] };
  const rows = await selectPage(store, filter, { order, limit: limit + 1, position });
  const { items, nextCursor } = buildPage(rows, limit, ({ firstSeenAt, seq }) => [order, firstSeenAt.getTime(), seq]);
  return { items: items.map((row) => hideForeignEvidence(toAnomaly(row), filter.evidenceOwners)), nextCursor };
}

/** A time to send as `unchangedSince`: queries after this call see every change up to it. */
export async function getReadTime({ clock, store }: Context): Promise<Date> {
  const now = clock.now();
  await waitForCommits(store);
  return now;
}

/** Orders by when each was first seen, which never changes, so a cursor stays valid during runs and actions. */
export async function listAnomalies(
  context: Context,
  principal: Principal,
  filter: AnomalyFilter,
  page: PageRequest & { order?: Order | undefined },
): Promise<Page<Anomaly> & { listedAt: Date }> {
  const authorizedFilter = await authorizeAnomalyFilter(context, principal, "read", filter);
  const listedAt = await getReadTime(context);
  return { ...(await loadAnomalyPage(context, authorizedFilter, page)), listedAt };
}

/** An anomaly that the principal may not access gets this error too. */
export const createAnomalyNotFoundError = (id: string) => new AssayError("not_found", `There is no anomaly ${id}.`);

/** `firstOwner` is undefined if the anomaly has no later event, and so still has its first owner. */
export const buildOpenedEvent = (row: AnomalyRow, firstOwner: string | null | undefined): AnomalyEvent => ({
  type: "opened",
  at: row.firstSeenAt,
  actorId: SYSTEM_ACTOR.id,
  actor: SYSTEM_ACTOR.name,
  runId: row.firstRunId,
  reason: null,
  note: null,
  status: "open",
  snoozedUntil: null,
  owner: firstOwner === undefined ? row.owner : firstOwner,
});

export function toAnomalyEvent(row: EventRow): AnomalyEvent {
  const { type, at, actorId, actor, runId, reason, note, status, snoozedUntil, owner } = row;
  return { type, at, actorId, actor, runId, reason, note, status, snoozedUntil, owner };
}

export async function loadAnomalyWithEvents({ store }: Context, row: AnomalyRow): Promise<AnomalyWithEvents> {
  const stored = await selectEvents(store, row.id);
  return { ...toAnomaly(row), events: [buildOpenedEvent(row, stored[0]?.ownerBefore), ...stored.map(toAnomalyEvent)] };
}

export async function getAnomaly(context: Context, principal: Principal, id: string): Promise<AnomalyWithEvents> {
  const filter = await authorizeAnomalyFilter<AnomalyFilter>(context, principal, "read", {
    id: isAnomalyId(id) ? [id] : [],
  });
  const [row] = await selectPage(context.store, filter, { order: "oldest", limit: 1, position: undefined });
  if (!row) throw createAnomalyNotFoundError(id);
  return hideForeignEvidence(await loadAnomalyWithEvents(context, row), filter.evidenceOwners);
}
