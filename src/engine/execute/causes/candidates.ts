// Chooses the columns in which causes are sought, and builds the SQL that retains their cells.
//
// The scan joins a row's candidate cells into one text, but only if the row is in a sample or a rule reports it there.
// A late rule's failing rows are unknown during the scan, so its search uses those that are in the sample.

import { DATA } from "../../../model/outline.ts";
import type { Plan, Rule } from "../../../rules/plan.ts";
import { FAILED } from "../../compile/outcome-builder.ts";
import type { Program } from "../../compile/program.ts";
import { getTableKey } from "../../compile/sql/identity.ts";
import { asVarchar, buildCaseSql, buildIfSql, buildOrSql } from "../../compile/sql/sql-builder.ts";
import type { View } from "../../compile/sql/view.ts";
import type { RuleProgram, TableProgram } from "../../compile/table-program.ts";
import type { ResolvedInputs } from "../../resolve/resolve-inputs.ts";

const MAX_DECLARED_CANDIDATES = 40;
export const CELL_SEPARATOR = "\u001f";
/** The first cell of the scanned text, if the row is in the sample. */
export const SAMPLED = "1";

export const FILE_LABEL = "file";
export const PERIOD_LABEL = "period";

export interface Candidate {
  label: string;
  /** For the period, the field of `event_time`. */
  field: number;
  isPeriod?: boolean;
  sql: string;
}

/** SQL for the cells of `candidates`, each preceded by `CELL_SEPARATOR`. */
export interface CellText {
  candidates: Candidate[];
  sql: string;
}

export interface TableCandidates {
  table: TableProgram;
  /** NULL for the rows that the scan did not retain. In a nested table, it is that of the item's record. */
  scanned: CellText;
  /** The cells that every row has after the scan. */
  complete: CellText;
}

export const listNamedFields = ({ segmentBy, evidence }: Rule): number[] => [...segmentBy, ...evidence];

/** Keeps the name of the file or the period distinct from the columns' labels. */
export const getDistinctLabel = ({ fields }: Plan, name: string): string =>
  fields.some(({ label }) => label === name) ? `$${name}` : name;

export const isLateRule = ({ view, words, wordValues }: TableProgram, program: RuleProgram): boolean =>
  view.frame.isLate(wordValues[words.findIndex((members) => members.includes(program))] as string);

function listCandidateFields(view: View, rules: Rule[], loadedTables: Set<string>): number[] {
  const { plan } = view.views;
  const [uniqueField] =
    plan.outline.keyIsUnique && view.table.role === "data" && view.table.key.length === 1 ? view.table.key : [];
  const isEligible = (index: number): boolean => {
    const { table, sensitive, origin, isIdentityOnly } = view.views.field(index);
    if (sensitive || isIdentityOnly || "item" in origin || index === uniqueField) return false;
    return (table === view.table.name || loadedTables.has(table)) && view.canAccessField(index);
  };
  const declared = plan.fields.flatMap(({ declared }, index) => (declared && isEligible(index) ? index : []));
  const named = rules.flatMap(listNamedFields).filter(isEligible);
  return [...new Set([...named, ...declared.slice(0, MAX_DECLARED_CANDIDATES)])];
}

const createCandidate = (view: View, field: number): Candidate => ({
  label: view.views.field(field).label,
  field,
  sql: view.cell(field).raw,
});

function listPeriodCandidates(data: View): Candidate[] {
  const { plan } = data.views;
  const { periodStart, times, settings } = plan.monitor ?? {};
  const field = times?.[0]?.field;
  if (!periodStart || field === undefined) return [];
  const { sensitive, type } = data.views.field(field);
  if (sensitive || (type.name === "date" && settings?.period === "day")) return [];
  const sql = asVarchar(data.renderInline(periodStart));
  return [{ label: getDistinctLabel(plan, PERIOD_LABEL), field, isPeriod: true, sql }];
}

/** It is one function call, because each call in the scan has a cost for every vector, however few rows it selects. */
function buildCellsSql({ sql: builder }: View, firstCell: string, candidates: Candidate[]): string {
  const separator = builder.text(CELL_SEPARATOR);
  return builder.dialect.joinTexts("", [firstCell, ...candidates.flatMap(({ sql }) => [separator, sql])]);
}

/** The scan cannot number its rows, and equal rows must be sampled independently, so only a unique key is hashed. */
function buildIsSampledSql(data: View): string {
  const { plan, context, dialect } = data.views;
  const { sampleInterval } = context;
  if (sampleInterval === 1) return "true";
  const key = plan.outline.keyIsUnique ? getTableKey(data).map((field) => data.cell(field).value) : [];
  const keyHash = key.length > 0 && dialect.hashKeys?.(key);
  return data.share(
    keyHash ? `${dialect.bitAnd(keyHash, `${sampleInterval - 1}::UBIGINT`)} = 0` : `random() < ${1 / sampleInterval}`,
  );
}

function buildScannedText({ view, words, wordValues }: TableProgram, candidates: Candidate[]): CellText {
  const isSampled = buildIsSampledSql(view);
  const reportTests = wordValues.flatMap((word, index) => {
    const mask = (words[index] ?? []).reduce((bits, _, position) => bits + FAILED * 4 ** position, 0);
    return view.frame.isLate(word) ? [] : `${view.sql.dialect.bitAnd(word, String(mask))} <> 0`;
  });
  const cells = buildCellsSql(view, buildCaseSql([[isSampled, `'${SAMPLED}'`]], "''"), candidates);
  return {
    candidates,
    sql: view.share(isSampled === "true" ? cells : buildIfSql(buildOrSql([isSampled, ...reportTests]), cells)),
  };
}

/** Call it before the scan, unless the backend is in memory. */
export function prepareCandidates({ tables }: Program, resolved: ResolvedInputs): TableCandidates[] {
  const sideTables = new Set(resolved.sideTables.map(({ name }) => name));
  const dataTable = tables[0] as TableProgram;
  const data = dataTable.view;
  return data.memoize(`cause candidates ${[...sideTables]}`, () => {
    const listRules = ({ words }: TableProgram): Rule[] => words.flat().map(({ rule }) => rule);
    const dataFields = listCandidateFields(data, tables.flatMap(listRules), sideTables);
    const lateRules = dataTable.words.flat().filter((program) => isLateRule(dataTable, program));
    const namedByLateRules = new Set(lateRules.flatMap(({ rule }) => listNamedFields(rule)));
    const isScanned = (field: number): boolean =>
      data.views.field(field).table === DATA && !namedByLateRules.has(field);
    const scannedCandidates = dataFields.filter(isScanned).map((field) => createCandidate(data, field));
    const scanned = buildScannedText(dataTable, [...scannedCandidates, ...listPeriodCandidates(data)]);
    return tables.map((table) => {
      const { view } = table;
      const ownFields = view === data ? [] : listCandidateFields(view, listRules(table), new Set());
      const fields = [...ownFields, ...dataFields.filter((field) => !isScanned(field))];
      const candidates = fields.map((field) => createCandidate(view, field));
      const tableCandidates = {
        table,
        scanned: view === data ? scanned : { ...scanned, sql: view.joinRecordValue(scanned.sql) },
        complete: { candidates, sql: buildCellsSql(view, "''", candidates) },
      };
      // Selecting them makes the scan retain what they read.
      view.frame.select([tableCandidates.scanned.sql, tableCandidates.complete.sql]);
      return tableCandidates;
    });
  });
}
