import { bigint, boolean, index, integer, pgTable, primaryKey, text, uniqueIndex } from "drizzle-orm/pg-core";
import { instant } from "./columns.ts";

const ordinal = () => bigint({ mode: "number" }).notNull();

/**
 * Indexes the event feed. A block is a range of events that one statement wrote. Triggers on `anomaly_openings` and
 * `anomaly_events` insert the blocks, and a deferred trigger assigns their positions when the transaction commits.
 */
export const eventBlocks = pgTable(
  "event_blocks",
  {
    /** Ascends in commit order. It is null only within the transaction that writes the block. */
    position: bigint({ mode: "number" }),
    /** The ordinal of an `opened` event is its anomaly's `seq`, and that of any other event is its id. */
    isOpening: boolean().notNull(),
    firstOrdinal: ordinal(),
    lastOrdinal: ordinal(),
    count: integer().notNull(),
    firstAt: instant().notNull(),
    lastAt: instant().notNull(),
    /** The ids of its events' series, `type:` with each type, and `actor:` with each actor's id and name. */
    terms: text().array().notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.isOpening, table.firstOrdinal] }),
    uniqueIndex().on(table.position),
    index().on(table.lastAt),
    index().using("gin", table.terms),
  ],
);
