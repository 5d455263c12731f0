// `assay lint` and `assay test`: report the errors that publishing would, without a server.

import { join } from "node:path";
import { formatCount } from "../lib/format.ts";
import { withEngine } from "./engine.ts";
import { exitCodes } from "./errors.ts";
import { isDirectory } from "./files.ts";
import { type LibraryFlags, openLibrary } from "./library.ts";
import { type Entry, locateRuleset } from "./rules-directory.ts";
import { applyStyle, print } from "./text.ts";
import { listLibraryEntries, type ValidatedEntry, validateEntry } from "./validate-entry.ts";

async function listEntries(path: string): Promise<{ directory: string; entries: Entry[] }> {
  if (!(await isDirectory(path))) {
    const { id, library } = locateRuleset(path);
    return { directory: library, entries: [{ kind: "ruleset", id, path }] };
  }
  const entries = await listLibraryEntries(path);
  // If `path` is the directory of a single ruleset, its library is the parent directory.
  const parentLibrary = entries
    .map((entry) => locateRuleset(entry.path).library)
    .find((library) => library === join(path, ".."));
  return { directory: (entries.length === 1 && parentLibrary) || path, entries };
}

function validatePaths(paths: string[], flags: LibraryFlags, shouldRunTests: boolean): Promise<void> {
  return withEngine(async ({ engine, signal }) => {
    const results: ValidatedEntry[] = [];
    for (const path of paths) {
      const { directory, entries } = await listEntries(path);
      const library = openLibrary(directory, flags);
      for (const entry of entries) {
        signal.throwIfAborted();
        const result = await validateEntry(entry, library, shouldRunTests ? engine : undefined);
        results.push(result);
        await print(result.report);
      }
    }
    const sum = (name: "errorCount" | "testCount") => results.reduce((total, result) => total + result[name], 0);
    const verdict = sum("errorCount") > 0 ? "fail" : "pass";
    const label = applyStyle(["bold", verdict === "fail" ? "red" : "green"], verdict.toUpperCase());
    const tests = shouldRunTests ? `, with ${formatCount(sum("testCount"), "test")} run` : "";
    await print(
      `${label} ${formatCount(sum("errorCount"), "error")} in ${formatCount(results.length, "file")}${tests}.\n`,
    );
    process.exitCode = exitCodes[verdict];
  });
}

export const lint = (paths: string[], flags: LibraryFlags): Promise<void> => validatePaths(paths, flags, false);
export const test = (paths: string[], flags: LibraryFlags): Promise<void> => validatePaths(paths, flags, true);
