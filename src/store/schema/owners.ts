import { type AnyPgColumn, index, json, pgTable, text } from "drizzle-orm/pg-core";
import { instant } from "./columns.ts";

export const owners = pgTable(
  "owners",
  {
    id: text().primaryKey(),
    name: text().notNull(),
    parent: text().references((): AnyPgColumn => owners.id),
    /** The owner's channels and cadence. */
    settings: json().$type<Record<string, unknown>>().notNull(),
    updatedAt: instant().notNull(),
  },
  (table) => [index().on(table.parent)],
);
