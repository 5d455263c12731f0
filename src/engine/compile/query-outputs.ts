// Describes the columns that a `sql` rule returns.
import { findDerivedRelations, listExpressions, type Query } from "../../rules/expressions/expression.ts";
import type { Plan } from "../../rules/plan.ts";
import { isSensitive } from "../../rules/sensitivity.ts";

/** Follows an output through subqueries to the columns that it is made from. A count shows none of them. */
function isSecret(plan: Plan, root: Query, query: Query, index: number): boolean {
  return (query.form === "select" ? [query] : query.members).some(({ outputs }) => {
    const nodes = listExpressions(outputs[index]?.value, (node) => node.kind !== "aggregate" || node.name !== "count");
    return nodes.some((node) => {
      if (node.kind === "field" || node.kind === "param") return isSensitive(plan, { ...node, shown: false });
      const source = node.kind === "output" && findDerivedRelations(root).find(({ id }) => id === node.relation);
      return source && isSecret(plan, root, source.query, node.index);
    });
  });
}

/** The columns that a `sql` rule returns, with the label of each in findings and whether it is sensitive. */
export function describeOutputs(plan: Plan, query: Query) {
  const outputs = (query.form === "select" ? query : query.members[0])?.outputs ?? [];
  const secrets = outputs.map((_, outputIndex) => isSecret(plan, query, query, outputIndex));
  const names = outputs.map(({ name }, outputIndex) =>
    outputs.findIndex((other) => other.name === name) === outputIndex ? name : `${name} ${outputIndex + 1}`,
  );
  return { outputs, secrets, names };
}
