// The schemas of the anomaly filter, which is parsed from a query string or from JSON.
import { z } from "@hono/zod-openapi";
import { eventTypes, statuses } from "./anomaly.ts";
import { addUtcDays } from "./anomaly-filter.ts";
import { isAnomalyId } from "./anomaly-identity.ts";
import { severities } from "./outline.ts";

const MAX_ITEMS = 10_000;

export const createListSchema = <Item extends z.ZodType>(
  item: Item,
  split: (text: string) => string[] = (text) => [text],
) =>
  z
    .preprocess(
      (input) => [input].flat().flatMap((value) => (typeof value === "string" ? split(value) : [value])),
      z.array(item).min(1).max(MAX_ITEMS),
    )
    .optional();

export const splitAtCommas = (text: string) => text.split(",");
const createNamesSchema = () => createListSchema(z.string().min(1));

const hasSupportedYear = (text: string) => text >= "1970" && text < "9999";
const YEAR_RANGE_MESSAGE = "must be in a year from 1970 to 9998";

export const isoDaySchema = z.iso
  .date("must be a date such as 2027-03-01")
  .refine(hasSupportedYear, YEAR_RANGE_MESSAGE);

/** A date without a time is parsed as the start of that day in UTC, plus `dayShift` days. */
export const createTimeSchema = (dayShift = 0) =>
  z
    .union(
      [z.iso.date(), z.iso.datetime({ offset: true })],
      "must be a date, or a time with a zone such as 2027-03-01T09:00:00Z",
    )
    .refine(hasSupportedYear, YEAR_RANGE_MESSAGE)
    .transform((text) => addUtcDays(new Date(text), text.includes("T") ? 0 : dayShift));

const createFromSchema = () => createTimeSchema().optional().describe("From this time or day on.");
const createToSchema = () => createTimeSchema(1).optional().describe("Before this time, or to the end of this day.");

export const cellFilter = {
  ruleset: createNamesSchema(),
  dataset: createNamesSchema(),
  partition: createNamesSchema(),
  rule: createNamesSchema(),
  column: createNamesSchema().describe("A column that the rule judges."),
  owner: createNamesSchema().describe("With the owners below it."),
  below: z.union([z.boolean(), z.stringbool()]).optional().describe("False leaves out the owners below."),
  severity: createListSchema(z.enum(severities), splitAtCommas),
};

export const anomalyFilter = {
  ...cellFilter,
  id: createListSchema(z.string().refine(isAnomalyId, "must be the id of an anomaly"), splitAtCommas),
  incident: createListSchema(z.uuid("must be the id of an incident"), splitAtCommas),
  status: createListSchema(z.enum(statuses), splitAtCommas),
  key: z
    .preprocess((input) => [input].flat(), z.array(z.string().min(1)).min(1).max(20))
    .optional()
    .describe("A value in the key of any of its members, or column=value. Several must all match."),
  firstSeenFrom: createFromSchema(),
  firstSeenTo: createToSchema(),
  lastSeenFrom: createFromSchema(),
  lastSeenTo: createToSchema(),
  resolvedFrom: createFromSchema(),
  resolvedTo: createToSchema(),
  openOn: isoDaySchema.optional().describe("It was open, acknowledged or snoozed at some time on this day, in UTC."),
};

export const eventFilter = {
  ...anomalyFilter,
  type: createListSchema(z.enum(eventTypes), splitAtCommas),
  actor: createNamesSchema().describe("An actor's name or id."),
  from: createFromSchema(),
  to: createToSchema(),
};
