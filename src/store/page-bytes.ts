import { type SQL, sql } from "drizzle-orm";

/** A page ends early at this size, but has at least one item. */
export const MAX_PAGE_BYTES = 16 * 2 ** 20;

/**
 * A window expression that keeps a page's query from returning much more than `MAX_PAGE_BYTES` of `text`. It holds for
 * the row that crosses the limit and for one more, which shows the caller that a next page exists.
 */
export const isWithinPageBytes = (text: SQL, order: SQL): SQL => sql`coalesce(
  sum(octet_length(${text})) over (order by ${order} rows between unbounded preceding and 2 preceding), 0
) <= ${MAX_PAGE_BYTES}`;
