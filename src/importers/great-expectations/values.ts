// Translates expectations on each value of a column.
import { z } from "zod";
import { addLengthCheck, addMembershipCheck, addRequiredCheck, addUniqueCheck } from "../checks.ts";
import { addSearchCheck, buildSearchSql, toRe2 } from "../patterns.ts";
import { UntranslatableError } from "../source-document.ts";
import { formatSqlName, formatSqlValue, joinWithAnd } from "../sql.ts";
import { type Context, countSchema, type Expectation, flagSchema, forColumn } from "./expectation.ts";
import { buildValueSet, getBounds, rangeShape, valueSetSchema } from "./operands.ts";
import { buildOrderingSql } from "./rows.ts";

const NO_BOUNDS_MESSAGE = "It has neither a min_value nor a max_value.";
const matchOn = z.enum(["any", "all"]).default("any");
const patterns = z.union(
  [z.array(z.string()).min(1), z.string().transform((pattern) => [pattern])],
  "expected patterns",
);
const likeEscape = z.string().length(1).optional();

const between = forColumn(rangeShape, (context, column, kwargs) => {
  const { writer, columns } = context;
  const { min, max, kind, test } = getBounds(context, kwargs);
  const anyBound = min ?? max;
  if (!anyBound) throw new UntranslatableError(NO_BOUNDS_MESSAGE);
  if ([min, max].some((bound) => typeof bound?.shorthand === "bigint")) columns.getUsage(column).isExact = true;
  const subject = columns.readAs(column, kind ?? columns.inferCommonKind([column]) ?? "number");
  const rule = { assert: test(subject) };
  // A tolerance applies to both bounds together, so they must be in one rule.
  const isOneRule = min && max && writer.options.tolerance;
  if (isOneRule || subject !== formatSqlName(column) || kind === "text")
    return writer.addRule([column, "in range"], rule);
  if (min)
    writer.addCheck(column, kwargs.strict_min ? "gt" : "min", min.shorthand, {
      assert: `${subject} >${kwargs.strict_min ? "" : "="} ${min.sql}`,
    });
  if (max)
    writer.addCheck(column, kwargs.strict_max ? "lt" : "max", max.shorthand, {
      assert: `${subject} <${kwargs.strict_max ? "" : "="} ${max.sql}`,
    });
});

const inSet = forColumn({ value_set: valueSetSchema.optional() }, (context, column, { value_set }) => {
  if (!value_set) return;
  const { values, subject, test } = buildValueSet(context, column, value_set);
  if (subject === formatSqlName(column) && values.length > 0) addMembershipCheck(context.writer, column, values);
  else context.writer.addRule([column, "in set"], { assert: test });
});

const notInSet = forColumn({ value_set: valueSetSchema }, (context, column, { value_set }) => {
  const { values, subject, test } = buildValueSet(context, column, value_set);
  if (values.length === 0) return;
  const rule = { assert: `NOT (${test})` };
  if (subject === formatSqlName(column)) context.writer.addCheck(column, "not_in", values, rule);
  else context.writer.addRule([column, "not in set"], rule);
});

function addLengthBounds(
  { writer, columns }: Context,
  column: string,
  min: number | undefined,
  max: number | undefined,
): void {
  if (min === undefined && max === undefined) throw new UntranslatableError(NO_BOUNDS_MESSAGE);
  columns.readAs(column, "text");
  addLengthCheck(writer, column, min, max);
}

type MatchMode = "any" | "all" | "none";

function addMatchRule({ writer }: Context, column: string, predicates: string[], match: MatchMode): void {
  const assert = match === "all" ? joinWithAnd(predicates) : predicates.join(" OR ");
  if (match === "none") writer.addRule([column, "does not match"], { assert: `NOT (${assert})` });
  else writer.addRule([column, "matches"], { assert });
}

function addRegexRule(context: Context, column: string, sources: string[], match: MatchMode): void {
  context.columns.readAs(column, "text");
  const [first = "", ...others] = sources.map((pattern) => toRe2(context.writer, pattern, "python"));
  if (match === "none" && sources.some((pattern) => /^\^(?:(?:\\s| )[*+])?\$$/.test(pattern)))
    context.writer.addCaveat("It looks for blank text, which is missing here and never matches. `required` finds it.");
  if (others.length === 0 && match !== "none") addSearchCheck(context.writer, column, first);
  else {
    const predicates = [first, ...others].map((pattern) => buildSearchSql(column, pattern));
    addMatchRule(context, column, predicates, match);
  }
}

