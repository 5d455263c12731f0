import { getTableColumns, getTableName, type SQL, sql } from "drizzle-orm";
import { PgDialect, type PgTable } from "drizzle-orm/pg-core";
import { drizzle, type PgRemoteDatabase } from "drizzle-orm/pg-proxy";
import { quoteIdentifier } from "../lib/quote.ts";
import type { Connection, Scheduler } from "./connection.ts";
import { type CopyRows, serializeCopyBlocks } from "./copy.ts";

/** A Drizzle handle on either store, or on a transaction in it. */
export interface Db extends Omit<PgRemoteDatabase, "transaction" | "query"> {
  /** Use only `tx` inside: the embedded store has one session, so the outer handle would wait for itself. */
  transaction<T>(work: (tx: Db) => Promise<T>): Promise<T>;
  /** Returns the rows of a hand-written query, keyed by their SQL column names. */
  rows<Row>(query: SQL): Promise<Row[]>;
  /** Executes SQL text with positional parameters. */
  raw<Row>(text: string, params?: unknown[]): Promise<Row[]>;
  /** Bulk insert, by the columns' SQL names. `rows` must not use the store while it is read. */
  copy(table: PgTable | string, columns: string[], rows: CopyRows): Promise<void>;
  /**
   * Runs a transaction's long step. On the embedded store, other requests then run between its statements, if the
   * transaction has written nothing: `db` is the store itself, and what it writes is committed at once. Otherwise `db`
   * is this handle.
   */
  interleave<T>(work: (db: Db) => Promise<T>): Promise<T>;
  scheduler: Scheduler | undefined;
}

const quoteTableName = (table: PgTable | string): string =>
  quoteIdentifier(typeof table === "string" ? table : getTableName(table));

/** Builds the SET clause of an upsert that replaces the whole row. */
export const buildReplaceAllColumns = (table: PgTable): Record<string, SQL> =>
  Object.fromEntries(
    Object.keys(getTableColumns(table)).map((name) => [
      name,
      sql.raw(`excluded."${name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`)}"`),
    ]),
  );

/** All transactions share one dialect, because it caches the SQL name of each column. */
const dialect = new PgDialect({ casing: "snake_case" });

export function createDb(connection: Connection): Db {
  const orm = drizzle(
    async (text, params, method) => ({
      rows: await connection.query(text, params, method === "all" ? "array" : "object"),
    }),
    {},
    () => dialect,
  );
  const { scheduler } = connection;
  const additions: Pick<Db, "transaction" | "rows" | "raw" | "copy" | "interleave" | "scheduler"> = {
    scheduler,
    interleave: (work) => scheduler?.suspend((store) => work(store ? createDb(store) : db)) ?? work(db),
    transaction: (work) => connection.transaction((scoped) => work(createDb(scoped))),
    rows: async <Row>(query: SQL) => (await orm.execute(query)) as Row[],
    raw: <Row>(text: string, params: unknown[] = []) => connection.query(text, params, "object") as Promise<Row[]>,
    copy: (table, columns, rows) =>
      connection.copy(
        `${quoteTableName(table)} (${columns.map(quoteIdentifier).join(", ")})`,
        serializeCopyBlocks(rows),
      ),
  };
  const db: Db = Object.assign(orm, additions);
  return db;
}
