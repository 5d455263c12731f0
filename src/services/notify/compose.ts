// Composes the digest that an owner is due now. It has no side effects, so a preview uses it too.

import { randomBytes } from "node:crypto";
import { addUtcDays } from "../../model/anomaly-filter.ts";
import {
  type ChannelName,
  type Counts,
  type Group,
  type Occasion,
  type Reason,
  type RecipientRole,
  reasons,
} from "../../model/digest.ts";
import { severities } from "../../model/outline.ts";
import { isNotifiedResolution } from "../../model/resolution-labels.ts";
import { channels, listConfiguredChannels } from "../../notify/channels/registry.ts";
import {
  getCadence,
  getCadenceAfterSnooze,
  getEscalationDelayDays,
  getReminderDelayDays,
  isDue,
} from "../../notify/policy/cadence.ts";
import { type Audience, decideNotification } from "../../notify/policy/decide.ts";
import { compareGroupPriority, MAX_CARDS_PER_GROUP } from "../../notify/policy/digest.ts";
import { listReachableOwners, resolveRecipients } from "../../notify/policy/recipients.ts";
import type { DigestRow, Members } from "../../store/notify/digests.ts";
import { type Candidate, type Cohort, selectCandidates, selectCohorts } from "../../store/notify/notices.ts";
import { selectDescendants } from "../../store/notify/owners.ts";
import { selectUnreportedAlerts } from "../../store/notify/recovered-alerts.ts";
import { endSnoozes } from "../anomalies/transaction.ts";
import type { Context } from "../context.ts";
import { loadDirectory } from "../outbox/directory.ts";
import { type Owner, toOwner } from "../owners.ts";
import { type DigestIncident, loadDigestIncidents } from "./incidents.ts";
import { indexRulesBySeries, loadRulesWithReviewers } from "./review.ts";
import { buildSummary } from "./summary.ts";

/** Two weekly digests, so that one which fails loses no alert. */
const RECOVERED_ALERT_DAYS = 15;

/** `part` differs from its group's where a maintainer also owns some of an incident's anomalies. */
type Entry = Pick<Candidate, "id" | "eventId"> & { reason: Reason; cohort: Cohort; part: RecipientRole };

type Role = Pick<Group, "part" | "fallback" | "incidentId">;

export interface ComposedDigest {
  digest: DigestRow;
  /** One entry for each group, in the digest's order. */
  members: (Members & { part: RecipientRole; entries: Entry[] })[];
  /** The ids of resolved anomalies that need no notification. */
  forgotten: string[];
}

type Delays = Pick<Audience, "escalationDelayDays" | "reminderDelayDays">;

/** Maps `ancestor` and each of its descendants to its reminder delay, and to the days until escalation to `ancestor`. */
async function getDelaysByOwner({ store }: Context, ancestor: Owner): Promise<Map<string, Delays>> {
  const delays = new Map([
    [ancestor.id, { escalationDelayDays: 0, reminderDelayDays: getReminderDelayDays(ancestor) }],
  ]);
  for (const descendant of (await selectDescendants(store, ancestor.id)).map(toOwner)) {
    const { escalationDelayDays } = delays.get(descendant.parent as string) as Delays;
    delays.set(descendant.id, {
      escalationDelayDays: escalationDelayDays + getEscalationDelayDays(descendant),
      reminderDelayDays: getReminderDelayDays(descendant),
    });
  }
  return delays;
}

export const isEmptyDigest = ({ groups, summary }: DigestRow): boolean => groups.length === 0 && !summary;

/** A maintainer gets one group for an incident, whatever its other roles for the anomalies in it. */
function getGroupRole(role: Role, incident: DigestIncident | undefined): Role {
  if (!incident) return role;
  const isMaintainer = incident.isMaintained && role.part !== "reviewer";
  return { ...(isMaintainer ? { part: "maintainer" } : role), incidentId: incident.id };
}

function buildGroup(role: Role, entries: Entry[]): Group {
  const { ruleset, rule, description } = (entries[0] as Entry).cohort;
  const cohorts = [...new Set(entries.map(({ cohort }) => cohort))];
  const byReason = reasons.map((reason) => [reason, entries.filter((entry) => entry.reason === reason)] as const);
  const first = byReason
    .flatMap(([, reasonEntries]) => reasonEntries.slice(0, MAX_CARDS_PER_GROUP))
    .slice(0, MAX_CARDS_PER_GROUP);
  return {
    ...{ ruleset, rule, description, ...role },
    owners: [...new Set(cohorts.map(({ owner }) => owner))].sort(),
    severity: severities.find((severity) => cohorts.some((cohort) => cohort.severity === severity)) ?? "info",
    cost: entries.reduce((sum, { reason, cohort }) => sum + (isNotifiedResolution(reason) ? 0 : (cohort.cost ?? 0)), 0),
    counts: Object.fromEntries(byReason.map(([reason, reasonEntries]) => [reason, reasonEntries.length])) as Counts,
    shown: role.incidentId ? [] : first.map(({ id, reason }) => ({ id, reason })),
  };
}

function listMembers(part: RecipientRole, entries: Entry[]) {
  const ids = (areResolved: boolean) =>
    entries.filter(({ reason }) => isNotifiedResolution(reason) === areResolved).map(({ id }) => id);
  return { part, entries, waiting: ids(false), fixed: ids(true) };
}

