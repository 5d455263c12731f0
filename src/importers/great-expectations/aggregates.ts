// Translates expectations on column aggregates. A NULL aggregate, such as that of an empty column, fails.
import { z } from "zod";
import { UntranslatableError } from "../source-document.ts";
import { formatSqlName } from "../sql.ts";
import { type Context, type Expectation, flagSchema, forColumn } from "./expectation.ts";
import { buildValueSet, getBounds, rangeShape, type ValueSet, valueSetSchema } from "./operands.ts";

/** A quantile within this relative distance of a bound satisfies the bound. */
const QUANTILE_TOLERANCE = 1e-4;

const addAggregateRule = ({ writer }: Context, names: string[], aggregate: string): void =>
  writer.addRule(names, { aggregate, missing: "fail" });

/** `inputKind` says how the column is read: as a number, as any value, or as the kind of the bounds. */
const defineRange = (
  name: string,
  inputKind: "number" | "any" | "bounds",
  buildAggregate: (value: string) => string,
): Expectation =>
  forColumn(rangeShape, (context, column, kwargs) => {
    const { columns } = context;
    const { kind, test } = getBounds(context, kwargs);
    if (inputKind !== "bounds" && kind && kind !== "number")
      throw new UntranslatableError("Its bounds are not numbers.");
    if (inputKind === "any") columns.getUsage(column).isExact = true;
    const readKinds = {
      number: "number",
      any: undefined,
      bounds: kind ?? columns.inferCommonKind([column]) ?? "number",
    } as const;
    addAggregateRule(context, [column, name], test(buildAggregate(columns.readAs(column, readKinds[inputKind]))));
  });

const buildRatioSql = (numerator: string, denominator: string): string =>
  `coalesce(${numerator} / nullif(${denominator}, 0), 0)`;

const boundSchema = z.number().nullable();
const quantiles = forColumn(
  {
    quantile_ranges: z.object({
      quantiles: z.array(z.number()),
      value_ranges: z.array(z.tuple([boundSchema, boundSchema])),
    }),
    allow_relative_error: z.unknown().optional(),
  },
  (context, column, { quantile_ranges: { quantiles: fractions, value_ranges: ranges } }) => {
    if (fractions.length !== ranges.length) throw new UntranslatableError("It has not one range for each quantile.");
    context.writer.addCaveat("As in SQL, a quantile is the first value that reaches it. pandas takes the nearest.");
    const value = context.columns.readAs(column, "number");
    const widenBound = (bound: number | null, sign: number): number | undefined =>
      bound === null ? undefined : Number((bound + sign * Math.abs(bound) * QUANTILE_TOLERANCE).toPrecision(15));
    for (const [index, [min, max]] of ranges.entries()) {
      const { test } = getBounds(context, { min_value: widenBound(min, -1), max_value: widenBound(max, 1) });
      addAggregateRule(
        context,
        [column, `quantile ${fractions[index]}`],
        test(`quantile_disc(${value}, ${fractions[index]})`),
      );
    }
  },
);

const buildSubsetSql = ({ test }: ValueSet): string => `count(*) FILTER (WHERE NOT (${test})) = 0`;
const buildSupersetSql = ({ subject, test, values }: ValueSet): string =>
  `count(DISTINCT ${subject}) FILTER (WHERE ${test}) = ${values.length}`;

const defineDistinctSet = (name: string, tests: ((set: ValueSet) => string)[]): Expectation =>
  forColumn({ value_set: valueSetSchema.optional() }, (context, column, { value_set }) => {
    if (!value_set && tests.includes(buildSupersetSql)) throw new UntranslatableError("It has no value_set.");
    if (!value_set) return;
    const set = buildValueSet(context, column, value_set);
    addAggregateRule(context, [column, name], tests.map((test) => test(set)).join(" AND "));
  });

const mostCommon = forColumn(
  { value_set: valueSetSchema, ties_okay: flagSchema },
  (context, column, { value_set, ties_okay }) => {
    const { subject, test } = buildValueSet(context, column, value_set);
    const sql = [
      "WITH counts AS (",
      `  SELECT count(*) AS n, bool_or(${test}) AS is_listed`,
      `  FROM data WHERE ${formatSqlName(column)} IS NOT NULL GROUP BY ${subject}`,
      ")",
      "SELECT count(*) AS most_common_values FROM counts WHERE n = (SELECT max(n) FROM counts)",
      `HAVING count(*) FILTER (WHERE is_listed) = 0${ties_okay ? "" : " OR count(*) > 1"}`,
    ];
    const description = `The most common ${column} is one of those listed`;
    context.writer.addRule([column, "most common"], { description, sql: sql.join("\n") });
  },
);

export const aggregateExpectations: Record<string, Expectation> = {
  expect_column_min_to_be_between: defineRange("min", "bounds", (value) => `min(${value})`),
  expect_column_max_to_be_between: defineRange("max", "bounds", (value) => `max(${value})`),
  expect_column_mean_to_be_between: defineRange("mean", "number", (value) => `avg(${value})`),
  expect_column_median_to_be_between: defineRange("median", "number", (value) => `median(${value})`),
  expect_column_stdev_to_be_between: defineRange("stdev", "number", (value) => `stddev(${value})`),
  expect_column_sum_to_be_between: defineRange("sum", "number", (value) => `sum(${value})`),
  expect_column_unique_value_count_to_be_between: defineRange("distinct", "any", (value) => `count(DISTINCT ${value})`),
  expect_column_proportion_of_unique_values_to_be_between: defineRange("share distinct", "any", (value) =>
    buildRatioSql(`count(DISTINCT ${value})`, `count(${value})`),
  ),
  expect_column_proportion_of_non_null_values_to_be_between: defineRange("share filled", "any", (value) =>
    buildRatioSql(`count(${value})`, "count(*)"),
  ),
  expect_column_quantile_values_to_be_between: quantiles,
  expect_column_distinct_values_to_be_in_set: defineDistinctSet("has only", [buildSubsetSql]),
  expect_column_distinct_values_to_contain_set: defineDistinctSet("has all", [buildSupersetSql]),
  expect_column_distinct_values_to_equal_set: defineDistinctSet("has exactly", [buildSupersetSql, buildSubsetSql]),
  expect_column_most_common_value_to_be_in_set: mostCommon,
};
