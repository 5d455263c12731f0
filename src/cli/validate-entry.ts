// Validates one file of a rules directory as the server would on publication.
import type { Engine } from "../engine/job.ts";
import { inspectLookup, wrapScalarList } from "../formats/lookup-text.ts";
import { AssayError } from "../lib/errors.ts";
import type { RulesetDiagnostic } from "../model/outline.ts";
import { checkNamedFormat, compileRuleset } from "../rules/compile.ts";
import { runRulesetTests } from "../services/library/ruleset-tests.ts";
import { createUsageError } from "./errors.ts";
import { readText } from "./files.ts";
import type { FileLibrary } from "./library.ts";
import { type Entry, rejectDuplicateEntries, scanRulesDirectory } from "./rules-directory.ts";
import { formatDiagnostics, getDiagnostics } from "./ruleset.ts";
import { escapeForTerminal, formatHeadline } from "./text.ts";

interface ParsedEntry {
  /** What the server would store: text, or the settings of an owner or a schedule. */
  content: string | Record<string, unknown>;
  /** The ids of entries of the same kind that must be published first. */
  dependencies: string[];
  testCount: number;
}

export type ValidatedEntry = Entry & ParsedEntry & { errorCount: number; report: string };

/** Warns about each ignored file, so that no rule is omitted silently. */
export async function listLibraryEntries(directory: string): Promise<Entry[]> {
  const { entries, ignoredPaths } = await scanRulesDirectory(directory);
  for (const path of ignoredPaths)
    console.error(`${escapeForTerminal(path)}: passed over, as its place or its ending is not that of any rules.`);
  if (entries.length === 0)
    throw createUsageError(`${directory} holds no rules. A ruleset is ID.yaml or ID/ruleset.yaml.`);
  rejectDuplicateEntries(entries);
  return entries;
}

async function parseEntry(
  { kind, id }: Entry,
  text: string,
  library: FileLibrary,
  engine: Engine | undefined,
): Promise<Partial<ParsedEntry> & { diagnostics?: RulesetDiagnostic[] }> {
  if (kind === "owner" || kind === "schedule") return (await import("./settings.ts")).readSettings(kind, text);
  if (kind === "template") return { dependencies: (await checkNamedFormat(text, library)).templates };
  if (kind === "lookup") return inspectLookup(wrapScalarList(text)).then(() => ({ content: wrapScalarList(text) }));
  const plan = await compileRuleset(text, library, id, { isNew: true });
  const { uses, tests } = plan.outline;
  if (!engine) return { dependencies: uses.rulesets };
  const diagnostics = await runRulesetTests(plan, {
    engine,
    lookups: library.lookupInputs(uses.lookups),
    now: new Date(),
  });
  return { dependencies: uses.rulesets, testCount: tests.length, diagnostics };
}

/** If `engine` is given, a ruleset's tests also run. */
export async function validateEntry(entry: Entry, library: FileLibrary, engine?: Engine): Promise<ValidatedEntry> {
  const text = await readText(entry.path);
  const defaults = { ...entry, content: text, dependencies: [], testCount: 0 };
  const summarizeDiagnostics = (diagnostics: RulesetDiagnostic[]) => ({
    errorCount: diagnostics.length,
    report: formatDiagnostics(entry.path, text, diagnostics),
  });
  try {
    const { diagnostics = [], ...parsed } = await parseEntry(entry, text, library, engine);
    return { ...defaults, ...parsed, ...summarizeDiagnostics(diagnostics) };
  } catch (error) {
    const isLookupError = error instanceof AssayError && error.code === "unreadable_input";
    if (isLookupError)
      return { ...defaults, errorCount: 1, report: `${formatHeadline(entry.path, "error", error.message)}\n\n` };
    return { ...defaults, ...summarizeDiagnostics(getDiagnostics(error)) };
  }
}
