import type { CatalogClient, CatalogQueries } from "../connector.ts";
import { MysqlSession } from "./client.ts";
import { translateMysqlError } from "./errors.ts";
import { mysqlSyntax } from "./syntax.ts";

function buildQueries(database: string | undefined): CatalogQueries {
  const inDatabase = database
    ? `table_schema = ${mysqlSyntax.quoteText(database)}`
    : "table_schema NOT IN ('information_schema', 'mysql', 'performance_schema', 'sys')";
  return {
    tables: `
      SELECT table_schema, table_name, table_type FROM information_schema.tables
      WHERE ${inDatabase} AND table_type <> 'SEQUENCE'`,
    columns: `
      SELECT table_schema, table_name, column_name, data_type FROM information_schema.columns
      WHERE ${inDatabase} ORDER BY ordinal_position`,
    keys: `
      SELECT table_schema, table_name,
        CASE WHEN referenced_table_name IS NOT NULL THEN 'foreign' WHEN constraint_name = 'PRIMARY' THEN 'primary'
          ELSE 'unique' END,
        constraint_name, column_name, referenced_table_schema, referenced_table_name, referenced_column_name
      FROM information_schema.key_column_usage WHERE ${inDatabase} ORDER BY constraint_name, ordinal_position`,
  };
}

export function createMysqlCatalog(url: string, signal: AbortSignal): CatalogClient {
  const defaultSchema = decodeURIComponent(new URL(url).pathname.slice(1)) || undefined;
  return {
    defaultSchema,
    textType: "char",
    quoteIdentifier: mysqlSyntax.quoteIdentifier,
    buildQueries: (schema = defaultSchema) => buildQueries(schema),
    async fetchRows(sql) {
      try {
        const session = await MysqlSession.open(url, signal);
        return await session.fetchRows(sql).finally(() => session.close());
      } catch (error) {
        throw translateMysqlError(error, signal);
      }
    },
  };
}
