// Translates multi-column expectations. Where the source engines differ on missing values, SQL semantics apply.
import { z } from "zod";
import { nameSchema, numeric, type Scalar, scalar } from "../source-document.ts";
import { formatSqlName, formatSqlValue, joinWithAnd, joinWithOr } from "../sql.ts";
import { type Context, defineExpectation, type Expectation, flagSchema } from "./expectation.ts";
import { getCommonValueKind } from "./operands.ts";

/** Limits `column_list`, because its columns are compared pairwise. */
const MAX_COLUMNS = 100;

const pairShape = {
  column_A: nameSchema,
  column_B: nameSchema,
  ignore_row_if: z
    .enum(["both_values_are_missing", "either_value_is_missing", "neither"])
    .default("both_values_are_missing"),
};
const columnListShape = {
  column_list: z.array(nameSchema).min(1).max(MAX_COLUMNS),
  ignore_row_if: z.enum(["all_values_are_missing", "any_value_is_missing", "never"]).default("all_values_are_missing"),
};

const skipsAnyMissing = (ignoreRowIf: string): boolean => /^(?:either|any)_/.test(ignoreRowIf);

function buildRowFilter(names: string[], ignoreRowIf: string): string | undefined {
  const notNullTests = names.map((name) => `${formatSqlName(name)} IS NOT NULL`);
  if (skipsAnyMissing(ignoreRowIf)) return joinWithAnd(notNullTests);
  return ignoreRowIf.endsWith("missing") ? notNullTests.join(" OR ") : undefined;
}

/** Adds a rule in which a row whose `predicate` is NULL passes, and counts towards `mostly`. */
function addLenientRule(
  { writer }: Context,
  id: string[],
  names: string[],
  ignoreRowIf: string,
  predicate: string,
): void {
  if (!skipsAnyMissing(ignoreRowIf))
    writer.addCaveat(
      "As on a SQL engine, a row passes where a missing value leaves the answer unknown. In pandas it fails.",
    );
  const isCounted = writer.options.tolerance && !skipsAnyMissing(ignoreRowIf);
  writer.addRule(id, {
    when: buildRowFilter(names, ignoreRowIf),
    assert: isCounted ? `coalesce(${predicate}, true)` : predicate,
  });
}

/** Builds an ordering predicate. Columns of unknown kind are compared as numbers, else as times, else as text. */
export function buildOrderingSql(
  { writer, columns }: Context,
  names: string[],
  test: (read: (name: string) => string) => string,
) {
  const kind = columns.inferCommonKind(names);
  if (kind && kind !== "text") return test((name) => columns.readAs(name, kind));
  writer.addCaveat(
    "The suite does not show what it compares: numbers are tried, then dates, then text. A `type` settles it.",
  );
  const tests = ["float", "timestamp"].map((type) => test((name) => `TRY_CAST(${formatSqlName(name)} AS ${type})`));
  return `coalesce(${[...tests, test(formatSqlName)].join(", ")})`;
}

/** Returns the SQL that reads each column for an equality comparison. */
function readForEquality({ writer, columns }: Context, names: string[]): string[] {
  const kind = columns.inferCommonKind(names);
  if (!kind) writer.addCaveat("The columns have no type, so they are compared as text: 1 differs from 1.0.");
  return names.map((name) => columns.readAs(name, kind));
}

const resolveNames = ({ columns }: Context, names: string[]): string[] =>
  names.map((name) => columns.getUsage(name).name);

const greater = defineExpectation(
  { ...pairShape, or_equal: flagSchema },
  (context, { column_A, column_B, or_equal, ignore_row_if }) => {
    const [a = "", b = ""] = resolveNames(context, [column_A, column_B]);
    const test = buildOrderingSql(context, [a, b], (read) => `${read(a)} >${or_equal ? "=" : ""} ${read(b)}`);
    addLenientRule(context, [a, or_equal ? "at least" : "above", b], [a, b], ignore_row_if, test);
  },
);

const equal = defineExpectation(pairShape, (context, { column_A, column_B, ignore_row_if }) => {
  const names = resolveNames(context, [column_A, column_B]);
  const assert = readForEquality(context, names).join(" = ");
  context.writer.addRule([names.join(" equals ")], {
    when: buildRowFilter(names, ignore_row_if),
    assert,
    missing: "fail",
  });
});

const pairsInSet = defineExpectation(
  { ...pairShape, value_pairs_set: z.array(z.tuple([scalar.nullable(), scalar.nullable()])).optional() },
  (context, { column_A, column_B, value_pairs_set: pairs, ignore_row_if }) => {
    const names = resolveNames(context, [column_A, column_B]);
    if (!pairs) return;
    const comparators = names.map((name, side) => {
      const kind = getCommonValueKind(pairs.flatMap((values) => values[side] ?? []));
      const subject = context.columns.readAs(name, kind);
      return (value: Scalar | null): string =>
        value === null
          ? `${subject} IS NULL`
          : `${subject} = ${formatSqlValue(kind === "text" ? String(value) : value)}`;
    });
    const test = joinWithOr(
      pairs.map((values) =>
        joinWithAnd(comparators.map((buildComparison, side) => buildComparison(values[side] ?? null))),
      ),
    );
    addLenientRule(context, [...names, "in set"], names, ignore_row_if, test);
  },
);

const sum = defineExpectation(
  { ...columnListShape, sum_total: numeric },
  (context, { column_list, sum_total, ignore_row_if }) => {
    const names = resolveNames(context, column_list);
    const terms = names.map((name) => context.columns.readAs(name, "number"));
    addLenientRule(context, ["sum of", ...names], names, ignore_row_if, `${terms.join(" + ")} = ${sum_total}`);
  },
);

const compoundUnique = defineExpectation(columnListShape, (context, { column_list, ignore_row_if }) => {
  const grain = resolveNames(context, column_list);
  for (const name of grain) context.columns.getUsage(name).isExact = true;
  const skipsMissing = skipsAnyMissing(ignore_row_if);
  if (!skipsMissing)
    context.writer.addCaveat("As in pandas, missing is a value like any other. Some SQL engines pass such rows.");
  const rowOptions = skipsMissing ? { missing: "skip" } : { when: buildRowFilter(grain, ignore_row_if) };
  context.writer.addRule(["one row per", ...grain], { grain, ...rowOptions });
});

const uniqueWithinRecord = defineExpectation(columnListShape, (context, { column_list, ignore_row_if }) => {
  const names = resolveNames(context, column_list);
  const values = readForEquality(context, names);
  const tests = values.flatMap((a, index) => values.slice(index + 1).map((b) => `${a} IS DISTINCT FROM ${b}`));
  context.writer.addRule([...names, "differ"], {
    when: buildRowFilter(names, ignore_row_if),
    assert: joinWithAnd(tests),
  });
});

export const rowExpectations: Record<string, Expectation> = {
  expect_column_pair_values_a_to_be_greater_than_b: greater,
  expect_column_pair_values_to_be_equal: equal,
  expect_column_pair_values_to_be_in_set: pairsInSet,
  expect_multicolumn_sum_to_equal: sum,
  expect_compound_columns_to_be_unique: compoundUnique,
  expect_select_column_values_to_be_unique_within_record: uniqueWithinRecord,
  expect_multicolumn_values_to_be_unique: uniqueWithinRecord,
};
