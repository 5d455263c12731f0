// `assay profile --out`: writes a ruleset and a schedule for each table of a connection.
import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { stringify } from "yaml";
import { type CatalogTable, formatTableName, listCatalogTables, openCatalog } from "../connectors/catalog.ts";
import { AssayError } from "../lib/errors.ts";
import { formatCount, formatNumber } from "../lib/format.ts";
import { didYouMean } from "../lib/nearest-match.ts";
import { slug } from "../model/request-schemas.ts";
import { createRulesetIds, draftSchema, type TableDraft } from "../profile/schema/draft-schema.ts";
import { checkTiming } from "../schedules/timing.ts";
import { type EngineSession, withEngine } from "./engine.ts";
import { createUsageError, describeError } from "./errors.ts";
import { assertOutputsWritable, saveContent } from "./files.ts";
import { type LibraryFlags, openLibrary } from "./library.ts";
import { withProgress } from "./progress.ts";
import { escapeForTerminal, formatHeadline, formatTable, print } from "./text.ts";

export interface SchemaFlags extends LibraryFlags {
  connection: string;
  out: string;
  schema?: string;
  tables?: string[];
  owner?: string;
  cron?: string;
  timezone?: string;
  force?: true;
  progress?: true;
}

const DEFAULT_CRON = "0 6 * * *";

function selectTables(tables: CatalogTable[], requestedNames: string[] | undefined): CatalogTable[] {
  if (!requestedNames) return tables;
  const listNames = (table: CatalogTable) => [table.name, `${table.schema}.${table.name}`, formatTableName(table)];
  const knownNames = tables.flatMap(listNames);
  const unknownName = requestedNames.find((name) => !knownNames.includes(name));
  if (unknownName !== undefined)
    throw createUsageError(
      `--tables names "${unknownName}", which is not a table.${didYouMean(unknownName, knownNames)}`,
    );
  return tables.filter((table) => listNames(table).some((name) => requestedNames.includes(name)));
}

function buildSummaryRow({ table, profile, foreignKeys, key }: TableDraft): string[] {
  const inferredCount = foreignKeys.filter(({ sample }) => sample).length;
  const sensitiveNames = profile.columns.filter(({ sensitive }) => sensitive).map(({ name }) => name);
  return [
    formatTableName(table),
    formatNumber(profile.rowCount),
    key.join(" + ") || "(none)",
    ...[foreignKeys.length - inferredCount, inferredCount].map(formatNumber),
    sensitiveNames.join(", "),
  ];
}

async function writeSchemaDrafts({ engine, connections, signal }: EngineSession, flags: SchemaFlags): Promise<void> {
  const { connection, out: outputDirectory, schema, owner, cron = DEFAULT_CRON, timezone = "UTC" } = flags;
  checkTiming({ cron, timezone }, new Date());
  if (owner !== undefined && !slug.safeParse(owner).success) throw createUsageError("--owner must be an owner's id.");
  const client = await openCatalog(connection, connections, signal);
  const tables = await listCatalogTables(client, schema);
  if (tables.length === 0) {
    const scope = schema === undefined ? "" : ` in the schema "${schema}"`;
    throw createUsageError(`The user of the connection "${connection}" sees no table${scope}.`);
  }
  const selectedTables = selectTables(tables, flags.tables);
  const ids = createRulesetIds(connection, tables, client.defaultSchema);
  const listPaths = (table: CatalogTable) =>
    ["", "schedules"].map((directory) => join(outputDirectory, directory, `${ids.get(table)}.yaml`)) as [
      string,
      string,
    ];
  const assertNoExistingFiles = (): void => {
    const paths = flags.force ? [] : selectedTables.flatMap(listPaths).filter(existsSync);
    if (paths.length === 0) return;
    process.stderr.write(paths.map((path) => `${escapeForTerminal(path)} exists.\n`).join(""));
    const remedy = "Add --force to replace, or choose other tables with --tables.";
    throw createUsageError(
      `This would replace ${formatCount(paths.length, "file")}, so nothing was written. ${remedy}`,
    );
  };
  assertNoExistingFiles();
  await mkdir(join(outputDirectory, "schedules"), { recursive: true });
  await assertOutputsWritable(selectedTables.flatMap(listPaths), []);

  const library = openLibrary(undefined, flags);
  const { drafts, failures } = await withProgress(flags.progress, (report) =>
    draftSchema({
      ...{ engine, library, client, connection, connections, tables, selectedTables, owner, signal },
      onProgress: (table, completed) =>
        report({
          phase: escapeForTerminal(formatTableName(table)),
          steps: { completed, total: selectedTables.length },
        }),
    }),
  );
  // Profiling can take minutes, in which a file may have been created.
  assertNoExistingFiles();
  for (const { table, text } of drafts) {
    const [rulesetPath, schedulePath] = listPaths(table);
    await saveContent(rulesetPath, [text]);
    await saveContent(schedulePath, [stringify({ ruleset: ids.get(table), cron, timezone })]);
  }

  if (drafts.length > 0) {
    const header = ["table", "rows", "key", "declared FKs", "inferred FKs", "sensitive"];
    const directory = escapeForTerminal(outputDirectory);
    await print(`${formatTable([header, ...drafts.map(buildSummaryRow)], [1, 3, 4])}\n\n`);
    await print(`Wrote ${formatCount(drafts.length, "ruleset")} with schedules. To publish: assay push ${directory}\n`);
  }
  for (const { table, notes } of drafts)
    for (const note of notes) console.error(formatHeadline(formatTableName(table), "warning", note));
  for (const [table, error] of failures)
    console.error(formatHeadline(formatTableName(table), "error", describeError(error)));
  if (failures.size === 0) return;
  const names = [...failures.keys()].map(formatTableName).join(", ");
  throw new AssayError(
    "source_refused",
    `No ruleset was written for ${names}. Fix the cause, and retry with --tables.`,
  );
}

export const runSchemaProfile = (flags: SchemaFlags): Promise<void> =>
  withEngine((session) => writeSchemaDrafts(session, flags));
