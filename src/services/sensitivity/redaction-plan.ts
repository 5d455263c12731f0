// What must be masked in the stored findings of a plan once one of its fields is sensitive.

import { describeOutputs } from "../../engine/compile/query-outputs.ts";
import { isMonitorRule } from "../../model/monitor.ts";
import type { MessageTemplate, Redaction } from "../../model/redaction.ts";
import { markFields } from "../../rules/column-marks.ts";
import { listExpressions, listReferencedParams } from "../../rules/expressions/expression.ts";
import type { Phrase, Plan, Rule } from "../../rules/plan.ts";

export type RedactionPlan = Omit<Redaction, "lastRunId">;

const getOutputs = (plan: Plan, { check }: Rule) =>
  check.kind === "sql" ? describeOutputs(plan, check.query) : { names: [], secrets: [] };

function buildTemplate(plan: Plan, rule: Rule): MessageTemplate {
  const template = (rule.message ?? rule.defaultMessage).map((piece: Phrase[number]): MessageTemplate[number] => {
    if (typeof piece === "string" || "count" in piece) return piece;
    if ("output" in piece) return { label: getOutputs(plan, rule).names[piece.output] ?? null };
    return { label: ("field" in piece && plan.fields[piece.field]?.label) || null };
  });
  return template.length > 0 ? template : [`The rule ${rule.id} failed.`];
}

export function planRedaction(plan: Plan, fieldIndex: number): RedactionPlan {
  const marked = markFields(plan, [fieldIndex]);
  const isNewField = (index: number): boolean => marked.fields[index]?.sensitive !== plan.fields[index]?.sensitive;
  const params = marked.params.filter(({ sensitive }, index) => sensitive !== plan.params[index]?.sensitive);
  const paramNames = params.map(({ name }) => name);
  const readsColumn = (rule: Rule): boolean => {
    const pieces = [...(rule.message ?? rule.defaultMessage), ...(rule.link ?? [])].filter(
      (piece) => typeof piece !== "string",
    );
    const parts = [rule.check, rule.fix, pieces];
    const fields = [
      ...rule.checkedFields,
      ...[...rule.fix, ...pieces].flatMap((part) => ("field" in part ? part.field : [])),
      ...listExpressions(parts).flatMap((node) => (node.kind === "field" ? node.field : [])),
    ];
    const names = [...listReferencedParams(parts), ...pieces.flatMap((piece) => ("param" in piece ? piece.param : []))];
    return fields.some(isNewField) || names.some((name) => paramNames.includes(name));
  };
  const rules = plan.rules.filter(readsColumn);
  const outputLabels = rules.flatMap((rule) => {
    const { names, secrets } = getOutputs(marked, rule);
    return names.filter((_, index) => secrets[index]);
  });
  // An alert can describe any monitored column, and has no cells from which its message could be written again.
  const { fields = [], by = [], times = [] } = plan.monitor ?? {};
  const isMonitored = [...fields, ...by, ...times.map(({ field }) => field)].some(isNewField);
  const monitorMessages = plan.outline.rules
    .filter(({ id }) => isMonitored && isMonitorRule(id))
    .map(({ id, heading }) => [id, [`${heading}.`]]);
  return {
    labels: [...plan.fields.flatMap(({ label }, index) => (isNewField(index) ? label : [])), ...outputLabels],
    params: paramNames,
    messages: Object.fromEntries([...rules.map((rule) => [rule.id, buildTemplate(plan, rule)]), ...monitorMessages]),
  };
}
