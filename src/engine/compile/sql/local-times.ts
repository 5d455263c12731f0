// Converts a local time to its instant in UTC.
import { getClockGaps } from "../../../lib/time-zones.ts";
import { TIMESTAMP } from "../../../rules/value-type.ts";
import { buildCaseSql, type Share, type SqlBuilder } from "./sql-builder.ts";

export type InstantBuilder = (sql: SqlBuilder, localTime: string, share: Share) => string;

/** Moves a time that the clocks skipped forward by the length of the gap, as a cast in PostgreSQL does. */
export const buildInstantSql = (sql: SqlBuilder, localTime: string): string =>
  sql.call("from_local", [localTime], TIMESTAMP);

/** The SQL is NULL for a time that the clocks skipped. Converting back is slow, so most times are exempt from it. */
export const buildExistingInstantSql: InstantBuilder = (sql, localTime, share) => {
  const { months, hours } = getClockGaps(sql.timezone);
  if (hours.size === 0) return buildInstantSql(sql, localTime);
  const local = share(localTime);
  const instant = share(buildInstantSql(sql, local));
  return buildCaseSql([
    [`hour(${local}) NOT IN (${[...hours]})`, instant],
    [`month(${local}) NOT IN (${[...months]})`, instant],
    [`${sql.call("to_local", [instant], TIMESTAMP)} = ${local}`, instant],
  ]);
};
