// Which data a run read. Unless someone states `coverage`, absence is evidence only within one input scope.
import { isDeepStrictEqual } from "node:util";
import { interpolateParameters } from "../model/source-parameters.ts";
import type { ParameterValues, SourceReference } from "../model/table.ts";
import { listReferencedParams } from "../rules/expressions/expression.ts";
import type { Parameter, Plan } from "../rules/plan.ts";

/** The parameters that `source` names, including `today` and `now`. */
export function getSourceParameters({ outline }: Plan, source: SourceReference | null | undefined): string[] {
  const names = (source?.table ?? source?.path ?? source?.query ?? "").match(/(?<=\$\{?)\w+/g) ?? [];
  return [...new Set(names)].filter((name) => ["today", "now", ...outline.params].includes(name));
}

/** A list's order, and whether it was sent as one text with commas, do not change its meaning. */
function normalizeValue({ isList }: Parameter, value: ParameterValues[string]): string[] {
  const items =
    isList && typeof value === "string" ? value.split(",").map((item) => item.trim()) : [value ?? []].flat();
  return [...new Set(items.filter((item) => !isList || item !== ""))].sort();
}

/** The entries of `values` whose parameter `isAlwaysIncluded` or differs from its default, sorted by name. */
export function selectParameters(
  parameters: Parameter[],
  values: ParameterValues,
  isAlwaysIncluded: (parameter: Parameter) => boolean,
): [name: string, value: string[]][] {
  return parameters
    .filter(({ name }) => Object.hasOwn(values, name))
    .map((parameter) => ({ parameter, value: normalizeValue(parameter, values[parameter.name] ?? null) }))
    .filter(
      ({ parameter, value }) =>
        isAlwaysIncluded(parameter) || !isDeepStrictEqual(value, normalizeValue(parameter, parameter.default)),
    )
    .sort((left, right) => (left.parameter.name < right.parameter.name ? -1 : 1))
    .map(({ parameter, value }) => [parameter.name, value]);
}

export interface RunInput {
  id: string;
  /** Absent for an upload. */
  source: SourceReference | undefined;
  /** As the run's summary has them: with `today`, without `now`, and with sensitive values masked. */
  params: ParameterValues;
}

/**
 * A JSON value that is equal for two runs when they read the same data. A parameter that selects no rows counts only
 * when the run overrides it: a new default is a change of the rule, and a derived threshold can differ in every run.
 */
export function describeInputScope(plan: Plan, { id, source, params }: RunInput): unknown {
  const references = [source, ...plan.outline.tables.map((table) => table.source)];
  const sourceNames = getSourceParameters(plan, source);
  const selectingNames = new Set([
    ...references.flatMap((reference) => getSourceParameters(plan, reference)),
    ...listReferencedParams(plan.tables.map(({ where }) => where)),
  ]);
  const conditionNames = new Set(listReferencedParams(plan.rules.map(({ guards }) => guards)));
  const isSelecting = ({ name, derived }: Parameter) =>
    selectingNames.has(name) || (!!derived && conditionNames.has(name));
  const parameters = plan.params.filter((parameter) => !parameter.derived || isSelecting(parameter));
  // The summary has no value for these, so no other run is known to have had the same.
  if (sourceNames.includes("now") || parameters.some(({ sensitive }) => sensitive)) return id;
  const location = source && interpolateParameters(source.table ?? source.path ?? "", params);
  const queryDate = source?.query !== undefined && sourceNames.includes("today") ? params.today : null;
  return [source?.connection, location, source?.query, queryDate, selectParameters(parameters, params, isSelecting)];
}
