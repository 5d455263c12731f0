import { integer, json, jsonb, pgTable, primaryKey, text } from "drizzle-orm/pg-core";
import { bytes, instant } from "./columns.ts";

export type DocumentKind = "ruleset" | "lookup" | "template";

/** The metadata that listings show without reading a version's content. */
export interface DocumentFacts {
  title?: string | null;
  /** The documents that it names. */
  uses?: { kind: DocumentKind; id: string }[];
  /** `format`, `columns` and `rowCount` are set only for a lookup. */
  format?: "csv" | "json";
  columns?: string[];
  rowCount?: number;
}

/** A ruleset, lookup or named template. The row outlasts its removal, so that no version number is used twice. */
export const documents = pgTable(
  "documents",
  {
    kind: text().$type<DocumentKind>().notNull(),
    id: text().notNull(),
    /** Null while it has only drafts. */
    activeVersion: integer(),
    latestVersion: integer().notNull(),
    updatedAt: instant().notNull(),
  },
  (table) => [primaryKey({ columns: [table.kind, table.id] })],
);

export interface Activation {
  /** ISO 8601. */
  at: string;
  by: string;
}

/** Only its activations change once it is written. */
export const documentVersions = pgTable(
  "document_versions",
  {
    kind: text().$type<DocumentKind>().notNull(),
    id: text().notNull(),
    version: integer().notNull(),
    content: bytes().notNull(),
    sha256: text().notNull(),
    facts: json().$type<DocumentFacts>().notNull(),
    createdAt: instant().notNull(),
    createdBy: text().notNull(),
    /** Each time that it was made the active one, oldest first. */
    activations: jsonb().$type<Activation[]>().notNull().default([]),
  },
  (table) => [primaryKey({ columns: [table.kind, table.id, table.version] })],
);
