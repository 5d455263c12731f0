import { quoteIdentifier } from "../../lib/quote.ts";
import type { CatalogClient, CatalogQueries } from "../connector.ts";
import { withTransaction } from "./client.ts";

/** Uses pg_catalog, because information_schema omits materialized views, and hides keys from a read-only user. */
function buildQueries(schema: string | undefined): CatalogQueries {
  const inSchema =
    schema === undefined
      ? "n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'"
      : `n.nspname = convert_from(decode('${Buffer.from(schema).toString("hex")}', 'hex'), 'UTF8')`;
  // A partition is read through its parent, and an extension's table is not the user's data.
  const tables = `(
    SELECT c.oid, n.nspname, c.relname, c.relkind FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE ${inSchema} AND c.relkind IN ('r', 'p', 'f', 'v', 'm') AND NOT c.relispartition AND NOT EXISTS (
      SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')) t`;
  return {
    tables: `SELECT nspname, relname, CASE WHEN relkind IN ('v', 'm') THEN 'VIEW' ELSE 'TABLE' END FROM ${tables}`,
    columns: `
      SELECT nspname, relname, attname, format_type(atttypid, NULL) FROM ${tables} JOIN pg_attribute ON attrelid = t.oid
      WHERE attnum > 0 AND NOT attisdropped ORDER BY attnum`,
    // A foreign key to a partitioned table has a child constraint for each partition.
    keys: `
      SELECT t.nspname, t.relname, k.kind, k.name, a.attname, parent_schema.nspname, parent.relname, parent_column.attname
      FROM ${tables}
      JOIN (
        SELECT conrelid, 'foreign', conname, conkey, confrelid, confkey FROM pg_constraint
        WHERE contype = 'f' AND conparentid = 0
        UNION ALL
        SELECT indrelid, CASE WHEN indisprimary THEN 'primary' ELSE 'unique' END, indexrelid::text::name,
          (indkey::int2[])[0:indnkeyatts - 1], NULL, NULL
        FROM pg_index WHERE indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL
      ) k (table_id, kind, name, numbers, parent_id, parent_numbers) ON k.table_id = t.oid
      CROSS JOIN unnest(k.numbers, k.parent_numbers) WITH ORDINALITY member (number, parent_number, position)
      JOIN pg_attribute a ON a.attrelid = t.oid AND a.attnum = member.number
      LEFT JOIN pg_class parent ON parent.oid = k.parent_id
      LEFT JOIN pg_namespace parent_schema ON parent_schema.oid = parent.relnamespace
      LEFT JOIN pg_attribute parent_column
        ON parent_column.attrelid = k.parent_id AND parent_column.attnum = member.parent_number
      ORDER BY k.name, member.position`,
  };
}

export const createPostgresCatalog = (url: string, signal: AbortSignal): CatalogClient => ({
  defaultSchema: "public",
  textType: "text",
  quoteIdentifier,
  buildQueries,
  fetchRows: (query) => withTransaction(url, "READ ONLY", signal, async (sql) => sql.unsafe(query).values()),
});
