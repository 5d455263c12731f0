// Builds SQL conditions from an anomaly filter, over series `s` and anomalies `a`.

import { type SQL, sql } from "drizzle-orm";
import { outstandingStatuses } from "../../model/anomaly.ts";
import { type AnomalyFilter, addUtcDays, type CellFilter } from "../../model/anomaly-filter.ts";
import { MASK } from "../../model/finding.ts";
import { splitKey, toIndexTerm, toLooseTerm, toPairTerm } from "../../model/key-terms.ts";
import { indexExpressions, TERM_BUCKET_MASK } from "../schema/anomalies.ts";
import { bindList, bindTime, findingRunId, joinConditions, lastSeenAt, seriesId } from "./sql.ts";
import { isPublished } from "./staging.ts";

const buildInCondition = (column: string, values: readonly string[] | undefined) =>
  values && sql`${sql.raw(column)} = any(${bindList(values)})`;

const buildRangeCondition = (value: SQL, from: Date | undefined, to: Date | undefined) =>
  joinConditions(from && sql`${value} >= ${bindTime(from)}`, to && sql`${value} < ${bindTime(to)}`);

const isOutstanding = (status: string): SQL => sql`${sql.raw(status)} = any(${bindList(outstandingStatuses)})`;

function buildAccessCondition({ owners, delegated }: NonNullable<CellFilter["access"]>, cell: string): SQL {
  const cellKeys = delegated.map(({ series, severity, owner }) => `${series} ${severity} ${owner}`);
  return sql`(${buildInCondition(`${cell}.owner`, owners)}
    or ${buildInCondition(`concat_ws(' ', s.id, ${cell}.severity, ${cell}.owner)`, cellKeys)})`;
}

/** `cell` is the alias of the table that has the owner, the severity and, if the filter uses it, the status. */
export function buildCellConditions(filter: CellFilter & Pick<AnomalyFilter, "status">, cell: string): SQL {
  return joinConditions(
    buildInCondition("s.ruleset", filter.ruleset),
    buildInCondition("s.dataset", filter.dataset),
    buildInCondition("s.partition", filter.partition),
    buildInCondition("s.rule", filter.rule),
    buildInCondition("s.id", filter.series),
    filter.column && sql`s.columns::jsonb ?| ${bindList(filter.column)}`,
    buildInCondition(`${cell}.owner`, filter.owner),
    filter.access && buildAccessCondition(filter.access, cell),
    buildInCondition(`${cell}.severity`, filter.severity),
    buildInCondition(`${cell}.status`, filter.status),
  );
}

/** The leading separator keeps an empty first term. */
const splitTerms = (column: string): string => `(string_to_array(chr(31) || ${column}, chr(31)))[2:]`;
const keyTerms = sql.raw(`(${splitTerms("a.key_terms")})`);
/** The exact `column=value` pairs. Where they are not stored, their labels are in the template. */
const keyPairs = sql.raw(`coalesce(a.key_pairs, array(
  select label || '=' || cell from finding_templates t,
    unnest(t.key_labels, ${splitTerms("coalesce(a.key_texts, a.key_terms)")}) pair(label, cell)
  where t.id = a.template_id and cell is not null))`);

function buildTermCondition(term: string): SQL {
  const { firstTerm, termBucket, otherTerms, hasOtherTerms } = indexExpressions;
  const first = sql.raw(firstTerm("a.key_terms"));
  return sql`((a.key_terms is not null and ${sql.raw(termBucket(firstTerm("a.key_terms")))} = (hashtext(${term}) & ${sql.raw(String(TERM_BUCKET_MASK))}) and ${first} = ${term})
    or (${sql.raw(hasOtherTerms("a.key_terms"))} and ${sql.raw(otherTerms("a.key_terms"))} @> ${bindList([term])}))`;
}

