// Finds the rows that have given subjects, without hashing every row where that can be avoided.

import { hash } from "node:crypto";
import type { Cells } from "../../../model/finding.ts";
import { SUBJECT_DIGITS } from "../../../model/finding.ts";
import type { QueryBackend, Row } from "../../backends/query-backend.ts";
import { buildCanonicalSql } from "../../compile/sql/cells.ts";
import type { Dialect } from "../../compile/sql/dialect.ts";
import { isTrimmed } from "../../compile/sql/display.ts";
import type { View } from "../../compile/sql/view.ts";

/** Trino refuses a statement of over a million characters. */
const MAX_DISTRIBUTED_FILTER_CHARACTERS = 400_000;

export interface RowSearch {
  view: View;
  /** SQL for the text that is hashed to a subject, after `prefix`. */
  identity: string;
  prefix: "" | "group";
  /** The fields whose values make up `identity`. Empty if it has another form. */
  fields: number[];
  subjects: Set<string>;
  /** Stored cells of the rows that are searched for. */
  cells: Cells[];
}

export interface SearchContext {
  backend: QueryBackend;
  secret: string;
  hashSubject(text: string): string;
  /** Narrows `query` to the files that may have a row with one of `identities`. Returns undefined if none can. */
  restrictSearch?:
    | ((query: string, identitySql: string, identities: string[]) => Promise<string | undefined>)
    | undefined;
}

const normalizeNumber = (text: string): string =>
  text
    .replace(/^\+/, "")
    .replace(/^(-?)0+(?=\d)/, "$1")
    .replace(/(\.\d*?)0+$/, "$1")
    .replace(/\.$/, "");

function guessCanonicalText({ views }: View, field: number, cells: Cells, trims: boolean): string | undefined {
  const { label, type } = views.field(field);
  const text = (trims || type.name !== "text" ? cells[label]?.trim() : cells[label])?.normalize();
  if (!text) return undefined;
  return type.name !== "text" ? normalizeNumber(text) : type.ignoreCase ? text.toLowerCase() : text;
}

const formatIdentity = (texts: string[]): string => texts.map((text) => `|,=${text.replaceAll("|", "||")}`).join("");

/** Each subject's canonical values, as far as they can be derived from stored cells. The hash confirms each guess. */
function recoverKeys({ view, fields, prefix, subjects, cells }: RowSearch, { hashSubject }: SearchContext) {
  const keys = new Map<string, string[]>();
  for (const rowCells of fields.length > 0 ? cells : []) {
    const texts = fields.map((field) => guessCanonicalText(view, field, rowCells, isTrimmed(view)));
    if (!texts.every((text) => text !== undefined)) continue;
    const subject = hashSubject(prefix + formatIdentity(texts));
    if (subjects.has(subject)) keys.set(subject, texts);
  }
  return keys;
}

/** DuckDB's `among` is quick only where most values match, and here few do. A semi-join is quick either way. */
function buildIsAmong(dialect: Dialect, value: string, texts: string[]): string {
  if (dialect.isDistributed) return dialect.buildMembership(value, texts);
  return `${value} IN (SELECT unnest([${texts.map((text) => dialect.text(text)).join(", ")}]))`;
}

/** SQL that is true of at least the rows that are searched for. */
function buildFilter(search: RowSearch, keys: Map<string, string[]>, context: SearchContext): string {
  const { view, identity, prefix, fields, subjects } = search;
  const { dialect } = view.sql;
  if (keys.size === subjects.size) {
    const [field, texts] = fields
      .map((field, index) => [field, new Set(keys.values().map((key) => key[index] as string))] as const)
      .reduce((best, candidate) => (candidate[1].size > best[1].size ? candidate : best));
    const cell = { ...view.cell(field), value: view.buildReparseSql(field) };
    const filter = buildIsAmong(dialect, buildCanonicalSql(view.sql, cell, view.views.field(field).type), [...texts]);
    return dialect.isDistributed && filter.length > MAX_DISTRIBUTED_FILTER_CHARACTERS ? "true" : filter;
  }
  // A cluster logs its statements, so the key of the hashes must not appear in one.
  if (dialect.isDistributed) return "true";
  const hashed = dialect.sha256(`${dialect.text(hash("sha256", context.secret) + prefix)} || ${identity}`);
  return buildIsAmong(dialect, `substr(${hashed}, 1, ${SUBJECT_DIGITS})`, [...subjects]);
}

/** By subject, the distinct values of `columns` in the rows that have it. */
export async function findRows(search: RowSearch, columns: string[], context: SearchContext) {
  const rowsBySubject = new Map<string, Row[]>();
  if (search.subjects.size === 0) return rowsBySubject;
  const named = [...columns, search.identity].map((column, index) => `${column} AS evidence${index}`);
  // In memory there is no filter, as a constant statement stays prepared.
  const keys = context.backend.isInMemory ? undefined : recoverKeys(search, context);
  const select = search.view.frame.select(named, { where: keys ? buildFilter(search, keys, context) : "true" });
  let query: string | undefined = `SELECT DISTINCT * FROM (${select}) found`;
  if (context.restrictSearch && keys?.size === search.subjects.size)
    query = await context.restrictSearch(query, search.identity, Array.from(keys.values(), formatIdentity));
  for await (const batch of query ? context.backend.batches(query) : []) {
    for (const row of batch) {
      const subject = context.hashSubject(search.prefix + (row.at(-1) ?? ""));
      if (search.subjects.has(subject)) rowsBySubject.getOrInsertComputed(subject, () => []).push(row);
    }
  }
  return rowsBySubject;
}
