// Loads the reference data that several pages share: documents, outlines and owner names.
import { AssayError } from "../lib/errors.ts";
import type { Outline } from "../model/outline.ts";
import { type DocumentKind, listDocuments, type Version } from "../services/library/read.ts";
import { loadRuleset } from "../services/library/rulesets.ts";
import { listOwners } from "../services/owners.ts";
import { MAX_PAGE_SIZE, type Page, type PageRequest } from "../services/paging.ts";
import type { Choice } from "./components/forms.tsx";
import type { ConsoleContext } from "./request.ts";

async function listAllPages<Item>(
  listPage: (page: PageRequest) => Promise<Page<Item>>,
  cursor?: string,
): Promise<Item[]> {
  const { items, nextCursor } = await listPage({ limit: MAX_PAGE_SIZE, cursor });
  return nextCursor ? items.concat(await listAllPages(listPage, nextCursor)) : items;
}

export const listAllDocuments = (c: ConsoleContext, kind: DocumentKind): Promise<Version[]> =>
  listAllPages((page) => listDocuments(c.var.context, c.var.principal, kind, page));

/** Returns undefined if the version was deleted, or refers to a document that is no longer in the library. */
export async function findOutline(...args: Parameters<typeof loadRuleset>): Promise<Outline | undefined> {
  try {
    return (await loadRuleset(...args)).plan.outline;
  } catch (error) {
    if (error instanceof AssayError && error.code !== "unavailable") return undefined;
    throw error;
  }
}

export interface OwnerNames {
  getName(id: string | null): string;
  choices: Choice[];
}

/** Loads the names of the owners that the principal can access. Any other owner is displayed by its id. */
export async function loadOwnerNames(c: ConsoleContext): Promise<OwnerNames> {
  const owners = await listAllPages((page) => listOwners(c.var.context, c.var.principal, page));
  const names = new Map(owners.map(({ id, name }) => [id, name]));
  return {
    getName: (id) => (id === null ? "No owner" : (names.get(id) ?? id)),
    choices: [...names].sort(([, a], [, b]) => a.localeCompare(b)),
  };
}
