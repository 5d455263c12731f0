// Aggregate functions, which can also be applied over a window.
import { RulesetError } from "../../diagnostics.ts";
import {
  BOOLEAN,
  createArrayType,
  createExactType,
  FLOAT,
  getScale,
  INTEGER,
  isExact,
  QUOTIENT_SCALE,
  TEXT,
} from "../../value-type.ts";
import type { Expression } from "../expression.ts";
import { convertExpression, expectNumber } from "../typing.ts";
import type { AggregateDefinition, AggregateRenderer, AggregateSite } from "./aggregate-definition.ts";
import { type Binder, createUnsupportedError } from "./definition.ts";
import { packInterval, scaleInterval, unpackInterval } from "./interval-sql.ts";
import { type Arguments, asBigint } from "./sql-helpers.ts";

const renderAs =
  (name: string): AggregateRenderer =>
  (args, { aggregate }) =>
    aggregate(name, args);

/** Trino has only approximate quantiles and no mode, so those are computed from an array of the group's values. */
function bindSortedValues(
  name: string,
  value: string,
  site: AggregateSite,
  buildBody: (sorted: string) => string,
): string {
  if (site.isWindow) throw createUnsupportedError(`${name}() over a window`);
  const values = site.aggregate("array_agg", [value], `${value} IS NOT NULL`);
  return site.sql.bind([`array_sort(${values})`], ([sorted]) => buildBody(sorted));
}

const buildElementSql = (sorted: string, index: string): string =>
  `element_at(${sorted}, CAST(${index} AS BIGINT) + 1)`;

const renderContinuousQuantile =
  (name: string): AggregateRenderer =>
  ([value, fraction = "0.5e0"], site) =>
    bindSortedValues(name, value, site, (sorted) => {
      const position = `(cardinality(${sorted}) - 1) * ${fraction}`;
      const [low, high] = ["floor", "ceil"].map((round) => buildElementSql(sorted, `${round}(${position})`));
      return `${low} + (${high} - ${low}) * (${position} - floor(${position}))`;
    });

function expectFraction(name: string, fraction: Expression, binder: Binder): Expression {
  if (fraction.kind === "literal" && Number(fraction.text) >= 0 && Number(fraction.text) <= 1)
    return convertExpression(fraction, FLOAT, binder);
  throw new RulesetError(`${name}() needs a fraction from 0 to 1, written out.`, name);
}

/** The parts of an interval are summed separately, because their sums can outgrow the digits that each is packed in. */
function bindIntervalSums(
  value: string,
  { sql, aggregate }: AggregateSite,
  buildBody: (parts: Arguments<string>) => string,
): string {
  const { months, days, microseconds } = unpackInterval(sql, value);
  const sums = [months, days, microseconds].map((part) => aggregate("sum", [sql.cast(part, INTEGER)]));
  return sql.bind([...sums, aggregate("count", [value])], buildBody);
}

const expectSummable = (value: Expression, binder: Binder): Expression =>
  value.type.name === "interval" ? value : expectNumber(value, binder);

const statistic: AggregateDefinition = { parameters: ["float"], returns: FLOAT };
const pairStatistic: AggregateDefinition = { parameters: ["float", "float"], returns: FLOAT };
const logical: AggregateDefinition = { parameters: ["boolean"], returns: BOOLEAN };
const extremum: AggregateDefinition = { parameters: ["any"], preservesValue: true, comparesValues: true };

/** DuckDB gives NaN or 0, and Trino NaN, where too few distinct values leave the statistic undefined. */
const definePairStatistic = (name: string, varyingArguments: number[], minCount = 1): AggregateDefinition => ({
  ...pairStatistic,
  sql([y, x], { aggregate }) {
    const paired = [`CASE WHEN ${x} IS NOT NULL THEN ${y} END`, `CASE WHEN ${y} IS NOT NULL THEN ${x} END`];
    const tests = varyingArguments.map((index) =>
      ["min", "max"].map((bound) => aggregate(bound, paired.slice(index, index + 1))).join(" < "),
    );
    return `CASE WHEN ${[`${aggregate("count", paired.slice(0, 1))} >= ${minCount}`, ...tests].join(" AND ")} THEN ${aggregate(name, [y, x])} END`;
  },
});

const defineBitwise = (duckdbName: string, trinoName: string): AggregateDefinition => ({
  parameters: ["integer"],
  duckdb: ([value], { aggregate }) => aggregate(duckdbName, [`CAST(${value} AS HUGEINT)`]),
  trino: ([value], { aggregate }) => aggregate(trinoName, [`CAST(${value} AS BIGINT)`]),
});