export async function composeDigest(
  context: Context,
  owner: Owner,
  medium: ChannelName,
  occasion: Occasion,
): Promise<ComposedDigest> {
  await endSnoozes(context);
  const now = context.clock.now();
  const recipient = { owner: owner.id, medium };
  const delaysByOwner = await getDelaysByOwner(context, owner);
  const rules = await loadRulesWithReviewers(context);
  const rulesBySeries = indexRulesBySeries(rules);
  const configured = listConfiguredChannels(context.config);
  // A preview on a service with no channel shows what would be sent once it has them.
  const directory = await loadDirectory(context, context.store, configured.length > 0 ? configured : channels);
  const incidents = await loadDigestIncidents(context, directory, owner.id);
  const scope = {
    owners: [...delaysByOwner.keys()],
    rulesets: [...rules.filter(({ review }) => review), ...incidents.maintained].map(({ ruleset }) => ruleset),
    reachableOwners: listReachableOwners(directory),
  };

  function getRole(cohort: Cohort): Role | undefined {
    const rule = rulesBySeries.get(cohort.series);
    // A run has only just created the series. The next digest will know whether it is in review.
    if (!rule) return undefined;
    const { primary, fallbacks, cause } = resolveRecipients(directory, { ...rule, ...cohort });
    if (primary === owner.id) return { part: rule.review ? "reviewer" : "owner" };
    if (cause && fallbacks.includes(owner.id)) {
      return { part: rule.review ? "reviewer" : "fallback", fallback: { cause, reviewer: rule.review } };
    }
    return !rule.review && Number.isFinite(delaysByOwner.get(cohort.owner)?.escalationDelayDays)
      ? { part: "parent" }
      : undefined;
  }

  /** A maintainer who would not otherwise be notified of a cohort gets it a second time, for its incident's anomalies. */
  function listRoles(cohort: Cohort): { cohort: Cohort; role: Role | undefined; isSplit: boolean }[] {
    const role = getRole(cohort);
    const isMaintained = incidents.maintained.some(({ series }) => series === cohort.series);
    const isSplit = isMaintained && (!role || role.part === "parent") && !rulesBySeries.get(cohort.series)?.review;
    const roles = isSplit ? [role, { part: "maintainer" } as const] : [role];
    return roles.map((cohortRole) => ({ cohort, role: cohortRole, isSplit }));
  }

  const found = new Map<string, { role: Role; entries: Entry[] }>();
  const getGroupEntries = ({ ruleset, rule }: Cohort, role: Role): Entry[] =>
    found.getOrInsert(JSON.stringify([ruleset, rule, role]), { role, entries: [] }).entries;
  const forgotten: string[] = [];
  for (const { cohort, role, isSplit } of (await selectCohorts(context.store, recipient, scope)).flatMap(listRoles)) {
    const part = role?.part;
    // What a failed delivery held is already due, so it does not wait for the fallback recipient's cadence.
    const isOverdue = occasion === "run" && role?.fallback?.cause === "undeliverable";
    const cadence = isOverdue ? "immediate" : getCadence(owner, cohort);
    const isResolved = cohort.status === "resolved";
    const isSilent = part === undefined || cadence === "never";
    if (isSilent ? !isResolved : !isDue(isResolved ? cadence : getCadenceAfterSnooze(cadence), occasion)) continue;
    const audience = part && {
      part,
      cadence,
      tellOnce: cohort.tellOnce,
      ...(delaysByOwner.get(part === "parent" ? cohort.owner : owner.id) as Delays),
    };
    const onlyChanged = occasion === "run" || cohort.tellOnce || (!isResolved && !isDue(cadence, occasion));
    if (onlyChanged && cohort.status === "acknowledged") continue;
    const entriesByIncident = new Map<DigestIncident | undefined, Entry[]>();
    const incidentMembers = await incidents.loadMembers(cohort.series, isResolved);
    for (const candidate of await selectCandidates(context.store, recipient, { ...cohort, part }, onlyChanged)) {
      const incident = incidentMembers.get(candidate.id);
      if (isSplit && (part === "maintainer") !== Boolean(incident?.isMaintained)) continue;
      const reason = audience && decideNotification(candidate, audience, occasion, now);
      if (role && reason) {
        const entries = entriesByIncident.getOrInsertComputed(incident, () =>
          getGroupEntries(cohort, getGroupRole(role, incident)),
        );
        entries.push({ id: candidate.id, eventId: candidate.eventId, reason, cohort, part: role.part });
      } else if (isResolved) forgotten.push(candidate.id);
    }
  }

  for (const alert of await selectUnreportedAlerts(context.store, recipient, addUtcDays(now, -RECOVERED_ALERT_DAYS))) {
    const role = getRole(alert);
    if (!role || role.part === "parent" || !isDue(getCadence(owner, alert), occasion)) continue;
    getGroupEntries(alert, role).push({
      id: alert.id,
      eventId: alert.eventId,
      reason: "recovered",
      cohort: alert,
      part: role.part,
    });
  }

  const parts = [...found.values()]
    .map(({ role, entries }) => ({ group: buildGroup(role, entries), members: listMembers(role.part, entries) }))
    .sort((a, b) => compareGroupPriority(a.group, b.group));
  const series = rules.flatMap((rule) => (rule.review ? [] : rule.series));
  const summary = isDue(owner.cadence?.summary ?? "never", occasion)
    ? await buildSummary(context, owner.id, { series })
    : [];
  const digest: DigestRow = {
    ...recipient,
    // Short, because every button carries it.
    id: randomBytes(8).toString("hex"),
    groups: parts.map(({ group }) => group),
    summary: summary.length > 0 ? summary : null,
    createdAt: now,
    ...{ address: null, channel: null, ts: null, shownHash: null },
  };
  return { digest, members: parts.map(({ members }) => members), forgotten };
}
