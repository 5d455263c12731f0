// Builds the query that reads a table's parts into the columns of `frame.ts`.
import { quoteIdentifier } from "../../../lib/quote.ts";
import type { ParquetField, Part } from "../../../model/table.ts";
import type { NativeCells } from "../../compile/sql/context.ts";
import { cellColumn, LINE, PARENT, POINTER, RAW, READ_ERROR, TYPED } from "../../compile/sql/frame.ts";
import { NULL_TEXT } from "../../compile/sql/sql-builder.ts";
import { duckdbDialect } from "./dialect.ts";

const { text } = duckdbDialect;
const STRICT = `auto_detect = false, header = false, quote = '"', escape = '"', strict_mode = true, allow_quoted_nulls = false, compression = 'none'`;
const TYPED_IN_PARQUET =
  /^(?:U?(?:TINY|SMALL|BIG|HUGE)?INT(?:EGER)?|FLOAT|DOUBLE|DECIMAL\(.*\)|BOOLEAN|DATE|TIMESTAMP[\w ]*)$/;

/** The column that holds the 0-based index of a row's part among the parts scanned together. */
export const PART = "_part";

export type FilePart = Exclude<Part, { kind: "memory" | "known" }>;

export interface PartReadOptions {
  width: number;
  /** The offset added to an item's record number, which is relative to its part. */
  recordsBefore?: number;
  /** These cells keep the file's own type. */
  native?: NativeCells | undefined;
  /** Whether to add the `PART` column. */
  isNumbered?: boolean;
  /** The CSV is a database export and is known to be valid. An unquoted empty cell is NULL. */
  hasNulls?: boolean;
}

function buildPlainColumns(cells: (string | null)[], typed: string | null): string[] {
  return [
    `CAST(NULL AS BIGINT) AS ${LINE}`,
    `${NULL_TEXT} AS ${READ_ERROR}`,
    `${NULL_TEXT} AS ${RAW}`,
    `${typed ? text(typed) : NULL_TEXT} AS ${TYPED}`,
    ...cells.map((cell, index) => `${cell ?? NULL_TEXT} AS ${cellColumn(index)}`),
  ];
}

export function buildParquetTextSql(column: string, type: string): string {
  if (type === "VARCHAR") return column;
  // JSON's null is a missing value, as it is in a JSON file.
  if (type === "JSON") return `nullif(CAST(${column} AS VARCHAR), 'null')`;
  if (type === "BLOB") return `coalesce(TRY(decode(${column})), CAST(${column} AS VARCHAR))`;
  if (type === "FLOAT" || type === "DOUBLE") return `regexp_replace(CAST(${column} AS VARCHAR), '\\.0$', '')`;
  return /^(?:STRUCT|MAP)|\]$/.test(type) ? `CAST(to_json(${column}) AS VARCHAR)` : `CAST(${column} AS VARCHAR)`;
}

function buildFieldSql({ name, parents = [], isInt96, constant }: ParquetField): string {
  if (constant !== undefined) return constant === null ? NULL_TEXT : text(constant);
  const value = [...parents, name]
    .map((step, depth) => (depth === 0 ? quoteIdentifier(step) : `[${text(step)}]`))
    .join("");
  return isInt96 ? `CAST(${value} AS TIMESTAMPTZ)` : value;
}

function buildReaderCall(part: FilePart, { width, recordsBefore = 0, native = {}, hasNulls }: PartReadOptions) {
  if (part.kind === "parquet") {
    const typed = part.fields.map((field) => (field && TYPED_IN_PARQUET.test(field.type) ? "1" : "0")).join("");
    const cells = part.fields.map(
      (field, index) =>
        field && (native[index] ? buildFieldSql(field) : buildParquetTextSql(buildFieldSql(field), field.type)),
    );
    return { columns: buildPlainColumns(cells, typed), reader: "read_parquet", options: "" };
  }
  if (part.kind === "csv") {
    const columns = Array.from({ length: part.width }, (_, index) => `f${index}: 'VARCHAR'`).join(", ");
    const cells = part.cellIndexes.map((index) => (index === null ? null : `f${index}`));
    // With the default null string (an empty cell), DuckDB ignores extra empty cells at the end of a record.
    const options = `, ${STRICT}, skip = ${part.skipLines}, delim = ${text(part.delimiter)}, nullstr = ${hasNulls ? "''" : "chr(10)"}, columns = {${columns}}`;
    return { columns: buildPlainColumns(cells, part.typed), reader: "read_csv", options };
  }
  const cells = Array.from({ length: width }, (_, index) => cellColumn(index));
  const columns = [LINE, READ_ERROR, RAW, TYPED, PARENT, POINTER, ...cells].map(
    (name) => `${name}: '${name === LINE || name === PARENT ? "BIGINT" : "VARCHAR"}'`,
  );
  const options = `, ${STRICT}, delim = ',', new_line = '\\n', max_line_size = 8388608, buffer_size = 33554432, columns = {${columns.join(", ")}}`;
  return { columns: [`* REPLACE (${PARENT} + ${recordsBefore} AS ${PARENT})`], reader: "read_csv", options };
}

/** Parts with the same layout can be scanned in one query. */
export const getLayoutKey = (part: FilePart, readOptions: PartReadOptions): string =>
  JSON.stringify([buildReaderCall(part, readOptions), part.kind === "parquet" && part.fields]);

/** All `parts` must have the same layout. */
export function buildPartsSql(parts: FilePart[], readOptions: PartReadOptions): string {
  const { columns, reader, options } = buildReaderCall(parts[0] as FilePart, readOptions);
  const paths = parts.map(({ path }) => text(path)).join(", ");
  const partColumn = readOptions.isNumbered ? [`CAST(file_index AS INTEGER) AS ${PART}`] : [];
  return `SELECT ${[...columns, ...partColumn].join(", ")} FROM ${reader}([${paths}], hive_partitioning = false${options})`;
}

/** `COPY` options that write each row's single text column as one line, without quoting. */
export const COPY_LINES_OPTIONS = "FORMAT csv, HEADER false, QUOTE '', ESCAPE ''";
