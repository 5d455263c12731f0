import type { Expression } from "../../../rules/expressions/expression.ts";
import { FAILED, SKIPPED } from "../outcome-builder.ts";
import { READ_ERROR } from "../sql/frame.ts";
import type { CheckCompiler } from "./compiled-check.ts";

export const compileShapeCheck: CheckCompiler<"shape"> = ({ outcomeBuilder }) => {
  outcomeBuilder.addStep(`${READ_ERROR} IS NOT NULL`, FAILED);
  return { facts: [READ_ERROR], explain: (read) => ({ suffix: read(READ_ERROR) ?? "" }) };
};

export const compileWhereCheck: CheckCompiler<"where"> = ({ view, rule, outcomeBuilder }) => {
  outcomeBuilder.blockIfInvalid(rule.checkedFields);
  outcomeBuilder.failOnError(view.render(view.table.where as Expression));
  return {};
};

export const compileFanoutCheck: CheckCompiler<"fanout"> = ({ view, check, outcomeBuilder }) => {
  const ours = view.views.getView(check.table).table.on.map((pair) => pair.ours);
  const matchCount = view.joinTable(check.table)("count(*)");
  outcomeBuilder.blockIfInvalid(ours);
  for (const field of ours) outcomeBuilder.addStep(`${view.cell(field).value} IS NULL`, SKIPPED);
  outcomeBuilder.addStep(`${matchCount} > 1`, FAILED);
  return {
    facts: [matchCount],
    explain: (read) => ({
      suffix: `, which matches ${read(matchCount)} rows of ${check.table}. At most one is expected.`,
    }),
  };
};
