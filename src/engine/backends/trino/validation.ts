// Rejects the jobs and rules that Trino cannot run, naming the cause, before any query starts.
import { AssayError } from "../../../lib/errors.ts";
import { type Expression, listExpressions } from "../../../rules/expressions/expression.ts";
import { createUnsupportedError } from "../../../rules/expressions/functions/definition.ts";
import type { Rule } from "../../../rules/plan.ts";
import { followsRowOrder, renderAggregate } from "../../compile/sql/aggregates.ts";
import { keepInline, render } from "../../compile/sql/expression.ts";
import type { Views } from "../../compile/sql/view.ts";
import { type CheckJob, getTableInput } from "../../job.ts";

export const createUnsupportedRuleError = (rule: string, reason: string): AssayError =>
  new AssayError("source_refused", `The rule ${rule} cannot run on Trino. ${reason}`, { rule });

/** Rejects row outputs, and sensitive values that would be inlined: Trino logs queries and shows them to operators. */
export function validateTrinoJob(job: CheckJob, connectionUrl: string): void {
  const { plan } = job;
  if (job.includeRows || job.flaggedDirectory) {
    throw new AssayError(
      "invalid_request",
      "Only findings come back from Trino, so a run there has no include=rows and no outputs.",
    );
  }
  const isSent = (name: string): boolean => {
    const input = plan.tables.flatMap((table) => (table.name === name ? (getTableInput(job, table) ?? []) : []))[0];
    return input?.kind !== "reference" || input.connectionUrl !== connectionUrl;
  };
  const column = plan.fields.find(({ sensitive, table }) => sensitive && isSent(table));
  const param = plan.params.find(({ sensitive }) => sensitive);
  if (!column && !param) return;
  throw new AssayError(
    "source_refused",
    `The sensitive ${column ? `column ${column.label}` : `parameter ${param?.name}`} would be written into a query, which Trino logs. Keep its values in a table on the data's connection, and join that.`,
  );
}

const replaceNestedCall = (node: Expression): Expression =>
  node.kind === "call" && node.name !== "to_count" ? { kind: "output", relation: 0, index: 0, type: node.type } : node;

/** Renders each rule's calls in the dialect, which throws for those that it does not support. */
export function validateTrinoRules(rules: Rule[], views: Views): void {
  for (const rule of rules) {
    const view = views.getView(rule.table);
    const renderContext = { ...view.createRenderContext(), share: keepInline, leaf: () => ({ sql: "value" }) };
    try {
      for (const node of listExpressions(rule)) {
        // Each call is rendered without its nested calls, which the loop reaches later.
        if (node.kind === "call") render({ ...node, args: node.args.map(replaceNestedCall) }, renderContext);
        if (node.kind !== "aggregate") continue;
        if (node.over && followsRowOrder(node) && node.over.order.length === 0)
          throw createUnsupportedError(`${node.name}() with no ORDER BY, as its tables have no order`);
        renderAggregate(node, renderContext);
      }
    } catch (error) {
      throw (error as AssayError).code === "source_refused"
        ? createUnsupportedRuleError(rule.id, (error as Error).message)
        : error;
    }
  }
}
