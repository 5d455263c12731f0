import { index, json, pgTable, primaryKey, text, uuid } from "drizzle-orm/pg-core";
import { instant } from "./columns.ts";

/**
 * Lists the flagged rows that one attempt at a run put in the blob store. The row is written before its files and
 * deleted after them, so no file is orphaned. It is also written before its run, and so has no foreign key.
 */
export const keptOutputs = pgTable(
  "kept_outputs",
  {
    id: uuid().primaryKey(),
    files: json().$type<string[]>().notNull(),
    expiresAt: instant().notNull(),
  },
  (table) => [index().on(table.expiresAt)],
);

/** Each version of a file or object that an output was saved as. A file with another fingerprint is not replaced. */
export const savedFiles = pgTable(
  "saved_files",
  {
    path: text().notNull(),
    connection: text().notNull(),
    fingerprint: text().notNull(),
  },
  (table) => [primaryKey({ columns: [table.path, table.fingerprint, table.connection] })],
);
