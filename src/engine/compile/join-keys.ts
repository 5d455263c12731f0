// A join key that cannot be converted matches no row. If it may be a value of the other side in another format, the
// join's result is unreliable, so the run warns.
import { describeFieldType } from "../../rules/checks/type.ts";
import { getConvertedPairs } from "../../rules/join-pairs.ts";
import type { JoinPair, Plan } from "../../rules/plan.ts";
import { buildRuleId } from "../../rules/rule-list.ts";
import { isNumber, isTime, type ValueType } from "../../rules/value-type.ts";
import { numberEncoding } from "./sql/sort-keys.ts";
import { buildAndSql } from "./sql/sql-builder.ts";
import type { View } from "./sql/view.ts";

interface JoinKeyTest {
  id: string;
  test: string;
  messageSuffix: string;
  isWarning: true;
  /** The index of the converted field. */
  field: number;
}

const pairsByPlan = new WeakMap<Plan, JoinPair[]>();

/** `TOTAL` and `A100` are not numbers in any format, and `101.5` is not an integer. `1,001` may be one. */
function buildAmbiguousKeySql({ sql }: View, text: string, type: ValueType): string {
  if (isTime(type)) return sql.matches(text, "(?s).*\\d.*");
  if (!isNumber(type)) return `${text} IS NOT NULL`;
  return `${sql.matches(text, "[^\\pL]*\\d[^\\pL]*")} AND NOT ${sql.matches(`trim(${text})`, `(?i)${numberEncoding.pattern}`)}`;
}

/** For each converted join column of `view`'s table, returns SQL that is true of a row whose key is ambiguous. */
export function buildJoinKeyTests(view: View): JoinKeyTest[] {
  const { plan } = view.views;
  const pairs = pairsByPlan.getOrInsertComputed(plan, () => getConvertedPairs(plan.fields, plan.tables, plan.rules));
  return pairs
    .filter(({ theirs }) => view.views.field(theirs).table === view.table.name)
    .map(({ ours, theirs }) => {
      const [ourField, theirField] = [view.views.field(ours), view.views.field(theirs)];
      const isUnconverted = `${view.parser.parseJoinKey(theirs, ourField).value} IS NULL`;
      return {
        id: buildRuleId(theirField.label, "type"),
        test: buildAndSql([
          view.buildIsUsableSql(),
          isUnconverted,
          buildAmbiguousKeySql(view, view.cell(theirs).text, ourField.type),
        ]),
        messageSuffix: `should have ${describeFieldType(ourField)} in ${theirField.name}, to be compared with ${ourField.label}`,
        isWarning: true,
        field: theirs,
      };
    });
}
