import { FAILED, SKIPPED } from "../outcome-builder.ts";
import { formatCell } from "../sql/display.ts";
import { buildGroupIdentity, buildGroupKeys } from "../sql/identity.ts";
import { buildIfSql, buildOrSql } from "../sql/sql-builder.ts";
import type { CheckCompiler, CheckInput, CompiledCheck } from "./compiled-check.ts";

/**
 * A typo is rare in the whole table, so among values that tie in a group, the most common in the table passes.
 * That is too weak to support a suggestion. If they also tie in the table, every row of the group is reported.
 */
function flagMinority({ view, check, outcomeBuilder }: CheckInput<"determines">): CompiledCheck {
  const [isEvaluated, from, to] = [
    outcomeBuilder.captureEvaluatedSql()(),
    buildGroupKeys(view, check.from),
    buildGroupKeys(view, check.to),
  ];
  const defineWindow = (aggregate: string, keys: string[]): string =>
    view.frame.define(`${aggregate} OVER (PARTITION BY ${[isEvaluated, ...keys].join(", ")})`, true);
  const valueCount = defineWindow("count(*)", [...from, ...to]);
  const maxValueCount = defineWindow(`max(${valueCount})`, from);
  const buildIsTiedSql = (isLeader: string): string =>
    `${defineWindow(`count(${buildIfSql(isLeader, "1")})`, from)} > ${maxValueCount}`;
  const isTied = buildIsTiedSql(`${valueCount} = ${maxValueCount}`);
  const tableValueCount = defineWindow("count(*)", to);
  const isMajority = `${valueCount} = ${maxValueCount} AND ${tableValueCount} = ${defineWindow(`max(${buildIfSql(`${valueCount} = ${maxValueCount}`, tableValueCount)})`, from)}`;
  outcomeBuilder.addStep(`NOT (${isMajority}) OR ${buildIsTiedSql(isMajority)}`, FAILED);

  const majorityValues = check.to.map((field) =>
    defineWindow(`min(${buildIfSql(`${valueCount} = ${maxValueCount}`, view.cell(field).raw)})`, from),
  );
  return {
    facts: [isTied, maxValueCount, ...majorityValues],
    explain(read) {
      if (read(isTied) === "true") return { suffix: " No value is more common than all the others." };
      const suggestion = new Map(
        check.to.map((field, index) => [field, formatCell(view, field, read(majorityValues[index] as string))]),
      );
      const isShown = !check.to.some((field) => view.views.field(field).sensitive);
      const values = [...suggestion.values()].map((value) => (value === null ? "nothing" : `"${value}"`)).join(" and ");
      return { suggestion, suffix: isShown ? ` ${read(maxValueCount)} of them have ${values}.` : undefined };
    },
  };
}

export const compileDeterminesCheck: CheckCompiler<"determines"> = (input) => {
  const { view, rule, check, outcomeBuilder } = input;
  outcomeBuilder.blockIfInvalid(rule.checkedFields);
  for (const field of check.skipMissing ? rule.checkedFields : check.from)
    outcomeBuilder.addStep(`${view.cell(field).value} IS NULL`, SKIPPED);
  if (check.minority) return flagMinority(input);
  const having = buildOrSql(
    buildGroupKeys(view, check.to).map(
      (value) => `min(${value}) <> max(${value}) OR count(${value}) NOT IN (0, count(*))`,
    ),
  );
  const isEvaluated = outcomeBuilder.captureEvaluatedSql()();
  const joinConflicts = view.joinAggregate(
    view,
    buildGroupKeys(view, check.from).map((key) => [key, key]),
    { where: isEvaluated, having },
  );
  outcomeBuilder.addStep(`${joinConflicts("true")} IS NOT NULL`, FAILED);
  return { group: buildGroupIdentity(view, check.from, isEvaluated) };
};
