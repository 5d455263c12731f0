// Loads the current state of a digest's anomalies, for rendering.

import { buffer } from "node:stream/consumers";
import { hideForeignEvidence } from "../../anomalies/member-access.ts";
import { isMonitorRule } from "../../model/monitor.ts";
import { buildWorkbookName } from "../../notify/messages.ts";
import { getTimeZone } from "../../notify/policy/cadence.ts";
import type { Card, DigestView } from "../../notify/policy/digest.ts";
import { selectAnomalies } from "../../store/anomalies/history.ts";
import { selectLastComments } from "../../store/notify/comments.ts";
import { type DigestRow, type Members, selectLastTriageEvents, selectProgress } from "../../store/notify/digests.ts";
import { selectOwnerRows } from "../../store/notify/owners.ts";
import { selectIdsWithDescendants } from "../../store/owners.ts";
import { systemPrincipal } from "../access.ts";
import { exportAnomalies } from "../anomalies/export.ts";
import { type Anomaly, getReadTime, toAnomaly } from "../anomalies/history.ts";
import { loadIncidents } from "../anomalies/incidents.ts";
import type { Context } from "../context.ts";
import { buildPublicLink, pages } from "../links.ts";
import type { Owner } from "../owners.ts";
import { loadHeadingLookup } from "./headings.ts";

/** No message has room for the anomalies of more rules. */
const GROUPS_WITH_CARDS = 20;

type Linker = (page: string) => string | undefined;

export async function loadCards(
  context: Context,
  anomalies: Anomaly[],
  linkTo: Linker = (page) => buildPublicLink(context, page),
): Promise<Card[]> {
  const ids = anomalies.map(({ id }) => id);
  const [triageEvents, comments, owners, getHeading] = await Promise.all([
    selectLastTriageEvents(context.store, ids),
    selectLastComments(context.store, ids),
    selectOwnerRows(
      context.store,
      anomalies.flatMap(({ owner }) => owner ?? []),
    ),
    loadHeadingLookup(context),
  ]);
  return anomalies.map((anomaly) => {
    const { id, members, owner, status, snoozedUntil, firstSeenAt, key, values, suggestion, message } = anomaly;
    const { count, link, awaitedOwner, assigned } = anomaly;
    return {
      ...{ id, members, owner, status, snoozedUntil, firstSeenAt, key, values, suggestion, message, count, link },
      heading: getHeading(anomaly),
      ownerName: owners.find((row) => row.id === owner)?.name,
      partition: anomaly.partition,
      unregisteredOwner: awaitedOwner && awaitedOwner !== owner && !assigned ? awaitedOwner : undefined,
      isAlert: isMonitorRule(anomaly.rule),
      revision: anomaly.revision,
      page: linkTo(pages.anomaly(id)),
      triageEvent: triageEvents.find((event) => event.id === id),
      comment: comments.find((comment) => comment.id === id),
    };
  });
}

export async function viewDigest(
  context: Context,
  owner: Owner,
  digest: DigestRow,
  linkTo: Linker = (page) => buildPublicLink(context, page),
): Promise<DigestView> {
  const readAt = await getReadTime(context);
  const ids = digest.groups.slice(0, GROUPS_WITH_CARDS).flatMap(({ shown }) => shown.map(({ id }) => id));
  const recipientOwners = await selectIdsWithDescendants(context.store, [owner.id]);
  const visibleOwners = [...recipientOwners, ...digest.groups.flatMap(({ owners }) => owners)];
  const rows = await selectAnomalies(context.store, ids);
  const anomalies = rows.map((row) => hideForeignEvidence(toAnomaly(row), visibleOwners));
  const [cards, getHeading] = await Promise.all([loadCards(context, anomalies, linkTo), loadHeadingLookup(context)]);
  const byId = new Map(cards.map((card) => [card.id, card]));
  const progress = digest.ts === null ? [] : await selectProgress(context.store, digest);
  // A filter by owner would hide the anomalies that the recipient has on behalf of other owners.
  const hasDelegated = digest.groups.some(({ part }) => part !== "owner" && part !== "parent");
  const incidentIds = digest.groups.flatMap(({ incidentId }) => incidentId ?? []);
  const incidents = incidentIds.length > 0 ? await loadIncidents(context, { id: incidentIds }, incidentIds.length) : [];
  const incidentsById = new Map(
    incidents.map((incident) => [
      incident.id,
      { ...incident, page: linkTo(pages.anomalies({ incident: incident.id })) },
    ]),
  );
  return {
    id: digest.id,
    owner: { id: owner.id, name: owner.name },
    createdAt: digest.createdAt,
    readAt,
    summary: digest.summary,
    timezone: getTimeZone(owner),
    page: linkTo(pages.anomalies(hasDelegated ? {} : { owner: owner.id })),
    groups: digest.groups.map(({ shown, ...group }, position) => ({
      ...group,
      heading: `${group.incidentId ? "Incident: " : ""}${getHeading(group)}`,
      incident: incidentsById.get(group.incidentId ?? ""),
      cards: shown.flatMap(({ id, reason }) => (byId.has(id) ? { ...(byId.get(id) as Card), reason } : [])),
      progress: progress.filter((entry) => entry.position === position),
    })),
  };
}

export async function buildDigestWorkbook(
  context: Context,
  owner: Owner,
  { createdAt }: DigestRow,
  members: Members[],
) {
  const id = members.flatMap(({ waiting, fixed }) => waiting.concat(fixed));
  return {
    filename: buildWorkbookName(owner.id, createdAt, getTimeZone(owner)),
    content: await buffer(await exportAnomalies(context, systemPrincipal, { id }, "xlsx")),
  };
}
