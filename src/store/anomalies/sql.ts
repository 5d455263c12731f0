import { type SQL, sql } from "drizzle-orm";
import { indexExpressions } from "../schema/anomalies.ts";

/** Binds a list as one array parameter. */
export const bindList = (values: readonly string[], type: "text" | "uuid" = "text"): SQL =>
  sql`${sql.param(values)}::${sql.raw(type)}[]`;

/** Binds objects as a table named `given`. `shape` is its column definition list, using the objects' keys. */
export const bindRows = (rows: object[], shape: string): SQL =>
  sql`json_to_recordset(${JSON.stringify(rows)}::text::json) as given(${sql.raw(shape)})`;

export const bindTime = (time: Date): SQL => sql`${time.toISOString()}::timestamptz`;

/** Converts 16 hex digits to the decimal text of the `bigint` that has those bits. */
export const toBigintText = (hexDigits: string): string => BigInt.asIntN(64, BigInt(`0x${hexDigits}`)).toString();

/** Joins the conditions with AND. The result is true when there are none. */
export function joinConditions(...conditions: (SQL | false | undefined)[]): SQL {
  return sql.join([sql`true`, ...conditions.filter((condition) => !!condition)], sql` and `);
}

/** A batch of this size is serialised and parsed within a few milliseconds. */
export const BATCH_ROWS = 2000;

export function* splitIntoBatches<Item>(items: readonly Item[], size = BATCH_ROWS): Generator<Item[]> {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size);
}

/** The id of the series of anomaly `a`. */
export const seriesId = sql.raw(indexExpressions.series("a.id"));
export const openingId = sql.raw(indexExpressions.opening("a.seq"));
export const firstRunId = sql`(select run_id from anomaly_openings where id = ${openingId})`;
/** The run that the finding of anomaly `a` is from. */
export const findingRunId = sql`coalesce(a.run_id, ${firstRunId})`;

const buildSightingColumn = (column: string): SQL =>
  sql.raw(
    `(select ${column} from anomaly_sightings where series = ${indexExpressions.series("a.id")} and id = a.sighting)`,
  );

/** Selects the later of a column of anomaly `a` and the corresponding column of its sighting. */
const buildLatestColumn = (own: string, shared: string): SQL =>
  sql`greatest(a.${sql.raw(own)}, ${buildSightingColumn(shared)})`;

export const lastSeenAt = buildLatestColumn("last_seen_at", "seen_at");
export const lastReadAt = buildLatestColumn("read_at", "read_at");
export const lastProvenance = sql`coalesce(${buildSightingColumn("provenance")}, a.provenance)`;

/** True of a finding that has no key, a missing first key cell, or several rows. Each branch is one stored form. */
const LACKS_OWN_KEY = `case
  when template_id is null then finding ~ '"key":[{]([}]|"[^"]*":null)|"count":([2-9]|1[0-9])'
  when starts_with(finding, '[') then finding ~ '^.([2-9]|1[0-9]|[01],[^,]*,[^,]*,.([]]|null))'
  else key_terms is null end`;

/** The `DisplayedResolution` for `reason`, an event's reason of anomaly `a`. It agrees with `getResolutionLabel`. */
export const buildDisplayedReason = (reason: string): SQL =>
  sql.raw(`case when ${reason} = 'row_deleted' and (
    select ${LACKS_OWN_KEY} from anomalies own where own.id = a.id
  ) then 'row_changed' else ${reason} end`);
