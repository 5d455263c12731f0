// Resolves `renamed_from`: the previous rule ids whose anomalies each rule inherits.
import { foldName } from "../lib/fold-name.ts";
import type { DiagnosticContext } from "./diagnostics.ts";
import type { Field } from "./plan.ts";
import { buildRuleId, type Rename, type RuleList } from "./rule-list.ts";

const getPreviousLabel = ({ label, name }: Field, previousName: string): string =>
  label.slice(0, label.length - name.length) + previousName;

/** Maps the previous labels of each renamed column to its current label. */
export function mapRenamedColumns(fields: Field[]): Map<string, string> {
  return new Map(
    fields.flatMap((field) => field.renamedFrom.map((name) => [getPreviousLabel(field, name), field.label] as const)),
  );
}

/** A renamed column renames the rules that are named after it, such as `age.min` and `age.present`. */
function getColumnRenames({ catalog, outlines }: RuleList, field: Field, context: DiagnosticContext): Rename[] {
  const rules = [...outlines.values()].filter(({ id, kind }) => id === buildRuleId(field.label, kind));
  return field.renamedFrom.flatMap((name) => {
    const isInUse = catalog.fields.some(
      (other) => other !== field && other.table === field.table && foldName(other.name) === foldName(name),
    );
    if (!isInUse && name !== field.name)
      return rules.map(({ id, kind }) => ({
        id,
        previousId: buildRuleId(getPreviousLabel(field, name), kind),
        context,
      }));
    context.report(`\`renamed_from\` names the column "${name}", which the ruleset still reads.`);
    return [];
  });
}

/** Sets `renamedFrom` in the outline of each renamed rule. Call it once every rule has been added. */
export function applyRenames(list: RuleList, columns: { index: number; context: DiagnosticContext }[]): void {
  const columnRenames = columns
    .map(({ index, context }) => ({ field: list.catalog.getField(index), context }))
    .filter(({ field }) => field.renamedFrom.length > 0)
    .flatMap(({ field, context }) => getColumnRenames(list, field, context.at("renamed_from")));
  const successors = new Map<string, string>();
  for (const { id, previousId, context } of [...list.renames, ...columnRenames]) {
    const successor = successors.getOrInsert(previousId, id);
    if (list.outlines.has(previousId))
      context.report(`\`renamed_from\` names the rule "${previousId}", which still exists.`);
    else if (successor !== id) context.report(`Both "${successor}" and "${id}" are renamed from "${previousId}".`);
    else list.outlines.get(id)?.renamedFrom.push(previousId);
  }
}
