// Binds a subquery that is an operand: EXISTS, IN, ANY, ALL or a single value.
import { RulesetError } from "../diagnostics.ts";
import { BOOLEAN } from "../value-type.ts";
import { negate } from "./calls.ts";
import { call, type Expression, getQueryOutputs, getSelects, type Output, type Query } from "./expression.ts";
import type { Binder } from "./functions/definition.ts";
import { OPPOSITE_COMPARISONS } from "./operators.ts";
import { getNames, type SyntaxNode } from "./parse.ts";
import { type BoundQuery, wrapQuery } from "./query-names.ts";
import { unifyTypes } from "./typing.ts";

const buildExists = (query: Query): Expression => ({ kind: "subquery", form: "exists", query, type: BOOLEAN });

/** As for a single value, a row with a missing value matches nothing. */
function bindRowMembership(operands: Expression[], bound: BoundQuery, id: number, binder: Binder): Expression {
  const select = wrapQuery(bound, id);
  const where = call(
    "and",
    operands.map((operand, index) => binder.call("=", operand, (select.outputs[index] as Output).value)),
  );
  const isComplete = binder.expand("$1 = 0", binder.call("num_nulls", ...operands));
  return binder.expand("CASE WHEN $2 THEN $1 END", buildExists({ ...select, where }), isComplete);
}

/** `id` identifies the subquery if it has to be wrapped in another. */
export function bindSubquery(
  link: SyntaxNode,
  operands: Expression[],
  bound: BoundQuery,
  id: number,
  binder: Binder,
): Expression {
  const { query } = bound;
  if (link.subLinkType === "EXISTS_SUBLINK") return buildExists(query);
  const [output, ...others] = getQueryOutputs(query);
  if (!output || others.length !== Math.max(0, operands.length - 1))
    throw new RulesetError(
      `This subquery must return ${operands.length > 1 ? `${operands.length} columns` : "one column"}.`,
      "SELECT",
    );
  if (link.subLinkType === "EXPR_SUBLINK") return { kind: "subquery", form: "scalar", query, type: output.value.type };
  if (link.subLinkType === "ARRAY_SUBLINK")
    throw new RulesetError("Write ARRAY(SELECT x …) as (SELECT array_agg(x ORDER BY x) …).", "ARRAY");
  const isAll = link.subLinkType === "ALL_SUBLINK";
  const [name = "="] = getNames(link.operName);
  const operator = isAll ? OPPOSITE_COMPARISONS[name] : name;
  if (!operator || !Object.hasOwn(OPPOSITE_COMPARISONS, operator) || (operands.length > 1 && operator !== "="))
    throw new RulesetError(`${name} cannot be applied to the rows of a subquery. Use EXISTS (SELECT … WHERE …).`, name);
  const negateIfAll = (test: Expression): Expression => (isAll ? negate(test) : test);
  if (operands.length > 1) return negateIfAll(bindRowMembership(operands, bound, id, binder));
  const selects = getSelects(query);
  const [value, ...members] = unifyTypes(
    [...operands, ...selects.map(({ outputs }) => (outputs[0] as Output).value)],
    binder,
    true,
  ) as [Expression, ...Expression[]];
  for (const [index, select] of selects.entries())
    select.outputs = [{ name: output.name, value: members[index] as Expression }];
  if (!link.operName) return { kind: "subquery", form: "in", value, query, type: BOOLEAN };
  return negateIfAll({ kind: "subquery", form: "any", value, operator, query, type: BOOLEAN });
}
