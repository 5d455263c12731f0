// Joins a table to its copy. The copy is grouped by key first, so a repeated key never multiplies a row.
import { AssayError } from "../../../lib/errors.ts";
import type { ComparedPair, Comparison } from "../../../rules/plan.ts";
import { isNumber } from "../../../rules/value-type.ts";
import { BLOCKED, FAILED } from "../outcome-builder.ts";
import { buildCanonicalSql } from "../sql/cells.ts";
import { ROW } from "../sql/frame.ts";
import { asVarchar, buildAndSql, buildCaseSql, buildIfSql, buildOrSql, isTrue, NULL_TEXT } from "../sql/sql-builder.ts";
import type { View } from "../sql/view.ts";
import type { CheckCompiler } from "./compiled-check.ts";

function buildKeys(view: View, { table, on }: Comparison) {
  if (on.length === 0)
    throw new AssayError("invalid_request", `The input and the table ${table} have no column in common to compare.`);
  const other = view.views.getView(table);
  const keys = view.buildJoinKeys(other, on);
  // A key that cannot be converted is NULL, but must not match a missing one.
  const isConverted = buildAndSql(
    on.map(({ theirs }, index) => `(${keys[index]?.[1]} IS NOT NULL OR ${other.cell(theirs).text} IS NULL)`),
  );
  return { other, keys, isConverted };
}

/** `joinValue` returns the value of an expression of `other` in the row's partner. */
function buildIsDifferentSql(view: View, other: View, pair: ComparedPair, joinValue: (sql: string) => string): string {
  const [[ours, theirs]] = view.buildJoinKeys(other, [pair]) as [[string, string]];
  const matches = [`${view.share(ours)} = ${joinValue(theirs)}`];
  if (pair.bounds) {
    const field = view.views.field(pair.ours);
    const [lower, upper] = pair.bounds.map((bound) => view.share(view.render(bound).sql));
    // A copy that holds floats can have more decimals than the column's type accepts.
    const asFloat =
      isNumber(field.type) && other.parser.parseJoinKey(pair.theirs, { ...field, type: { name: "float" } });
    const values = [theirs, ...(asFloat ? [buildIfSql(`${theirs} IS NULL`, asFloat.value)] : [])];
    matches.push(...values.map((value) => `${joinValue(value)} BETWEEN ${lower} AND ${upper}`));
  }
  const isMissing = view.share(`${view.cell(pair.ours).text} IS NULL`);
  const isPresentInCopy = joinValue(`${other.cell(pair.theirs).text} IS NOT NULL`);
  return view.share(buildCaseSql([[isMissing, isPresentInCopy]], `NOT ${isTrue(buildOrSql(matches))}`));
}

export const compileCompareCheck: CheckCompiler<"compare"> = ({ view, check, outcomeBuilder }) => {
  const { other, keys, isConverted } = buildKeys(view, check);
  const where = buildAndSql([other.buildIsUsableSql(), isConverted]);
  const joinAggregate = view.joinAggregate(other, keys, { where, missingMatches: true });
  const partnerCount = view.share(`coalesce(${joinAggregate("count(*)")}, 0)`);
  outcomeBuilder.blockIfInvalid([...check.on, ...check.pairs].map(({ ours }) => ours));
  if (check.aspect === "missing") {
    outcomeBuilder.addStep(`${partnerCount} = 0`, FAILED);
    return {};
  }
  // Losing its partner proves nothing about a row's values, so it must not resolve a mismatch.
  outcomeBuilder.addStep(`${partnerCount} = 0`, BLOCKED);
  outcomeBuilder.addStep(`${partnerCount} > 1`, check.aspect === "duplicate" ? FAILED : BLOCKED);
  if (check.aspect === "duplicate") return {};
  if (check.pairs.length === 0) outcomeBuilder.addStep("true", BLOCKED);
  // Joining the partner by its row number is much faster than aggregating each of its cells.
  const partnerRow = view.views.names.next("k");
  const joinValue = view.frame.join({
    on: `${joinAggregate(`min(${ROW})`)} = ${partnerRow}`,
    relation: (columns) => other.frame.select([`${ROW} AS ${partnerRow}`, ...columns]),
    isolatesRuns: true,
    rowLinks: [],
  });
  const differences = check.pairs.map((pair) => {
    const isDifferent = buildIsDifferentSql(view, other, pair, joinValue);
    const [ourSql, theirSql] = [view.cell(pair.ours).raw, joinValue(other.cell(pair.theirs).raw)];
    return {
      ...pair,
      isDifferent,
      ourSql: buildIfSql(isDifferent, ourSql),
      theirSql: buildIfSql(isDifferent, theirSql),
    };
  });
  outcomeBuilder.addStep(buildOrSql(differences.map(({ isDifferent }) => isDifferent)), FAILED);
  return { differences };
};

/** Selects the keys that only the copy has, with the columns that `renderRule` gives a query. */
export function buildExtraKeysSql(view: View, comparison: Comparison): string {
  const { other, keys, isConverted } = buildKeys(view, comparison);
  const ourColumns = [...keys.map(([ours], index) => `${view.share(ours)} AS our_key${index}`), "true AS is_found"];
  const theirColumns = comparison.on.flatMap(({ ours, theirs }, index) => {
    const cell = other.cell(theirs);
    const { value, type } = other.parser.parseJoinKey(theirs, view.views.field(ours));
    return [
      `${keys[index]?.[1]} AS their_key${index}`,
      `${buildCanonicalSql(other.sql, { ...cell, value }, type)} AS canonical${index}`,
      `${asVarchar(cell.raw)} AS raw${index}`,
    ];
  });
  const copy = other.frame.select([...theirColumns, `${isConverted} AS is_converted`], {
    where: other.buildIsUsableSql(),
  });
  const on = keys.map((_, index) => view.sql.dialect.buildNullSafeEquals(`our_key${index}`, `their_key${index}`));
  const canonical = keys.map((_, index) => `canonical${index}`).join(", ");
  const shown = keys.map((_, index) => `min(raw${index}) AS shown${index}`).join(", ");
  const original = view.frame.select(ourColumns, { where: view.buildIsUsableSql() });
  return `SELECT CAST(NULL AS BIGINT) AS source_row, ${NULL_TEXT} AS error_code, ${canonical}, ${shown} FROM (${copy}) copy_rows LEFT JOIN (${original}) data_rows ON ${buildAndSql(on)} WHERE is_found IS NULL OR NOT is_converted GROUP BY ${canonical}`;
}
