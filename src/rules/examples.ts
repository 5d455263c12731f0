// Reads a ruleset's `tests`: example rows and the rules that they are expected to fail.
import { didYouMean } from "../lib/nearest-match.ts";
import type { RulesetTest } from "../model/outline.ts";
import type { DiagnosticContext } from "./diagnostics.ts";
import type { RulesetSource } from "./schema.ts";

export function readTests(
  sources: RulesetSource["tests"],
  ruleIds: string[],
  context: DiagnosticContext,
): RulesetTest[] {
  return (sources ?? []).map((source, testIndex) => {
    const {
      name = `test ${testIndex + 1}`,
      row,
      rows = row ? [row] : [],
      tables = {},
      params = {},
      raises = [],
    } = source;
    if (Boolean(row) === Boolean(source.rows)) context.at(testIndex).report("A test has `rows`, or one `row`.");
    for (const [index, id] of raises.entries()) {
      if (!ruleIds.includes(id))
        context.at(testIndex, "raises", index).report(`Unknown rule "${id}".${didYouMean(id, ruleIds)}`);
    }
    const inputs = { rows, tables } as Pick<RulesetTest, "rows" | "tables">;
    return { name, ...inputs, params, asOf: source.as_of ?? null, raises, ...context.at(testIndex).getPosition() };
  });
}
