// The values that a run's scan retains for its monitor.
import { statSync } from "node:fs";
import type { Table } from "../../../model/table.ts";
import type { Expression } from "../../../rules/expressions/expression.ts";
import { listReferencedFields } from "../../../rules/expressions/expression.ts";
import type { MonitorPlan } from "../../../rules/plan.ts";
import { FLOAT, isNumber, TIMESTAMP } from "../../../rules/value-type.ts";
import { buildMaskedTextSql } from "../../compile/row-secrets.ts";
import { READ_ERROR } from "../../compile/sql/frame.ts";
import { buildIfSql, filterTruthy } from "../../compile/sql/sql-builder.ts";
import type { View } from "../../compile/sql/view.ts";
import { buildIsMissing, buildScopeState, INSIDE_SCOPE } from "../evidence/columns.ts";

const MAX_LABEL_LENGTH = 100;
/** An input this large has so many rows that a sample of them shows every common category. */
const LARGE_INPUT_BYTES = 8 * 2 ** 20;
const SAMPLED_SHARE = 1 / 32;

/** Each string is SQL. */
export interface MonitoredColumn {
  label: string;
  /** The index of its cell in the data's columns. */
  cell: number | undefined;
  isMissing: string;
  /** Equal for equal values. */
  value: string;
  /** Set for a number whose mean can be shown. */
  number?: string;
  /** Its value as text, for a column whose categories can be shown. In a large input, only some rows have it. */
  category?: string;
  isInteger: boolean;
}

export interface MonitorColumns extends Pick<MonitorPlan, "settings"> {
  /** True of the readable rows within `where`. */
  isIncluded: string;
  columns: MonitoredColumn[];
  /** Undefined if one of its columns has been marked sensitive. */
  segment: { label: string; sql: string }[] | undefined;
  times: { label: string; sql: string; isDate: boolean }[];
  /** Undefined without `event_time`, or if that has been marked sensitive. */
  periodStart: string | undefined;
}

export const truncateLabel = (sql: string): string => `substr(${sql}, 1, ${MAX_LABEL_LENGTH})`;

const isLargeInput = ({ parts }: Table): boolean =>
  parts.reduce((sum, part) => sum + ("path" in part ? statSync(part.path).size : 0), 0) >= LARGE_INPUT_BYTES;

function buildColumn(view: View, index: number, isLarge: boolean): MonitoredColumn {
  const { label, type, sensitive, origin } = view.views.field(index);
  const { value } = view.cell(index);
  const column = {
    label,
    cell: "cell" in origin ? origin.cell : undefined,
    isMissing: buildIsMissing(view, index),
    isInteger: type.name === "integer",
  };
  if (sensitive) return { ...column, value: view.share(value) };
  if (isNumber(type) && !view.views.plan.outline.key.includes(label)) {
    const float = view.share(view.sql.cast(value, FLOAT));
    // The square of a larger number overflows, and NaN has no mean.
    const number = view.share(buildIfSql(`abs(${float}) < 1e150`, float));
    return { ...column, value: number, number };
  }
  if (type.name !== "text" && type.name !== "boolean") return { ...column, value: view.share(value) };
  const category = buildMaskedTextSql(view, index);
  if (!isLarge) return { ...column, value: category, category };
  // Retaining a hash of each text costs half as much as retaining the text.
  const { bitAnd, quickHash } = view.sql.dialect;
  const hash = `CAST(${bitAnd(quickHash(category), String(2 ** 31 - 1))} AS INTEGER)`;
  return { ...column, value: view.share(buildIfSql(`${category} IS NOT NULL`, hash)), category };
}

/** Replaces each column's `category` with an element of one list, which only a sample of the rows retains. */
function sampleCategories(view: View, columns: MonitoredColumn[]): MonitoredColumn[] {
  const texts = columns.flatMap(({ category }) => category ?? []);
  const list = view.share(buildIfSql(`random() < ${SAMPLED_SHARE}`, `[${texts.join(", ")}]`));
  return columns.map((column) =>
    column.category ? { ...column, category: `${list}[${texts.indexOf(column.category) + 1}]` } : column,
  );
}

/** Call it before the data is loaded, because it adds columns to the scan. */
export function prepareMonitorColumns(
  view: View,
  { settings, fields, by, times, periodStart }: MonitorPlan,
  data: Table,
): MonitorColumns {
  const isLarge = !view.sql.dialect.isDistributed && isLargeInput(data);
  return view.memoize(`monitor columns ${isLarge}`, () => {
    const columns = fields.map((index) => buildColumn(view, index, isLarge));
    const isSensitive = (index: number): boolean => view.views.field(index).sensitive;
    const getLabel = (index: number): string => view.views.field(index).label;
    const render = (expression: Expression): string => view.render(expression).sql;
    const prepared: MonitorColumns = {
      settings,
      isIncluded: view.share(`${READ_ERROR} IS NULL AND ${buildScopeState(view)} = ${INSIDE_SCOPE}`),
      columns: isLarge ? sampleCategories(view, columns) : columns,
      segment: by.some(isSensitive)
        ? undefined
        : by.map((index) => ({ label: getLabel(index), sql: buildMaskedTextSql(view, index) })),
      times: times
        .filter(({ field }) => !isSensitive(field))
        .map(({ field, value }) => ({
          label: getLabel(field),
          sql: view.share(view.sql.cast(render(value), TIMESTAMP)),
          isDate: value.type.name === "date",
        })),
      periodStart:
        periodStart && !listReferencedFields(periodStart).some(isSensitive)
          ? view.share(`CAST(${render(periodStart)} AS INTEGER)`)
          : undefined,
    };
    view.frame.select(
      filterTruthy([
        prepared.isIncluded,
        prepared.periodStart,
        ...prepared.columns.flatMap(({ isMissing, value, category }) => [isMissing, value, category]),
        ...[...(prepared.segment ?? []), ...prepared.times].map(({ sql }) => sql),
      ]),
    );
    return prepared;
  });
}
