// Describes a Parquet file's columns, including those that DuckDB's reader silently renames or rounds.
import { type DuckDBConnection, DuckDBStructType, type DuckDBType, type DuckDBValue } from "@duckdb/node-api";
import { AssayError } from "../../../lib/errors.ts";
import type { ParquetField, Part } from "../../../model/table.ts";
import { MAX_DIGITS } from "../../../rules/value-type.ts";
import { fetchAllRows, type QueryBackend } from "../query-backend.ts";
import { duckdbDialect } from "./dialect.ts";

const DAMAGED_PARQUET = "The Parquet file is damaged, or is no Parquet file.";

interface SchemaNode {
  name: string;
  isInt96: boolean;
  isRounded: boolean;
  children: SchemaNode[];
}

/** `rows` lists the schema's tree depth first. */
function parseSchemaNode(rows: Iterator<DuckDBValue[]>): SchemaNode {
  const [name, childCount, digits, type] = rows.next().value ?? [];
  const children = Array.from({ length: Number(childCount ?? 0) }, () => parseSchemaNode(rows));
  const isRounded = Number(digits) > MAX_DIGITS || children.some((child) => child.isRounded);
  return { name: String(name), isInt96: type === "INT96", isRounded, children };
}

function describeField(name: string, type: DuckDBType, node: SchemaNode | undefined, parents: string[]): ParquetField {
  return {
    name,
    type: node?.isInt96 ? "TIMESTAMP WITH TIME ZONE" : (type.alias ?? String(type)),
    written: node?.name ?? name,
    isRounded: node?.isRounded ?? false,
    ...(node?.isInt96 && { isInt96: true }),
    ...(parents.length > 0 && { parents }),
    ...(type instanceof DuckDBStructType && {
      children: type.entryTypes.map((entryType, index) =>
        describeField(type.entryNames[index] as string, entryType, node?.children[index], [...parents, name]),
      ),
    }),
  };
}

export async function describeParquet(connection: DuckDBConnection, path: string): Promise<ParquetField[]> {
  const runQuery = (sql: string) =>
    connection.runAndReadAll(sql).catch(() => Promise.reject(new AssayError("unreadable_input", DAMAGED_PARQUET)));
  const file = duckdbDialect.text(path);
  const described = await runQuery(`SELECT * FROM read_parquet(${file}, hive_partitioning = false) LIMIT 0`);
  const schema = await runQuery(`SELECT name, num_children, precision, type FROM parquet_schema(${file})`);
  const { children } = parseSchemaNode(schema.getRows().values());
  return described
    .columnTypes()
    .map((type, index) => describeField(described.columnName(index), type, children[index], []));
}

/** Explains why the scan of a file with a readable schema failed. */
export async function createParquetScanError(
  backend: QueryBackend,
  { path, file }: Part & { kind: "parquet" },
): Promise<AssayError> {
  const [[column] = []] = await fetchAllRows(
    backend,
    `SELECT path_in_schema FROM parquet_metadata(${duckdbDialect.text(path)})
    WHERE type = 'FIXED_LEN_BYTE_ARRAY' AND encodings LIKE '%BYTE_STREAM_SPLIT%' LIMIT 1`,
  ).catch(() => []);
  const message =
    column === undefined
      ? DAMAGED_PARQUET
      : `The column "${column}" has the encoding BYTE_STREAM_SPLIT, which can be read only for floats and integers. Write it with another encoding.`;
  return new AssayError("unreadable_input", file ? `In "${file}": ${message}` : message);
}
