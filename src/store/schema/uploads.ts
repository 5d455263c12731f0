import { bigint, index, integer, json, pgTable, text, uniqueIndex, uuid } from "drizzle-orm/pg-core";
import type { Labels } from "../../model/table.ts";
import { bytes, instant } from "./columns.ts";

/** A dataset that arrives in parts. The row outlives its parts, so that a late request learns that it has expired. */
export const uploads = pgTable(
  "uploads",
  {
    id: uuid().primaryKey(),
    ruleset: text().notNull(),
    /** The principal's id. */
    submittedBy: text().notNull(),
    /** The run's options, encrypted because parameters and tables can be sensitive. */
    request: bytes().notNull(),
    /** The latest run of the parts, which may have failed, and the number of parts that it read. */
    runId: uuid(),
    partCount: integer(),
    createdAt: instant().notNull(),
    expiresAt: instant().notNull(),
  },
  (table) => [index().on(table.expiresAt)],
);

/** The row is written before its file and deleted after it, so no file is orphaned. */
export const uploadParts = pgTable(
  "upload_parts",
  {
    /** The file's key in the blob store. */
    id: uuid().primaryKey(),
    uploadId: uuid()
      .notNull()
      .references(() => uploads.id),
    /** Null until the file is durable, and after the part has been replaced. */
    number: integer(),
    sizeBytes: bigint({ mode: "number" }).notNull(),
    labels: json().$type<Labels>().notNull(),
    receivedAt: instant().notNull(),
  },
  (table) => [uniqueIndex().on(table.uploadId, table.number)],
);
