// Applies triage actions, whether they come from the API, Slack or the console.

import { applyTriageAction } from "../../anomalies/lifecycle.ts";
import { hideForeignEvidence } from "../../anomalies/member-access.ts";
import { AssayError } from "../../lib/errors.ts";
import { didYouMean } from "../../lib/nearest-match.ts";
import {
  type EventType,
  liveStatuses,
  outstandingStatuses,
  type State,
  type Status,
  statuses,
  type TriageAction,
} from "../../model/anomaly.ts";
import type { AnomalyFilter } from "../../model/anomaly-filter.ts";
import { isAnomalyId } from "../../model/anomaly-identity.ts";
import { selectIdsWithNote } from "../../store/anomalies/events.ts";
import { selectAnomalies, selectIdsThatLeftStatuses, selectMatchingRevisions } from "../../store/anomalies/history.ts";
import type { LockedAnomaly } from "../../store/anomalies/rows.ts";
import { splitIntoBatches } from "../../store/anomalies/sql.ts";
import type { AnomalyWriter } from "../../store/anomalies/writer.ts";
import { selectOwnerIds } from "../../store/owners.ts";
import type { Principal } from "../access.ts";
import type { Context } from "../context.ts";
import { authorizeAnomalyFilter, listAccessibleOwners } from "./authorize.ts";
import { ConflictDetector, type Preconditions } from "./conflicts.ts";
import { type AnomalyWithEvents, createAnomalyNotFoundError, loadAnomalyWithEvents } from "./history.ts";
import { withAnomalyWriter } from "./transaction.ts";

export type TriageRequest = TriageAction & { note?: string | null | undefined };

export interface TriageResult {
  matched: number;
  changed: number;
  /** These were already in the requested state, or had nothing to undo. */
  unchanged: number;
  /** These were already resolved, and stay so. */
  resolved: number;
  /** They changed after the caller saw them, and were skipped. */
  conflicts: number;
}

export type TriageOutcome = TriageResult & { conflictIds: string[] };

/** Within this time, the same request from the same actor is a retry, and its note is not saved again. */
const RETRY_WINDOW_MS = 5 * 60_000;

export const eventTypeOfVerb = {
  acknowledge: "acknowledged",
  snooze: "snoozed",
  accept: "accepted",
  assign: "assigned",
  comment: "commented",
  undo: "undone",
} satisfies Record<TriageAction["verb"], EventType>;

const getRetryWindowStart = (now: Date) => new Date(now.getTime() - RETRY_WINDOW_MS);

export function requireFuture({ clock }: Context, until: Date): void {
  if (until > clock.now()) return;
  const now = clock.now().toISOString();
  throw new AssayError("invalid_request", `A snooze must end in the future, but "until" is not after ${now}.`);
}

async function checkRequest(context: Context, request: TriageRequest): Promise<void> {
  if (request.verb === "snooze") requireFuture(context, request.until);
  if (request.verb === "comment" && !request.note?.trim()) {
    throw new AssayError("invalid_request", 'A comment needs a "note".');
  }
  if (request.verb !== "assign") return;
  const registered = await selectOwnerIds(context.store);
  if (registered.has(request.owner)) return;
  throw new AssayError(
    "invalid_request",
    `There is no owner "${request.owner}".${didYouMean(request.owner, registered)}`,
  );
}

/** A bulk acknowledgement or snooze skips accepted anomalies, unless the filter has a `status` or an `id`. */
function getTargetStatuses({ verb }: TriageAction, { status, id }: AnomalyFilter): readonly Status[] {
  if (status) return status;
  if (id) return statuses;
  return verb === "acknowledge" || verb === "snooze" ? outstandingStatuses : liveStatuses;
}

/** The embedded store has one session, so it commits a larger action in parts, between which other requests run. */
const EMBEDDED_LIMITS = { maxAtomicCount: 2000, partSize: 500 };

