import { doublePrecision, index, integer, pgTable, text, uuid } from "drizzle-orm/pg-core";
import { instant } from "./columns.ts";

/** An incident lists its anomalies, so that the rows of `anomalies` need no column for it. */
export const incidents = pgTable(
  "incidents",
  {
    /** Version 7, so ids sort by time. */
    id: uuid().primaryKey(),
    series: text().notNull(),
    /** The run in which it started. Its summary has the causes, so retention keeps it. */
    runId: uuid().notNull(),
    maintainer: text(),
    startedAt: instant().notNull(),
    endedAt: instant(),
    usualCount: doublePrecision().notNull(),
    /** The length of `anomalyIds`, which is large and stored out of line. */
    count: integer().notNull(),
    anomalyIds: uuid().array().notNull(),
  },
  (table) => [index().on(table.series)],
);
