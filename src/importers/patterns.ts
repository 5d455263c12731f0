// Converts other tools' regular expressions to RE2 syntax. The ruleset compiler rejects features that RE2 lacks.
import { addPatternCheck } from "./checks.ts";
import { UntranslatableError } from "./source-document.ts";
import { formatSqlName, formatSqlValue } from "./sql.ts";
import type { RuleWriter } from "./translation.ts";

const TOKEN = /\\u[\da-f]{4}|\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]|\{,\d+\}|./gis;
const MAX_CHARACTERS = 10_000;
const WORD_CLASS = "\\pL\\pN_";

const convertUnicodeEscapes = (text: string): string =>
  text.replace(/\\u([\da-fA-F]{4})|\\./gs, (match, digits?: string) => (digits ? `\\x{${digits}}` : match));

function convertPythonToken(token: string): string {
  if (token.startsWith("[")) return token.replace(/\\./gs, (match) => (match === "\\w" ? WORD_CLASS : match));
  if (token.startsWith("{,")) return `{0${token.slice(1)}`;
  return { "\\w": `[${WORD_CLASS}]`, "\\W": `[^${WORD_CLASS}]`, "\\Z": "\\z" }[token] ?? token;
}

export function toRe2(writer: RuleWriter, source: string, dialect: "python" | "ecmascript"): string {
  if (source.length > MAX_CHARACTERS)
    throw new UntranslatableError(`Its pattern has more than ${MAX_CHARACTERS} characters.`);
  if (dialect === "python" && /\\w/i.test(source))
    writer.addCaveat("As in Python, \\w is a letter or digit of any script. In some databases it is ASCII only.");
  const tokens: string[] = source.match(TOKEN) ?? [];
  if (tokens.some((token) => /^\[.+-\[(?!:)/s.test(token)))
    throw new UntranslatableError("RE2 cannot subtract one class of characters from another.");
  if (dialect === "ecmascript" && tokens.some((token) => /^\[\^?\]/.test(token)))
    throw new UntranslatableError("RE2 has no empty class of characters.");
  const pattern = convertUnicodeEscapes((dialect === "python" ? tokens.map(convertPythonToken) : tokens).join(""));
  if (/\\[dsbDSBW]|[.$]/.test(pattern)) {
    writer.translation.addCaveat(
      "all patterns",
      "They are RE2's: \\d, \\s and \\b know only ASCII, a dot matches no line break, and $ is the very end.",
    );
  }
  return pattern;
}

/** Returns the text between ^ and $ if `pattern` can only match a whole value. */
export function findAnchoredPattern(pattern: string): string | undefined {
  const tokens: string[] = pattern.match(TOKEN) ?? [];
  let depth = 0;
  for (const token of tokens) {
    depth += token === "(" ? 1 : token === ")" ? -1 : 0;
    if (token === "|" && depth === 0) return undefined;
  }
  const isAnchored = tokens[0] === "^" && tokens.at(-1) === "$" && !/^\^[*+?{]|\(\?[a-z]*m/i.test(pattern);
  return (isAnchored && tokens.slice(1, -1).join("")) || undefined;
}

export const buildSearchSql = (name: string, pattern: string): string =>
  `regexp_matches(${formatSqlName(name)}, ${formatSqlValue(pattern)})`;

/** The pattern may match anywhere in the value. */
export function addSearchCheck(writer: RuleWriter, name: string, pattern: string): void {
  const anchoredPattern = findAnchoredPattern(pattern);
  if (anchoredPattern) addPatternCheck(writer, name, anchoredPattern);
  else writer.addRule([name, "matches"], { assert: buildSearchSql(name, pattern) });
}

/** Matches any text that starts with a URI scheme. */
export const URI_PATTERN = "[A-Za-z][A-Za-z0-9+.-]*:\\S*";
