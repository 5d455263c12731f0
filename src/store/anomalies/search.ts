import { sql } from "drizzle-orm";
import type { AnomalyFilter } from "../../model/anomaly-filter.ts";
import type { Db } from "../db.ts";
import { buildMatchingSource } from "./conditions.ts";

/** Uses only the longest word of `text`, because the stored JSON may escape any other character. */
function buildWordPattern(text: string): string {
  const [word = ""] = (text.match(/[\p{L}\p{N}]+/gu) ?? []).sort((a, b) => b.length - a.length);
  // The store's own case folding depends on its locale.
  const characters = [...word].map((character) => `[${character.toLowerCase()}${character.toUpperCase()}]`);
  return `${/^\d/.test(word) ? "[^0-9]" : ""}${characters.join("")}${/\d$/.test(word) ? "[^0-9]" : ""}`;
}

/** Returns a superset of the matching anomalies that have `text` as whole words in a cell, oldest first. */
export async function selectSearchCandidates(db: Db, filter: AnomalyFilter, text: string): Promise<string[]> {
  const rows = await db.rows<{ id: string }>(sql`
    select a.id from ${buildMatchingSource(filter)} where concat_ws(',', '', a.finding, a.key_texts, a.key_terms, '') ~ ${buildWordPattern(text)}
    order by a.first_seen_at, a.seq`);
  return rows.map(({ id }) => id);
}
