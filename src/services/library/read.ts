import { z } from "zod";
import { AssayError } from "../../lib/errors.ts";
import { didYouMean } from "../../lib/nearest-match.ts";
import {
  type DocumentName,
  findVersion,
  readContent,
  selectActiveIds,
  selectDocuments,
  selectHistory,
  type Version,
} from "../../store/documents.ts";
import type { DocumentKind } from "../../store/schema/documents.ts";
import { authorize, type Principal } from "../access.ts";
import type { Context } from "../context.ts";
import { buildPage, decodeCursor, type Page, type PageRequest } from "../paging.ts";

export type { DocumentKind, DocumentName, Version };

/** Without `version`, it returns the active version, or else the latest draft. */
export async function requireVersion({ store }: Context, name: DocumentName, version?: number): Promise<Version> {
  const found = await findVersion(store, name, version);
  if (found) return found;
  const { kind, id } = name;
  if (await findVersion(store, name))
    throw new AssayError("not_found", `The ${kind} "${id}" has no version ${version}.`);
  throw new AssayError(
    "not_found",
    `There is no ${kind} "${id}".${didYouMean(id, await selectActiveIds(store, kind))}`,
  );
}

/** Returns 0 when `version` is the first. */
export async function findPreviousVersion({ store }: Context, name: DocumentName, version: number): Promise<number> {
  return (await selectHistory(store, name, version, 1))[0]?.version ?? 0;
}

export async function loadVersionContent({ store }: Context, version: Version): Promise<Buffer> {
  const content = await readContent(store, version);
  if (!content) throw new AssayError("not_found", `The ${version.kind} "${version.id}" has been removed.`);
  return Buffer.from(content.buffer, content.byteOffset, content.length);
}

/** A lookup can hold anyone's data, so a limited key sees what lookups there are but not their rows. */
export function authorizeReading(principal: Principal, { kind, id }: DocumentName): void {
  authorize(principal, "read", kind === "ruleset" ? id : undefined);
  if (kind === "lookup" && (principal.rulesets || principal.owners)) {
    throw new AssayError("forbidden", "Reading a lookup takes a key that is not limited to some rulesets or owners.");
  }
}

export async function getDocument(context: Context, principal: Principal, name: DocumentName, version?: number) {
  authorizeReading(principal, name);
  const found = await requireVersion(context, name, version);
  return { ...found, text: (await loadVersionContent(context, found)).toString() };
}

export async function listDocuments(
  context: Context,
  principal: Principal,
  kind: DocumentKind,
  page: PageRequest,
): Promise<Page<Version>> {
  authorize(principal, "read");
  const ids = kind === "ruleset" ? principal.rulesets : null;
  const afterId = decodeCursor(page.cursor, z.string());
  return buildPage(
    await selectDocuments(context.store, { kind, ids, afterId }, page.limit + 1),
    page.limit,
    ({ id }) => id,
  );
}

export async function listVersions(
  context: Context,
  principal: Principal,
  name: DocumentName,
  page: PageRequest,
): Promise<Page<Version>> {
  authorizeReading(principal, name);
  await requireVersion(context, name);
  const rows = await selectHistory(context.store, name, decodeCursor(page.cursor, z.int32()), page.limit + 1);
  return buildPage(rows, page.limit, ({ version }) => version);
}
