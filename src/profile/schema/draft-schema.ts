// Drafts a ruleset for each table of a database. It needs an engine and a library, but no server or store.
import { hash } from "node:crypto";
import { type CatalogTable, formatTableName, type TableName } from "../../connectors/catalog.ts";
import { type Connections, resolveReference } from "../../connectors/connections.ts";
import type { CatalogClient } from "../../connectors/connector.ts";
import type { Engine } from "../../engine/job.ts";
import { foldName } from "../../lib/fold-name.ts";
import type { Library } from "../../model/outline.ts";
import { compileRuleset } from "../../rules/compile.ts";
import { createUniqueId } from "../../rules/ruleset-writer.ts";
import { profileInput } from "../profile.ts";
import { hasSensitiveName } from "../secrets.ts";
import { findForeignKeys } from "./foreign-keys.ts";
import { draftTableRuleset, type ProfiledTable } from "./table-ruleset.ts";

export interface SchemaJob {
  engine: Engine;
  library: Library;
  client: CatalogClient;
  connection: string;
  connections: Connections;
  /** Every listed table, each of which can be the parent of a foreign key. */
  tables: CatalogTable[];
  /** The tables to draft. */
  selectedTables: CatalogTable[];
  owner: string | undefined;
  signal: AbortSignal;
  onProgress(table: CatalogTable, completedCount: number): void;
}

export interface TableDraft extends ProfiledTable {
  text: string;
  /** The ruleset's `key`, which is empty if the table has none. */
  key: string[];
  notes: string[];
}

/** The connection's name is a prefix, so that a draft does not replace an unrelated ruleset with the table's name. */
export function createRulesetIds(connection: string, tables: CatalogTable[], defaultSchema: string | undefined) {
  const listNames = ({ schema, name }: TableName) => (schema === defaultSchema ? [name] : [schema, name]);
  const getBaseId = (table: TableName) => createUniqueId([connection, ...listNames(table)], new Map());
  const tablesByBaseId = Map.groupBy(tables, getBaseId);
  return new Map(
    tables.map((table) => {
      const [baseId, names] = [getBaseId(table), listNames(table)];
      const isExact = baseId === [connection, ...names].join("-");
      const isAmbiguous = tablesByBaseId.get(baseId)?.length !== 1 || /[^ -~]/.test(names.join(""));
      // A hash, unlike a counter, does not change when a table is added.
      const needsHash = isAmbiguous && (!isExact || names.join("").includes("-"));
      return [table, needsHash ? `${baseId}-${hash("sha256", formatTableName(table)).slice(0, 6)}` : baseId];
    }),
  );
}

/** Both sides of a foreign key hold the same values, so each is sensitive if the other is. Returns folded names. */
function findUnmarkedSensitiveColumns(profiledTables: ProfiledTable[]): Map<ProfiledTable, string[]> {
  const getColumnId = (table: TableName, column: string) => JSON.stringify([formatTableName(table), column]);
  const sensitiveIds = new Set(
    profiledTables.flatMap(({ table, profile }) =>
      profile.columns.filter(({ sensitive }) => sensitive).map(({ name }) => getColumnId(table, name)),
    ),
  );
  const pairs = profiledTables.flatMap(({ table, foreignKeys }) =>
    foreignKeys.flatMap(({ columns, parent, parentColumns }) =>
      parentColumns.map((parentColumn, index) => {
        const parentId = getColumnId(parent, parentColumn);
        // The parent may not be among the profiled tables.
        if (hasSensitiveName(parentColumn)) sensitiveIds.add(parentId);
        return [getColumnId(table, columns[index] as string), parentId];
      }),
    ),
  );
  for (const id of sensitiveIds)
    for (const linkedId of pairs.filter((pair) => pair.includes(id)).flat()) sensitiveIds.add(linkedId);
  const listUnmarked = ({ table, profile }: ProfiledTable): string[] =>
    profile.columns
      .filter(({ name, sensitive }) => !sensitive && sensitiveIds.has(getColumnId(table, name)))
      .map(({ name }) => foldName(name));
  return new Map(profiledTables.map((profiled) => [profiled, listUnmarked(profiled)]));
}

/** Each selected table is in exactly one of `drafts` and `failures`. */
export async function draftSchema(
  job: SchemaJob,
): Promise<{ drafts: TableDraft[]; failures: Map<CatalogTable, unknown> }> {
  const { engine, library, client, connection, signal } = job;
  const failures = new Map<CatalogTable, unknown>();
  const profileTable = (table: CatalogTable, names: string[] = []) => {
    const input = resolveReference({ connection, table: formatTableName(table) }, job.connections);
    return profileInput(engine, library, input, { signal, marks: [{ names, range: null, layout: {} }] });
  };
  const recordFailure = (table: CatalogTable, error: unknown): void => {
    signal.throwIfAborted();
    failures.set(table, error);
  };

  const profiledTables: Omit<TableDraft, "text" | "key">[] = [];
  for (const [index, table] of job.selectedTables.entries()) {
    job.onProgress(table, index);
    try {
      const profile = await profileTable(table);
      profiledTables.push({ table, profile, ...(await findForeignKeys(client, table, job.tables)) });
    } catch (error) {
      recordFailure(table, error);
    }
  }

  const drafts: TableDraft[] = [];
  const unmarkedColumns = findUnmarkedSensitiveColumns(profiledTables);
  for (const profiled of profiledTables) {
    try {
      // The first draft has the values of these columns in its checks and comments.
      const names = unmarkedColumns.get(profiled) ?? [];
      if (names.length > 0) profiled.profile = await profileTable(profiled.table, names);
      const { text, key } = draftTableRuleset(profiled, connection, job.owner);
      await compileRuleset(text, library, "draft", { isNew: true });
      drafts.push({ ...profiled, text, key });
    } catch (error) {
      recordFailure(profiled.table, error);
    }
  }
  return { drafts, failures };
}
