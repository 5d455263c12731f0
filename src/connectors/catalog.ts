// Reads a database's tables and declared keys from its catalog.

import { AssayError } from "../lib/errors.ts";
import { quoteIdentifier } from "../lib/quote.ts";
import { type Connections, getConnectionUrl } from "./connections.ts";
import type { CatalogClient } from "./connector.ts";
import { getConnector } from "./registry.ts";

export interface TableName {
  schema: string;
  name: string;
}

export interface ForeignKey {
  columns: string[];
  parent: TableName;
  parentColumns: string[];
}

export interface CatalogTable extends TableName {
  isView: boolean;
  columns: { name: string; type: string }[];
  primaryKey: string[] | null;
  uniqueKeys: string[][];
  foreignKeys: ForeignKey[];
}

/** Returns the name as the `table` of a source reference, in which only a plain lower-case identifier has no quotes. */
export const formatTableName = ({ schema, name }: TableName): string =>
  [schema, name].map((part) => (/^[a-z_][a-z\d_]*$/.test(part) ? part : quoteIdentifier(part))).join(".");

export async function openCatalog(
  connection: string,
  connections: Connections,
  signal: AbortSignal,
): Promise<CatalogClient> {
  const url = getConnectionUrl(connection, connections);
  const connector = getConnector(url);
  if (connector.kind === "database") return connector.openCatalog(url, signal);
  throw new AssayError("invalid_request", `The connection "${connection}" is not a database, so it has no tables.`);
}

const getRowTableName = ([schema = "", name = ""]: string[]): string => formatTableName({ schema, name });

function buildTable([schema = "", name = "", kind = ""]: string[], columnRows: string[][], keyRows: string[][]) {
  const columns = columnRows.map(([, , columnName = "", type = ""]) => ({ name: columnName, type }));
  const isView = kind.includes("VIEW");
  const table: CatalogTable = { schema, name, isView, columns, primaryKey: null, uniqueKeys: [], foreignKeys: [] };
  for (const rows of Map.groupBy(keyRows, ([, , keyKind, keyName]) => `${keyKind} ${keyName}`).values()) {
    const [, , keyKind, , , parentSchema = "", parentName = ""] = rows[0] as string[];
    const keyColumns = rows.map(([, , , , column = ""]) => column);
    if (keyKind === "primary") table.primaryKey = keyColumns;
    else if (keyKind === "unique") table.uniqueKeys.push(keyColumns);
    else {
      const parentColumns = rows.map((row) => row.at(-1) as string);
      table.foreignKeys.push({
        columns: keyColumns,
        parent: { schema: parentSchema, name: parentName },
        parentColumns,
      });
    }
  }
  return table;
}

/** Lists the tables and views of `schema`, or else all that the connection's URL covers, in order of their names. */
export async function listCatalogTables(client: CatalogClient, schema?: string): Promise<CatalogTable[]> {
  const queries = client.buildQueries(schema);
  const fetchTextRows = async (sql?: string) => (sql ? await client.fetchRows(sql) : []).map((row) => row.map(String));
  const tableRows = await fetchTextRows(queries.tables);
  const columnRows = Map.groupBy(await fetchTextRows(queries.columns), getRowTableName);
  const keyRows = Map.groupBy(await fetchTextRows(queries.keys), getRowTableName);
  return tableRows
    .map((row) => buildTable(row, columnRows.get(getRowTableName(row)) ?? [], keyRows.get(getRowTableName(row)) ?? []))
    .sort((left, right) => (formatTableName(left) < formatTableName(right) ? -1 : 1));
}