/** A key cell that is masked but not yet erased matches nothing, or a search would confirm a guess at its value. */
function buildLooseKeyCondition(value: string): SQL {
  const searched = toLooseTerm(value);
  return sql`(${buildTermCondition(searched)} and not exists (
    select from redactions r join anomaly_series rs using (ruleset, dataset), unnest(r.labels) masked,
      unnest(${keyTerms}[cardinality(${keyTerms}) - cardinality(${keyPairs}) + 1:], ${keyPairs}) cell(loose, pair)
    where rs.id = ${seriesId} and r.erased_at is null and coalesce(${findingRunId} <= r.last_run_id, true)
      and starts_with(cell.pair, masked || '=') and cell.loose = ${searched} and cell.loose <> ${MASK} offset 0))`;
}

/** The index holds normalised values, so the pairs are checked for the exact text. */
function buildKeyCondition(text: string): SQL {
  const end = `=${toIndexTerm(text)}`;
  const valueCondition = sql`${buildLooseKeyCondition(text)}
    and exists (select from unnest(${keyPairs}) pair where right(pair, length(${end}::text)) = ${end})`;
  const namedKey = splitKey(text);
  if (!namedKey) return valueCondition;
  const pair = bindList([toPairTerm(namedKey.name, namedKey.value)]);
  return sql`((${valueCondition}) or (${buildLooseKeyCondition(namedKey.value)} and ${keyPairs} @> ${pair}))`;
}

/** Matches an anomaly that was outstanding at the start of `day`, or became outstanding during it. */
function buildOpenOnCondition(day: string): SQL {
  const [start, end] = [bindTime(new Date(day)), bindTime(addUtcDays(new Date(day), 1))];
  const events = sql`from anomaly_events e where e.anomaly_id = a.id`;
  return sql`a.first_seen_at < ${end} and (a.resolved_at is null or a.resolved_at >= ${start}) and (
    coalesce((select ${isOutstanding("e.status")} ${events} and e.at < ${start} order by e.anomaly_id desc, e.id desc limit 1), true)
    or (select bool_or(${isOutstanding("e.status")}) ${events} and e.at >= ${start} and e.at < ${end}))`;
}

export function buildRowConditions(filter: AnomalyFilter): SQL {
  return joinConditions(
    isPublished,
    filter.id && sql`a.id = any(${bindList(filter.id, "uuid")})`,
    filter.incident &&
      sql`a.id in (select unnest(anomaly_ids) from incidents where id = any(${bindList(filter.incident, "uuid")}))`,
    ...(filter.key ?? []).map(buildKeyCondition),
    ...(filter.keyLike ?? []).map((text) => buildLooseKeyCondition(splitKey(text)?.value ?? text)),
    buildRangeCondition(sql`a.first_seen_at`, filter.firstSeenFrom, filter.firstSeenTo),
    buildRangeCondition(lastSeenAt, filter.lastSeenFrom, filter.lastSeenTo),
    buildRangeCondition(sql`a.resolved_at`, filter.resolvedFrom, filter.resolvedTo),
    filter.openOn !== undefined && buildOpenOnCondition(filter.openOn),
  );
}

/** Matches an anomaly `a` that is counted in the cell `c`, which is a row of `anomaly_counts`. */
export const isInCell = sql`(${seriesId}, a.status, a.owner, a.severity) = (c.series, c.status, c.owner, c.severity)`;

/** Builds a FROM item of the non-empty cells `c` and their series `s`. */
export const buildCellsSource = (filter: CellFilter & Pick<AnomalyFilter, "status">): SQL =>
  sql`anomaly_counts c join anomaly_series s on s.id = c.series and c.count > 0 and ${buildCellConditions(filter, "c")}`;

/** Returns whether the filter can use an index on `anomalies` directly, instead of going through the cells. */
export const usesDirectIndex = ({ id, incident, key, keyLike, resolvedFrom }: AnomalyFilter) =>
  !!(id || incident || key?.length || keyLike?.length || resolvedFrom);

/** Builds a FROM item of the matching anomalies `a` and their series `s`. `offset 0` fixes the join order. */
export function buildMatchingSource(filter: AnomalyFilter): SQL {
  const rows = buildRowConditions(filter);
  return usesDirectIndex(filter)
    ? sql`(select * from anomalies a where ${rows} offset 0) a
        join anomaly_series s on s.id = ${seriesId} and ${buildCellConditions(filter, "a")}`
    : sql`${buildCellsSource(filter)}, lateral (select * from anomalies a where ${isInCell} and ${rows} offset 0) a`;
}
