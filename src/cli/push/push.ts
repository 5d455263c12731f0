// `assay push`: publishes the contents of a directory to the server, in one transaction. It deletes nothing.

import { stringify } from "yaml";
import type { Client } from "../../client/index.ts";
import { AssayError } from "../../lib/errors.ts";
import { formatCount, formatNumber } from "../../lib/format.ts";
import { diffTexts } from "../../lib/text-diff.ts";
import { withEngine } from "../engine.ts";
import { prefixErrorWithPath } from "../files.ts";
import { FileLibrary } from "../library.ts";
import type { Entry, EntryKind } from "../rules-directory.ts";
import { type ServerFlags, withServer } from "../server.ts";
import { applyStyle, escapeForTerminal, print } from "../text.ts";
import { listLibraryEntries, type ValidatedEntry, validateEntry } from "../validate-entry.ts";
import { fetchRemoteContent, listRemoteDocuments, publishEntries } from "./remote.ts";

const KINDS_IN_ORDER: EntryKind[] = ["owner", "lookup", "template", "ruleset", "schedule"];
const MAX_DIFF_LINES = 200;

/** Sorts `files` so that each follows its dependencies. */
function sortByDependency(files: ValidatedEntry[]): ValidatedEntry[] {
  const ordered = new Set<ValidatedEntry>();
  const seen = new Set<ValidatedEntry>();
  const add = (file: ValidatedEntry) => {
    if (seen.has(file)) return;
    seen.add(file);
    for (const other of files) if (other.kind === file.kind && file.dependencies.includes(other.id)) add(other);
    ordered.add(file);
  };
  for (const kind of KINDS_IN_ORDER) for (const file of files) if (file.kind === kind) add(file);
  return [...ordered];
}

async function validateEntries(client: Client, entries: Entry[]): Promise<ValidatedEntry[]> {
  const remoteDocuments = await listRemoteDocuments(client);
  const library = new FileLibrary(
    () => entries,
    () => remoteDocuments,
  );
  const files: ValidatedEntry[] = [];
  await withEngine(async ({ engine, signal }) => {
    for (const entry of entries) {
      signal.throwIfAborted();
      files.push(await validateEntry(entry, library, engine));
    }
  });
  const errorCount = files.reduce((sum, file) => sum + file.errorCount, 0);
  if (errorCount === 0) return sortByDependency(files);
  process.stderr.write(files.map(({ report }) => report).join(""));
  throw new AssayError(
    "invalid_ruleset",
    `The directory has ${formatCount(errorCount, "error")}, so nothing was pushed.`,
  );
}

/** Normalizes line endings, key order and an owner's server-side defaults, for comparison. */
function normalizeContent({ kind, id }: Entry, content: ValidatedEntry["content"]): string {
  if (typeof content === "string") return content.replaceAll("\r\n", "\n");
  return stringify(kind === "owner" ? { name: id, parent: null, ...content } : content, { sortMapEntries: true });
}

function renderDiff({ kind, id, path }: Entry, before: string, after: string): string {
  let lines: string[];
  try {
    lines = diffTexts(before, after, [`${kind} ${id}`, path])
      .patch.split("\n")
      .slice(2, -1);
  } catch (error) {
    if (!(error instanceof AssayError)) throw error;
    lines = ["Too many lines differ to show them."];
  }
  const rest = lines.length > MAX_DIFF_LINES ? [`and ${formatCount(lines.length - MAX_DIFF_LINES, "more line")}`] : [];
  const getLineStyle = (line: string) => (line.startsWith("+") ? "green" : line.startsWith("-") ? "red" : "dim");
  const displayedLines = [...lines.slice(0, MAX_DIFF_LINES), ...rest].map(
    (line) => `  ${applyStyle(getLineStyle(line), escapeForTerminal(line))}\n`,
  );
  return `${displayedLines.join("")}\n`;
}

async function compareWithRemote(client: Client, file: ValidatedEntry) {
  const remoteContent = await fetchRemoteContent(client, file).catch(prefixErrorWithPath(file.path));
  const [before, after] = [
    remoteContent === undefined ? "" : normalizeContent(file, remoteContent),
    normalizeContent(file, file.content),
  ];
  return {
    file,
    before,
    after,
    state: remoteContent === undefined ? "new" : before === after ? "unchanged" : "changed",
  };
}

export async function runPushCommand(directory: string, flags: ServerFlags & { dryRun?: true }): Promise<void> {
  const entries = await listLibraryEntries(directory);
  await withServer(flags, async (client) => {
    const plan: Awaited<ReturnType<typeof compareWithRemote>>[] = [];
    for (const file of await validateEntries(client, entries)) plan.push(await compareWithRemote(client, file));
    const changes = plan.filter(({ state }) => state !== "unchanged");
    const files = flags.dryRun ? [] : changes.map(({ file }) => file);
    const warnings = files.length > 0 ? await publishEntries(client, files) : [];
    for (const [index, { file, before, after, state }] of changes.entries()) {
      await print(`${applyStyle("bold", state.padEnd(7))} ${file.kind} ${escapeForTerminal(file.id)}\n`);
      for (const warning of warnings[index] ?? [])
        await print(`  ${applyStyle("yellow", escapeForTerminal(warning))}\n`);
      if (flags.dryRun) await print(renderDiff(file, before, after));
    }
    const counts = ["new", "changed", "unchanged"].map(
      (countedState) => `${formatNumber(plan.filter(({ state }) => state === countedState).length)} ${countedState}`,
    );
    await print(`${counts.join(", ")}.${flags.dryRun ? " This was a dry run, so nothing was pushed." : ""}\n`);
  });
}
