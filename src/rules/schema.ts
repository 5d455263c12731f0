// The Zod schema of a ruleset. Scalars arrive as source text; the `type` metadata lists the types that editors accept.
import { z } from "zod";
import { periods, sensitivities } from "../model/monitor.ts";
import { coverages, severities } from "../model/outline.ts";
import { formats } from "../model/table.ts";
import { outputFormats, rowSelections } from "./output-plan.ts";
import { columnTypes, MAX_DIGITS } from "./value-type.ts";

const scalar = z.string().meta({ type: ["string", "number", "boolean"] });
const patternScalar = (pattern: RegExp, expected: string, type: string): z.ZodString =>
  z
    .string()
    .regex(pattern, `Expected ${expected}.`)
    .meta({ type: [type, "string"] });
const flag = patternScalar(/^(?:[Tt]rue|TRUE|[Ff]alse|FALSE)$/, "true or false", "boolean").transform((text) =>
  /^t/i.test(text),
);
const count = patternScalar(/^\d{1,9}$/, "a whole number", "integer").transform(Number);
const positive = patternScalar(/^[1-9]\d{0,8}$/, "a whole number from 1", "integer").transform(Number);
const amount = patternScalar(/^\d{1,15}(?:\.\d+)?$/, "a number", "number").transform(Number);
const list = z.union([z.array(scalar), scalar]).transform((value) => [value].flat());
const pairs = z.union([z.record(z.string(), scalar), list]);
const mapping = <Shape extends z.ZodRawShape>(shape: Shape) => z.strictObject(shape).partial();

const defaults = {
  owner: scalar.describe("Who is told."),
  review: scalar.describe("An owner who gets all its notices while it is on trial."),
  severity: z.enum(severities),
  cost: amount.describe("What one anomaly costs."),
  evidence: list.describe("More columns to show."),
  segment_by: list.describe("More columns in which to look for the cause of many failures."),
  link: scalar.describe("A URL of the record in its own system, with {column} placeholders."),
};

const options = {
  ...defaults,
  when: scalar.describe("Rows where this is not true are skipped."),
  needs: list.describe("Rows that failed one of these rules are skipped."),
  enabled: scalar.describe("An expression over parameters."),
  owner_by: scalar.describe("An expression over the row that names its owner."),
  message: scalar.describe("A sentence with {column} and {$parameter} placeholders."),
  fix: z.record(z.string(), scalar).describe("The suggested correction: an expression for each column."),
  tolerance: patternScalar(/^(?:\d{1,15}|\d{1,3}(?:\.\d+)? ?%)$/, "a number of rows or a percentage", "integer"),
  tags: list,
  description: scalar,
  partition: flag.describe("False for anomalies that outlast a partition."),
};

/** Accepts a check's short form, or its long form with rule options. */
const check = <Short extends z.ZodType, Shape extends z.ZodRawShape>(short: Short, shape: Shape) =>
  z.union([short, mapping({ ...options, ...shape })]);
const plainCheck = <Short extends z.ZodType>(short: Short) => check(short, { value: short });
const scalarOrList = z.union([z.array(scalar), scalar]);
const membership = check(scalarOrList, { value: z.union([scalarOrList, mapping({ lookup: scalar })]), lookup: scalar });
const range = { min: count, max: count };

