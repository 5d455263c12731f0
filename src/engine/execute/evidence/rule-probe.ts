// The SQL that says how one rule treated a row, and how to read its result.

import { formatOmittedArray, OMITTED_KEY } from "../../../formats/json/omissions.ts";
import { DATA } from "../../../model/outline.ts";
import type { InspectedRow } from "../../../model/run-result.ts";
import { listReferencedFields } from "../../../rules/expressions/expression.ts";
import { toNullableText } from "../../backends/query-backend.ts";
import { expandSourceFields, getDependencies, listCheckedFields } from "../../compile/dependencies.ts";
import { PASSED, SKIPPED } from "../../compile/outcome-builder.ts";
import { formatCell } from "../../compile/sql/display.ts";
import { TYPED } from "../../compile/sql/frame.ts";
import { buildIfSql } from "../../compile/sql/sql-builder.ts";
import type { View } from "../../compile/sql/view.ts";
import type { RuleProgram } from "../../compile/table-program.ts";
import { buildIsMissing, buildScopeState, INSIDE_SCOPE, UNKNOWN_SCOPE } from "./columns.ts";

/** Gives the value of one of a probe's `columns` in a row. */
export type ReadColumn = (sql: string) => unknown;

export interface RuleProbe {
  columns: string[];
  /** More columns, for `InspectedRow.values`. */
  valueColumns: string[];
  /** `unmetColumns` are the labels of the columns that no record of the run has. */
  parseRow(read: ReadColumn, unmetColumns: string[]): InspectedRow;
}

export interface ProbeOptions {
  /** SQL for the word that holds the rule's outcome, and the rule's index in it. */
  word: string;
  index: number;
  isPartial: boolean;
  includesValues: boolean;
}

/** The row's `TYPED` text if its record omits a key or an array, else NULL. */
export const buildOmissions = (view: View): string => view.share(buildIfSql(`${TYPED} LIKE '%${OMITTED_KEY}%'`, TYPED));

export function omitsArray({ views }: View, omissions: unknown, table: string): boolean {
  const index = Object.keys(views.getView(DATA).table.read.nested ?? {}).indexOf(table);
  return index >= 0 && String(omissions).includes(formatOmittedArray(index));
}

export function buildRuleProbe({ rule, view }: RuleProgram, options: ProbeOptions): RuleProbe {
  const { views } = view;
  const { plan } = views;
  const data = views.getView(DATA);
  const { check } = rule;
  const isReadable = (field: number): boolean => {
    const { table, origin } = views.field(field);
    // These checks read the other table's rows directly, and not through a join that exposes its cells.
    const isPartner = table !== DATA && table !== rule.table && ("table" in check || check.kind === "sql");
    return view.canAccessField(field) && !isPartner && !("item" in origin);
  };
  const getSources = (fields: number[]) =>
    expandSourceFields(plan, fields.filter(isReadable)).filter(
      (field) =>
        isReadable(field) &&
        "cell" in views.field(field).origin &&
        (fields.includes(field) || views.getView(views.field(field).table).table.role !== "side"),
    );
  const checkedFields = listCheckedFields(rule).filter(isReadable);
  const sourceFields = getSources(checkedFields);
  const levels = [...new Set([data, view])].map((level) => {
    const toViewSql = (sql: string): string => (level === view ? sql : view.joinRecordValue(sql));
    return {
      table: level.table.name,
      scope: level.table.where ? toViewSql(buildScopeState(level)) : undefined,
      scopeFields: getSources(listReferencedFields(level.table.where)),
      omissions: options.isPartial ? toViewSql(buildOmissions(level)) : undefined,
    };
  });
  const missingTests = new Map(
    [...sourceFields, ...levels.flatMap(({ scopeFields }) => scopeFields)].map((field) => [
      field,
      buildIsMissing(view, field),
    ]),
  );
  // A lookup's cells belong to the rule, and a sensitive cell is stored masked.
  const valueFields = checkedFields.filter(
    (field) =>
      options.includesValues && !views.field(field).sensitive && !views.getView(views.field(field).table).table.lookup,
  );
  const arrays = getDependencies(plan, rule).tables.filter((table) => table !== rule.table);
  const getLabel = (field: number): string => views.field(field).label;

  function parseRow(read: ReadColumn, unmetColumns: string[]): InspectedRow {
    const isMissing = (field: number): boolean => read(missingTests.get(field) as string) === true;
    const getOmissions = (table: string): string => {
      const sql = levels.find((level) => level.table === table)?.omissions;
      return (sql && toNullableText(read(sql))) ?? "";
    };
    const isOmitted = (field: number): boolean => {
      const { table, origin, label } = views.field(field);
      if (unmetColumns.includes(label) && isMissing(field)) return true;
      return "cell" in origin && getOmissions(table)[origin.cell] === OMITTED_KEY;
    };
    const missing = sourceFields.filter(isMissing);
    const omitted = sourceFields.filter(isOmitted);
    for (const { scope, scopeFields } of levels) {
      const state = scope ? Number(read(scope)) : INSIDE_SCOPE;
      if (state === INSIDE_SCOPE) continue;
      omitted.push(...scopeFields.filter(isOmitted));
      if (state === UNKNOWN_SCOPE || scopeFields.every(isMissing)) missing.push(...scopeFields.filter(isMissing));
    }
    const outcome = (Number(read(options.word)) >> (2 * options.index)) & 3;
    const values = valueFields.flatMap((field) => {
      const raw = read(view.cell(field).raw);
      return raw === undefined ? [] : [[getLabel(field), formatCell(view, field, toNullableText(raw))]];
    });
    return {
      outcome: outcome === PASSED ? "passed" : outcome === SKIPPED ? "skipped" : "not_passed",
      missingColumns: missing.map(getLabel),
      omittedColumns: [
        ...omitted.map(getLabel),
        ...arrays.filter((table) => omitsArray(view, getOmissions(DATA), table)),
      ],
      values: Object.fromEntries(values),
      ...(check.kind === "compare" && {
        comparison: { table: check.table, columns: check.pairs.map(({ theirs }) => getLabel(theirs)) },
      }),
    };
  }

  const levelColumns = levels.flatMap(({ scope, omissions }) => [scope ?? [], omissions ?? []].flat());
  return {
    columns: [options.word, ...missingTests.values(), ...levelColumns],
    valueColumns: valueFields.map((field) => view.cell(field).raw),
    parseRow,
  };
}
