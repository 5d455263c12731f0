// Parses the query of the anomaly list. It accepts the API's filters, and defaults to the outstanding statuses.
import { z } from "zod";
import { outstandingStatuses } from "../model/anomaly.ts";
import { anomalyFilter, cellFilter } from "../model/anomaly-filter-schemas.ts";
import { type FormFields, parseFields } from "./request.ts";

const schema = z.object({
  ...anomalyFilter,
  order: z.enum(["newest", "oldest"]).default("newest"),
  cursor: z.string().optional(),
});

export function parseAnomalySelection(queryFields: FormFields) {
  const fields = Object.fromEntries(Object.entries(queryFields).filter(([name]) => Object.hasOwn(schema.shape, name)));
  // A pasted key often has surrounding whitespace.
  if (typeof fields.key === "string") fields.key = fields.key.trim();
  const { order, cursor, ...filter } = parseFields(schema, fields, "filter");
  return {
    fields,
    order,
    cursor,
    filter: { ...filter, status: filter.status ?? [...outstandingStatuses] },
    /** The precomputed counts cannot be filtered by key or date. */
    isCountable: Object.keys(filter).every((name) => name === "status" || name in cellFilter),
  };
}

export type AnomalySelection = ReturnType<typeof parseAnomalySelection>;
