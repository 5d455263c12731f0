// Compares what each owner was last notified of with the current state of the anomalies.
import { type SQL, sql } from "drizzle-orm";
import type { ChannelName, NotificationFacts, RecipientRole } from "../../model/digest.ts";
import type { Severity } from "../../model/outline.ts";
import { bindList, bindTime, buildDisplayedReason, seriesId, splitIntoBatches } from "../anomalies/sql.ts";
import { isPublished } from "../anomalies/staging.ts";
import type { Db } from "../db.ts";
import { queryWithIndexScans } from "./index-scans.ts";

export interface Recipient {
  owner: string;
  medium: ChannelName;
}

/** How many of the Slack messages that show an anomaly are kept up to date. */
const MAX_UPDATED_DIGESTS = 3;

const isForRecipient = ({ owner, medium }: Recipient) => sql`n.owner = ${owner} and n.medium = ${medium}`;

/** A cohort's anomalies have the same recipients and the same cadence. */
export interface Cohort {
  series: string;
  ruleset: string;
  rule: string;
  description: string;
  cost: number | null;
  tellOnce: boolean;
  /** The empty string means that there is no owner. */
  owner: string;
  severity: Severity;
  status: "open" | "acknowledged" | "resolved";
}

export interface CohortScope {
  owners: string[];
  rulesets: string[];
  /** The cohorts of every other owner are included, as the recipient may be their fallback. */
  reachableOwners: string[];
}

/** The open and acknowledged cohorts in `scope`, and the resolved ones that the recipient was last notified of as open. */
export function selectCohorts(db: Db, recipient: Recipient, scope: CohortScope): Promise<Cohort[]> {
  const { owners, rulesets, reachableOwners } = scope;
  return db.rows(sql`
    select c.*, s.ruleset, s.rule, s.description, s.cost, s.past or not s.resolvable as "tellOnce"
    from (
      select series, status, owner, severity from anomaly_counts c where status in ('open', 'acknowledged') and count > 0 and (
        owner = any(${bindList(owners)}) or owner <> all(${bindList(reachableOwners)})
        or series in (select id from anomaly_series where ruleset = any(${bindList(rulesets)})))
      union
      select ${seriesId}, a.status, a.owner, a.severity from notices n join anomalies a on a.id = n.anomaly_id
      where ${isForRecipient(recipient)} and a.status = 'resolved'
    ) c join anomaly_series s on s.id = c.series order by s.ruleset, s.rule, s.id, c.owner, c.status`);
}

export interface Candidate extends NotificationFacts {
  id: string;
  eventId: number;
}

const IS_NOTIFIABLE_EVENT = sql`(type in ('reopened', 'snooze_ended', 'assigned', 'rerouted')
  or (type = 'changed' and status <> status_before))`;

/** Returns the oldest first. `onlyChanged` excludes anomalies that have had no event since their last notice. */
export function selectCandidates(
  db: Db,
  recipient: Recipient,
  cohort: Cohort & { part: RecipientRole | undefined },
  onlyChanged: boolean,
): Promise<Candidate[]> {
  const { series, status, owner, severity, part = null } = cohort;
  const wasNotified = sql`coalesce(n.event_id is not null and n.part = ${part}::text, false)`;
  const since = sql`id > coalesce(n.event_id, 0)`;
  // Escalation does not count the days before the anomaly's own owner was notified.
  const ownerNotifiedAt =
    part === "parent" ? sql`select max(heard_at) from notices where anomaly_id = a.id and part <> 'parent'` : sql`null`;
  const notifiedAt =
    status === "acknowledged" ? sql`select created_at from digests where id = n.digests[1]` : sql`null`;
  const isActivity = sql`(${IS_NOTIFIABLE_EVENT} or actor_id <> 'system')`;
  const notice =
    status !== "resolved"
      ? sql`left join lateral (select * from notices where anomaly_id = a.id offset 0) n on true`
      : sql`join notices n on n.anomaly_id = a.id`;
  return queryWithIndexScans(
    db,
    sql`
    select a.id, a.status, ${wasNotified} as "wasTold", e.stir, coalesce(e.last, 0) as "eventId",
      greatest(a.first_seen_at, e.touched_at, (${ownerNotifiedAt})) as "touchedAt", coalesce(e.touched, false) as "touchedSinceTold",
      (${notifiedAt}) as "notifiedAt", ${buildDisplayedReason("e.resolution")} as resolution
    from anomalies a ${notice} and ${isForRecipient(recipient)},
    lateral (
      select max(id) as last, max(at) filter (where ${isActivity}) as touched_at, bool_or(${isActivity} and ${since}) as touched,
        (array_agg(type order by id desc) filter (where ${IS_NOTIFIABLE_EVENT} and ${since}))[1] as stir,
        (array_agg(reason order by id desc) filter (where type = 'resolved'))[1] as resolution
      from anomaly_events where anomaly_id = a.id
    ) e
    where (${seriesId}, a.status, a.owner, a.severity) = (${series}, ${status}, ${owner}, ${severity}) and ${isPublished}
      ${onlyChanged ? sql`and (not ${wasNotified} or e.last > n.event_id)` : sql``}
    order by a.first_seen_at, a.seq`,
  );
}

