import { json, pgTable, primaryKey, text } from "drizzle-orm/pg-core";
import type { RowIdentity } from "../../model/outline.ts";

/** The dataset that runs of one source share when they name none. */
export const sourceDatasets = pgTable(
  "source_datasets",
  {
    ruleset: text().notNull(),
    /** A keyed hash of the source as written, the mapping and the parameters apart from the partition's. */
    sourceHash: text().notNull(),
    dataset: text().notNull(),
  },
  (table) => [primaryKey({ columns: [table.ruleset, table.sourceHash] })],
);

/** Every row identity under which anomalies were found, so that a later version can compute it beside its own. */
export const rowIdentities = pgTable("row_identities", {
  /** A hash of `definition`. */
  id: text().primaryKey(),
  definition: json().$type<RowIdentity>().notNull(),
});
