// Compiles a rule to SQL: first the scope, then its `needs` and `when`, then its check.

import { DATA } from "../../model/outline.ts";
import { listReferencedFields } from "../../rules/expressions/expression.ts";
import type { Check, Rule } from "../../rules/plan.ts";
import type { CheckCompiler, CompiledCheck } from "./checks/compiled-check.ts";
import { checkCompilers } from "./checks/index.ts";
import { expandSourceFields } from "./dependencies.ts";
import { BLOCKED, FAILED, OutcomeBuilder, SKIPPED } from "./outcome-builder.ts";
import { READ_ERROR } from "./sql/frame.ts";
import { buildOrSql, filterTruthy, isTrue } from "./sql/sql-builder.ts";
import type { View, Views } from "./sql/view.ts";

export interface CompiledRule {
  rule: Rule;
  view: View;
  outcomeBuilder: OutcomeBuilder;
  compiledCheck: CompiledCheck;
  /** The branches that contain the rule, each with a function that builds SQL that is true of the rows that take it. */
  branches: [name: string, isTaken: () => string][];
}

/** Returns SQL for whether a row is outside the table's `where`, and for whether that is unknown. */
function buildScopeTests(view: View): { isUnknown: string; isOutside: string } | undefined {
  const condition = view.table.where;
  if (!condition) return undefined;
  return view.memoize("scope", () => {
    const { sql: isInside, errorCode } = view.render(condition);
    const isUnknown = view.share(
      isTrue(
        buildOrSql(
          filterTruthy([
            ...view.buildInvalidTests(listReferencedFields(condition)),
            errorCode && `${errorCode} IS NOT NULL`,
          ]),
        ),
      ),
    );
    return { isUnknown, isOutside: view.share(`NOT (${isUnknown} OR ${isTrue(isInside)})`) };
  });
}

/** Whether the rule checks an input of `where`. It must run on rows of unknown scope, since it reports the cause. */
function feedsScope({ check }: Rule, view: View): boolean {
  const fields = expandSourceFields(view.views.plan, listReferencedFields(view.table.where));
  if (check.kind === "fanout") return fields.some((field) => view.views.field(field).table === check.table);
  return check.kind === "where" || ("field" in check && fields.includes(check.field));
}

function addScopeSteps(rule: Rule, view: View, outcomeBuilder: OutcomeBuilder): void {
  if (rule.check.kind !== "shape") outcomeBuilder.addStep(view.share(`${READ_ERROR} IS NOT NULL`), SKIPPED);
  const data = view.views.getView(DATA);
  for (const level of view === data ? [data] : [data, view]) {
    const scope = rule.check.kind === "shape" && level === view ? undefined : buildScopeTests(level);
    if (!scope) continue;
    const toViewCondition = (condition: string): string =>
      level === view ? condition : view.joinRecordValue(condition);
    outcomeBuilder.addStep(toViewCondition(scope.isOutside), SKIPPED);
    if (!feedsScope(rule, level)) outcomeBuilder.addStep(toViewCondition(scope.isUnknown), BLOCKED);
  }
}

function buildHasFailedSql(needed: CompiledRule, view: View): string {
  const failed = needed.view.share(
    needed.compiledCheck.buildJointFailureSql?.() ?? `${needed.outcomeBuilder.buildOutcomeSql()} = ${FAILED}`,
  );
  if (needed.view === view) return failed;
  const data = view.views.getView(DATA);
  const recordFailureSql = needed.view === data ? failed : data.joinItems(needed.view)(`bool_or(${failed})`);
  return view === data ? recordFailureSql : view.joinRecordValue(recordFailureSql);
}

/** `rules` must be in dependency order. A needed rule that is not among them counts as failing no row. */
export function buildRuleSql(views: Views, rules: Rule[]): CompiledRule[] {
  const compiledRules = new Map<string, CompiledRule>();
  for (const rule of rules) {
    const view = views.getView(rule.table);
    const outcomeBuilder = new OutcomeBuilder(view);
    addScopeSteps(rule, view, outcomeBuilder);
    const branches: CompiledRule["branches"] = [];
    for (const { needs, when, otherwise, branch } of rule.guards) {
      outcomeBuilder.addStep(
        buildOrSql(needs.flatMap((id) => compiledRules.get(id) ?? []).map((needed) => buildHasFailedSql(needed, view))),
        BLOCKED,
      );
      if (!when) continue;
      // A column's own type check reports the value that its `when` could not read.
      outcomeBuilder.blockIfInvalid(
        listReferencedFields(when).filter((field) => rule.check.kind !== "type" || field !== rule.check.field),
      );
      const condition = view.render(when, outcomeBuilder.captureEvaluatedSql());
      outcomeBuilder.failOnError(condition);
      outcomeBuilder.addStep(`${otherwise ? "" : "NOT "}${view.share(isTrue(condition.sql))}`, SKIPPED);
      if (branch) branches.push([otherwise ? `${branch}.else` : branch, outcomeBuilder.captureEvaluatedSql()]);
    }
    const compileCheck = checkCompilers[rule.check.kind] as CheckCompiler<Check["kind"]>;
    compiledRules.set(rule.id, {
      rule,
      view,
      outcomeBuilder,
      branches,
      compiledCheck: compileCheck({ view, rule, check: rule.check, outcomeBuilder }),
    });
  }
  return [...compiledRules.values()];
}