/** Writes in small batches, because the embedded store executes one statement at a time. */
export async function saveNotices(
  db: Db,
  recipient: Recipient & { part: RecipientRole },
  digest: { id: string; createdAt: Date },
  notified: Pick<Candidate, "id" | "eventId">[],
) {
  for (const batch of splitIntoBatches(notified)) {
    const [ids, eventIds] = [batch.map(({ id }) => id), batch.map(({ eventId }) => String(eventId))];
    await db.rows(sql`
      insert into notices as n (anomaly_id, owner, medium, part, heard_at, event_id, digests)
      select id, ${recipient.owner}, ${recipient.medium}, ${recipient.part}, ${bindTime(digest.createdAt)}, event_id, array[${digest.id}]
      from unnest(${bindList(ids, "uuid")}, ${bindList(eventIds)}::bigint[]) as told(id, event_id)
      on conflict (anomaly_id, owner, medium) do update
      set heard_at = case when n.part = excluded.part and n.part <> 'reviewer' and n.event_id is not null
          then n.heard_at else excluded.heard_at end,
        part = excluded.part, event_id = excluded.event_id, digests = (excluded.digests || n.digests)[:${sql.raw(String(MAX_UPDATED_DIGESTS))}]`);
  }
}

export async function deleteNotices(db: Db, recipient: Recipient, ids: string[]): Promise<void> {
  for (const batch of splitIntoBatches(ids)) {
    await db.rows(
      sql`delete from notices n where ${isForRecipient(recipient)} and anomaly_id = any(${bindList(batch, "uuid")})`,
    );
  }
}

async function resetNotices(db: Db, recipientCondition: SQL, ids: string[]): Promise<void> {
  for (const batch of splitIntoBatches(ids)) {
    await db.rows(sql`
      update notices n set event_id = null where ${recipientCondition} and event_id is not null and anomaly_id = any(${bindList(batch, "uuid")})`);
  }
}

export const resetRecipientNotices = (db: Db, recipient: Recipient, ids: string[]) =>
  resetNotices(db, isForRecipient(recipient), ids);

export const resetOtherOwnersNotices = (db: Db, owner: string, ids: string[]) =>
  resetNotices(db, sql`n.owner <> ${owner}`, ids);

/** Returns the recent Slack digests that listed any of `ids`. */
export async function selectDigestsShowing(db: Db, ids: string[]): Promise<string[]> {
  const rows = await db.rows<{ id: string }>(sql`
    select distinct unnest(digests) as id from notices where medium = 'slack' and anomaly_id = any(${bindList(ids, "uuid")})`);
  return rows.map(({ id }) => id);
}

export async function deleteOrphanNotices(db: Db): Promise<void> {
  await db.rows(sql`
    delete from notices n where not exists (select from anomalies where id = n.anomaly_id)
      or not exists (select from owners where id = n.owner)`);
}

export interface RuleSeries {
  ruleset: string;
  rule: string;
  /** `review` and `rulesetOwner` are as the last run stored them. */
  review: string | null;
  rulesetOwner: string | null;
  series: string[];
}

/** Returns the series of every rule that has an anomaly. */
export function selectRuleSeries(db: Db): Promise<RuleSeries[]> {
  return db.rows(sql`
    select ruleset, rule, max(review) as review, max(ruleset_owner) as "rulesetOwner", json_agg(id) as series
    from anomaly_series s
    where exists (select from anomaly_counts where series = s.id and count > 0) group by 1, 2`);
}
