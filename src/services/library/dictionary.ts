// Builds and searches the data dictionary, which describes each column of the active rulesets.
import { z } from "zod";
import type { ColumnOutline } from "../../model/outline.ts";
import { selectActiveIds } from "../../store/documents.ts";
import { authorize, canAccessRuleset, type Principal } from "../access.ts";
import type { Context } from "../context.ts";
import { buildPage, decodeCursor, type Page, type PageRequest } from "../paging.ts";
import { getOrLoad } from "../query-cache.ts";
import { getLibraryRevision, loadRuleset } from "./rulesets.ts";
import type { DictionaryEntry, IndexedDictionaryEntry, Ruleset } from "./types.ts";

export interface DictionaryFilter {
  /** Each word must occur somewhere in the entry. */
  q?: string | undefined;
  ruleset?: string | undefined;
  /** Matches the owner of the column, or of one of its rules. */
  owner?: string | undefined;
  type?: ColumnOutline["type"] | undefined;
}

/** Normalises text so that "tax id" matches `tax_id`, and "cafe" matches "Café". */
const normalizeSearchText = (text: string): string =>
  text
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .replace(/[\s_-]+/g, " ");

function buildEntries({ id: ruleset, version, plan: { outline } }: Ruleset): IndexedDictionaryEntry[] {
  const rulesByColumn = new Map(outline.columns.map(({ name }): [string, DictionaryEntry["rules"]] => [name, []]));
  for (const { id, kind, severity, owner, description, columns, builtIn } of outline.rules) {
    if (!builtIn) for (const name of columns) rulesByColumn.get(name)?.push({ id, kind, severity, owner, description });
  }
  return outline.columns.map(({ name: column, type, description, sensitive, allowed, ...own }, position) => {
    const rules = rulesByColumn.get(column) ?? [];
    const owner = own.owner ?? outline.owner;
    const [required, isKey] = [rules.some(({ kind }) => kind === "required"), outline.key.includes(column)];
    const entry = { ruleset, version, column, type, description, owner, sensitive, required, isKey, allowed, rules };
    const ruleWords = rules.flatMap((rule) => [rule.id, rule.owner, rule.description]);
    const words = [ruleset, outline.title, column, description, owner, Object.values(allowed ?? {}), ruleWords];
    return { entry, position, words: normalizeSearchText(words.join(" ")) };
  });
}

async function compileDictionary(context: Context): Promise<IndexedDictionaryEntry[]> {
  const entries: IndexedDictionaryEntry[][] = [];
  for (const id of (await selectActiveIds(context.store, "ruleset")).sort())
    entries.push(buildEntries(await loadRuleset(context, id)));
  return entries.flat();
}

/** Orders by ruleset, and then by column position. */
export async function searchDictionary(
  context: Context,
  principal: Principal,
  { q = "", ruleset, owner, type, limit, cursor }: DictionaryFilter & PageRequest,
): Promise<Page<DictionaryEntry>> {
  authorize(principal, "read", ruleset);
  const [lastRuleset = "", lastPosition = 0] = decodeCursor(cursor, z.tuple([z.string(), z.int()])) ?? [];
  const revision = String(await getLibraryRevision(context));
  const queryWords = normalizeSearchText(q).split(" ");
  const found = (await getOrLoad(context.caches.dictionary, revision, () => compileDictionary(context))).filter(
    ({ entry, position, words }) =>
      (entry.ruleset === lastRuleset ? position > lastPosition : entry.ruleset > lastRuleset) &&
      canAccessRuleset(principal, entry.ruleset) &&
      (ruleset === undefined || entry.ruleset === ruleset) &&
      (type === undefined || entry.type === type) &&
      (owner === undefined || [entry, ...entry.rules].some((owned) => owned.owner === owner)) &&
      queryWords.every((word) => words.includes(word)),
  );
  const page = buildPage(found, limit, ({ entry, position }) => [entry.ruleset, position]);
  return { ...page, items: page.items.map(({ entry }) => entry) };
}
