import { AssayError } from "../../lib/errors.ts";
import { listExpressions } from "../../rules/expressions/expression.ts";
import { selectLibraryRevision } from "../../store/documents.ts";
import type { UsedVersions } from "../../store/schema/runs.ts";
import type { Context } from "../context.ts";
import { getCached, getOrLoad } from "../query-cache.ts";
import { loadVersionContent, requireVersion } from "./read.ts";
import type { Ruleset } from "./types.ts";
import { type Candidate, type LibraryView, viewLibrary } from "./view.ts";

async function compileText(context: Context, id: string, text: string, library: LibraryView) {
  const plan = await context.engine.runTask({ name: "compileRuleset", input: { text, id } }, library);
  const looksBack = listExpressions(plan.rules).some(({ kind }) => kind === "previous");
  return { id, plan, uses: library.used, looksBack };
}

async function compileStored(context: Context, id: string, version?: number, pinned?: UsedVersions): Promise<Ruleset> {
  const stored = await requireVersion(context, { kind: "ruleset", id }, version);
  if (version === undefined && stored.activeVersion === null) {
    throw new AssayError("conflict", `The ruleset "${id}" has only drafts. Activate one, or name its version.`);
  }
  const library = viewLibrary(context, pinned && { pinned });
  const text = (await loadVersionContent(context, stored)).toString();
  return {
    ...(await compileText(context, id, text, library)),
    version: stored.version,
    isActive: stored.version === stored.activeVersion,
    isDraft: stored.version !== stored.activeVersion && stored.activations.length === 0,
  };
}

/** Compiles the ruleset as it will be once `candidates` are active. Its version has no number yet, and is 0. */
export async function previewRuleset(context: Context, id: string, candidates: Candidate[]): Promise<Ruleset> {
  const library = viewLibrary(context, { candidates });
  const text = await library.rulesetText(id);
  // This throws the error for a ruleset that is unknown or has only drafts.
  if (text === undefined) return loadRuleset(context, id);
  return { ...(await compileText(context, id, text, library)), version: 0, isActive: true, isDraft: false };
}

export const getLibraryRevision = (context: Context): Promise<number> =>
  getCached(context, "library revision", () => selectLibraryRevision(context.store));

/** Loads the active version against the active library, or with `version` and `uses` exactly what a run used. */
export async function loadRuleset(
  context: Context,
  id: string,
  version?: number,
  uses?: UsedVersions,
): Promise<Ruleset> {
  const name = JSON.stringify([await getLibraryRevision(context), id, version, uses]);
  return getOrLoad(context.caches.rulesets, name, () => compileStored(context, id, version, uses));
}

export type { Ruleset };
