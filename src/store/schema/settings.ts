import { pgTable, text } from "drizzle-orm/pg-core";

/** Holds metadata about the store itself. */
export const settings = pgTable("settings", {
  name: text().primaryKey(),
  value: text().notNull(),
});
