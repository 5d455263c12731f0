import type { ColumnOutline } from "../../model/outline.ts";
import { RulesetError } from "../diagnostics.ts";
import { call, type Expression } from "../expressions/expression.ts";
import { buildMembershipTest } from "../expressions/operators.ts";
import { joinWords } from "../phrase.ts";
import type { ColumnSource } from "../schema.ts";
import { createScope } from "../scope.ts";
import { BOOLEAN } from "../value-type.ts";
import { buildCellTest, type ColumnCheck, isLongForm } from "./check.ts";

const MAX_LISTED_VALUES = 8;

export function parseValueSet(source: ColumnSource["in"]): ColumnOutline["allowed"] {
  const set = isLongForm(source) ? (source.value ?? source) : source;
  if (typeof set === "string") return set.startsWith("$") ? { param: set.slice(1) } : null;
  if (Array.isArray(set)) return { values: set };
  return set?.lookup ? { lookup: set.lookup } : null;
}

function createMembershipCheck(name: "in" | "not_in"): ColumnCheck {
  return async (column) => {
    const { catalog, index, field, source } = column;
    const set = parseValueSet(source[name]);
    if (!set) throw new RulesetError(`${name} takes a list such as [a, b], a $parameter or {lookup: id}.`);
    const scope = createScope(catalog, null);
    const value = catalog.createReference(index);
    if ("param" in set) scope.param(set.param, true);
    const test: Expression =
      "lookup" in set
        ? { kind: "member", value, set: { lookupField: await catalog.resolveLookupField(set.lookup) }, type: BOOLEAN }
        : buildMembershipTest(value, set, scope);
    const isShort =
      "values" in set && set.values.length > 0 && set.values.length <= MAX_LISTED_VALUES && !field.sensitive;
    const setDescription =
      "lookup" in set
        ? `on the list ${set.lookup}`
        : "param" in set
          ? `on the list ${set.param}`
          : isShort
            ? joinWords(set.values, "or")
            : "one of the listed values";
    const problem = `is not ${setDescription}`;
    if (name === "in")
      return buildCellTest(column, test, [`, which is not ${setDescription}`], `is ${setDescription}`, problem);
    return buildCellTest(
      column,
      call("not", [test]),
      [", which is not allowed"],
      `is not ${setDescription}`,
      "has a value that is not allowed",
    );
  };
}

export const inSet = createMembershipCheck("in");
export const notInSet = createMembershipCheck("not_in");
