// TRUNCATE, table swaps and rewrites are not MVCC-safe: a snapshot taken before they commit sees the table as empty.
import { AssayError } from "../../lib/errors.ts";
import type { Sql } from "./client.ts";

export const LOCK_NOT_AVAILABLE = "55P03";

/** The `details.readConflict` of a read that can succeed on retry. It is serialized from the child process. */
export type ReadConflict = { connection: string } & (
  | { kind: "locked" /** The table's name, or the query. */; sourceText: string }
  | { kind: "reloaded" /** The relations to lock before the next snapshot. */; lockTables: string[] }
);

export function createConflictError(readConflict: ReadConflict): AssayError {
  const cause = readConflict.kind === "locked" ? "is locked by another session" : "was reloaded during the run";
  return new AssayError("source_unavailable", `A PostgreSQL table ${cause}.`, { readConflict });
}

/** No statement here takes the transaction's snapshot, so it follows the locks. `names` are quoted already. */
export async function lockTables(sql: Sql, connection: string, names: string[]): Promise<void> {
  for (const name of names) {
    try {
      await sql.unsafe(`SAVEPOINT lock_table; LOCK TABLE ${name} IN ACCESS SHARE MODE; RELEASE lock_table`);
    } catch (error) {
      const { code = "" } = error as { code?: string };
      if (code === LOCK_NOT_AVAILABLE) throw createConflictError({ kind: "locked", connection, sourceText: name });
      // The table was dropped since, or the user may read only some of its columns.
      if (!/^(42|3F)/.test(code)) throw error;
      await sql.unsafe("ROLLBACK TO lock_table; RELEASE lock_table");
    }
  }
}

/**
 * Throws if a relation that the transaction has read was truncated, replaced, attached or detached after its snapshot.
 * The transaction holds a lock on each, also through views and functions. `pg_class` shows them as of the snapshot,
 * and the catalog functions as they are now.
 */
export async function assertSnapshotIsCurrent(sql: Sql, connection: string): Promise<void> {
  const relations = await sql`
    WITH locked AS (
      SELECT relation AS oid FROM pg_locks
      WHERE pid = pg_backend_pid() AND locktype = 'relation' AND relation >= 16384
    ), involved AS (
      SELECT oid FROM locked UNION SELECT inhrelid FROM pg_inherits JOIN locked ON inhparent = locked.oid
    )
    SELECT live.identity AS name, live.type IN ('table', 'view') AND oid IN (TABLE locked) AS lockable,
      (relfilenode, quote_ident(nspname) || '.' || quote_ident(relname), relispartition) IS DISTINCT FROM
      (coalesce(pg_relation_filenode(oid), 0), live.identity, coalesce(pg_partition_root(oid) <> oid, false)) AS changed
    FROM involved
      LEFT JOIN pg_class USING (oid)
      LEFT JOIN (SELECT oid AS relnamespace, nspname FROM pg_namespace) AS namespace USING (relnamespace)
      CROSS JOIN pg_identify_object('pg_class'::regclass, oid, 0) AS live
    WHERE live.type IS NULL OR live.type NOT IN ('index', 'toast table', 'sequence')
    ORDER BY relispartition, oid`;
  if (!relations.some(({ changed }) => changed)) return;
  const names = relations.filter(({ lockable }) => lockable).map(({ name }) => name);
  throw createConflictError({ kind: "reloaded", connection, lockTables: names });
}

export interface BlockingLock {
  description: string;
  /** The quoted name of the relation in the source's text. */
  name: string;
}

/** Lists the exclusive locks, held or requested, on relations that `sourceText` names or reads through one. */
export async function listBlockingLocks(sql: Sql, sourceText: string): Promise<BlockingLock[]> {
  const locks = await sql`
    WITH RECURSIVE edges (child, parent) AS (
      SELECT inhrelid, inhparent FROM pg_inherits
      UNION ALL SELECT indexrelid, indrelid FROM pg_index
      UNION ALL SELECT refobjid, ev_class FROM pg_depend JOIN pg_rewrite ON objid = pg_rewrite.oid
        WHERE classid = 'pg_rewrite'::regclass AND refclassid = 'pg_class'::regclass
    ), blocked (pid, granted, relation, reader) AS (
      SELECT pid, granted, relation, relation FROM pg_locks
      WHERE locktype = 'relation' AND mode = 'AccessExclusiveLock'
        AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
      UNION SELECT pid, granted, relation, parent FROM blocked JOIN edges ON child = reader
    )
    SELECT pid, granted, relation::regclass::text AS table, format('%I.%I', nspname, relname) AS name, lower(relname) AS reader,
      CASE WHEN NOT pg_table_is_visible(reader) THEN lower(nspname) END AS schema
    FROM blocked JOIN pg_class ON pg_class.oid = reader JOIN pg_namespace ON pg_namespace.oid = relnamespace
    ORDER BY granted DESC, relation`;
  const isNamed = (name: string) => new RegExp(`(?<![\\w$])${RegExp.escape(name)}(?![\\w$])`, "i").test(sourceText);
  return locks
    .filter(({ reader, schema }) => isNamed(reader) && (schema === null || isNamed(schema)))
    .map(({ pid, granted, table, name }) => {
      const holder = pid === null ? "a prepared transaction" : `PostgreSQL process ${pid}`;
      return { name, description: `ACCESS EXCLUSIVE lock on ${table}, ${granted ? "held" : "requested"} by ${holder}` };
    });
}
