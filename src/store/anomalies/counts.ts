import { sql } from "drizzle-orm";
import type { Status } from "../../model/anomaly.ts";
import type { AnomalyFilter, CellFilter } from "../../model/anomaly-filter.ts";
import type { Severity } from "../../model/outline.ts";
import type { Db } from "../db.ts";
import { buildCellsSource } from "./conditions.ts";

export interface Facets {
  ruleset: string;
  rule: string;
  owner: string | null;
  severity: Severity;
  status: Status;
}

export type CountFilter = CellFilter & Pick<AnomalyFilter, "status">;

/** `description` is the rule's description when the count is for one rule. */
export type Count<By extends keyof Facets> = Pick<Facets, By> & { count: number; description: string };

const facetColumns: Record<keyof Facets, string> = {
  ruleset: "s.ruleset",
  rule: "s.rule",
  owner: "nullif(c.owner, '')",
  severity: "c.severity",
  status: "c.status",
};

/** Reads only the rollups, and returns the largest count first. */
export function selectCounts<By extends keyof Facets>(db: Db, filter: CountFilter, by: By[]): Promise<Count<By>[]> {
  const selectList = sql.raw(by.map((facet) => `${facetColumns[facet]} as ${facet}`).join(", "));
  const positions = sql.raw(by.map((_, index) => index + 1).join(", "));
  return db.rows(sql`
    select ${selectList}, sum(c.count)::bigint as count, max(s.description) as description
    from ${buildCellsSource(filter)} group by ${positions} order by count desc, ${positions}`);
}
