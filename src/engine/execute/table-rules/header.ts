// Evaluates `header` rules, which read the input's column names and no cells.
import { foldName } from "../../../lib/fold-name.ts";
import { truncateMessage } from "../../../model/finding-template.ts";
import { describeRange } from "../../../rules/checks/length.ts";
import { joinWords } from "../../../rules/phrase.ts";
import type { Check } from "../../../rules/plan.ts";
import { getOutcomeCounts } from "../../backends/results.ts";
import { toExplanationColumns } from "../../compile/explanation.ts";
import { buildFindingLayout } from "../../compile/finding-layout.ts";
import { filterTruthy } from "../../compile/sql/sql-builder.ts";
import type { RuleProgram } from "../../compile/table-program.ts";
import { WHOLE_TABLE } from "../findings/failure.ts";
import type { Reporting } from "../findings/reporting.ts";
import { readRuleColumns } from "../findings/row-failures.ts";

const formatQuotedNames = (names: string[]): string => joinWords(names.map((name) => `"${name}"`));

function listHeaderProblems(
  { has, only, ordered, position, min, max }: Check & { kind: "header" },
  header: string[],
): string[] {
  const [expectedNames, actualNames] = [has.map(foldName), header.map(foldName)];
  const absent = has.filter((name) => !actualNames.includes(foldName(name)));
  const others = header.filter((name) => !expectedNames.includes(foldName(name)));
  const isInOrder =
    actualNames.filter((name) => expectedNames.includes(name)).join("\0") ===
    expectedNames.filter((name) => actualNames.includes(name)).join("\0");
  return filterTruthy([
    absent.length > 0 && `The input has no column ${formatQuotedNames(absent)}.`,
    // If no expected name is present, the first record may be data, which must not be displayed.
    only &&
      others.length > 0 &&
      (absent.length === has.length
        ? "It has other columns."
        : `The input should not have ${formatQuotedNames(others)}.`),
    ordered && !isInOrder && `The columns should come in the order ${formatQuotedNames(has)}.`,
    position !== null &&
      absent.length === 0 &&
      actualNames[position - 1] !== expectedNames[0] &&
      `${formatQuotedNames(has)} should be column ${position}.`,
    (header.length < min || header.length > (max ?? header.length)) &&
      `The input has ${header.length} columns. Expected: ${describeRange(min, max ?? undefined)}.`,
  ]);
}

export function evaluateHeaderRule(program: RuleProgram, header: string[], reporting: Reporting): () => void {
  const { rule } = program;
  const problemText = rule.check.kind === "header" ? listHeaderProblems(rule.check, header).join(" ") : "";
  if (!problemText) return () => undefined;
  const { findings } = reporting;
  const layout = buildFindingLayout(program, { hasRows: false });
  const checkedText = problemText.toWellFormed();
  findings.addFailure(findings.registerSource(layout.source), {
    ...readRuleColumns(layout, () => null, []),
    ...(!rule.message?.length && toExplanationColumns({ suffix: truncateMessage(checkedText) })),
    subjectText: WHOLE_TABLE,
    checkedText,
    keyCells: [],
  });
  return () => Object.assign(getOutcomeCounts(reporting, rule.id), { failed: reporting.rowCount, skipped: 0 });
}