/** Applies the action to every matching anomaly that the principal may access, in one transaction unless it is split. */
export async function triageMatchingAnomalies(
  context: Context,
  principal: Principal,
  requested: AnomalyFilter,
  request: TriageRequest,
  preconditions: Preconditions = {},
): Promise<TriageOutcome> {
  const status = [...getTargetStatuses(request, requested)];
  const filter = await authorizeAnomalyFilter(context, principal, "triage", { ...requested, status });
  await checkRequest(context, request);
  const note = request.note?.trim() || null;

  const owners = filter.owner && new Set(filter.owner);
  const isInScope = ({ owner }: { owner: string | null }) => owners?.has(owner ?? "") ?? true;
  // An assignment can move an anomaly out of the caller's reach. The caller can still undo that, by its id.
  const includesReassigned = request.verb === "undo" && !!owners && !!requested.id && !requested.owner;
  const isReassignedByCaller = ({ undo }: State) =>
    includesReassigned && undo?.actorId === principal.id && "owner" in undo && isInScope(undo);

  const { store } = context;
  const { unchangedSince } = preconditions;
  const visible = await selectMatchingRevisions(store, filter, unchangedSince);
  const visibleIds = new Set(visible.map(({ id }) => id));
  const candidates = includesReassigned
    ? await selectMatchingRevisions(store, { ...filter, owner: undefined, access: undefined }, unchangedSince)
    : visible;
  const detector = new ConflictDetector(candidates, preconditions);
  // The caller listed these, and their status has changed since.
  const ignoredActorId = preconditions.ignoresOwnActions ? principal.id : null;
  const leftIds = unchangedSince
    ? await selectIdsThatLeftStatuses(store, { ...filter, status }, unchangedSince, ignoredActorId)
    : [];

  const applyAction = async (writer: AnomalyWriter, ids: string[]) => {
    const { tx, cause } = writer;
    const counts = { changed: 0, unchanged: 0, resolved: 0 };
    const conflictIds: string[] = [];
    let idsWithNote = new Set<string>();

    const prepareBatch = async (anomalies: LockedAnomaly[]) => {
      await detector.loadBatch(tx, anomalies, principal.id);
      if (!note) return;
      const types: EventType[] = [eventTypeOfVerb[request.verb], "commented"];
      const retry = { actorId: principal.id, note, types, since: getRetryWindowStart(cause.at) };
      idsWithNote = new Set(
        await selectIdsWithNote(
          tx,
          anomalies.map(({ id }) => id),
          retry,
        ),
      );
    };
    const decide = (anomaly: LockedAnomaly) => {
      const { id, state } = anomaly;
      if (!(visibleIds.has(id) && isInScope(state)) && !isReassignedByCaller(state)) return undefined;
      if (detector.hasConflict(anomaly)) return void conflictIds.push(id);
      const comment =
        note && !idsWithNote.has(id) ? applyTriageAction(state, { verb: "comment" }, principal.id) : undefined;
      if (request.verb === "comment") {
        counts[comment ? "changed" : "unchanged"] += 1;
        return comment;
      }
      const transition = status.includes(state.status) ? applyTriageAction(state, request, principal.id) : undefined;
      counts[transition ? "changed" : state.status === "resolved" ? "resolved" : "unchanged"] += 1;
      // The note of an action that changes nothing is saved as a comment.
      return transition ?? comment;
    };
    await writer.change(ids, decide, prepareBatch);
    return { ...counts, conflictIds };
  };
  const ids = candidates.map(({ id }) => id);
  const isSplit = store.kind === "embedded" && ids.length > EMBEDDED_LIMITS.maxAtomicCount;
  const parts: Awaited<ReturnType<typeof applyAction>>[] = [];
  for (const part of isSplit ? splitIntoBatches(ids, EMBEDDED_LIMITS.partSize) : [ids])
    parts.push(await withAnomalyWriter(context, { actor: principal, note }, (writer) => applyAction(writer, part)));

  const sum = (name: "changed" | "unchanged" | "resolved") => parts.reduce((total, part) => total + part[name], 0);
  const [changed, unchanged, resolved] = [sum("changed"), sum("unchanged"), sum("resolved")];
  const conflictIds = leftIds.filter((id) => !visibleIds.has(id)).concat(parts.flatMap((part) => part.conflictIds));
  const conflicts = conflictIds.length;
  return { matched: changed + unchanged + resolved + conflicts, changed, unchanged, resolved, conflicts, conflictIds };
}

const NOTHING_TO_UNDO = "There is nothing to undo: only your own last action can be undone, while it is in effect.";

/**
 * Returns the anomaly afterwards, with a `detail` if the action changed nothing. A `conflict` error carries the current
 * `anomaly`: `expectedRevision` is stale, it is resolved, or there is nothing to undo. Only the first discards the note.
 */
export async function triageAnomaly(
  context: Context,
  principal: Principal,
  id: string,
  request: TriageRequest,
  expectedRevision?: number,
): Promise<AnomalyWithEvents & { detail?: string }> {
  const { verb, note } = request;
  const expectedRevisions =
    expectedRevision === undefined ? undefined : new Map([[id.toLowerCase(), expectedRevision]]);
  const filter = { id: isAnomalyId(id) ? [id] : [] };
  const result = await triageMatchingAnomalies(context, principal, filter, request, { expectedRevisions });
  const [row] = result.matched > 0 ? await selectAnomalies(context.store, [id]) : [];
  if (!row) {
    const { code, message } = createAnomalyNotFoundError(id);
    throw new AssayError(code, verb === "undo" ? `${message} There is nothing to undo.` : message);
  }
  const anomaly = hideForeignEvidence(
    await loadAnomalyWithEvents(context, row),
    await listAccessibleOwners(context, principal),
  );
  if (result.changed > 0) return anomaly;

  const { revision, resolvedAt, events } = anomaly;
  const createConflict = (message: string) => new AssayError("conflict", message, { anomaly, resolvedAt });
  if (result.conflicts > 0) {
    throw createConflict(
      `The anomaly is at revision ${revision}, but "expectedRevision" is ${expectedRevision}. Nothing was changed or saved.`,
    );
  }
  const noteOutcome = note?.trim() ? " The note is saved." : "";
  if (result.resolved > 0) {
    const when = resolvedAt ? ` at ${resolvedAt.toISOString()}` : "";
    throw createConflict(`This anomaly was resolved${when}, so there is nothing to ${verb}.${noteOutcome}`);
  }
  if (verb !== "undo") return { ...anomaly, detail: `It was already ${eventTypeOfVerb[verb]}.${noteOutcome}` };

  const last = events.findLast(({ type }) => type !== "commented");
  const isRetry =
    expectedRevision === undefined &&
    last?.type === "undone" &&
    last.actorId === principal.id &&
    last.at > getRetryWindowStart(context.clock.now());
  if (isRetry) return { ...anomaly, detail: NOTHING_TO_UNDO + noteOutcome };
  throw createConflict(NOTHING_TO_UNDO + noteOutcome);
}
