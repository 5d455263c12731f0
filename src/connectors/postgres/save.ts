import { createReadStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import { AssayError } from "../../lib/errors.ts";
import { quoteIdentifier } from "../../lib/quote.ts";
import type { TableContent } from "../connector.ts";
import { splitQualifiedName } from "../source-query.ts";
import { NAME_PARTS, withTransaction } from "./client.ts";

/** The table comment that marks a table as created by Assay, and so safe to replace. */
const OWNERSHIP_COMMENT = "Written by Assay, and replaced on each delivery.";
const MAX_NAME_BYTES = 63;
const LOCK_TIMEOUT_MS = 10_000;

export async function replaceTable(
  url: string,
  table: string,
  content: TableContent,
  signal?: AbortSignal,
): Promise<void> {
  const identifiers = splitQualifiedName(table, NAME_PARTS).map(({ name, exact }) =>
    exact ? name : name.toLowerCase(),
  );
  const tooLong = [...identifiers, ...content.columns].find((name) => Buffer.byteLength(name) > MAX_NAME_BYTES);
  if (tooLong) throw new AssayError("source_refused", `PostgreSQL would cut "${tooLong}" to ${MAX_NAME_BYTES} bytes.`);
  const name = identifiers.map(quoteIdentifier).join(".");
  await withTransaction(url, "ISOLATION LEVEL READ COMMITTED", signal, async (sql) => {
    // Another run's save of the same table is waited for without a lock timeout.
    await sql`SET LOCAL lock_timeout = 0`;
    await sql`SELECT pg_advisory_xact_lock(hashtext(${name}))`;
    await sql.unsafe(`SET LOCAL lock_timeout = ${LOCK_TIMEOUT_MS}`);
    const [existing] = await sql`
      SELECT obj_description(oid, 'pg_class') AS mark,
        (SELECT json_agg(attname ORDER BY attnum)::text FROM pg_attribute
          WHERE attrelid = pg_class.oid AND attnum > 0 AND NOT attisdropped) AS columns
      FROM pg_class WHERE oid = to_regclass(${name})`;
    if (existing && existing.mark !== OWNERSHIP_COMMENT) {
      throw new AssayError("source_refused", `The table ${name} was not made by Assay, so it is not replaced.`);
    }
    // DELETE preserves the table's grants and dependent views. TRUNCATE would wait for the table's readers, and
    // show an empty table to those with an earlier snapshot.
    if (existing && JSON.stringify(JSON.parse(existing.columns)) === JSON.stringify(content.columns)) {
      await sql.unsafe(`DELETE FROM ${name}`);
    } else {
      const columns = content.columns.map((column) => `${quoteIdentifier(column)} text`);
      await sql.unsafe(`
        DROP TABLE IF EXISTS ${name}; CREATE TABLE ${name} (${columns}); COMMENT ON TABLE ${name} IS '${OWNERSHIP_COMMENT}'`);
    }
    const rows = await sql.unsafe(`COPY ${name} FROM STDIN (FORMAT csv, HEADER)`).writable();
    await pipeline(createReadStream(content.csvPath), rows);
    await sql`COMMIT`;
  });
}
