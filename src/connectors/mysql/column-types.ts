// Names the type of each result column, and formats its values as the other databases' readers do.
import { Charsets, type FieldPacket, Types } from "mysql2";
import type { SourceType } from "../../model/table.ts";

export interface ColumnType {
  sourceType: SourceType;
  /** Returns null for a missing value. */
  formatValue(value: unknown): string | null;
}

export const TIMESTAMP_TYPE = "timestamp with time zone";
const ZEROFILL_FLAG = 64;

/** Returns the shortest text that parses as the same 32-bit number. */
function formatFloat(value: unknown): string {
  for (let digitCount = 1; ; digitCount += 1) {
    const rounded = Number((value as number).toPrecision(digitCount));
    if (Math.fround(rounded) === value) return String(rounded);
  }
}

const formatTime = (value: unknown): string => (value as string).replace(/\.0+$|(\.\d*[1-9])0+$/, "$1");
const formatHex = (value: unknown): string => (value as Buffer).toString("hex");

const createType = (name: string, kind: SourceType["kind"], formatValue: ColumnType["formatValue"] = String) => ({
  sourceType: { name, kind },
  formatValue,
});

// JSON's null is a missing value, as it is in a JSON file.
const JSON_TYPE = createType("json", "unordered", (value) => (value === "null" ? null : (value as string)));
const BINARY_TYPE = createType("binary", "text", (value) => `\\x${formatHex(value)}`);

const TYPES = new Map<number | undefined, ColumnType>([
  // BOOLEAN is an alias of TINYINT(1), which can hold any byte, so its value is never converted.
  [Types.TINY, createType("tinyint", "integer")],
  [Types.SHORT, createType("smallint", "integer")],
  [Types.INT24, createType("mediumint", "integer")],
  [Types.LONG, createType("int", "integer")],
  [Types.LONGLONG, createType("bigint", "integer")],
  [Types.YEAR, createType("year", "integer")],
  [Types.BIT, createType("bit", "integer", (value) => String(BigInt(`0x${formatHex(value)}`)))],
  [Types.NEWDECIMAL, createType("decimal", "number")],
  [Types.FLOAT, createType("float", "number", formatFloat)],
  [Types.DOUBLE, createType("double", "number")],
  [Types.DATE, createType("date", "date")],
  [Types.DATETIME, createType("datetime", "timestamp", formatTime)],
  [Types.TIMESTAMP, createType(TIMESTAMP_TYPE, "timestamp", (value) => `${formatTime(value)}+00`)],
  [Types.TIME, createType("time", "time", formatTime)],
  [Types.JSON, JSON_TYPE],
  [Types.NULL, createType("unknown", "text")],
  [Types.GEOMETRY, createType("geometry", "unordered", (value) => JSON.stringify(value))],
  [Types.VECTOR, createType("vector", "unordered", (value) => JSON.stringify(value))],
]);

export function getColumnType(field: FieldPacket): ColumnType {
  const { columnType, columnLength = 0, characterSet, flags, extendedFormat, extendedTypeName } = field;
  // MariaDB sends its JSON, UUID and address types as text, and names them in these two properties.
  if (extendedFormat === "json") return JSON_TYPE;
  const type = TYPES.get(columnType);
  if (type?.sourceType.kind === "integer" && Number(flags) & ZEROFILL_FLAG)
    return { ...type, formatValue: (value) => String(value).padStart(columnLength, "0") };
  if (type) return type;
  if (extendedTypeName) return createType(extendedTypeName, extendedTypeName === "uuid" ? "text" : "unordered");
  return characterSet === Charsets.BINARY ? BINARY_TYPE : createType("text", "text");
}
