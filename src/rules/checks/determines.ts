import { RulesetError } from "../diagnostics.ts";
import { describeFieldValues } from "../phrase.ts";
import type { Phrase } from "../plan.ts";
import type { RuleKind } from "./check.ts";
import { formatFieldLabels, resolveFieldNames } from "./grain.ts";

export const determines: RuleKind = {
  supportedOptions: ["missing", "flag"],
  draft({ catalog, source, settings }) {
    if (source.missing === "fail")
      throw new RulesetError("determines counts a missing `to` as a value, or has `missing: skip`.");
    const from = resolveFieldNames(catalog, settings.table, source.determines?.from, "`from`");
    const to = resolveFieldNames(catalog, settings.table, source.determines?.to, "`to`");
    const flagsMinority = source.flag === "minority";
    const message: Phrase = flagsMinority
      ? [
          ...describeFieldValues(catalog, to),
          ", unlike other rows in which ",
          ...describeFieldValues(catalog, from),
          ".",
        ]
      : [
          ...describeFieldValues(catalog, from),
          " in ",
          { count: true },
          ` rows that do not agree on ${formatFieldLabels(catalog, to)}.`,
        ];
    return {
      check: { kind: "determines", from, to, minority: flagsMinority, skipMissing: source.missing === "skip" },
      checkedFields: [...new Set([...from, ...to])],
      defaultMessage: message,
      description: `Rows with the same ${formatFieldLabels(catalog, from)} have the same ${formatFieldLabels(catalog, to)}.`,
      heading: `Rows with the same ${formatFieldLabels(catalog, from)} disagree on ${formatFieldLabels(catalog, to)}`,
    };
  },
};
