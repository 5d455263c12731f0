// Runs `sql` rules, and converts the rows that they return into findings.

import { AssayError } from "../../../lib/errors.ts";
import { foldName } from "../../../lib/fold-name.ts";
import { MASK } from "../../../model/finding.ts";
import type { Cell } from "../../../model/finding-template.ts";
import { DATA } from "../../../model/outline.ts";
import type { PreviousIdentity } from "../../../rules/plan.ts";
import { toNullableText } from "../../backends/query-backend.ts";
import { getOutcomeCounts } from "../../backends/results.ts";
import type { FactReader } from "../../compile/checks/compiled-check.ts";
import { formatErrorMessage } from "../../compile/explanation.ts";
import type { Program } from "../../compile/program.ts";
import { formatCell } from "../../compile/sql/display.ts";
import type { Reporting } from "../findings/reporting.ts";
import { createHeadReader, readRuleColumns } from "../findings/row-failures.ts";

type QueryProgram = Program["queries"][number];

/** Returns the error message if the query could not be completed. */
export async function runQuery({ returned, rule }: QueryProgram, { backend }: Reporting): Promise<string | undefined> {
  try {
    await backend.materialize(returned.table, returned.sql, rule.id);
    return undefined;
  } catch (error) {
    const errorCode = error instanceof AssayError ? error.details.errorCode : undefined;
    if (typeof errorCode !== "string") throw error;
    await backend.materialize(returned.table, returned.emptySql);
    return errorCode === "several"
      ? "The rule could not be worked out: a subquery for one value returned several."
      : formatErrorMessage(errorCode);
  }
}

export async function reportQuery({ rule, returned, report }: QueryProgram, reporting: Reporting): Promise<void> {
  if (!report) return;
  const { backend, findings } = reporting;
  const { view, layout, outputs, secrets, names } = report;
  const readHead = createHeadReader(view, reporting.rowRanges);
  const counts = getOutcomeCounts(reporting, rule.id);
  // A returned row is identified by the key if it has the key's columns, and otherwise by all its values.
  const isReturned = (field: number) => names.some((name) => foldName(name) === foldName(view.views.field(field).name));
  const returnsKey = ({ keys }: PreviousIdentity) => !!keys[DATA]?.length && keys[DATA].every(isReturned);

  for await (const batch of backend.batches(report.sql)) {
    for (const [identity, displayedJson, errorCode, row, headJson, factsJson, rowKey] of batch) {
      const texts = (JSON.parse(displayedJson as string) as Cell[]).map((text, outputIndex) => {
        const value = outputs[outputIndex]?.value;
        return value?.kind === "field" ? formatCell(view, value.field, text) : text;
      });
      const head = row === null ? undefined : readHead(backend.getRowNumber(row), JSON.parse(headJson as string));
      // A row that traces to no row of the data still counts against the tolerance.
      if (!head && counts.failed + counts.skipped < reporting.rowCount) counts.failed += 1;
      const facts: unknown[] = JSON.parse((factsJson as string | null) ?? "[]");
      const read: FactReader = (sql) => toNullableText(facts[layout.facts.indexOf(sql)]);
      const outputSecrets = texts.flatMap((text, outputIndex) => (secrets[outputIndex] && text?.trim()) || []);
      const outputCells = texts.map((text, outputIndex) => (secrets[outputIndex] && text !== null ? MASK : text));
      const columns = readRuleColumns(
        layout,
        read,
        [...outputSecrets, ...(head?.secrets ?? [])],
        toNullableText(errorCode),
      );
      const [subjectText, checkedText] = [identity as string, JSON.stringify(texts)];
      findings.addFailure(findings.registerSource(layout.source, { repeatsRows: true }), {
        ...head?.location,
        ...columns,
        subjectText,
        rowSubjectText: returned.keyOutputs ? null : toNullableText(rowKey),
        checkedText,
        keyCells: head?.keyCells ?? returned.keyOutputs?.map((outputIndex) => outputCells[outputIndex] ?? null) ?? [],
        cells: head ? [...outputCells, ...columns.cells] : outputCells,
        previous: head?.previousRows?.map(({ identity: previousIdentity, identityText, hasKey }) => ({
          subjectText: returnsKey(previousIdentity) ? identityText : subjectText,
          checkedText,
          hasKey,
        })),
      });
    }
  }
}
