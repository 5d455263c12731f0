import { pgTable, text } from "drizzle-orm/pg-core";
import { instant } from "./columns.ts";

export const consoleSessions = pgTable("console_sessions", {
  /** A keyed hash of the cookie. */
  hash: text().primaryKey(),
  kind: text().$type<"key" | "link" | "slack">().notNull(),
  /** The key's hash, the link with its signature hashed, or a person in Slack. Each request looks up its access again. */
  credential: text().notNull(),
  expiresAt: instant().notNull(),
});
