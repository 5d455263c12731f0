// Dumps and loads a store's contents as text, for either kind of store. It reads the catalog instead of the schema
// in the code, so that it also works on a store of an earlier version.

import { AssayError } from "../lib/errors.ts";
import { quoteIdentifier } from "../lib/quote.ts";
import type { Db } from "./db.ts";
import { MIGRATIONS_TABLE } from "./migrate.ts";

export type DumpRecord =
  | { kind: "rows"; table: string; columns: string[]; rows: (string | null)[][] }
  | { kind: "sequence"; name: string; value: string };

const BATCH_CHARACTERS = 4 * 2 ** 20;
const MAX_BATCH_ROWS = 5000;

export function listTables(db: Db): Promise<{ table: string; columns: string[] }[]> {
  return db.raw(`
    select relname::text as table, array_agg(attname::text order by attnum) as columns
    from pg_class join pg_attribute on attrelid = pg_class.oid
    where relnamespace = current_schema()::regnamespace and relkind in ('r', 'p') and not relispartition
      and attnum > 0 and not attisdropped and attgenerated = ''
    group by relname order by relname`);
}

const listDataTables = async (db: Db) => (await listTables(db)).filter(({ table }) => table !== MIGRATIONS_TABLE);

async function* dumpTable(tx: Db, table: string, columns: string[]): AsyncGenerator<DumpRecord> {
  const cells = columns.map((column) => `${quoteIdentifier(column)}::text`).join(", ");
  await tx.raw(
    `declare dump no scroll cursor for select to_json(array[${cells}])::text as row from ${quoteIdentifier(table)}`,
  );
  // A row can be a whole lookup or a few bytes, so each batch is sized by the one before.
  for (let count = 1; ;) {
    const batch = await tx.raw<{ row: string }>(`fetch ${count} from dump`);
    if (batch.length === 0) break;
    yield { kind: "rows", table, columns, rows: batch.map(({ row }) => JSON.parse(row)) };
    const characters = batch.reduce((sum, { row }) => sum + row.length, 0);
    count = Math.min(MAX_BATCH_ROWS, count * 2, Math.ceil((count * BATCH_CHARACTERS) / characters));
  }
  await tx.raw("close dump");
}

/** `tx` should be repeatable read. */
export async function* dumpStore(tx: Db): AsyncGenerator<DumpRecord> {
  await tx.raw("set local datestyle = 'ISO'; set local extra_float_digits = 3");
  for (const { table, columns } of await listDataTables(tx)) yield* dumpTable(tx, table, columns);
  const sequences = await tx.raw<{ name: string; value: string }>(`
    select sequencename::text as name, last_value::text as value from pg_sequences
    where schemaname = current_schema() and last_value is not null order by 1`);
  for (const sequence of sequences) yield { kind: "sequence", ...sequence };
}

/** Fills newly created tables. Foreign keys and triggers are off meanwhile, so the rows load as they are, in any order. */
export async function loadStore(tx: Db, records: AsyncIterable<DumpRecord>): Promise<void> {
  const foreignKeys = await tx.raw<{ table: string; name: string; definition: string }>(`
    select conrelid::regclass::text as table, conname::text as name, pg_get_constraintdef(oid) as definition
    from pg_constraint where contype = 'f' and connamespace = current_schema()::regnamespace and conparentid = 0`);
  for (const { table, name } of foreignKeys)
    await tx.raw(`alter table ${table} drop constraint ${quoteIdentifier(name)}`);
  const tables = (await listDataTables(tx)).map(({ table }) => table);
  await tx.raw(`truncate ${tables.map(quoteIdentifier).join(", ")}`);
  for (const table of tables) await tx.raw(`alter table ${quoteIdentifier(table)} disable trigger user`);

  for await (const record of records) {
    if (record.kind === "sequence")
      await tx.raw("select setval($1::text, $2::text::bigint)", [quoteIdentifier(record.name), record.value]);
    else if (tables.includes(record.table)) await tx.copy(record.table, record.columns, record.rows);
    else throw new AssayError("unreadable_input", `The backup holds the unknown table "${record.table}".`);
  }
  for (const table of tables) await tx.raw(`alter table ${quoteIdentifier(table)} enable trigger user`);
  for (const { table, name, definition } of foreignKeys) {
    await tx.raw(`alter table ${table} add constraint ${quoteIdentifier(name)} ${definition}`);
  }
}
