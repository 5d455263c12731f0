import { describeRange } from "../../../rules/checks/length.ts";
import { listReferencedFields } from "../../../rules/expressions/expression.ts";
import { BLOCKED, FAILED, SKIPPED } from "../outcome-builder.ts";
import { keepInline, type Rendered, render } from "../sql/expression.ts";
import { ROW } from "../sql/frame.ts";
import { buildAndSql, buildIfSql, buildOrSql, isTrue } from "../sql/sql-builder.ts";
import type { JoinedAggregate, View } from "../sql/view.ts";
import type { CheckCompiler, CheckInput } from "./compiled-check.ts";
import { compileJoinNearMiss } from "./near-miss.ts";

interface MatchJoin {
  joinAggregate: JoinedAggregate;
  /** For a joined row, the rule's `where`, and whether a value that it reads has the wrong type. */
  condition: Rendered;
  isInvalid: string;
}

/** Pairs each row with its candidate matches, for a `where` that reads both tables. */
function buildPairwiseJoin(
  { view, check }: CheckInput<"matches">,
  other: View,
  keys: [string, string][],
  isInvalid: string,
): MatchJoin {
  const { names } = view.views;
  const sides = new Map<View, string[]>([
    [view, []],
    [other, []],
  ]);
  const selectColumn = (side: View, sql: string): string => {
    const name = names.next("k");
    sides.get(side)?.push(`${sql} AS ${name}`);
    return name;
  };
  const [row, invalidColumn] = [selectColumn(view, ROW), selectColumn(other, isInvalid)];
  const on = buildAndSql(keys.map(([ours, theirs]) => `${selectColumn(view, ours)} = ${selectColumn(other, theirs)}`));
  const condition = render(check.where as NonNullable<typeof check.where>, {
    ...view.createRenderContext(),
    share: keepInline,
    leaf(node) {
      const side = node.kind === "field" && view.views.field(node.field).table === check.table ? other : view;
      return { sql: selectColumn(side, side.render(node).sql) };
    },
  });
  const from = (side: View): string =>
    `(${side.frame.select(sides.get(side) ?? [], { where: side.buildIsUsableSql() })}) ${names.next("t")}`;
  const relation = (columns: string[]): string =>
    `SELECT ${[row, ...columns].join(", ")} FROM ${from(view)} JOIN ${from(other)} ON ${on} GROUP BY ${row}`;
  return {
    joinAggregate: view.frame.join({
      on: `${ROW} = ${row}`,
      relation,
      ...(other.table.role === "side" && { rowLinks: [] }),
    }),
    condition,
    isInvalid: invalidColumn,
  };
}

export const compileMatchesCheck: CheckCompiler<"matches"> = (input) => {
  const { view, check, outcomeBuilder } = input;
  const other = view.views.getView(check.table);
  const isOtherTableField = (field: number): boolean => view.views.field(field).table === check.table;
  const ours = check.on.map((pair) => pair.ours);
  const oursInWhere = listReferencedFields(check.where).filter((field) => !isOtherTableField(field));
  const keys = view.buildJoinKeys(other, check.on);
  const invalidTests = other.buildInvalidTests(listReferencedFields(check.where).filter(isOtherTableField));
  const { joinAggregate, condition, isInvalid }: MatchJoin =
    oursInWhere.length > 0
      ? buildPairwiseJoin(input, other, keys, buildOrSql(invalidTests))
      : {
          joinAggregate: view.joinAggregate(other, keys, { where: other.buildIsUsableSql() }),
          condition: check.where ? other.render(check.where) : { sql: "true" },
          isInvalid: buildOrSql(invalidTests),
        };

  outcomeBuilder.blockIfInvalid([...ours, ...oursInWhere]);
  const isMissing = buildOrSql(ours.map((field) => `${view.cell(field).value} IS NULL`));
  outcomeBuilder.addStep(isMissing, check.failMissing ? FAILED : SKIPPED);
  if (invalidTests.length > 0) outcomeBuilder.addStep(isTrue(joinAggregate(`bool_or(${isInvalid})`)), BLOCKED);
  outcomeBuilder.failOnError({ errorCode: condition.errorCode && joinAggregate(`max(${condition.errorCode})`) });
  const count = view.share(
    `coalesce(${joinAggregate(check.where ? `count(${buildIfSql(condition.sql, "1")})` : "count(*)")}, 0)`,
  );
  outcomeBuilder.addStep(`${count} < ${check.min}${check.max === null ? "" : ` OR ${count} > ${check.max}`}`, FAILED);

  const nearMiss = check.min > 0 && !check.where ? compileJoinNearMiss(view, other, keys, ours, `${count} = 0`) : {};
  const expectedRange = check.max === 0 ? "none" : describeRange(check.min, check.max ?? undefined);
  return {
    facts: [count, ...(nearMiss.facts ?? [])],
    explain(read) {
      const matchCount = Number(read(count));
      const table = `${other.table.label}${check.where ? " that meets the rule's condition" : ""}`;
      const { suffix = "", ...explanation } = nearMiss.explain?.(read) ?? {};
      if (matchCount === 0 && check.min === 1)
        return { ...explanation, suffix: `, which matches no row of ${table}.${suffix}` };
      return {
        ...explanation,
        suffix: `, which matches ${matchCount} ${matchCount === 1 ? "row" : "rows"} of ${other.table.label}, but should match ${expectedRange}.${suffix}`,
      };
    },
  };
};
