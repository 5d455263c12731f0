// Explains a value that fails only by its letter case or whitespace, and suggests the likely intended value.

import { buildCaseFoldSql } from "../sql/cells.ts";
import { formatCell } from "../sql/display.ts";
import { buildIfSql, buildOrSql } from "../sql/sql-builder.ts";
import type { View } from "../sql/view.ts";
import type { CompiledCheck, Explanation } from "./compiled-check.ts";
import { SuggestionIndex } from "./suggestions.ts";

const MAX_CACHED_SUGGESTIONS = 10_000;

const removeWhitespace = (text: string): string => text.replace(/\s+/g, "");
const normalizeLoosely = (text: string): string => removeWhitespace(text).toLowerCase();

export function describeDifference(inCase: boolean, inBlanks: boolean): string {
  return `Only ${inCase && inBlanks ? "its letter case and blanks differ" : inCase ? "its letter case differs" : "blanks (spaces) differ"}.`;
}

function explainNearMiss(field: number, rawText: string, suggested: string): Explanation {
  const isLooselyEqual = normalizeLoosely(rawText) === normalizeLoosely(suggested);
  const note = isLooselyEqual
    ? describeDifference(
        removeWhitespace(rawText) !== removeWhitespace(suggested),
        rawText.toLowerCase() !== suggested.toLowerCase(),
      )
    : undefined;
  return { suffix: ` Did you mean "${suggested}"?`, note, suggestion: new Map([[field, suggested]]) };
}

function redactIfSensitive(view: View, field: number, explanation: Explanation): Explanation {
  return view.views.field(field).sensitive ? { note: explanation.note } : explanation;
}

/** Explains a text that is not one of `members`. */
export function compileListNearMiss(view: View, field: number, members: string[]): CompiledCheck {
  const { raw } = view.cell(field);
  const byLooseForm = new Map(members.map((member) => [normalizeLoosely(member), member]));
  const suggestions = new SuggestionIndex(members);
  const suggestionCache = new Map<string, string | undefined>();
  const isCacheable = !view.views.field(field).sensitive;
  return {
    facts: [raw],
    candidateCount: members.length,
    explain(read) {
      const rawText = (read(raw) ?? "").normalize("NFC");
      const suggested = suggestionCache.has(rawText)
        ? suggestionCache.get(rawText)
        : (byLooseForm.get(normalizeLoosely(rawText)) ?? suggestions.findNearest(rawText));
      if (isCacheable && suggestionCache.size < MAX_CACHED_SUGGESTIONS) suggestionCache.set(rawText, suggested);
      return suggested === undefined
        ? {}
        : redactIfSensitive(view, field, explainNearMiss(field, formatCell(view, field, rawText) ?? "", suggested));
    },
  };
}

/** Explains rows that have no match in `other`. `fields` are the fields of `view` in `keys`. */
export function compileJoinNearMiss(
  view: View,
  other: View,
  keys: [string, string][],
  fields: number[],
  isUnmatched: string,
): CompiledCheck {
  const texts = fields.flatMap((field, index) => (view.views.field(field).type.name === "text" ? [index] : []));
  const [first] = texts;
  if (first === undefined) return {};
  const loosen = (key: string, index: number): string =>
    texts.includes(index) ? buildCaseFoldSql(view.sql.dialect.trimBlanks(key)) : key;
  const looseKeys = keys.map(([ours, theirs], index): [string, string] => [
    buildIfSql(isUnmatched, loosen(ours, index)),
    loosen(theirs, index),
  ]);
  const joinAggregate = view.joinAggregate(other, looseKeys, { where: other.buildIsUsableSql() });
  const pairs = texts.map((index) => ({
    field: fields[index] as number,
    ours: keys[index]?.[0] as string,
    theirs: joinAggregate(`min(${keys[index]?.[1]})`),
  }));
  const differing = pairs.map(({ ours, theirs }) => buildIfSql(buildOrSql([`${ours} <> ${theirs}`]), theirs));
  return {
    facts: [...pairs.map(({ ours }) => ours), ...differing],
    explain(read) {
      const index = differing.findIndex((sql) => read(sql) !== null);
      const pair = pairs[index];
      return pair
        ? redactIfSensitive(
            view,
            pair.field,
            explainNearMiss(pair.field, read(pair.ours) ?? "", read(differing[index] as string) ?? ""),
          )
        : {};
    },
  };
}
