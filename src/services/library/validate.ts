// Validates a version before it is stored, and the library before the version is activated.
import { AssayError } from "../../lib/errors.ts";
import type { Library } from "../../model/outline.ts";
import { type DocumentName, findVersion, selectActiveVersions, type Version } from "../../store/documents.ts";
import type { DocumentFacts, DocumentKind } from "../../store/schema/documents.ts";
import { authorize, canAccessRuleset, type Principal } from "../access.ts";
import type { Context } from "../context.ts";
import { authorizePlan } from "../source-access.ts";
import { loadLookupInputs, toLookupInput } from "./lookups.ts";
import { loadVersionContent } from "./read.ts";
import { runRulesetTests } from "./ruleset-tests.ts";
import { type Candidate, type LibraryView, viewLibrary } from "./view.ts";

export const isSameDocument = (a: DocumentName) => (b: DocumentName) => a.kind === b.kind && a.id === b.id;
const toDocumentNames = (kind: DocumentKind, ids: string[]) => ids.map((id) => ({ kind, id }));

/** Including a ruleset reveals its rules, so a limited author may keep an existing include but add only its own. */
async function guardIncludes(context: Context, author: Principal, id: string, library: Library): Promise<Library> {
  if (!author.rulesets) return library;
  const included = (await findVersion(context.store, { kind: "ruleset", id }))?.facts.uses ?? [];
  return {
    ...library,
    rulesetText(other) {
      if (!included.some((used) => used.kind === "ruleset" && used.id === other)) authorize(author, "read", other);
      return library.rulesetText(other);
    },
  };
}

export interface ValidatedVersion {
  /** The text to store. */
  text: string;
  facts: DocumentFacts;
  /** The view of the library that the version was checked against. */
  library: LibraryView;
}

interface ValidationOptions {
  /** The versions that become active in the same transaction. */
  candidates?: Candidate[];
  signal?: AbortSignal | undefined;
}

async function validateRuleset(
  context: Context,
  author: Principal,
  id: string,
  text: string,
  { candidates = [], signal }: ValidationOptions,
): Promise<ValidatedVersion> {
  const { engine, clock } = context;
  const library = viewLibrary(context, { candidates });
  const guardedLibrary = await guardIncludes(context, author, id, library);
  const plan = await engine.runTask(
    { name: "compileRuleset", input: { text, id, isNew: true } },
    guardedLibrary,
    signal,
  );
  await authorizePlan(context, author, plan);
  const lookups = plan.outline.tests.length > 0 ? await loadLookupInputs(context, library.used.lookups) : {};
  for (const { kind, id: lookupId, text: rows, facts } of candidates) {
    if (kind === "lookup" && plan.outline.uses.lookups.includes(lookupId))
      lookups[lookupId] = toLookupInput(Buffer.from(rows), facts);
  }
  const faults = await runRulesetTests(plan, { engine, lookups, now: clock.now(), signal });
  if (faults[0]) throw new AssayError("invalid_ruleset", faults[0].message, { faults });
  const { title, uses } = plan.outline;
  const kinds = ["ruleset", "lookup", "template"] as const;
  return { text, library, facts: { title, uses: kinds.flatMap((kind) => toDocumentNames(kind, uses[`${kind}s`])) } };
}

/** Compiles a version and runs its tests. It can be slow, so call it outside `changeLibrary`. */
export async function validateVersion(
  context: Context,
  author: Principal,
  { kind, id }: DocumentName,
  text: string,
  options: ValidationOptions,
): Promise<ValidatedVersion> {
  if (kind === "ruleset") return validateRuleset(context, author, id, text, options);
  const { candidates = [], signal } = options;
  const library = viewLibrary(context, { candidates: [{ kind, id, text, facts: {} }, ...candidates] });
  if (kind === "lookup") {
    const { facts, recordsText } = await context.engine.runTask(
      { name: "readLookup", input: { text } },
      library,
      signal,
    );
    return { text: recordsText ?? text, library, facts };
  }
  const { templates } = await context.engine.runTask({ name: "checkTemplate", input: { text } }, library, signal);
  return { text, library, facts: { uses: toDocumentNames("template", templates) } };
}

/** The active versions that name the document, directly or through others. */
export async function listDependents({ store }: Context, name: DocumentName): Promise<Version[]> {
  const others = new Set((await selectActiveVersions(store)).filter((version) => !isSameDocument(name)(version)));
  const reached: DocumentName[] = [name];
  for (const used of reached) {
    for (const other of others)
      if (other.facts.uses?.some(isSameDocument(used)) && others.delete(other)) reached.push(other);
  }
  return reached.slice(1) as Version[];
}

/** `candidates` are all the versions that become active with `candidate`. Each has been validated against the others. */
export async function validateDependents(
  context: Context,
  author: Principal,
  candidate: Candidate,
  candidates = [candidate],
): Promise<void> {
  const library = viewLibrary(context, { candidates });
  const dependents = await listDependents(context, candidate);
  if (dependents.some(({ id }) => !canAccessRuleset(author, id))) {
    const cause = `A ruleset out of this key's reach includes "${candidate.id}", and would change with it.`;
    throw new AssayError("forbidden", `${cause} Publish a draft, for a key that reaches both to activate.`);
  }
  for (const dependent of dependents) {
    if (dependent.kind !== "ruleset" || candidates.some(isSameDocument(dependent))) continue;
    const input = { text: (await loadVersionContent(context, dependent)).toString(), id: dependent.id };
    await context.engine.runTask({ name: "compileRuleset", input }, library).catch((error) => {
      if (!(error instanceof AssayError) || error.code !== "invalid_ruleset") throw error;
      throw new AssayError("conflict", `This would break the ruleset "${dependent.id}". ${error.message}`);
    });
  }
}
