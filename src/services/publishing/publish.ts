import { AssayError } from "../../lib/errors.ts";
import type { Db } from "../../store/db.ts";
import { addVersion, advanceRevision, selectLibraryRevision, setActiveVersion } from "../../store/documents.ts";
import { authorize, authorizeUnlimited, type Principal } from "../access.ts";
import type { Context } from "../context.ts";
import { type DocumentName, loadVersionContent, requireVersion, type Version } from "../library/read.ts";
import { validateDependents, validateVersion } from "../library/validate.ts";
import type { Candidate, LibraryView } from "../library/view.ts";
import { invalidateCache } from "../query-cache.ts";
import { syncRedactions } from "../sensitivity/redactions.ts";

const MAX_VALIDATION_ATTEMPTS = 10;

const createActivation = ({ clock }: Context, { name }: Principal) => ({ at: clock.now().toISOString(), by: name });

/** Lookups and templates serve every ruleset. */
export function authorizeChange(principal: Principal, { kind, id }: DocumentName): void {
  if (kind === "ruleset") authorize(principal, "author", id);
  else authorizeUnlimited(principal, "author");
}

/**
 * `prepare` checks a change and gives the step that writes it. Checking needs the engine and the store, so it comes
 * before the transaction, and is done again if another process changed the library meanwhile.
 */
export async function changeLibrary<T>(context: Context, prepare: () => Promise<(tx: Db) => Promise<T>>): Promise<T> {
  const staleRevisionError = new Error("The library changed.");
  const result = await context.publishLock.runExclusive(async () => {
    for (;;) {
      const revision = await selectLibraryRevision(context.store);
      const write = await prepare();
      try {
        return await context.store.transaction(async (tx) => {
          if ((await advanceRevision(tx)) !== revision + 1) throw staleRevisionError;
          return write(tx);
        });
      } catch (error) {
        if (error !== staleRevisionError) throw error;
      }
    }
  });
  await invalidateCache(context);
  await syncRedactions(context);
  return result;
}

/**
 * Examines a version without holding the lock, so that slow tests delay no other change. It is examined again if a
 * document that it reads has changed by the time the lock is held.
 */
export async function validateAndChange<Validated extends { library: Pick<LibraryView, "isStale"> }, T>(
  context: Context,
  validate: () => Promise<Validated>,
  prepare: (validated: Validated) => Promise<(tx: Db) => Promise<T>>,
): Promise<T> {
  const staleError = new AssayError("conflict", "The documents that this version uses keep changing. Try again.");
  for (let attempt = 1; ; attempt += 1) {
    const validated = await validate();
    try {
      return await changeLibrary(context, async () => {
        if (await validated.library.isStale()) throw staleError;
        return prepare(validated);
      });
    } catch (error) {
      if (error !== staleError || attempt === MAX_VALIDATION_ATTEMPTS) throw error;
    }
  }
}

/** Returns the step that stores `candidate`, activates it unless `isDraft`, and returns its version number. */
export async function prepareVersionWrite(
  context: Context,
  principal: Principal,
  { text, facts, ...name }: Candidate,
  isDraft = false,
): Promise<(tx: Db) => Promise<number>> {
  const content = Buffer.from(text);
  const sha256 = Buffer.from(await crypto.subtle.digest("SHA-256", content)).toString("hex");
  return async (tx) => {
    const createdAt = context.clock.now();
    const added = await addVersion(tx, { ...name, content, sha256, facts, createdAt, createdBy: principal.name });
    if (!isDraft) await setActiveVersion(tx, name, added, createActivation(context, principal));
    return added;
  };
}

/** Stores the text as the next version and, unless it is a draft, makes that the active one. */
export async function publishDocument(
  context: Context,
  principal: Principal,
  name: DocumentName,
  submittedText: string,
  { draft, signal }: { draft?: boolean | undefined; signal?: AbortSignal } = {},
): Promise<Version> {
  authorizeChange(principal, name);
  const validate = () => validateVersion(context, principal, name, submittedText, { signal });
  const version = await validateAndChange(context, validate, async ({ text, facts }) => {
    const candidate = { ...name, text, facts };
    if (!draft) await validateDependents(context, principal, candidate);
    return prepareVersionWrite(context, principal, candidate, draft);
  });
  return requireVersion(context, name, version);
}

/** Makes a draft active, or rolls back. The version is checked again, against the library as it is now. */
export async function activateVersion(
  context: Context,
  principal: Principal,
  name: DocumentName,
  version: number,
  signal?: AbortSignal,
): Promise<Version> {
  authorizeChange(principal, name);
  const stored = (await loadVersionContent(context, await requireVersion(context, name, version))).toString();
  const validate = () => validateVersion(context, principal, name, stored, { signal });
  await validateAndChange(context, validate, async ({ text, facts }) => {
    await validateDependents(context, principal, { ...name, text, facts });
    return (tx) => setActiveVersion(tx, name, version, createActivation(context, principal));
  });
  return requireVersion(context, name, version);
}
