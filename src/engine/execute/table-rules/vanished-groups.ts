// Reports the groups that the baseline has and this run lacks, if they fail their rule.

import { MASK, SUBJECT_DIGITS } from "../../../model/finding.ts";
import type { Measures } from "../../../model/run-result.ts";
import { fetchAllRows, toNullableText } from "../../backends/query-backend.ts";
import { buildEmptyGroupsSql, getGroupMeasureName, SUBJECT_MEASURE } from "../../compile/checks/previous.ts";
import { toExplanationColumns } from "../../compile/explanation.ts";
import type { Program } from "../../compile/program.ts";
import type { Reporting } from "../findings/reporting.ts";
import { readRuleColumns } from "../findings/row-failures.ts";

const VANISHED_SUFFIX = " The group had rows in the previous run, and has none now.";

/** `measures` are those of this run, which must have full coverage. */
export async function reportVanishedGroups(
  { rule, view, compiledCheck, layout }: Program["aggregates"][number],
  measures: Measures,
  { backend, findings }: Reporting,
): Promise<void> {
  const { check } = rule;
  if (check.kind !== "aggregate" || check.by.length === 0) return;
  const current = measures[rule.id] ?? {};
  const measureNames = check.by.map((field) => getGroupMeasureName(view, field));
  // A group that was stored under another `by` has not vanished.
  const vanished = [...compiledCheck.baseline.groups]
    .filter(([groupHash]) => !Object.hasOwn(current, `${groupHash}\t${SUBJECT_MEASURE}`))
    .map(([, group]) => group)
    .filter(
      (group) =>
        String([...group.keys()].filter((name) => name.startsWith('by "')).sort()) === String(measureNames.toSorted()),
    );
  if (vanished.length === 0) return;

  const displayed = rule.defaultMessage.flatMap((piece) =>
    !rule.message && typeof piece === "object" && "value" in piece ? [piece.value] : [],
  );
  const displayedSql = displayed.map((expression) => compiledCheck.renderValue?.(expression));
  const sql = buildEmptyGroupsSql(view, compiledCheck.baseline, vanished, [check.test, ...displayed]);
  for (const [groupIndex, isMet, ...displayedValues] of await fetchAllRows(backend, sql)) {
    const group = vanished[Number(groupIndex)];
    if (!group || isMet !== false) continue;
    const facts = new Map(displayedSql.map((fact, index) => [fact, toNullableText(displayedValues[index])]));
    for (const field of check.by) {
      const value = view.views.field(field).sensitive ? MASK : group.get(getGroupMeasureName(view, field));
      facts.set(view.cell(field).raw, value ?? null);
    }
    const read = (fact: string): string | null => facts.get(fact) ?? null;
    const storedSubject = (group.get(SUBJECT_MEASURE) as string).slice(0, SUBJECT_DIGITS);
    findings.addFailure(findings.registerSource(layout.source, { isGroup: true }), {
      ...readRuleColumns(layout, read, []),
      ...toExplanationColumns({ ...layout.explainer.explain(read), suffix: VANISHED_SUFFIX }),
      subjectText: storedSubject,
      storedSubject,
      checkedText: "vanished",
      keyCells: [],
    });
  }
}
