// The layout of a rules directory. A file's name is its id.
import type { Dirent } from "node:fs";
import { readdir } from "node:fs/promises";
import { basename, dirname, extname, join, resolve } from "node:path";
import { createUsageError } from "./errors.ts";

export type EntryKind = "owner" | "lookup" | "template" | "ruleset" | "schedule";

export interface Entry {
  kind: EntryKind;
  id: string;
  path: string;
}

const YAML = /\.ya?ml$/i;
const RULESET = /^ruleset\.(ya?ml|json)$/i;

const subdirectories = new Map<string, { kind: EntryKind; names: RegExp }>([
  ["owners", { kind: "owner", names: YAML }],
  ["lookups", { kind: "lookup", names: /\.(csv|json)$/i }],
  ["formats", { kind: "template", names: YAML }],
  ["schedules", { kind: "schedule", names: YAML }],
]);

export const getFileStem = (path: string): string => basename(path, extname(path));

/** A ruleset is `ID.yaml` or `ID/ruleset.yaml` in its library. */
export function locateRuleset(path: string): { id: string; library: string } {
  if (!RULESET.test(basename(path))) return { id: getFileStem(path), library: dirname(path) };
  return { id: basename(resolve(path, "..")), library: join(path, "../..") };
}

async function listVisibleChildren(directory: string): Promise<Dirent[]> {
  const children = await readdir(directory, { withFileTypes: true });
  return children.filter(({ name }) => !name.startsWith(".")).sort((a, b) => (a.name < b.name ? -1 : 1));
}

/** `ignoredPaths` are files that resemble entries, but have the wrong directory or extension. */
export async function scanRulesDirectory(directory: string): Promise<{ entries: Entry[]; ignoredPaths: string[] }> {
  const entries: Entry[] = [];
  const ignoredPaths: string[] = [];
  for (const child of await listVisibleChildren(directory)) {
    const { name } = child;
    if (YAML.test(name))
      entries.push({ kind: "ruleset", id: locateRuleset(join(directory, name)).id, path: join(directory, name) });
    if (child.isFile()) continue;
    const subdirectory = subdirectories.get(name);
    // A symbolic link to a file, or an unreadable directory, contains no rules.
    for (const { name: file } of await listVisibleChildren(join(directory, name)).catch(() => [])) {
      const path = join(directory, name, file);
      if (RULESET.test(file)) entries.push({ kind: "ruleset", id: name, path });
      else if (subdirectory?.names.test(file)) entries.push({ kind: subdirectory.kind, id: getFileStem(file), path });
      else if (YAML.test(file) || (subdirectory && !/\.md$/i.test(file))) ignoredPaths.push(path);
    }
  }
  return { entries, ignoredPaths };
}

export function rejectDuplicateEntries(entries: Entry[]): void {
  const paths = new Map<string, string>();
  for (const { kind, id, path } of entries) {
    const existingPath = paths.get(`${kind} ${id}`);
    if (existingPath) throw createUsageError(`${existingPath} and ${path} are both the ${kind} ${id}. Keep one.`);
    paths.set(`${kind} ${id}`, path);
  }
}