const column = mapping({
  type: plainCheck(z.enum(columnTypes)),
  required: plainCheck(flag),
  unique: plainCheck(flag),
  min: plainCheck(scalar),
  max: plainCheck(scalar),
  gt: plainCheck(scalar).describe("An exclusive lower bound."),
  lt: plainCheck(scalar).describe("An exclusive upper bound."),
  length: check(count, { value: z.union([count, mapping(range)]), ...range }),
  in: membership,
  not_in: membership,
  pattern: plainCheck(scalar).describe("RE2 syntax, against the whole value."),
  template: check(scalar, { value: z.union([scalar, mapping({ use: scalar })]), use: scalar }),
  parts: list.describe("Names for the typed parts of the template."),
  output_template: scalar.describe("How flagged output writes its value, or its parts, when asked to."),
  format: scalar.describe("A strftime format."),
  locale: scalar.describe("The language of month and day names in the template."),
  scale: count.pipe(z.number().max(MAX_DIGITS - 1, `A scale is at most ${MAX_DIGITS - 1}.`)),
  missing: list.describe("Words that stand for a missing value."),
  ignore_case: flag,
  aliases: list,
  renamed_from: list.describe("Its earlier name, whose anomalies and decisions it takes over."),
  optional: flag,
  sensitive: flag,
  at: z.tuple([positive, positive]).describe("Fixed-width: the start, from 1, and the width."),
  path: scalar.describe("A nested field: customer.email."),
  description: scalar,
  owner: defaults.owner,
  severity: defaults.severity,
  cost: defaults.cost,
});
const columns = z.record(z.string(), column.nullable());

const leaf = mapping({
  ...options,
  id: scalar,
  renamed_from: list.describe("Its earlier id, whose anomalies and decisions it takes over."),
  assert: scalar.describe("An expression that is true of every row."),
  grain: list.describe("No two rows share these values."),
  determines: mapping({ from: list, to: list }).describe("Rows that share `from` share `to`."),
  matches: mapping({ table: scalar, on: pairs, where: scalar, ...range }).describe("Each row has partners in a table."),
  compare: mapping({
    table: scalar,
    on: pairs.describe('The columns that match rows. By default the key, and "*" for all compared columns.'),
    columns: pairs.describe("The columns to compare. By default, all that both tables have."),
    exclude: list,
    tolerance: z.record(z.string(), scalar).describe("The difference that each column allows."),
  }).describe("Another table has the same rows."),
  aggregate: scalar.describe("An expression that is true of the table, or of each group."),
  sql: scalar.describe("A query that returns nothing."),
  header: mapping({ has: list, only: flag, ordered: flag, position: positive, ...range }).describe(
    "The names and number of the columns.",
  ),
  missing: z.enum(["skip", "fail"]),
  flag: z.enum(["group", "minority"]),
  by: list,
});

export interface RuleSource extends z.output<typeof leaf> {
  rules?: RuleSource[] | undefined;
  else?: RuleSource[] | undefined;
}

const rules: z.ZodType<RuleSource[]> = z.lazy(() => z.array(rule));
const rule = leaf.extend({ rules: rules.optional(), else: rules.optional() });

const input = mapping({
  format: z.enum(formats),
  delimiter: scalar,
  charset: scalar,
  sheet: scalar,
  header: flag,
  allow_empty: flag,
  missing: list,
  trim: flag,
  decimal: patternScalar(/^[^\d\s+-]$/u, "one character that is no digit or sign", "string"),
  thousands: patternScalar(/^[^\d+-]$/u, "one character that is no digit or sign", "string"),
  accounting: flag.describe("Reads (250.00), 250.00- and currency symbols."),
  overpunch: flag.describe("Reads a sign in the last digit, as in 012J."),
  timezone: scalar,
  widths: z.enum(["characters", "bytes"]).describe("Fixed-width: what `at` and `record_length` count."),
  record_length: positive.describe("Fixed-width: the length of records that have no line breaks."),
});

const source = z.strictObject({
  connection: scalar,
  table: scalar.optional(),
  query: scalar.optional(),
  path: scalar.optional(),
});

const table = mapping({
  description: scalar,
  lookup: scalar,
  source,
  input,
  allow_empty: flag,
  on: pairs.describe("The data's column: this table's."),
  where: scalar,
  each: scalar.describe("The path of an array inside each record."),
  key: list,
  columns,
  rules,
});

