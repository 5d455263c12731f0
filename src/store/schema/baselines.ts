import { index, json, pgTable, text } from "drizzle-orm/pg-core";
import type { Baseline } from "../../model/volume.ts";
import { instant } from "./columns.ts";

/** What the full runs of one dataset and partition are compared with. It does not depend on retained runs. */
export const volumeBaselines = pgTable(
  "volume_baselines",
  {
    /** The id of the series of `dataset.volume_drop`. */
    series: text().primaryKey(),
    ruleset: text().notNull(),
    dataset: text().notNull(),
    partition: text(),
    baseline: json().$type<Baseline>().notNull(),
    /** When the last run that updated it began to read. */
    readAt: instant().notNull(),
  },
  (table) => [index().on(table.ruleset, table.dataset)],
);
