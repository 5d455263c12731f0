import type { Catalog } from "../catalog.ts";
import { RulesetError } from "../diagnostics.ts";
import { describeFieldValues, joinWords } from "../phrase.ts";
import type { CheckDraft } from "../rule-list.ts";
import { resolveFieldName } from "../scope.ts";
import { type ColumnCheck, getCheckValue, type RuleKind } from "./check.ts";

export function resolveFieldNames(
  catalog: Catalog,
  table: string,
  names: string[] | undefined,
  optionName: string,
): number[] {
  if (!names?.length) throw new RulesetError(`${optionName} needs at least one column.`);
  return [...new Set(names.map((name) => resolveFieldName(catalog, table, name)))];
}

export const formatFieldLabels = (catalog: Catalog, fields: number[]): string =>
  joinWords(fields.map((field) => catalog.getField(field).label));

export function buildGrainCheck(catalog: Catalog, fields: number[], skipMissing: boolean): CheckDraft {
  return {
    check: { kind: "grain", fields, skipMissing },
    checkedFields: fields,
    defaultMessage: [
      ...describeFieldValues(catalog, fields),
      " in ",
      { count: true },
      " rows, but only one is expected.",
    ],
    description: `No two rows have the same ${formatFieldLabels(catalog, fields)}.`,
    heading: `More than one row has the same ${formatFieldLabels(catalog, fields)}`,
  };
}

export const unique: ColumnCheck = ({ catalog, index, source }) =>
  getCheckValue(source.unique) === false ? undefined : buildGrainCheck(catalog, [index], true);

export const grain: RuleKind = {
  supportedOptions: ["missing"],
  draft({ catalog, source, settings }) {
    if (source.missing === "fail")
      throw new RulesetError("A grain counts missing as a value, or has `missing: skip`. To fail it, use `required`.");
    return buildGrainCheck(
      catalog,
      resolveFieldNames(catalog, settings.table, source.grain, "grain"),
      source.missing === "skip",
    );
  },
};
