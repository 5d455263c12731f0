// Extends the draft of one table with its source, its declared key, its foreign keys and a monitor.
import { type Document, isSeq, parseDocument, type YAMLMap, type YAMLSeq } from "yaml";
import { type CatalogTable, formatTableName } from "../../connectors/catalog.ts";
import type { Profile } from "../../engine/profile-job.ts";
import { formatCount, formatNumber } from "../../lib/format.ts";
import { DATA } from "../../model/outline.ts";
import { createUniqueId, formatRuleset, type Path, YAML_OUTPUT_OPTIONS } from "../../rules/ruleset-writer.ts";
import type { ConfirmedForeignKey } from "./foreign-keys.ts";

/** The values of a key change with every load, so these checks of today's values would soon be wrong. */
const VALUE_CHECKS = ["in", "max"];
const SECTION_ORDER = ["title", "owner", "source", "key", "input", "monitor", "tables", "columns", "rules"];

export interface ProfiledTable {
  table: CatalogTable;
  profile: Profile & { draft: string };
  foreignKeys: ConfirmedForeignKey[];
}

const parseRuleset = (text: string): Document => parseDocument(text, { schema: "failsafe" });

/** A key must have a value in every row, and `SELECT *` omits MySQL's invisible columns. */
function chooseDeclaredKey({ table, profile }: ProfiledTable): string[] | undefined {
  const isFilled = (column: string) => profile.columns.some(({ name, missing }) => name === column && missing === 0);
  const isVisible = (column: string) => profile.columns.some(({ name }) => name === column);
  if (table.primaryKey?.every(isVisible)) return table.primaryKey;
  return table.uniqueKeys.toSorted((a, b) => a.length - b.length).find((key) => key.every(isFilled));
}

function formatEvidence({ sample }: ConfirmedForeignKey): string {
  if (!sample) return "The database declares this foreign key.";
  const { matchedCount, rowCount } = sample;
  return `Inferred from the names. A parent exists for ${formatNumber(matchedCount)} of ${formatCount(rowCount, "sampled row")}.`;
}

/** `ruleIds` are the ids that the draft uses. */
function buildForeignKeyRules(
  { profile, foreignKeys }: ProfiledTable,
  connection: string,
  ruleIds: Map<string, number>,
) {
  const usedNames = new Set([DATA, "dataset", "monitor", ...profile.columns.map(({ name }) => name.toLowerCase())]);
  const tables = new Map<string, object>();
  const aliases = new Map<string, string>();
  const rules = foreignKeys.map((key): [rule: object, comment: string] => {
    const table = formatTableName(key.parent);
    const alias = aliases.getOrInsertComputed(table, () => {
      let name = createUniqueId([key.parent.name], new Map()).replaceAll("-", "_");
      while (usedNames.has(name) || /^\d/.test(name)) name = `parent_${name}`;
      usedNames.add(name);
      tables.set(name, { source: { connection, table }, allow_empty: key.isParentEmpty || undefined });
      return name;
    });
    const on = new Map(key.columns.map((column, index) => [column, key.parentColumns[index]]));
    const id = createUniqueId([...key.columns, "in", key.parent.name], ruleIds);
    return [{ id, matches: { table: alias, on }, severity: key.sample ? "warning" : undefined }, formatEvidence(key)];
  });
  return { tables: tables.size > 0 ? tables : undefined, rules };
}

export function draftTableRuleset(
  profiled: ProfiledTable,
  connection: string,
  owner: string | undefined,
): { text: string; key: string[] } {
  // The parser would attach the draft's leading comment to the first section, which moves.
  const [header = ""] = /^(?:#.*\n)+\n/.exec(profiled.profile.draft) ?? [];
  const document = parseRuleset(profiled.profile.draft.slice(header.length));
  const key = chooseDeclaredKey(profiled);
  const draftedRules = ((document.get("rules") as YAMLSeq<YAMLMap> | undefined)?.items ?? []).filter(
    (rule) => !(key && rule.has("grain")),
  );
  const ruleIds = new Map(draftedRules.map((rule) => [String(rule.get("id")), 1]));
  const { tables, rules } = buildForeignKeyRules(profiled, connection, ruleIds);
  if (key)
    rules.unshift([
      { id: createUniqueId(["one row per", ...key], ruleIds), grain: key },
      "The database declares this key.",
    ]);

  const table = formatTableName(profiled.table);
  const sections = { title: table, owner, source: { connection, table }, key, monitor: true, tables };
  const comments = rules.map(([, comment], index): [Path, string[]] => [["rules", index], [comment]]);
  const additions = parseRuleset(formatRuleset({ ...sections, rules: rules.map(([rule]) => rule) }, comments));
  const allRules = additions.get("rules") as YAMLSeq;
  // The parser attaches the comment above a sequence's first item to the sequence.
  const draftedSequence = document.get("rules");
  if (isSeq(draftedSequence) && draftedRules[0] && draftedRules[0] === draftedSequence.items[0])
    draftedRules[0].commentBefore = draftedSequence.commentBefore ?? null;
  allRules.items.push(...draftedRules);
  allRules.flow = false;

  const root = document.contents as YAMLMap;
  for (const pair of (additions.contents as YAMLMap).items) root.set(String(pair.key), pair.value);
  if (allRules.items.length === 0) root.delete("rules");
  root.items.sort((a, b) => SECTION_ORDER.indexOf(String(a.key)) - SECTION_ORDER.indexOf(String(b.key)));
  for (const column of [...(key ?? []), ...profiled.foreignKeys.flatMap(({ columns }) => columns)]) {
    for (const check of VALUE_CHECKS)
      if (document.hasIn(["columns", column, check])) document.deleteIn(["columns", column, check]);
  }
  return { text: header + document.toString(YAML_OUTPUT_OPTIONS), key: document.toJS().key ?? [] };
}
