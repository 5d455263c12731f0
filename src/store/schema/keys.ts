import { integer, json, pgTable, text, uuid } from "drizzle-orm/pg-core";
import type { SourceReference } from "../../model/table.ts";
import { instant } from "./columns.ts";

export const apiKeys = pgTable("api_keys", {
  id: uuid().primaryKey(),
  name: text().notNull(),
  hash: text().notNull().unique(),
  /** The key's last characters, by which people recognise it. */
  hint: text().notNull(),
  roles: text().array().notNull(),
  rulesets: text().array(),
  owners: text().array(),
  /** What a key that is limited to rulesets may reach besides their own sources, as it was requested. */
  sources: json().$type<(string | Omit<SourceReference, "query">)[]>(),
  requestsPerSecond: integer(),
  createdAt: instant().notNull(),
  createdBy: text().notNull(),
  revokedAt: instant(),
});