export const aggregateFunctions: Record<string, AggregateDefinition> = {
  count: {
    parameters: ["any"],
    optional: 1,
    returns: INTEGER,
    sql: ([value = "*"], { aggregate }) => aggregate("count", [value]),
  },
  count_if: {
    ...logical,
    returns: INTEGER,
    sql: (args, { aggregate }) => `coalesce(${aggregate("count_if", args)}, 0)`,
  },
  sum: {
    parameters: ["any"],
    infer([value], binder) {
      const summand = expectSummable(value, binder);
      return { args: [summand], type: summand.type };
    },
    sql: ([value], site) =>
      site.type.name === "interval"
        ? bindIntervalSums(value, site, ([months, days, microseconds]) =>
            packInterval(site.sql, {
              months: asBigint(months),
              days: asBigint(days),
              microseconds: asBigint(microseconds),
            }),
          )
        : site.aggregate("sum", [value]),
  },
  avg: {
    parameters: ["any"],
    infer([value], binder) {
      const summand = expectSummable(value, binder);
      const { type } = summand;
      if (type.name === "interval") return { args: [summand], type };
      return {
        args: [summand],
        type: isExact(type) && getScale(type) <= QUOTIENT_SCALE ? createExactType(QUOTIENT_SCALE) : FLOAT,
      };
    },
    sql([value], site) {
      const { sql, type, types, aggregate } = site;
      if (type.name === "interval")
        return bindIntervalSums(value, site, ([months, days, microseconds, count]) =>
          scaleInterval(sql, { months, days, microseconds }, "/", count),
        );
      if (type.name === "float") return aggregate("avg", [sql.cast(value, FLOAT)]);
      const totals = [sql.cast(aggregate("sum", [value]), types[0]), sql.cast(aggregate("count", [value]), INTEGER)];
      return sql.bind(totals, ([sum, count]) => sql.call("/", [sum, count], type, [types[0], INTEGER]));
    },
  },
  min: extremum,
  max: extremum,
  any_value: { ...extremum, sql: renderAs("min") },
  median: { ...statistic, trino: renderContinuousQuantile("median") },
  quantile_cont: {
    aliases: ["percentile_cont"],
    parameters: ["float", "number"],
    infer: ([value, fraction], binder) => ({
      args: [value, expectFraction("quantile_cont", fraction, binder)],
      type: FLOAT,
    }),
    trino: renderContinuousQuantile("quantile_cont"),
  },
  /** An internal third argument, which is true, reverses the order of the values. */
  quantile_disc: {
    ...extremum,
    aliases: ["percentile_disc"],
    parameters: ["any", "number"],
    infer: ([value, fraction], binder) => ({
      args: [value, expectFraction("quantile_disc", fraction, binder)],
      type: value.type,
    }),
    duckdb([value, fraction, isDescending], { aggregate, sql }) {
      if (!isDescending) return aggregate("quantile_disc", [value, fraction]);
      const values = `list_reverse_sort(${aggregate("array_agg", [value], `${value} IS NOT NULL`)})`;
      return sql.bind(
        [values],
        ([sorted]) => `${sorted}[greatest(CAST(ceil(len(${sorted}) * ${fraction}) AS BIGINT), 1)]`,
      );
    },
    trino: ([value, fraction, isDescending], site) =>
      bindSortedValues("quantile_disc", value, site, (sorted) =>
        buildElementSql(
          isDescending ? `reverse(${sorted})` : sorted,
          `greatest(ceil(cardinality(${sorted}) * ${fraction}) - 1, 0)`,
        ),
      ),
  },
  /** The most frequent value. Among those that tie, it is the first in the call's order. */
  mode: {
    parameters: ["any"],
    isOrdered: true,
    preservesValue: true,
    trino([value], { aggregate, sql }) {
      const values = aggregate("array_agg", [value], `${value} IS NOT NULL`);
      return sql.bind([values], ([ordered]) =>
        sql.bind([`array_histogram(${ordered})`], ([counts]) =>
          sql.bind(
            [`array_max(map_values(${counts}))`],
            ([most]) => `element_at(filter(${ordered}, item -> ${counts}[item] = ${most}), 1)`,
          ),
        ),
      );
    },
  },
  stddev: { ...statistic, aliases: ["stddev_samp"], sql: renderAs("stddev_samp") },
  stddev_pop: statistic,
  variance: { ...statistic, aliases: ["var_samp"], sql: renderAs("var_samp") },
  var_pop: statistic,
  corr: definePairStatistic("corr", [0, 1]),
  covar_pop: definePairStatistic("covar_pop", []),
  covar_samp: definePairStatistic("covar_samp", [], 2),
  regr_slope: definePairStatistic("regr_slope", [1]),
  regr_intercept: definePairStatistic("regr_intercept", [1]),
  regr_r2: {
    ...pairStatistic,
    sql(args, site) {
      const [correlation, slope] = ["corr", "regr_slope"].map((name) => aggregateFunctions[name]?.sql?.(args, site));
      return `CASE WHEN ${slope} IS NOT NULL THEN coalesce(power(${correlation}, 2), 1) END`;
    },
  },
  regr_count: {
    ...pairStatistic,
    returns: INTEGER,
    sql: ([y, x], { aggregate }) => aggregate("count", [`${y} + ${x}`]),
  },
  bool_and: { ...logical, aliases: ["every"] },
  bool_or: logical,
  bit_and: defineBitwise("bit_and", "bitwise_and_agg"),
  bit_or: defineBitwise("bit_or", "bitwise_or_agg"),
  string_agg: {
    parameters: ["text", "literal"],
    returns: TEXT,
    isOrdered: true,
    trino: ([value, separator], { aggregate, isWindow }) => {
      if (isWindow) throw createUnsupportedError("string_agg() over a window");
      return `array_join(${aggregate("array_agg", [value], `${value} IS NOT NULL`)}, ${separator})`;
    },
  },
  array_agg: {
    parameters: ["any"],
    isOrdered: true,
    keepsMissing: true,
    infer([value]) {
      if (value.type.name === "array")
        throw new RulesetError("An array has one dimension. Aggregate its elements, from unnest().", "array_agg");
      return { args: [value], type: createArrayType(value.type) };
    },
    sql: (args, { aggregate, filter }) => aggregate("array_agg", args, filter),
  },
};
