import { parseSourceType } from "../../formats/source-type.ts";
import type { SourceType } from "../../model/table.ts";
import type { Sql } from "./client.ts";

/** Returns the type for each of `typeIds`. A result describes a domain by its base type. */
export async function querySourceTypes(sql: Sql, typeIds: number[]): Promise<Map<number, SourceType>> {
  const rows = await sql`
    SELECT t.oid::text AS id, t.typname::text AS name, format_type(t.oid, NULL) AS display_name,
      t.typcategory IN ('A', 'C') OR t.typname = 'record' AS is_nested,
      (SELECT json_agg(enumlabel ORDER BY enumsortorder)::text FROM pg_catalog.pg_enum WHERE enumtypid = t.oid) AS labels
    FROM pg_catalog.pg_type t WHERE t.oid = ANY (${`{${typeIds}}`}::text::oid[])`;
  return new Map(
    rows.map(({ id, name, display_name, labels, is_nested }): [number, SourceType] => {
      if (labels) return [Number(id), { name: display_name, kind: "enum", labels: JSON.parse(labels) }];
      return [Number(id), { ...parseSourceType(name), name: display_name, ...(is_nested && { isNested: true }) }];
    }),
  );
}
