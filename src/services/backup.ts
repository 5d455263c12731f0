// Backup, restore, and the move from the embedded store to PostgreSQL. They open the store themselves.
// A backup is gzipped JSON lines: a header that holds the secret, then the store's records.
import { createReadStream, existsSync } from "node:fs";
import { pipeline } from "node:stream/promises";
import { createGunzip, createGzip } from "node:zlib";
import { z } from "zod";
import { AssayError } from "../lib/errors.ts";
import { replaceFile } from "../lib/write-file.ts";
import type { Config } from "../model/config.ts";
import { type DumpRecord, dumpStore, listTables, loadStore } from "../store/dump.ts";
import { MIGRATIONS_TABLE, migrate, selectAppliedMigrations } from "../store/migrate.ts";
import { connectStore, getEmbeddedStoreDirectory } from "../store/open.ts";
import { adoptSecret, resolveSecret } from "./secret.ts";

const headerSchema = z.object({ format: z.literal("assay backup"), migrations: z.array(z.int()), secret: z.string() });

interface Contents {
  header: z.infer<typeof headerSchema>;
  records: AsyncIterable<DumpRecord>;
}

/** Maps each table to its row count. */
export type RowCounts = Record<string, number>;

async function* countRecords(records: AsyncIterable<DumpRecord>, counts: RowCounts): AsyncGenerator<DumpRecord> {
  for await (const record of records) {
    if (record.kind === "rows") counts[record.table] = (counts[record.table] ?? 0) + record.rows.length;
    yield record;
  }
}

/** Passes one snapshot of the store to `use`, without migrating the store. */
async function readStore(config: Config, use: (contents: Contents) => Promise<void>): Promise<RowCounts> {
  const createMissingStoreError = (location: string) =>
    new AssayError("not_found", `There is no store in ${location}.`);
  if (!config.DATABASE_URL && !existsSync(getEmbeddedStoreDirectory(config)))
    throw createMissingStoreError(config.ASSAY_DATA_DIR);
  const store = await connectStore(config);
  const counts: RowCounts = {};
  try {
    if (!(await listTables(store)).some(({ table }) => table === MIGRATIONS_TABLE))
      throw createMissingStoreError("that database");
    const secret = await resolveSecret(config, store);
    await store.transaction(async (tx) => {
      await tx.raw("set transaction isolation level repeatable read, read only");
      const header = { format: "assay backup", migrations: await selectAppliedMigrations(tx), secret } as const;
      await use({ header, records: countRecords(dumpStore(tx), counts) });
    });
    return counts;
  } finally {
    await store.close();
  }
}

/** Creates the tables at the backup's version, loads them and migrates them, in one transaction. */
async function fillStore(config: Config, { header, records }: Contents): Promise<void> {
  const store = await connectStore(config);
  try {
    await store.transaction(async (tx) => {
      if ((await listTables(tx)).length > 0) {
        throw new AssayError("conflict", "The store to be filled is not empty. Use a new database or data directory.");
      }
      await migrate(tx, header.migrations);
      await loadStore(tx, records);
      await migrate(tx);
      if ((await adoptSecret(config, header.secret)) !== header.secret) {
        const remedy = "Unset ASSAY_SECRET and use a data directory that has no secret.";
        throw new AssayError("conflict", `The backup was made with another secret, which it holds. ${remedy}`);
      }
    });
    await store.raw("analyze");
  } finally {
    await store.close();
  }
}

/** Writes the store and its secret to `path`, whole or not at all. A service on the embedded store must be stopped. */
export function backUp(config: Config, path: string): Promise<RowCounts> {
  return readStore(config, async ({ header, records }) => {
    async function* lines() {
      yield `${JSON.stringify(header)}\n`;
      for await (const record of records) yield `${JSON.stringify(record)}\n`;
    }
    await replaceFile(path, (file) => pipeline(lines, createGzip({ level: 3 }), file), { mode: 0o600, flush: true });
  });
}

async function* readJsonLines(path: string): AsyncGenerator<unknown> {
  const text = createGunzip().setEncoding("utf8");
  // A failure destroys `text`, and so reaches the loop.
  pipeline(createReadStream(path), text).catch(() => {});
  let line = "";
  try {
    for await (const chunk of text) {
      const pieces = (chunk as string).split("\n");
      for (const end of pieces.slice(0, -1)) {
        yield JSON.parse(line + end);
        line = "";
      }
      line += pieces.at(-1);
    }
  } catch {
    throw new AssayError("unreadable_input", `${path} is not a whole Assay backup.`);
  }
}

/** Fills the configured store, which must be empty, from a backup of either kind of store. */
export async function restore(config: Config, path: string): Promise<RowCounts> {
  if (!existsSync(path)) throw new AssayError("not_found", `There is no file ${path}.`);
  const values = readJsonLines(path);
  const counts: RowCounts = {};
  try {
    const { data: header } = headerSchema.safeParse((await values.next()).value);
    if (!header) throw new AssayError("unreadable_input", `${path} is not an Assay backup.`);
    await fillStore(config, { header, records: countRecords(values as AsyncIterable<DumpRecord>, counts) });
    return counts;
  } finally {
    await values.return(undefined);
  }
}

/** Copies the data directory's embedded store to the empty database `DATABASE_URL`, and leaves it as it was. */
export function moveToPostgres(config: Config): Promise<RowCounts> {
  if (!config.DATABASE_URL) throw new AssayError("invalid_request", "Set DATABASE_URL to the database to move to.");
  return readStore({ ...config, DATABASE_URL: undefined }, (contents) => fillStore(config, contents));
}
