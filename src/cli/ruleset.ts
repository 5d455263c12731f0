// Loads a ruleset file, and formats its diagnostics in the style of a compiler.

import { AssayError } from "../lib/errors.ts";
import { formatCount } from "../lib/format.ts";
import type { RulesetDiagnostic } from "../model/outline.ts";
import { compileRuleset } from "../rules/compile.ts";
import type { Plan } from "../rules/plan.ts";
import { readText } from "./files.ts";
import { type FileLibrary, type LibraryFlags, openLibrary } from "./library.ts";
import { locateRuleset } from "./rules-directory.ts";
import { applyStyle, escapeForTerminal, formatHeadline, getDisplayWidth } from "./text.ts";

const CONTEXT_CHARACTERS = 100;

/** Returns the diagnostics of an `invalid_ruleset` error, and rethrows any other error. */
export function getDiagnostics(error: unknown): RulesetDiagnostic[] {
  if (error instanceof AssayError && error.code === "invalid_ruleset")
    return error.details.faults as RulesetDiagnostic[];
  throw error;
}

export function formatDiagnostics(path: string, text: string, diagnostics: RulesetDiagnostic[]): string {
  const lines = text.split(/\r?\n/);
  const snippets = diagnostics.map(({ message, line, column }) => {
    const start = Math.max(0, column - CONTEXT_CHARACTERS);
    const source = escapeForTerminal(lines[line - 1] ?? "").slice(start, column + CONTEXT_CHARACTERS);
    const formatMargin = (label: string) => applyStyle("dim", `${label.padStart(String(line).length + 3)} │`);
    const hint = message.startsWith("Unknown lookup")
      ? " Put it in lookups/ beside the ruleset, or name it with --lookup."
      : "";
    return [
      formatHeadline(`${path}:${line}:${column}`, "error", message + hint),
      `${formatMargin(String(line))} ${source}`,
      `${formatMargin("")} ${" ".repeat(getDisplayWidth(source.slice(0, column - 1 - start)))}${applyStyle(["bold", "red"], "^")}\n\n`,
    ].join("\n");
  });
  return snippets.join("");
}

/** Compiles the ruleset at `path`. If it is invalid, prints its diagnostics and throws. */
export async function requireRuleset(
  path: string,
  flags: LibraryFlags,
): Promise<{ id: string; plan: Plan; library: FileLibrary }> {
  const text = await readText(path);
  const { id, library: directory } = locateRuleset(path);
  const library = openLibrary(directory, flags);
  try {
    return { id, library, plan: await compileRuleset(text, library, id, { isNew: true }) };
  } catch (error) {
    const diagnostics = getDiagnostics(error);
    process.stderr.write(formatDiagnostics(path, text, diagnostics));
    throw new AssayError(
      "invalid_ruleset",
      `${path} has ${formatCount(diagnostics.length, "error")}, so nothing was checked.`,
    );
  }
}
