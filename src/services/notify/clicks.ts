// Resolves a Slack button's target to anomalies, and applies the action through the same service as the API.

import { hideForeignEvidence } from "../../anomalies/member-access.ts";
import { AssayError } from "../../lib/errors.ts";
import { outstandingStatuses, type Status } from "../../model/anomaly.ts";
import type { CellFilter } from "../../model/anomaly-filter.ts";
import { isAnomalyId } from "../../model/anomaly-identity.ts";
import type { Target } from "../../notify/channels/slack/blocks.ts";
import { getSnoozeEnd } from "../../notify/policy/cadence.ts";
import type { Card } from "../../notify/policy/digest.ts";
import { selectIdsChangedByRuns } from "../../store/anomalies/events.ts";
import { selectAnomalies } from "../../store/anomalies/history.ts";
import {
  type DigestRow,
  findDigest,
  selectLastTriageEvents,
  selectMembers,
  updateDigest,
} from "../../store/notify/digests.ts";
import { findOwner } from "../../store/owners.ts";
import type { Principal } from "../access.ts";
import { authorizeAnomalyFilter } from "../anomalies/authorize.ts";
import type { Preconditions } from "../anomalies/conflicts.ts";
import { loadAnomalyWithEvents } from "../anomalies/history.ts";
import { type TriageRequest, type TriageResult, triageMatchingAnomalies } from "../anomalies/triage.ts";
import type { Context } from "../context.ts";
import { toOwner } from "../owners.ts";
import { type CardHistory, queueDigestUpdate } from "./card-actions.ts";
import { getSlackPrincipal, type Person, refuseAction } from "./people.ts";
import { loadCards } from "./view.ts";

/** A snooze lasts some days, or until a date. */
export type Choice =
  Exclude<TriageRequest, { verb: "snooze" }> | { verb: "snooze"; length: number | string; note?: string | undefined };

export interface TargetResult extends TriageResult {
  /** The first few anomalies that were skipped, with the events that the person had not seen. */
  conflictDetails: CardHistory[];
  /** The message that was clicked will be updated. */
  willShow: boolean;
}

const MAX_CONFLICT_DETAILS = 3;

async function resolveTarget(context: Context, target: Target) {
  const { group = 0, anomaly } = target;
  const digest = target.digest === undefined ? undefined : await findDigest(context.store, target.digest);
  if (anomaly !== undefined) return { digest, ids: isAnomalyId(anomaly) ? [anomaly] : [] };
  if (!digest?.groups[group])
    throw new AssayError("expired", "This digest is too old to act on as a whole. Use a newer one.");
  const [members] = await selectMembers(context.store, digest.id, group);
  return { digest, ids: members?.waiting ?? [] };
}

async function buildTriageRequest(
  context: Context,
  choice: Choice,
  digest: DigestRow | undefined,
  ids: string[],
): Promise<TriageRequest> {
  if (choice.verb !== "snooze") return choice;
  const ownerId = digest?.owner ?? (await selectAnomalies(context.store, ids))[0]?.owner;
  const row = ownerId ? await findOwner(context.store, ownerId) : undefined;
  const now = context.clock.now();
  const until = getSnoozeEnd(row ? toOwner(row) : {}, now, choice.length);
  if (until > now) return { verb: "snooze", until, note: choice.note };
  throw new AssayError("invalid_request", "That date has already come, so nothing was snoozed. Pick a later one.");
}

/** A group's button skips anomalies that colleagues have triaged since, and undoes only the person's own actions. */
async function buildGroupFilter({ store }: Context, actor: Principal, verb: Choice["verb"], ids: string[]) {
  if (verb === "undo") {
    return {
      id: (await selectLastTriageEvents(store, ids)).filter(({ actorId }) => actorId === actor.id).map(({ id }) => id),
    };
  }
  if (verb === "comment") return { id: ids };
  const status: Status[] = verb === "acknowledge" || verb === "snooze" ? ["open"] : [...outstandingStatuses];
  return { id: ids, status };
}

async function getPreconditions(
  { store }: Context,
  { anomaly, revision, readAtMs }: Target,
  digest: DigestRow | undefined,
  ids: string[],
): Promise<Preconditions> {
  if (revision !== undefined || !digest) {
    // With no record of what was shown, only an anomaly that has never changed is certain to be as it was seen.
    return { expectedRevisions: new Map(ids.map((id) => [id, revision ?? 1])), ignoresOwnActions: true };
  }
  // Updates show what people did to a group, but its values are only in the workbook, which is as old as the digest.
  const changedIds = anomaly === undefined ? await selectIdsChangedByRuns(store, ids, digest.createdAt) : [];
  return {
    expectedRevisions: new Map(changedIds.map((id) => [id, 0])),
    unchangedSince: readAtMs === undefined ? digest.createdAt : new Date(readAtMs),
    ignoresOwnActions: true,
  };
}

async function loadConflicts(
  context: Context,
  ids: string[],
  seenRevision: number | undefined,
  owners: string[] | undefined,
): Promise<CardHistory[]> {
  const rows = await selectAnomalies(context.store, ids.slice(0, MAX_CONFLICT_DETAILS));
  const anomalies = await Promise.all(rows.map((row) => loadAnomalyWithEvents(context, row)));
  const cards = await loadCards(
    context,
    anomalies.map((anomaly) => hideForeignEvidence(anomaly, owners)),
  );
  return anomalies.map(({ events }, index) => ({
    card: cards[index] as Card,
    events: events.filter(({ type }) => type !== "commented").slice(seenRevision ?? -1),
  }));
}

export async function triageTarget(
  context: Context,
  person: Person,
  target: Target,
  choice: Choice,
): Promise<TargetResult> {
  const actor = await getSlackPrincipal(context, person);
  const { digest, ids } = await resolveTarget(context, target);
  const isGroup = target.anomaly === undefined;
  const { owner: accessibleOwners } = await authorizeAnomalyFilter<CellFilter>(context, actor, "triage", {});
  const owners = isGroup ? digest?.groups[target.group ?? 0]?.owners : undefined;
  if (accessibleOwners && owners && !owners.some((owner) => accessibleOwners.includes(owner))) refuseAction(actor);

  const filter = isGroup ? await buildGroupFilter(context, actor, choice.verb, ids) : { id: ids };
  const request = await buildTriageRequest(context, choice, digest, ids);
  // A comment replaces nothing, so it is saved whatever has changed.
  const preconditions = choice.verb === "comment" ? {} : await getPreconditions(context, target, digest, ids);
  const { conflictIds, ...result } = await triageMatchingAnomalies(context, actor, filter, request, preconditions);
  if (result.matched === 0) {
    // The note is saved even if nothing of a group is left to act on.
    const comment = { verb: "comment", note: choice.note } as const;
    if (
      !isGroup ||
      (choice.note && (await triageMatchingAnomalies(context, actor, { id: ids }, comment)).matched === 0)
    ) {
      refuseAction(actor);
    }
  }
  if (digest?.ts) {
    // After a conflict the buttons need a later `readAtMs`, even if nothing else in the message differs.
    if (conflictIds.length > 0) await updateDigest(context.store, digest.id, { shownHash: null });
    await queueDigestUpdate(context, digest.id);
  }
  const conflictDetails = await loadConflicts(context, conflictIds, target.revision, accessibleOwners);
  return { ...result, conflictDetails, willShow: Boolean(digest?.ts) };
}
