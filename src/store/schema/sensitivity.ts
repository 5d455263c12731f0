import { boolean, json, pgTable, primaryKey, text, uuid } from "drizzle-orm/pg-core";
import type { Redaction } from "../../model/redaction.ts";
import type { Labels, SourceReference } from "../../model/table.ts";
import { instant } from "./columns.ts";
import type { UsedVersions } from "./runs.ts";

/** Each distinct way in which stored runs have read their data. It outlasts the runs, as their anomalies do. */
export const runInputs = pgTable("run_inputs", {
  /** A hash of the other columns. */
  id: text().primaryKey(),
  ruleset: text().notNull(),
  dataset: text().notNull(),
  version: json().$type<{ number: number; uses: UsedVersions }>().notNull(),
  /** By table name, with known parameters substituted. Uploads and lookups have no entry. */
  sources: json().$type<Record<string, SourceReference & Pick<Labels, "format" | "charset">>>().notNull(),
  mapping: json().$type<Record<string, string>>().notNull(),
  isTracked: boolean().notNull(),
  /** The labels of the columns that the runs masked although their version does not mark them. */
  maskedLabels: json().$type<string[]>().notNull(),
});

/** A column that became sensitive after findings of a dataset had been stored with its values. */
export const redactions = pgTable(
  "redactions",
  {
    ruleset: text().notNull(),
    dataset: text().notNull(),
    label: text().notNull(),
    /** The labels of the cells to mask: the column's own, and those of the query outputs that derive from it. */
    labels: text().array().notNull(),
    /** The parameters that derive from it. */
    params: text().array().notNull(),
    /** By id of each rule that reads it: the message, as literal text and placeholders. */
    messages: json().$type<Redaction["messages"]>().notNull(),
    /** The `run_inputs` that stored its values. */
    inputIds: text().array().notNull(),
    /** Runs with a greater id masked the column themselves. */
    lastRunId: uuid().notNull(),
    markedAt: instant().notNull(),
    /** Where the erasure continues. Null: it has not begun. */
    cursor: json().$type<{ anomalyId: string } | { runId: string; start: number }>(),
    erasedAt: instant(),
  },
  (table) => [primaryKey({ columns: [table.ruleset, table.dataset, table.label] })],
);
