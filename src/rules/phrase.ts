// Templates for messages and links, with placeholders for columns, parameters and expressions.

import { foldName } from "../lib/fold-name.ts";
import type { Catalog } from "./catalog.ts";
import { RulesetError } from "./diagnostics.ts";
import { castToText } from "./expressions/calls.ts";
import { listExpressions } from "./expressions/expression.ts";
import { publicFunctionNames } from "./expressions/functions.ts";
import { parseExpression } from "./expressions/parse.ts";
import type { Phrase } from "./plan.ts";
import { type AllowedExpressions, compileExpression, createScope, resolveFieldName } from "./scope.ts";

/** An operator between spaces, a cast, a concatenation or CASE. A column's name rarely has one. */
const OPERATOR = /\s(?:[-+*/%^<>=]+|->>?|#>>?|at time zone)\s|::|\|\||^case\s/i;

/** A column's name can have spaces and punctuation, so a placeholder is an expression only if it clearly is one. */
async function isExpression(catalog: Catalog, table: string, text: string): Promise<boolean> {
  if (catalog.hasColumn(table, text) || /^"[^"]*"$|^\$\w+$/.test(text)) return false;
  const calls = Array.from(text.matchAll(/(\w+)\(/g), ([, name = ""]) => name.toLowerCase());
  if (calls.some((name) => publicFunctionNames.includes(name) || /^(?:try_)?cast$|^now$/.test(name))) return true;
  const operands = text.split(/[-+*/()\s]+/).filter((word) => /^\p{L}/u.test(word));
  const isArithmetic = /[-+*/]/.test(text) && operands.every((name) => catalog.hasColumn(table, name));
  if (!isArithmetic && !OPERATOR.test(text) && !text.startsWith("$")) return false;
  return parseExpression(text).then(
    () => true,
    () => false,
  );
}

async function parsePlaceholder(
  catalog: Catalog,
  table: string,
  text: string,
  options: PhraseOptions,
): Promise<Phrase[number]> {
  const { outputs = [], allowed } = options;
  const output = outputs.map(foldName).indexOf(foldName(text));
  if (output >= 0) return { output };
  if (await isExpression(catalog, table, text)) {
    if (outputs.length > 0)
      throw new RulesetError(
        "A `sql` rule's message names the columns that it returns. Compute the value in the query.",
        text,
      );
    const value = await compileExpression(catalog, table, text, allowed);
    if (listExpressions(value).some(({ kind }) => kind === "previous"))
      throw new RulesetError(
        "A message cannot call previous(). Without a `message`, the anomaly shows its value.",
        "previous",
      );
    return { value: castToText(value) };
  }
  if (!text.startsWith("$")) return { field: resolveFieldName(catalog, table, text), style: "bare" };
  const param = createScope(catalog, null).param(text.slice(1), Boolean(catalog.params.get(text.slice(1))?.isList));
  return param.kind === "param" ? { param: param.name } : text;
}

export interface PhraseOptions {
  /** The names of the columns that a `sql` rule returns. */
  outputs?: string[] | undefined;
  allowed?: AllowedExpressions;
}

/** `{{` and `}}` escape literal braces. */
export async function parsePhrase(
  catalog: Catalog,
  table: string,
  text: string,
  options: PhraseOptions,
): Promise<Phrase> {
  const phrase: Phrase = [];
  for (const [token, placeholder] of text.trim().matchAll(/\{\{|\}\}|\{([^{}]+)\}|[^{}]+|./gs)) {
    if (placeholder === undefined) phrase.push(/^[{}]/.test(token) ? token.slice(0, 1) : token);
    else phrase.push(await parsePlaceholder(catalog, table, placeholder.trim(), options));
  }
  return phrase;
}

export function joinWords(words: string[], conjunction = "and"): string {
  return words.length > 1 ? `${words.slice(0, -1).join(", ")} ${conjunction} ${words.at(-1)}` : (words[0] ?? "");
}

/** `Age is 66 and Job is "Pilot"`, or with no verb, `Age 66 and Job "Pilot"`. */
export function describeFieldValues(catalog: Catalog, fields: number[], verb = " is"): Phrase {
  return fields.flatMap(
    (field, index): Phrase => [
      `${index === 0 ? "" : index === fields.length - 1 ? " and " : ", "}${catalog.getField(field).label}${verb} `,
      { field, style: "quoted" },
    ],
  );
}

export const collapseWhitespace = (text: string): string => text.trim().replace(/\s+/g, " ");

export const toSentence = (text: string): string => collapseWhitespace(text).replace(/(?<![.!?])$/, ".");
