// Compiles a single-row test: `assert`, and most column checks.

import { type Expression, listExpressions } from "../../../rules/expressions/expression.ts";
import { getFunction } from "../../../rules/expressions/functions.ts";
import { getLookupKey } from "../sql/context.ts";
import { isTrimmed } from "../sql/display.ts";
import { listSetMembers } from "../sql/expression.ts";
import { buildCaseSql, buildOrSql } from "../sql/sql-builder.ts";
import type { View } from "../sql/view.ts";
import type { CheckCompiler, CompiledCheck } from "./compiled-check.ts";
import { compileJoinNearMiss, compileListNearMiss, describeDifference } from "./near-miss.ts";

function explainMembership(view: View, test: Expression, isMet: string): CompiledCheck | undefined {
  if (test.kind !== "member" || test.value.kind !== "field" || test.value.type.name !== "text") return undefined;
  const { set, value } = test;
  const { params, lookups } = view.views.context;
  if (!("lookupField" in set)) return compileListNearMiss(view, value.field, listSetMembers(set, value.type, params));
  const members = lookups[getLookupKey(set.lookupField, value.field)];
  if (members) return compileListNearMiss(view, value.field, members);
  const { other, keys } = view.getLookupJoin(set.lookupField, value.field);
  return compileJoinNearMiss(view, other, keys, [value.field], `NOT ${isMet}`);
}

/** Inline SQL repeats the arguments of each call that can fail, so a test with more of them is not evaluated again. */
const MAX_RELAXED_ERRORS = 3;

const canFail = (node: Expression): boolean =>
  node.kind === "call" && node.name !== "to_count" && Boolean(getFunction(node.name).errorCode);

/** Evaluates the test again on failing rows only, first ignoring whitespace and then also letter case. */
function explainByRelaxing(view: View, test: Expression): CompiledCheck {
  const nodes = listExpressions(test);
  const texts = nodes.flatMap((node) =>
    node.kind === "field" && node.type.name === "text" ? [view.cell(node.field).raw] : [],
  );
  const comparesText = (node: Expression): boolean =>
    node.kind === "member" ||
    (node.kind === "call" && Boolean(getFunction(node.name).comparesText || /^regexp|_valid$/.test(node.name)));
  const isLate = nodes.some(
    (node) =>
      node.kind === "aggregate" || node.kind === "subquery" || (node.kind === "member" && "lookupField" in node.set),
  );
  if (texts.length === 0 || isLate || nodes.filter(canFail).length > MAX_RELAXED_ERRORS || !nodes.some(comparesText))
    return {};
  const hasBlanks = isTrimmed(view) ? [] : texts.map((raw) => `${view.sql.dialect.trimBlanks(raw)} <> ${raw}`);
  const cause = buildCaseSql([
    [view.renderInline(test, undefined, "blanks"), "'blanks'"],
    [view.renderInline(test, undefined, "case"), buildCaseSql([[buildOrSql(hasBlanks), "'both'"]], "'case'")],
  ]);
  return {
    facts: [cause],
    explain: (read) =>
      read(cause) === null ? {} : { note: describeDifference(read(cause) !== "blanks", read(cause) !== "case") },
  };
}

export const compileTestCheck: CheckCompiler<"test"> = ({ view, rule, check, outcomeBuilder }) => {
  outcomeBuilder.blockIfInvalid(rule.checkedFields);
  const getEvaluatedSql = outcomeBuilder.captureEvaluatedSql();
  const rendered = view.render(check.test, getEvaluatedSql);
  outcomeBuilder.requireTest(rendered, check.failMissing);
  const isMet = view.share(rendered.sql);
  const compiledCheck = explainMembership(view, check.test, isMet) ?? explainByRelaxing(view, check.test);
  return { ...compiledCheck, renderValue: (expression) => view.renderInline(expression, getEvaluatedSql) };
};
