// Translates PostgreSQL's regular expressions and SIMILAR TO patterns to RE2.
import { RulesetError } from "../../diagnostics.ts";

const ALPHA = "\\pL\\p{Nl}";
const WORD = `${ALPHA}0-9_`;
const SPACE = "\\t-\\r \\x{85}\\x{1680}\\x{2000}-\\x{2006}\\x{2008}-\\x{200A}\\x{2028}\\x{2029}\\x{205F}\\x{3000}";

/** These classes are ASCII in RE2, and follow Unicode in PostgreSQL. */
const UNICODE_CLASSES: Record<string, string> = {
  "\\w": WORD,
  "\\s": SPACE,
  "[:alpha:]": ALPHA,
  "[:alnum:]": `${ALPHA}0-9`,
  "[:word:]": WORD,
  "[:upper:]": "\\p{Lu}",
  "[:lower:]": "\\p{Ll}",
  "[:space:]": SPACE,
  "[:punct:]": "\\pP\\pS",
  "[:cntrl:]": "\\p{Cc}",
  "[:graph:]": "\\pL\\pM\\pN\\pP\\pS",
  "[:print:]": "\\pL\\pM\\pN\\pP\\pS\\p{Zs}",
};
const NEGATED_CLASSES: Record<string, string> = { "\\W": WORD, "\\S": SPACE };

const ESCAPE = String.raw`\\(?:[pPx]\{[^}]*\}|u[\da-fA-F]{4}|.)`;
const CLASS_ITEM = new RegExp(String.raw`\[:\^?\w+:\]|${ESCAPE}|.`, "gsu");
const TOKEN = new RegExp(String.raw`\\Q.*?(?:\\E|$)|\[\^?\]?(?:\[:\^?\w+:\]|${ESCAPE}|[^\]])*\]|${ESCAPE}|.`, "gsu");

const translateEscape = (token: string): string => token.replace(/^\\u(\w{4})$/, "\\x{$1}").replace(/^\\Z$/, "\\z");

function translateBracket(token: string): string {
  const isNegated = token.startsWith("[^");
  const items: string[] = token.slice(isNegated ? 2 : 1, -1).match(CLASS_ITEM) ?? [];
  const complement = items.find((item) => Object.hasOwn(NEGATED_CLASSES, item));
  const members = items
    .filter((item) => item !== complement)
    .map((item) => (Object.hasOwn(UNICODE_CLASSES, item) ? UNICODE_CLASSES[item] : translateEscape(item)))
    .join("");
  if (!complement) return `[${isNegated ? "^" : ""}${members}]`;
  // RE2 cannot nest a negated class, so a union is an alternation and `[^\W_]` is spelled out.
  if (!isNegated) return `(?:[^${NEGATED_CLASSES[complement]}]${members && `|[${members.replace(/^\^/, "\\^")}]`})`;
  if (complement === "\\S") return token;
  const excluded = members.replace(/^(?:\\d|0-9|_)*$/, "");
  if (excluded) throw new RulesetError(`Cannot read ${token}. List the characters that it matches.`, token);
  return `[${ALPHA}${/\\d|0-9/.test(members) ? "" : "0-9"}${members.includes("_") ? "" : "_"}]`;
}

export interface PatternOptions {
  flags: string;
  /** Only whether it matches is used, so a word boundary at either end can consume a character. */
  isTest?: boolean;
}

export function translateRegex(pattern: string, { flags, isTest }: PatternOptions): string {
  const [unknownFlag] = /[^icsnmq]/.exec(flags) ?? [];
  if (unknownFlag)
    throw new RulesetError(`The flag "${unknownFlag}" is not supported here. Use i, c, n, s or q.`, flags);
  const isMultiline = /[nm][^s]*$/.test(flags);
  const tokens: string[] =
    (flags.includes("q") ? pattern.replace(/[!-/:-@[-^`{-~]/g, "\\$&") : pattern).match(TOKEN) ?? [];
  const translated = tokens.map((token, index) => {
    if (Object.hasOwn(UNICODE_CLASSES, token) && token.startsWith("\\")) return `[${UNICODE_CLASSES[token]}]`;
    if (Object.hasOwn(NEGATED_CLASSES, token)) return `[^${NEGATED_CLASSES[token]}]`;
    if (token.startsWith("[") && token.length > 2) return translateBracket(token);
    if (!/^\\[ymMY]$/.test(token)) return translateEscape(token);
    if (isTest && index === 0 && /[ym]/.test(token)) return `(?:\\A|[^${WORD}])`;
    if (isTest && index === tokens.length - 1 && /[yM]/.test(token)) return `(?:[^${WORD}]|\\z)`;
    throw new RulesetError(
      `${token} can only begin or end the pattern of a test. Use \\b, an ASCII word boundary.`,
      token,
    );
  });
  const modes = [/i[^c]*$/.test(flags) && "i", isMultiline ? "m" : tokens.includes(".") && "s"]
    .filter(Boolean)
    .join("");
  return (modes && `(?${modes})`) + translated.join("");
}

/** Returns a pattern for the whole text. Its only capture group is the part between two `\"` markers. */
export function translateSimilarPattern(pattern: string, escapeCharacter: string): string {
  const escapePattern = escapeCharacter ? `${RegExp.escape(escapeCharacter)}.?|` : "";
  let markerCount = 0;
  const parts = ["", "", ""];
  for (const [token] of pattern.matchAll(
    new RegExp(String.raw`${escapePattern}\[\^?\]?(?:\[:\w+:\]|[^\]])*\]|.`, "gsu"),
  )) {
    const escaped =
      escapeCharacter && token.startsWith(escapeCharacter) ? token.slice(escapeCharacter.length) : undefined;
    if (escaped === '"') markerCount += 1;
    else if (escaped) parts[markerCount] += /[!-~]/.test(escaped) ? `\\${escaped}` : escaped;
    else if (escaped === undefined)
      parts[markerCount] += { "%": ".*", _: ".", "(": "(?:" }[token] ?? token.replace(/^[\\.^$]$/, "\\$&");
  }
  if (markerCount > 2) throw new RulesetError("A SIMILAR TO pattern has at most two double-quote markers.", "SIMILAR");
  const [before = "", middle, after] = parts;
  const body = markerCount === 0 ? `(${before})` : `(?:${before.replaceAll(".*", ".*?")})(${middle})(?:${after})`;
  return translateRegex(`\\A${body}\\z`, { flags: "" });
}

export function countCaptureGroups(pattern: string): number {
  const stripped = pattern.replace(/\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]])*\]/gs, "x");
  return stripped.match(/\((?!\?)|\(\?P?</g)?.length ?? 0;
}
