import { AssayError } from "../../lib/errors.ts";
import { quoteIdentifier } from "../../lib/quote.ts";
import type { CatalogClient } from "../connector.ts";
import { TrinoClient } from "./client.ts";
import { parseConnection } from "./connection.ts";
import { quoteStringLiteral } from "./text-casts.ts";

export function createTrinoCatalog(url: string, signal: AbortSignal): CatalogClient {
  const { "x-trino-catalog": catalog, "x-trino-schema": urlSchema } = parseConnection(url).headers;
  if (!catalog) throw new AssayError("source_refused", "To list its tables, a Trino connection's URL needs a catalog.");
  const client = new TrinoClient(url, signal);
  // Trino's catalog has every name in lower case, and declares no keys.
  const defaultSchema = urlSchema?.toLowerCase();
  return {
    defaultSchema,
    textType: "varchar",
    quoteIdentifier,
    buildQueries(schema = defaultSchema) {
      const inSchema = `table_schema ${schema ? `= ${quoteStringLiteral(schema.toLowerCase())}` : "<> 'information_schema'"}`;
      return {
        tables: `SELECT table_schema, table_name, table_type FROM information_schema.tables WHERE ${inSchema}`,
        columns: `
          SELECT table_schema, table_name, column_name, data_type FROM information_schema.columns
          WHERE ${inSchema} ORDER BY ordinal_position`,
      };
    },
    fetchRows: async (sql) => (await Array.fromAsync(client.fetchPages(sql))).flatMap(({ rows }) => rows),
  };
}
