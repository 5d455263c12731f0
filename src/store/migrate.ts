import { sql } from "drizzle-orm";
import { readMigrationFiles } from "drizzle-orm/migrator";
import { AssayError } from "../lib/errors.ts";
import { packagePath } from "../lib/paths.ts";
import type { Db } from "./db.ts";

export const MIGRATIONS_TABLE = "assay_migrations";
const table = sql.identifier(MIGRATIONS_TABLE);

/** A migration is identified by the time at which it was generated. */
export async function selectAppliedMigrations(db: Db): Promise<number[]> {
  const rows = await db.rows<{ written_at: number }>(sql`select written_at from ${table} order by 1`);
  return rows.map((row) => row.written_at);
}

/** Applies the missing migrations, or only those in `requested`, atomically. A lock serialises concurrent starts. */
export async function migrate(db: Db, requested?: number[]): Promise<void> {
  const migrations = readMigrationFiles({ migrationsFolder: packagePath("migrations") });
  const known = migrations.map(({ folderMillis }) => folderMillis);
  await db.transaction(async (tx) => {
    await tx.execute(sql`select pg_advisory_xact_lock(hashtext('assay migrations'))`);
    await tx.execute(sql`create table if not exists ${table} (written_at bigint primary key)`);
    const applied = await selectAppliedMigrations(tx);
    if ([...applied, ...(requested ?? [])].some((writtenAt) => !known.includes(writtenAt))) {
      throw new AssayError("conflict", "The store was written by a newer version of Assay. Upgrade this one.");
    }
    for (const { folderMillis, sql: statements } of migrations) {
      if (applied.includes(folderMillis) || requested?.includes(folderMillis) === false) continue;
      for (const statement of statements) await tx.raw(statement);
      await tx.execute(sql`insert into ${table} values (${folderMillis})`);
    }
  });
}
