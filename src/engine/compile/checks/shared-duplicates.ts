// One join that finds the duplicates of many `unique` and `grain` rules. With a join for each rule, DuckDB's planning
// time and reserved memory grow faster than the number of rules.
import type { Rule } from "../../../rules/plan.ts";
import { ROW } from "../sql/frame.ts";
import { buildIfSql } from "../sql/sql-builder.ts";
import type { View } from "../sql/view.ts";

/** Up to this many rules, separate joins are faster, because they compare typed values instead of text. */
const MAX_SEPARATE_JOINS = 12;

/** A rule with `needs` can depend on another rule's result, so it cannot be evaluated in the same join. */
const isIndependentGrain = ({ check, guards }: Rule): boolean =>
  check.kind === "grain" && guards.every(({ needs }) => needs.length === 0);

export function usesSharedJoin(view: View, rule: Rule): boolean {
  if (view.sql.dialect.isDistributed || !isIndependentGrain(rule)) return false;
  return (
    view.memoize("grain count", () => view.views.plan.rules.filter(isIndependentGrain).length) > MAX_SEPARATE_JOINS
  );
}

/** Returns SQL that is NULL unless another row for which `isEvaluated` holds has the same `identity` text. */
export function joinSharedDuplicates(view: View, isEvaluated: string, identity: string): string {
  const { identities, selectJoined } = view.memoize("shared repeats", () => {
    const identities: string[] = [];
    const rowAlias = view.views.names.next("k");
    const buildRelation = (columns: string[]): string => {
      const unpivoted = view.frame.select([
        `${ROW} AS ${rowAlias}`,
        `unnest(range(${identities.length})) AS rule_index`,
        `unnest([${identities.join(", ")}]) AS key_text`,
      ]);
      const repeated = `SELECT ${rowAlias}, rule_index FROM (${unpivoted}) WHERE key_text IS NOT NULL
        QUALIFY count(*) OVER (PARTITION BY rule_index, key_text) > 1`;
      const byRow = `SELECT ${rowAlias}, list(rule_index) AS rule_indexes FROM (${repeated}) GROUP BY 1`;
      return `SELECT ${rowAlias}, ${columns} FROM (${byRow})`;
    };
    return { identities, selectJoined: view.frame.join({ on: `${ROW} = ${rowAlias}`, relation: buildRelation }) };
  });
  const ruleIndex = identities.push(view.share(buildIfSql(isEvaluated, identity))) - 1;
  return selectJoined(buildIfSql(`list_contains(rule_indexes, ${ruleIndex})`, "true"));
}
