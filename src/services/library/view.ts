import type { Library } from "../../model/outline.ts";
import { findVersion, selectActiveIds, type Version } from "../../store/documents.ts";
import type { DocumentFacts, DocumentKind } from "../../store/schema/documents.ts";
import type { UsedVersions } from "../../store/schema/runs.ts";
import type { Context } from "../context.ts";
import { loadVersionContent } from "./read.ts";

/** A version that is about to become active. */
export interface Candidate {
  kind: DocumentKind;
  id: string;
  text: string;
  facts: DocumentFacts;
}

export interface LibraryView extends Library {
  /** The version of each document that has been read through it. */
  used: UsedVersions;
  /** Whether another version of any document that has been read through it is active now. */
  isStale(): Promise<boolean>;
}

/** The active library, in which each document stays at the version first seen. */
export function viewLibrary(
  context: Context,
  changes: { candidates?: Candidate[]; pinned?: UsedVersions } = {},
): LibraryView {
  const { candidates = [], pinned } = changes;
  const used: UsedVersions = { rulesets: {}, lookups: {}, templates: {} };
  const seen = new Map<string, Version | undefined>();
  const findCandidate = (kind: DocumentKind, id: string) =>
    candidates.find((candidate) => candidate.kind === kind && candidate.id === id);

  async function findActive(kind: DocumentKind, id: string, pin?: number): Promise<Version | undefined> {
    const found = await findVersion(context.store, { kind, id }, pin);
    return found?.activeVersion === null ? undefined : found;
  }

  async function find(kind: DocumentKind, id: string): Promise<Version | undefined> {
    const name = `${kind} ${id}`;
    if (!seen.has(name)) {
      const pin = pinned && Object.hasOwn(pinned[`${kind}s`], id) ? pinned[`${kind}s`][id] : undefined;
      seen.set(name, await findActive(kind, id, pin));
    }
    const version = seen.get(name);
    if (version) used[`${kind}s`][id] = version.version;
    return version;
  }

  const createTextLoader = (kind: DocumentKind) => async (id: string) => {
    const proposed = findCandidate(kind, id);
    if (proposed) return proposed.text;
    const version = await find(kind, id);
    return version && (await loadVersionContent(context, version)).toString();
  };

  return {
    used,
    async isStale() {
      for (const version of seen.values()) {
        if (version && (await findActive(version.kind, version.id))?.version !== version.version) return true;
      }
      return false;
    },
    lookupColumns: async (id) => (findCandidate("lookup", id) ?? (await find("lookup", id)))?.facts.columns,
    templateText: createTextLoader("template"),
    rulesetText: createTextLoader("ruleset"),
    ids: (kind) => selectActiveIds(context.store, kind),
  };
}
