// Reads the few columns of stored anomalies that a run compares its findings with.
import { type SQL, sql } from "drizzle-orm";
import { liveStatuses } from "../../model/anomaly.ts";
import type { Db } from "../db.ts";
import { bindList, bindTime, lastReadAt, seriesId } from "./sql.ts";
import { isPublished } from "./staging.ts";
import { type FindingColumns, findingColumns } from "./stored-finding.ts";

/** Anomalies that differ only in subject and fingerprint are aggregated into one row, which is faster to read. */
export interface ComparedAnomalyGroup {
  series: string;
  /** Concatenates 8 bytes of subject and 8 of fingerprint for each anomaly. */
  members: Uint8Array;
  rowSubjects: string[] | null;
  resolved: boolean;
  /** When the last run that found or resolved them read its data, if that is later than the query's `readAt`. */
  laterReadAt: Date | null;
  awaitedOwner: string | null;
  /** The current owner, if `awaitedOwner` is set and nobody has assigned the anomaly. */
  routedTo: string | null;
  provenance: string | null;
  sighting: string | null;
  sightingSize: number;
}

const subjectBytes = sql.raw("substring(uuid_send(a.id), 9)");

/** `source` is the FROM clause of the anomalies `a`. */
function selectComparedGroups(db: Db, source: SQL, readAt: Date): Promise<ComparedAnomalyGroup[]> {
  return db.rows(sql`
    select a.series, members, row_subjects as "rowSubjects", resolved, awaited_owner as "awaitedOwner",
      routed_to as "routedTo", sighting::text, coalesce(s.size, 0) as "sightingSize",
      coalesce(s.provenance, a.provenance) as provenance,
      greatest(a.read_at, case when s.read_at > ${bindTime(readAt)} then s.read_at end) as "laterReadAt"
    from (
      select ${seriesId} as series, row_subjects, status = 'resolved' as resolved, case when read_at > ${bindTime(readAt)} then read_at end as read_at,
        awaited_owner, case when awaited_owner is not null and not assigned then owner end as routed_to, sighting,
        case when sighting is null then provenance end as provenance,
        string_agg(${subjectBytes} || int8send(fingerprint), '') as members
      from ${source} group by 1, 2, 3, 4, 5, 6, 7, 8
    ) a left join anomaly_sightings s on s.series = a.series and s.id = a.sighting`);
}

const buildLiveCondition = (series: string[]) =>
  sql`${seriesId} = any(${bindList(series)}) and status = any(${bindList(liveStatuses)})`;

export async function selectLiveGroups(db: Db, series: string[], readAt: Date): Promise<ComparedAnomalyGroup[]> {
  return series.length === 0
    ? []
    : selectComparedGroups(db, sql`anomalies a where ${buildLiveCondition(series)}`, readAt);
}

/** Both ends are included. */
export interface IdRange {
  first: string;
  last: string;
}

export function selectLiveGroupsInRanges(db: Db, ranges: IdRange[], readAt: Date): Promise<ComparedAnomalyGroup[]> {
  const bindEnds = (end: keyof IdRange) =>
    bindList(
      ranges.map((range) => range[end]),
      "uuid",
    );
  const source = sql`unnest(${bindEnds("first")}, ${bindEnds("last")}) ranges(first_id, last_id), lateral (
    select * from anomalies where id between first_id and last_id and status <> 'resolved' order by id offset 0) a`;
  return selectComparedGroups(db, source, readAt);
}

/** A search for the live anomalies of some rows. Each series is in the list that is faster for its size. */
export interface RowSearch {
  subjects: string[];
  /** For these series, the id of each row's anomaly is looked up. */
  probedSeries: string[];
  /** For these, all live anomalies are filtered. */
  scannedSeries: string[];
  /** The anomalies of the rows' nested items are included. */
  hasItems: boolean;
}

/** The anomalies that have one of `ids`, whatever their status, and those that `search` finds. */
export function selectMatchingGroups(
  db: Db,
  ids: string[],
  search: RowSearch,
  readAt: Date,
): Promise<ComparedAnomalyGroup[]> {
  const { probedSeries, scannedSeries, hasItems } = search;
  const subjects = sql`string_to_array(${search.subjects.join()}, ',')`;
  const queries = [sql`select unnest(${bindList(ids, "uuid")})`];
  // The ids are built in SQL, as `buildAnomalyId` builds them, so that each subject is sent once for all series.
  if (probedSeries.length > 0) {
    queries.push(sql`
      select (series || subject)::uuid from unnest(${bindList(probedSeries)}) series, unnest(${subjects}) subject`);
  }
  if (scannedSeries.length > 0) {
    queries.push(sql`
      select id from anomalies a where ${buildLiveCondition(scannedSeries)}
        and (${subjectBytes} in (select decode(unnest(${subjects}), 'hex'))) is true`);
  }
  if (hasItems) {
    queries.push(sql`
      select id from (select id, ${seriesId} as series from anomalies a where row_subjects && ${subjects} offset 0) a
      where series = any(${bindList([...probedSeries, ...scannedSeries])})`);
  }
  return selectComparedGroups(
    db,
    sql`anomalies a where id = any(array(${sql.join(queries, sql` union all `)}))`,
    readAt,
  );
}

export function selectStoredFindings(
  db: Db,
  ids: string[],
): Promise<(FindingColumns & { id: string; lastReadAt: Date })[]> {
  return db.rows(
    sql`select id, ${findingColumns}, ${lastReadAt} as "lastReadAt" from anomalies a where id = any(${bindList(ids, "uuid")})`,
  );
}

async function selectIds(db: Db, where: SQL): Promise<string[]> {
  return (await db.rows<{ id: string }>(sql`select id from anomalies a where ${where}`)).map(({ id }) => id);
}

export const selectLiveIds = (db: Db, series: string[]) => selectIds(db, buildLiveCondition(series));

export const selectEndedSnoozeIds = (db: Db, now: Date) =>
  selectIds(db, sql`snoozed_until <= ${bindTime(now)} order by snoozed_until`);

/** Returns the anomalies whose route may change now that `owner` is registered. */
export function selectAwaitingOwner(db: Db, owner: string): Promise<{ id: string; series: string }[]> {
  return db.rows(sql`
    select id, ${seriesId} as series from anomalies a where awaited_owner is not null and status <> 'resolved' and ${isPublished} and (
      lower(awaited_owner) = lower(${owner}) or ${seriesId} = any(array(
        select id from anomaly_series where lower(${owner}) in (lower(rule_owner), lower(ruleset_owner)))))`);
}