const derived = mapping({ select: scalar, from: scalar, where: scalar, order_by: list, default: scalarOrList });
const rows = z.array(z.record(z.string(), z.json()));
const test = mapping({
  name: scalar,
  row: z.record(z.string(), z.json()),
  rows,
  tables: z.record(z.string(), rows),
  params: z.record(z.string(), scalarOrList),
  as_of: scalar,
  raises: list.describe("Exactly the rules that the rows must raise."),
});

const outputColumn = mapping({
  name: scalar,
  column: scalar.describe("The column that it shows, when that is not its name."),
  value: list.describe("An expression, or one for each directive of the template."),
  template: scalar,
  locale: scalar,
  width: positive.describe("In fixed-width."),
});
const output = mapping({
  description: scalar,
  rows: z.enum(rowSelections),
  where: scalar,
  columns: z.array(z.union([scalar, outputColumn])).describe('"*" is every column of the input.'),
  format: z.enum(outputFormats),
  fix: flag.describe("Applies the rules' corrections."),
  exact: flag.describe("CSV: leaves even formulas as they are."),
  save: z.strictObject({ connection: scalar, table: scalar.optional(), path: scalar.optional() }),
});

const monitor = mapping({
  by: list.describe("Also tracks the rows, freshness and missing values of each segment of these columns."),
  columns: list.describe("The columns to monitor. By default, all that are declared."),
  event_time: scalar.describe("A column that says when a row happened. Each whole period is then one observation."),
  period: z.enum(periods),
  sensitivity: z.enum(sensitivities),
  holidays: z
    .union([list, z.record(z.string(), list)])
    .describe("Days that are neither tested nor learned from: 2026-04-03, or 12-25 for every year."),
  severity: defaults.severity,
  owner: defaults.owner,
});

export const rulesetSchema = mapping({
  $schema: scalar,
  title: scalar,
  description: scalar,
  ...defaults,
  key: list.describe("The columns that name the thing a row is about."),
  partition: scalar.describe("Anomalies are kept apart for each value of this expression over parameters."),
  maintainer: scalar.describe("The owner of technical anomalies, such as a missing column. `owner` unless set."),
  dataset: scalar,
  coverage: z.enum(coverages),
  time_column: scalar.describe("The column that says when a row happened, or last changed."),
  lookback: scalar.describe(
    "Makes runs incremental: how far to read back from the last run's newest time, such as 2 days.",
  ),
  volume_drop: z
    .string()
    .regex(/^(?:\d{1,2}(?:\.\d+)? ?%|[Ff]alse|FALSE)$/, "Expected a percentage below 100, such as 50%, or false.")
    .meta({ type: ["string", "boolean"] })
    .describe(
      "By how much a full run may shrink before it defers resolutions: 20% by default. False disables the test.",
    ),
  monitor: z.union([flag, monitor]).describe("Learns the usual volume, freshness, schema and column metrics."),
  where: scalar.describe("Every rule skips the rows of which this is not true."),
  include: list,
  source,
  input,
  params: z.record(z.string(), z.union([scalarOrList, derived]).nullable()),
  tables: z.record(z.string(), table.nullable()),
  columns,
  rules,
  outputs: z.record(z.string(), output.nullable()),
  tests: z.array(test),
});

/** A named format in the library. */
export const formatSchema = mapping({
  description: scalar.describe("What a value is, to end the sentence “… is not”."),
  template: scalar,
  pattern: scalar,
  values: z.array(scalar),
  check: z.enum(["luhn", "iban"]),
  sensitive: flag,
});

const optionsSchema = mapping(options);

export type RulesetSource = z.output<typeof rulesetSchema>;
export type MonitorSource = z.output<typeof monitor>;
export type ColumnSource = z.output<typeof column>;
export type TableSource = z.output<typeof table>;
export type OutputSource = z.output<typeof output>;
export type InputSource = z.output<typeof input>;
export type FormatSource = z.output<typeof formatSchema>;
export type RuleOptions = z.output<typeof optionsSchema>;
export type PairsSource = z.output<typeof pairs>;
export type DerivedSource = z.output<typeof derived>;
