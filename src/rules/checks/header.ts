import { DATA } from "../../model/outline.ts";
import { RulesetError } from "../diagnostics.ts";
import { joinWords } from "../phrase.ts";
import type { RuleKind } from "./check.ts";
import { describeRange } from "./length.ts";

export const header: RuleKind = {
  supportedOptions: [],
  draft({ catalog, source, settings }) {
    const { has = [], only = false, ordered = false, position = null, min = 0, max = null } = source.header ?? {};
    if (settings.table !== DATA || catalog.getTable(DATA).knownColumns)
      throw new RulesetError("`header` is for data whose columns are named.");
    if (settings.guards.length > 0)
      throw new RulesetError("`header` is about no row, so it takes no `when` or `needs`.");
    if (has.length === 0 && (only || ordered || (min === 0 && max === null)))
      throw new RulesetError("`header` needs `has`, `min` or `max`.");
    if (position !== null && has.length !== 1) throw new RulesetError("`position` is that of the one column in `has`.");
    const positionSuffix = position === null ? "" : ` at position ${position}`;
    const namesText = `${only ? "only " : ""}the columns ${joinWords(has)}${positionSuffix}${ordered ? ", in this order" : ""}`;
    const countText = `${describeRange(min, max ?? undefined)} columns`;
    return {
      check: { kind: "header", has, only, ordered, position, min, max },
      checkedFields: [],
      defaultMessage: [],
      heading: "The input does not have the expected columns",
      description: `The input has ${joinWords([...(has.length > 0 ? [namesText] : []), ...(min > 0 || max !== null ? [countText] : [])])}.`,
    };
  },
};
