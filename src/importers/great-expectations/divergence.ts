// Builds a query for the Kullback-Leibler divergence of a column from an expected distribution.
import { z } from "zod";
import { scalar, UntranslatableError } from "../source-document.ts";
import { formatSqlValue } from "../sql.ts";
import { type Context, forColumn } from "./expectation.ts";
import { buildValueSet } from "./operands.ts";

const MAX_DECIMALS = 15;

const fraction = z.number().min(0).max(1);
const binEdgeSchema = z.union([z.number(), z.literal([Number.NEGATIVE_INFINITY, Number.POSITIVE_INFINITY])]);
const categories = z.object({ values: z.array(scalar), weights: z.array(fraction) });
const histogram = z.object({
  bins: z.array(binEdgeSchema).min(2),
  weights: z.array(fraction),
  tail_weights: z.tuple([fraction, fraction]).optional(),
});

interface BucketSql {
  /** SQL expressions for the column's value, the row's bucket, and that bucket's weight. */
  value: string;
  bucket: string;
  weight: string;
  /** The SQL expression for a bucket's expected fraction of rows, in terms of `weight`. */
  expected: string;
}

const sumWeights = (weights: number[]): number => weights.reduce((sum, weight) => sum + weight, 0);

function validateWeights(weights: number[], count: number, tails: number[] = []): void {
  if (weights.length !== count || Math.abs(sumWeights(weights) + sumWeights(tails) - 1) > 1e-5)
    throw new UntranslatableError("Its partition needs a weight for each part, and they must add up to 1.");
}

const formatWeight = (weight: number): string => weight.toFixed(MAX_DECIMALS).replace(/\.?0+$/, "");

/** Values that are not listed share the `tailHoldout` weight equally. */
function buildCategoryBuckets(
  context: Context,
  column: string,
  partition: z.output<typeof categories>,
  tailHoldout: number,
): BucketSql {
  validateWeights(partition.weights, partition.values.length);
  const { subject, values } = buildValueSet(context, column, partition.values);
  if (values.length < partition.values.length) throw new UntranslatableError("Its partition lists a value twice.");
  const cases = values.map(
    (value, index) => `WHEN ${formatSqlValue(value)} THEN ${formatWeight(partition.weights[index] ?? 0)}`,
  );
  const unlisted = "count_if(weight IS NULL) OVER ()";
  const holdoutSql = `if(${unlisted} = 0, weight, coalesce(weight / 1 * ${formatWeight(1 - tailHoldout)}, ${tailHoldout} / ${unlisted}))`;
  const expected = tailHoldout > 0 ? holdoutSql : "coalesce(weight, 0)";
  return { value: subject, bucket: subject, weight: `CASE ${subject} ${cases.join(" ")} END`, expected };
}

/** Bucket 0 is below the bins, and the last bucket is above them. Only the last bin includes its upper edge. */
function buildBinBuckets(
  value: string,
  partition: z.output<typeof histogram>,
  tailHoldout: number,
  internalHoldout: number,
): BucketSql {
  const { bins, weights, tail_weights } = partition;
  validateWeights(weights, bins.length - 1, tail_weights);
  const hasTail = [bins[0], bins.at(-1)].map(Number.isFinite);
  const tailCount = hasTail.filter(Boolean).length;
  if ((tail_weights && (tailHoldout > 0 || tailCount < 2)) || (tailHoldout > 0 && tailCount === 0))
    throw new UntranslatableError("Its tails are given weight twice, or lie beyond infinity.");
  const [below = 0, above = 0] = tail_weights ?? hasTail.map((isTail) => (isTail ? tailHoldout / tailCount : 0));
  const emptyBins = weights.filter((weight) => weight === 0).length;
  const binWeights = weights.map((weight) =>
    weight === 0 ? internalHoldout / emptyBins : weight * (1 - tailHoldout - internalHoldout),
  );
  const bucketWeights = [below, ...binWeights, above];
  const buildCaseSql = (formatResult: (bucket: number) => string): string => {
    const cases = bins.flatMap((upper, index) =>
      Number.isFinite(upper)
        ? `WHEN ${value} ${index === bins.length - 1 ? "<=" : "<"} ${upper} THEN ${formatResult(index)}`
        : [],
    );
    return `CASE ${cases.join(" ")} ELSE ${formatResult(hasTail[1] ? bins.length : bins.length - 1)} END`;
  };
  const weight = buildCaseSql((bucket) => formatWeight((bucketWeights[bucket] ?? 0) / sumWeights(bucketWeights)));
  return { value, bucket: buildCaseSql(String), weight, expected: "weight" };
}

export const divergenceExpectation = forColumn(
  {
    partition_object: z.union([categories, histogram], "expected values or bins, and their weights").optional(),
    threshold: z.number().min(0).optional(),
    tail_weight_holdout: fraction.default(0),
    internal_weight_holdout: fraction.default(0),
    bucketize_data: z.boolean().default(true),
  },
  (context, column, kwargs) => {
    const { partition_object: partition, threshold, tail_weight_holdout, internal_weight_holdout } = kwargs;
    // Without a partition or a threshold, Great Expectations only reports the metric.
    if (!partition || threshold === undefined) return;
    if ("values" in partition ? internal_weight_holdout > 0 : !kwargs.bucketize_data)
      throw new UntranslatableError("Its options do not fit its kind of partition.");
    const { value, bucket, weight, expected } =
      "values" in partition
        ? buildCategoryBuckets(context, column, partition, tail_weight_holdout)
        : buildBinBuckets(
            context.columns.readAs(column, "number"),
            partition,
            tail_weight_holdout,
            internal_weight_holdout,
          );
    // Each CTE does one operation, because nested arithmetic inside a query is slow to plan.
    const sql = [
      `WITH parts AS (SELECT count(*) AS n, min(${weight}) AS weight`,
      `  FROM data WHERE ${value} IS NOT NULL GROUP BY ${bucket}),`,
      `shares AS (SELECT n / sum(n) OVER () AS seen, ${expected} AS expected FROM parts),`,
      "ratios AS (SELECT seen, seen / nullif(expected, 0) AS ratio FROM shares),",
      "logs AS (SELECT seen, ln(ratio) AS surprise FROM ratios),",
      "terms AS (SELECT seen * surprise AS term FROM logs)",
      "SELECT sum(term) AS divergence FROM terms",
      `HAVING count(*) = 0 OR count(term) < count(*) OR sum(term) > ${threshold}`,
    ];
    const description = `The distribution of ${column} diverges from the expected one by at most ${threshold}`;
    context.writer.addRule([column, "divergence"], { description, sql: sql.join("\n") });
  },
);
