import { formatTableName, listCatalogTables, openCatalog } from "../connectors/catalog.ts";
import { authorize, type Principal } from "./access.ts";
import type { Context } from "./context.ts";
import { authorizeReferences } from "./source-access.ts";

/** A listing is a query on the catalog, so it is authorised as one. */
export async function listConnectionTables(
  context: Context,
  principal: Principal,
  connection: string,
  { schema, signal }: { schema?: string | undefined; signal: AbortSignal },
) {
  authorize(principal, "author");
  const catalogQuery = { connection, query: "SELECT * FROM information_schema.columns" };
  await authorizeReferences(context, principal, "read", [catalogQuery], null);
  const tables = await listCatalogTables(await openCatalog(connection, context.config.connections, signal), schema);
  return tables.map(({ foreignKeys, ...table }) => ({
    table: formatTableName(table),
    ...table,
    foreignKeys: foreignKeys.map((key) => ({ ...key, parent: formatTableName(key.parent) })),
  }));
}
