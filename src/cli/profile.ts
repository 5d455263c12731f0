import type { Profile } from "../engine/profile-job.ts";
import { formatCount, formatNumber } from "../lib/format.ts";
import { profileInput } from "../profile/profile.ts";
import { resolveSent } from "../services/runs/inputs.ts";
import type { SourceFlags } from "./commands/options.ts";
import { resolveDataArgument } from "./data-argument.ts";
import { withEngine } from "./engine.ts";
import { createUsageError } from "./errors.ts";
import { type LibraryFlags, openLibrary } from "./library.ts";
import { runSchemaProfile, type SchemaFlags } from "./profile-schema.ts";
import { withProgress } from "./progress.ts";
import { requireRuleset } from "./ruleset.ts";
import { applyStyle, escapeForTerminal, formatTable, print } from "./text.ts";

interface Flags extends SourceFlags, LibraryFlags, Partial<Omit<SchemaFlags, "connection">> {
  delimiter?: string;
  sheet?: string;
  header: boolean;
  ruleset?: string;
  draft?: true;
  json?: true;
}

const MAX_VALUES_CHARACTERS = 60;
const MAX_LISTED = 10;
const SCHEMA_FLAGS = ["schema", "tables", "owner", "cron", "timezone", "force"] as const;

function formatColumnValues({ sensitive, range, common }: Profile["columns"][number]): string {
  if (sensitive) return "(sensitive)";
  const text = range ? `${range.min} to ${range.max}` : common.map(({ value }) => value).join(", ");
  return text.length > MAX_VALUES_CHARACTERS ? `${text.slice(0, MAX_VALUES_CHARACTERS)}…` : text;
}

function renderSection(title: string, lines: string[]): string[] {
  const rest = lines.length > MAX_LISTED ? [`and ${formatNumber(lines.length - MAX_LISTED)} more, in --json`] : [];
  const displayedLines = [...lines.slice(0, MAX_LISTED), ...rest].map((line) => `  ${escapeForTerminal(line)}`);
  return lines.length > 0 ? [[applyStyle("bold", title), ...displayedLines].join("\n")] : [];
}

function renderProfile({
  rowCount,
  unreadableRows,
  columns,
  keys,
  nearKeys,
  dependencies,
  limits,
  notes,
}: Profile): string {
  const rows = columns.map((column) => {
    const { name, type, format, namedFormat, missing, misfits, distinct } = column;
    const kind = [type, format ?? namedFormat].filter(Boolean).join(" ");
    return [name, kind, ...[missing, misfits, distinct].map(formatNumber), formatColumnValues(column)];
  });
  const unreadable = unreadableRows > 0 ? `, of which ${formatNumber(unreadableRows)} cannot be read` : "";
  const formatExceptions = (count: number) => (count > 0 ? `, but for ${formatCount(count, "row")}` : "");
  return [
    `${formatCount(columns.length, "column")} and ${formatCount(rowCount, "row")}${unreadable}`,
    formatTable([["column", "type", "missing", "misfits", "distinct", "values"], ...rows], [2, 3, 4]),
    ...renderSection("Keys", [
      ...keys.map((key) => key.join(" + ")),
      ...nearKeys.map((key) => key.columns.join(" + ") + formatExceptions(key.surplusRows)),
    ]),
    ...renderSection(
      "Dependencies",
      dependencies.map(({ from, to, exceptions }) => `${from} determines ${to}${formatExceptions(exceptions)}`),
    ),
    ...renderSection("Notes", [...limits.map(({ message }) => message), ...notes]),
    `${applyStyle("dim", "To start a ruleset from this, add: --draft > ruleset.yaml")}\n`,
  ].join("\n\n");
}

export async function runProfileCommand(file: string | undefined, flags: Flags): Promise<void> {
  const { connection, out } = flags;
  if (out !== undefined) {
    if (connection === undefined || file !== undefined)
      throw createUsageError("--out drafts the tables of a database, so it takes --connection and no file.");
    return runSchemaProfile({ ...flags, connection, out });
  }
  const schemaFlag = SCHEMA_FLAGS.find((name) => flags[name] !== undefined);
  if (schemaFlag) throw createUsageError(`--${schemaFlag} requires --out.`);
  if (connection !== undefined && (flags.fromTable ?? flags.fromQuery ?? flags.fromPath) === undefined)
    throw createUsageError("Add --from-table, --from-query or --from-path, or --out DIRECTORY to draft every table.");
  if (flags.draft && flags.json) throw createUsageError("Give --draft or --json, not both. The JSON holds the draft.");
  const ruleset = flags.ruleset === undefined ? undefined : await requireRuleset(flags.ruleset, flags);
  const result = await withEngine(async (session) => {
    const data = await resolveDataArgument(file, flags, session);
    if (!data) throw createUsageError("Name a file to profile, - for standard input, or a --connection.");
    const { delimiter, sheet } = flags;
    const options = {
      delimiter,
      sheet,
      header: flags.header ? undefined : false,
      plan: ruleset?.plan,
      signal: session.signal,
    };
    const library = ruleset?.library ?? openLibrary(undefined, flags);
    return withProgress(flags.progress, (onProgress) => {
      onProgress({ phase: "profiling" });
      return profileInput(session.engine, library, resolveSent(data, session.connections), options);
    });
  });
  await print(flags.json ? `${JSON.stringify(result, null, 2)}\n` : flags.draft ? result.draft : renderProfile(result));
}
