// The functions that have a value only over a window.
import { RulesetError } from "../../diagnostics.ts";
import { FLOAT, INTEGER } from "../../value-type.ts";
import { toCount } from "../calls.ts";
import type { Expression } from "../expression.ts";
import { unifyTypes } from "../typing.ts";
import type { AggregateDefinition } from "./aggregate-definition.ts";
import { type Binder, createUnsupportedError } from "./definition.ts";
import type { Arguments } from "./sql-helpers.ts";

const ranking: AggregateDefinition = { parameters: [], returns: INTEGER, isWindowOnly: true };
const frameValue: AggregateDefinition = {
  parameters: ["any"],
  isWindowOnly: true,
  selectsFromFrame: true,
  preservesValue: true,
};

const defineOffset = (name: string, opposite: string): AggregateDefinition => ({
  parameters: ["any", "integer", "any"],
  optional: 2,
  isWindowOnly: true,
  isPositional: true,
  preservesValue: true,
  infer([value, offset, fallback], binder) {
    const [operand, ...rest] = unifyTypes(
      fallback ? [value, fallback] : [value],
      binder,
      false,
    ) as Arguments<Expression>;
    return { args: [operand, ...(offset ? [toCount(offset, binder)] : []), ...rest], type: operand.type };
  },
  trino([value, offset = "(1)", ...rest], { aggregate }) {
    const [, sign, digits] = /^\((-?)(\d+)\)$/.exec(offset) ?? [];
    if (!digits) throw createUnsupportedError(`${name}() by a number of rows that is not written out`);
    return aggregate(sign ? opposite : name, [value, digits, ...rest]);
  },
});

function expectPositiveLiteral(name: string, count: Expression, binder: Binder): Expression {
  if (count.kind === "literal" && /^[1-9]\d{0,8}$/.test(count.text ?? "")) return toCount(count, binder);
  throw new RulesetError(`${name}() needs a positive whole number, written out.`, name);
}

export const windowFunctions: Record<string, AggregateDefinition> = {
  row_number: { ...ranking, isPositional: true },
  rank: ranking,
  dense_rank: ranking,
  percent_rank: { ...ranking, returns: FLOAT },
  cume_dist: { ...ranking, returns: FLOAT },
  ntile: {
    ...ranking,
    parameters: ["integer"],
    isPositional: true,
    infer: ([count], binder) => ({ args: [expectPositiveLiteral("ntile", count, binder)], type: INTEGER }),
  },
  lag: defineOffset("lag", "lead"),
  lead: defineOffset("lead", "lag"),
  first_value: frameValue,
  last_value: frameValue,
  nth_value: {
    ...frameValue,
    parameters: ["any", "integer"],
    infer: ([value, index], binder) => ({
      args: [value, expectPositiveLiteral("nth_value", index, binder)],
      type: value.type,
    }),
  },
};
