// Reads Parquet numbers and dates directly, without converting them to text and parsing that.
import { DATA } from "../../../model/outline.ts";
import type { Table } from "../../../model/table.ts";
import type { Plan } from "../../../rules/plan.ts";
import { getScale, isExact, type ValueType } from "../../../rules/value-type.ts";
import type { NativeCells } from "../../compile/sql/context.ts";
import { cellColumn } from "../../compile/sql/frame.ts";
import { buildIfSql } from "../../compile/sql/sql-builder.ts";
import { duckdbDialect } from "./dialect.ts";
import { buildParquetTextSql } from "./parts.ts";

const INTEGERS = /^U?(?:TINY|SMALL|BIG)?INT(?:EGER)?$/;
/** Two decimals of this many digits are never the same double. */
const DOUBLE_DIGITS = 15;

/** Returns SQL whose value, unless NULL, equals the result of parsing the cell's text. */
function buildNativeValueSql(cell: string, sourceType: string, type: ValueType): string | undefined {
  const cast = (value: string): string => `TRY_CAST(${value} AS ${duckdbDialect.typeName(type)})`;
  const scale = getScale(type);
  const sourceScale = INTEGERS.test(sourceType) ? 0 : Number(/^DECIMAL\(\d+,(\d+)\)$/.exec(sourceType)?.[1]);
  if (isExact(type) && sourceScale <= scale) return cast(cell);
  if (sourceType === "DATE" && type.name === "date")
    return buildIfSql(`${cell} BETWEEN '0001-01-01' AND '9999-12-31'`, cell);
  if (sourceType === "DOUBLE" && type.name === "float") return buildIfSql(`isfinite(${cell})`, cell);
  if (sourceType !== "DOUBLE" || !isExact(type) || scale >= DOUBLE_DIGITS) return undefined;
  const rounded = `TRY_CAST(${cell} AS DECIMAL(${DOUBLE_DIGITS}, ${scale}))`;
  return buildIfSql(`CAST(${rounded} AS DOUBLE) = ${cell}`, cast(rounded));
}

export function buildNativeCells({ fields }: Plan, { parts }: Table): NativeCells {
  const cells: NativeCells = {};
  for (const { table, origin, type } of fields) {
    if (table !== DATA || !("cell" in origin)) continue;
    const [sourceType, other] = new Set(
      parts.map((part) => ("fields" in part && part.fields?.[origin.cell]?.type) || ""),
    );
    const cell = cellColumn(origin.cell);
    const value = sourceType && other === undefined && buildNativeValueSql(cell, sourceType, type);
    if (value) cells[origin.cell] = { raw: buildParquetTextSql(cell, sourceType), value, type };
  }
  return cells;
}
