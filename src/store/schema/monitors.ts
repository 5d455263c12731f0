import { index, pgTable, text, uuid } from "drizzle-orm/pg-core";
import { bytes } from "./columns.ts";

/** One metric of a dataset and partition, with its observations. It does not depend on retained runs. */
export const monitorSeries = pgTable(
  "monitor_series",
  {
    /** The id of the anomaly that an alert has when this series leads it. */
    id: uuid().primaryKey(),
    ruleset: text().notNull(),
    dataset: text().notNull(),
    partition: text(),
    /** Its sort key in a list: the whole table's metrics, then each column's, then the segments'. */
    rank: text().notNull(),
    /** The columns whose values it reveals. It is erased when one of them is marked sensitive. */
    revealedColumns: text().array().notNull(),
    /** The anomaly that reports its latest observations, while they are outliers. */
    alertId: uuid(),
    /** Compressed JSON. It is encrypted, as it holds cell values. */
    content: bytes().notNull(),
  },
  (table) => [index().on(table.ruleset, table.dataset, table.rank, table.id)],
);
