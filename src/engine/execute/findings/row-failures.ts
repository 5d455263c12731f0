// Converts the result rows that a backend has fetched into failures. `result-failures.ts` does so without fetching them.

import { MASK } from "../../../model/finding.ts";
import type { Cell } from "../../../model/finding-template.ts";
import { DATA } from "../../../model/outline.ts";
import { findRowRange, type RowRange, toNullableText } from "../../backends/query-backend.ts";
import type { FactReader } from "../../compile/checks/compiled-check.ts";
import { toExplanationColumns } from "../../compile/explanation.ts";
import { buildFieldLayout, type CellLayout, type FindingLayout } from "../../compile/finding-layout.ts";
import { FAILED } from "../../compile/outcome-builder.ts";
import { createPreviousRowParser, type PreviousRow } from "../../compile/previous-identities.ts";
import { listSecretCells, type SecretCell } from "../../compile/row-secrets.ts";
import { getKeyFields, getTableKey } from "../../compile/sql/identity.ts";
import type { View } from "../../compile/sql/view.ts";
import { forEachOutcome, type ReportedRow, type RuleProgram, type TableProgram } from "../../compile/table-program.ts";
import { type Failure, GROUP_PREFIX } from "./failure.ts";
import type { FindingTable } from "./finding-table.ts";

/** The values that the failures of one row share. */
export interface Head {
  location: Pick<Failure, "rowNumber" | "lineNumber" | "fileName" | "pointer">;
  keyCells: Cell[];
  /** The key's cells, unmasked. */
  keyText: string;
  secrets: string[];
  recordIdentity: string | null;
  previousRows: PreviousRow[] | undefined;
}

type HeadValues = [line: number | null, record: number | null, pointer: Cell, recordIdentity: Cell, ...cells: Cell[]];

const normalizeCell = ({ form }: CellLayout, text: Cell): Cell =>
  form === "verbatim" ? text : (form === "padded" ? text?.trim() : text) || null;

const maskCell = ({ isMasked }: CellLayout, text: Cell): Cell => (isMasked && text !== null ? MASK : text);

const listSecrets = (cells: SecretCell[], readCell: (cell: SecretCell, index: number) => Cell | undefined): string[] =>
  cells.flatMap((cell, index) => {
    const secret = readCell(cell, index)?.trim();
    return secret && !cell.missing.includes(secret) ? secret : [];
  });

export function createHeadReader(view: View, rowRanges: RowRange[]): (index: number, head: unknown[]) => Head {
  const keyLayouts = getKeyFields(view).map((field) => buildFieldLayout(view, field));
  const secretCells = listSecretCells(view);
  const parsePreviousRows = createPreviousRowParser(view);
  return (rowIndex, head) => {
    const [line, record, pointer, recordIdentity, ...cells] = head as HeadValues;
    const rowNumber = record ?? rowIndex;
    const { firstRow = 1, firstLine = 2, file } = findRowRange(rowRanges, rowNumber) ?? {};
    const keyTexts = keyLayouts.map((layout, index) => normalizeCell(layout, cells[index] ?? null));
    return {
      location: { rowNumber, lineNumber: line ?? firstLine + rowNumber - firstRow, fileName: file, pointer },
      keyCells: keyLayouts.map((layout, index) => maskCell(layout, keyTexts[index] as Cell)),
      keyText: keyTexts.map((text) => `\0${text}`).join(""),
      secrets: listSecrets(secretCells, (_, index) => cells[keyLayouts.length + index]),
      recordIdentity,
      previousRows: parsePreviousRows?.(head),
    };
  };
}

/** Reads the columns of a failure that depend on its rule. `errorCode` overrides the row's own. */
export function readRuleColumns(
  layout: FindingLayout,
  read: FactReader,
  rowSecrets: string[],
  errorCode?: string | null,
) {
  return {
    cells: layout.cells.map((cell) => maskCell(cell, normalizeCell(cell, read(cell.sql)))),
    secrets: [...rowSecrets, ...listSecrets(layout.joinedSecrets, ({ sql }) => read(sql))],
    ownerName: (layout.owner && read(layout.owner)?.trim()) || null,
    ...toExplanationColumns(layout.explainer.explain(read, errorCode)),
  };
}

/** Calls `visit` for each rule whose outcome in `evidence` is `expectedOutcome`. */
export function forEachEvidence(
  { evidenceEntries }: TableProgram,
  evidence: unknown[][],
  expectedOutcome: number,
  visit: (program: RuleProgram, read: FactReader) => void,
): void {
  for (const facts of evidence) {
    forEachOutcome(evidenceEntries[facts[0] as number] ?? [], facts[1] as number, (program, outcome) => {
      if (outcome === expectedOutcome) visit(program, (sql) => toNullableText(facts[program.slots.get(sql) as number]));
    });
  }
}

export function addRowFailures(
  table: TableProgram,
  rows: ReportedRow[],
  rowRanges: RowRange[],
  findings: FindingTable,
): void {
  if (rows.length === 0) return;
  const readHead = createHeadReader(table.view, rowRanges);
  const isKeyed = getTableKey(table.view).length > 0;
  for (const [rowIndex, headValues, evidence, identity] of rows) {
    const { location, keyCells, keyText, secrets, recordIdentity, previousRows } = readHead(rowIndex, headValues);
    forEachEvidence(table, evidence, FAILED, ({ rule, compiledCheck, layout }, read) => {
      // A query's rows are reported separately, so this reports only the rows whose `when` had an error.
      if (rule.check.kind === "sql" && !(layout.errorCode && read(layout.errorCode))) return;
      const group = compiledCheck.group && GROUP_PREFIX + read(compiledCheck.group);
      const subjectText = group || (identity ?? "");
      const checkedText = layout.checkedCells.map((cell) => `\0${normalizeCell(cell, read(cell.sql)) ?? ""}`).join("");
      // Under any key, a group is identified by its shared values, and an unreadable record by its text.
      const isUnreadable = rule.check.kind === "shape" && rule.table === DATA;
      const isSubjectFixed = group || isUnreadable;
      // An unreadable record's key is displayed, but is too uncertain to be part of its mark.
      const buildCheckedText = (text: string): string =>
        (isUnreadable ? text.replace(/\0[^\0]*/g, "\0null") : text) + checkedText;
      findings.addFailure(findings.registerSource(layout.source, { isGroup: Boolean(group) }), {
        ...location,
        ...readRuleColumns(layout, read, secrets),
        subjectText,
        rowSubjectText: recordIdentity ?? (group && isKeyed ? (identity ?? "") : null),
        checkedText: buildCheckedText(keyText),
        keyCells,
        previous: previousRows?.map((previous) => ({
          subjectText: isSubjectFixed ? subjectText : previous.identityText,
          checkedText: buildCheckedText(previous.keyText),
          hasKey: previous.hasKey && !isUnreadable,
        })),
      });
    });
  }
}