function addLikeRule(
  context: Context,
  column: string,
  sources: string[],
  match: MatchMode,
  escapeChar: string | undefined,
): void {
  const subject = context.columns.readAs(column, "text");
  if (sources.some((pattern) => (escapeChar ? /\[/ : /[[\\]/).test(pattern)))
    context.writer.addCaveat("LIKE is standard SQL's, in which [ and \\ stand for themselves. Some databases differ.");
  const escapeClause =
    escapeChar || sources.some((pattern) => pattern.includes("\\"))
      ? ` ESCAPE ${formatSqlValue(escapeChar ?? "")}`
      : "";
  const predicates = sources.map((pattern) => `${subject} LIKE ${formatSqlValue(pattern)}${escapeClause}`);
  addMatchRule(context, column, predicates, match);
}

const defineMonotonic = (sign: "<" | ">"): Expectation =>
  forColumn({ strictly: flagSchema }, (context, column, { strictly }) => {
    const test = (read: (name: string) => string): string =>
      `${read(column)} ${sign}${strictly ? "" : "="} lag(${read(column)}) OVER ()`;
    context.writer.addRule([column, sign === ">" ? "increases" : "decreases"], {
      when: `${formatSqlName(column)} IS NOT NULL`,
      assert: `coalesce(${buildOrderingSql(context, [column], test)}, true)`,
    });
  });

const zScores = forColumn(
  { threshold: z.number(), double_sided: z.boolean().default(true) },
  ({ writer, columns }, column, { threshold, double_sided }) => {
    const value = columns.readAs(column, "number");
    const score = `(${value} - avg(${value}) OVER ()) / stddev(${value}) OVER ()`;
    const assert = double_sided ? `abs(${score}) < ${Math.abs(threshold)}` : `${score} < ${threshold}`;
    writer.addRule([column, "z score"], { when: `${formatSqlName(column)} IS NOT NULL`, assert });
  },
);

export const valueExpectations: Record<string, Expectation> = {
  expect_column_values_to_not_be_null: forColumn({}, ({ writer }, column) => addRequiredCheck(writer, column)),
  expect_column_values_to_be_null: forColumn({}, ({ writer }, column) =>
    writer.addRule([column, "is missing"], { assert: `${formatSqlName(column)} IS NULL` }),
  ),
  expect_column_values_to_be_unique: forColumn({}, ({ writer, columns }, column) => {
    columns.getUsage(column).isExact = true;
    writer.translation.addCaveat("expect_column_values_to_be_unique", "Missing values are never duplicates.");
    addUniqueCheck(writer, column);
  }),
  expect_column_values_to_be_between: between,
  expect_column_values_to_be_in_set: inSet,
  expect_column_values_to_not_be_in_set: notInSet,
  expect_column_value_lengths_to_equal: forColumn({ value: countSchema }, (context, column, { value }) =>
    addLengthBounds(context, column, value, value),
  ),
  expect_column_value_lengths_to_be_between: forColumn(
    { ...rangeShape, min_value: countSchema.optional(), max_value: countSchema.optional() },
    (context, column, { min_value: min, max_value: max, strict_min, strict_max }) => {
      if (strict_min || strict_max)
        context.writer.addCaveat("Its bounds are strict, as in pandas. On SQL, version 0.18 overlooks that.");
      const shiftBound = (bound: number | undefined, step: number) => (bound === undefined ? undefined : bound + step);
      addLengthBounds(context, column, shiftBound(min, Number(strict_min)), shiftBound(max, -Number(strict_max)));
    },
  ),
  expect_column_values_to_match_regex: forColumn({ regex: z.string() }, (context, column, { regex }) =>
    addRegexRule(context, column, [regex], "any"),
  ),
  expect_column_values_to_not_match_regex: forColumn({ regex: z.string() }, (context, column, { regex }) =>
    addRegexRule(context, column, [regex], "none"),
  ),
  expect_column_values_to_match_regex_list: forColumn(
    { regex_list: patterns, match_on: matchOn },
    (context, column, { regex_list, match_on }) => addRegexRule(context, column, regex_list, match_on),
  ),
  expect_column_values_to_not_match_regex_list: forColumn({ regex_list: patterns }, (context, column, { regex_list }) =>
    addRegexRule(context, column, regex_list, "none"),
  ),
  expect_column_values_to_match_like_pattern: forColumn(
    { like_pattern: z.string(), escape: likeEscape },
    (context, column, kwargs) => addLikeRule(context, column, [kwargs.like_pattern], "any", kwargs.escape),
  ),
  expect_column_values_to_not_match_like_pattern: forColumn(
    { like_pattern: z.string(), escape: likeEscape },
    (context, column, kwargs) => addLikeRule(context, column, [kwargs.like_pattern], "none", kwargs.escape),
  ),
  expect_column_values_to_match_like_pattern_list: forColumn(
    { like_pattern_list: patterns, match_on: matchOn, escape: likeEscape },
    (context, column, kwargs) => addLikeRule(context, column, kwargs.like_pattern_list, kwargs.match_on, kwargs.escape),
  ),
  expect_column_values_to_not_match_like_pattern_list: forColumn(
    { like_pattern_list: patterns, escape: likeEscape },
    (context, column, kwargs) => addLikeRule(context, column, kwargs.like_pattern_list, "none", kwargs.escape),
  ),
  expect_column_values_to_be_increasing: defineMonotonic(">"),
  expect_column_values_to_be_decreasing: defineMonotonic("<"),
  expect_column_value_z_scores_to_be_less_than: zScores,
  expect_column_values_to_be_json_parseable: forColumn({}, ({ writer, columns }, column) => {
    writer.addCaveat("Every cell is read as text, so a number is valid JSON too.");
    writer.addRule([column, "is json"], { assert: `json_valid(${columns.readAs(column, "text")})` });
  }),
};
