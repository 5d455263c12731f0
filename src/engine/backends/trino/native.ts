// Reads typed columns directly, since converting to text and parsing it costs more to plan and run than the checks.

import { buildCellTextSql } from "../../../connectors/trino/text-casts.ts";
import { DATA } from "../../../model/outline.ts";
import type { Plan } from "../../../rules/plan.ts";
import { getScale, isExact, TIMESTAMP, type ValueType } from "../../../rules/value-type.ts";
import type { NativeCells } from "../../compile/sql/context.ts";
import { keepInline } from "../../compile/sql/expression.ts";
import { cellColumn } from "../../compile/sql/frame.ts";
import { buildExistingInstantSql } from "../../compile/sql/local-times.ts";
import { buildIfSql, SqlBuilder } from "../../compile/sql/sql-builder.ts";
import { trinoDialect } from "./dialect.ts";

/** Returns SQL for the value that parsing the cell's text would give. */
function buildNativeValueSql(sql: SqlBuilder, cell: string, sourceType: string, type: ValueType): string | undefined {
  const sourceScale = /^(?:\w+int|integer)$/.test(sourceType)
    ? 0
    : Number(/^decimal\(\d+, ?(\d+)\)$/.exec(sourceType)?.[1]);
  if (isExact(type) && sourceScale <= getScale(type)) return sql.tryCast(cell, type);
  if (sourceType === "double" && type.name === "float") return buildIfSql(`is_finite(${cell})`, cell);
  if (sourceType === "boolean" && type.name === "boolean") return cell;
  const nullIfYearOutOfRange = (time: string, value: string): string =>
    buildIfSql(`year(${time}) BETWEEN 1 AND 9999`, value);
  if (sourceType === "date" && type.name === "date") return nullIfYearOutOfRange(cell, cell);
  if (type.name !== "timestamp" || !/^timestamp\([0-6]\)/.test(sourceType)) return undefined;
  if (!sourceType.endsWith("with time zone"))
    return nullIfYearOutOfRange(cell, buildExistingInstantSql(sql, cell, keepInline));
  const instant = sql.cast(`at_timezone(${cell}, 'UTC')`, TIMESTAMP);
  return nullIfYearOutOfRange(instant, instant);
}

/** `types` holds the Trino type of each cell of the data. */
export function buildNativeCells({ fields, tables }: Plan, types: string[]): NativeCells {
  const sql = new SqlBuilder(trinoDialect, tables[0]?.parseOptions.timezone ?? "UTC");
  const cells: NativeCells = {};
  for (const { table, origin, type } of fields) {
    if (table !== DATA || !("cell" in origin)) continue;
    const [cell, sourceType = ""] = [cellColumn(origin.cell), types[origin.cell]];
    const value = buildNativeValueSql(sql, cell, sourceType, type);
    if (value) cells[origin.cell] = { raw: buildCellTextSql(cell, sourceType), value, type, isNeverInDoubt: true };
  }
  return cells;
}
