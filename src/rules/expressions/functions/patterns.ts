// LIKE, SIMILAR TO and regular expressions. In a call whose name starts with `regexp_`, argument 2 is an RE2 literal.
import { RulesetError } from "../../diagnostics.ts";
import { BOOLEAN, createArrayType, INTEGER, TEXT } from "../../value-type.ts";
import { expectLiteral } from "../calls.ts";
import { rewriteEmptinessTest } from "../emptiness.ts";
import { call, createLiteral, type Expression } from "../expression.ts";
import {
  type Binder,
  type CallRenderer,
  createUnsupportedError,
  type FunctionDefinition,
  type FunctionDefinitions,
  renderNative,
  unquoteLiteral,
} from "./definition.ts";
import { type Translation, translatePattern } from "./joni-patterns.ts";
import { countCaptureGroups, translateRegex, translateSimilarPattern } from "./pattern-syntax.ts";

const MAX_GROUP = 9;
/** A noncharacter, which marks the positions at which a text is split. */
const SPLIT_MARKER = createLiteral("\ufdd0");

const getText = (literal: Expression | undefined, fallback = ""): string =>
  literal?.kind === "literal" ? (literal.text ?? fallback) : fallback;

const bindRegex = (pattern: Expression, flags?: Expression, isTest = false): Expression =>
  createLiteral(translateRegex(getText(pattern), { flags: getText(flags), isTest }));

function toJoni(literal: string): Translation {
  const translation = translatePattern(unquoteLiteral(literal, "a pattern"));
  if (!translation) throw createUnsupportedError("a pattern with \\C");
  return translation;
}

/** Engines report a missing group only when a row matches, so `groups` are checked when the ruleset is compiled. */
function checkCaptureGroups(name: string, pattern: Expression, groups: string[]): void {
  const maxGroup = Math.min(MAX_GROUP, countCaptureGroups(getText(pattern)));
  const missingGroup = groups.find((group) => !(/^\d$/.test(group) && Number(group) <= maxGroup));
  if (missingGroup === undefined) return;
  const available = maxGroup === 0 ? "only group 0, the whole match" : `groups 0 to ${maxGroup}`;
  throw new RulesetError(`The pattern has ${available}, and no group "${missingGroup}".`, name);
}

/** Both engines allow an escape character only before a wildcard or itself, so other escapes are removed. */
function removeRedundantEscapes(pattern: Expression, escapeCharacter: string): Expression {
  const quoted = escapeCharacter.replace(/[!-/:-@[-^`{-~]/, "\\$&");
  const escapes = `(${quoted}[%_${quoted}])|${quoted}(.)`;
  if (pattern.kind !== "literal" || pattern.text === null) {
    // A pattern that ends with its escape character is an error, which DuckDB's TRY does not catch.
    const isComplete = call("regexp_full_match", [pattern, createLiteral(`(?s)(?:[^${quoted}]|${quoted}.)*`)]);
    const checked = call("require", [pattern, isComplete], pattern.type);
    return call("regexp_replace", [checked, createLiteral(`(?s)${escapes}`), createLiteral("\\1\\2")], pattern.type);
  }
  if (pattern.text.replace(new RegExp(escapes, "gs"), "").includes(escapeCharacter))
    throw new RulesetError("A LIKE pattern cannot end with its escape character. Write that character twice.", "LIKE");
  return createLiteral(pattern.text.replace(new RegExp(escapes, "gs"), "$1$2"));
}

function getEscapeCharacter(literal: Expression | undefined): string {
  const escapeCharacter = getText(literal, "\\");
  if (escapeCharacter.length <= 1) return escapeCharacter;
  throw new RulesetError("ESCAPE takes one character, or '' for none.", "ESCAPE");
}

const defineLike = (ignoreCase: boolean): FunctionDefinition => ({
  parameters: ["text", "text", "literal"],
  optional: 1,
  bind([value, pattern, escapeLiteral]) {
    const escapeCharacter = getEscapeCharacter(escapeLiteral);
    const hasEscapes = escapeCharacter && (pattern.kind !== "literal" || pattern.text?.includes(escapeCharacter));
    const operands = rewriteEmptinessTest("like", [
      value,
      hasEscapes ? removeRedundantEscapes(pattern, escapeCharacter) : pattern,
    ]);
    const texts = ignoreCase ? operands.map((text) => call("lower", [text], { ...TEXT, ignoreCase })) : operands;
    return call("like", hasEscapes ? [...texts, createLiteral(escapeCharacter)] : texts);
  },
});

const defineRegexTest = (flags: string): FunctionDefinition => ({
  parameters: ["text", "literal"],
  expand: `regexp_matches($1, $2, '${flags}')`,
});

const renderJoniReplace =
  (isGlobal: boolean): CallRenderer =>
  ([value, patternLiteral, replacement], { sql }) => {
    const { pattern, canMatchEmpty } = toJoni(patternLiteral);
    const pieces = unquoteLiteral(replacement, "regexp_replace() with a replacement");
    // Directly after a match, Joni accepts an empty match and RE2 does not.
    if (isGlobal && canMatchEmpty && pieces !== "")
      throw createUnsupportedError("regexp_replace() with a pattern that can match nothing");
    // To replace only the first match, the pattern also captures the text before the match, and the match itself.
    const groupOffset = isGlobal ? 0 : 2;
    // Every other character is escaped, so that a digit cannot join the group's number before it.
    const joni = pieces.replace(/\\(\d)|\\?([\\$\d])/g, (_, group, plain) =>
      group ? `$${Number(group) + groupOffset}` : `\\${plain}`,
    );
    const args = isGlobal ? [pattern, joni] : [`\\A((?s:.*?))(${pattern})`, `$1${joni}`];
    return `regexp_replace(${value}, ${args.map((arg) => sql.text(arg)).join(", ")})`;
  };

/** The text of `group` in the first match. It is null if there is no match, or the group is not part of it. */
const buildGroupMatch = (value: Expression, pattern: Expression, group: number): Expression =>
  call(
    "regexp_group",
    [value, pattern, call("to_count", [createLiteral(String(group), INTEGER)], INTEGER)],
    value.type,
  );

const listMatches = (value: Expression, pattern: Expression, group = 0): Expression =>
  call(
    "regexp_extract_all",
    [value, pattern, call("to_count", [createLiteral(String(group), INTEGER)], INTEGER)],
    createArrayType(TEXT),
  );

const skipToStart = (value: Expression, start: Expression | undefined, binder: Binder): Expression =>
  start ? binder.expand("require(substr($1, $2), $2 > 0)", value, start) : value;

export const patternFunctions: FunctionDefinitions = {
  like: {
    isInternal: true,
    comparesText: true,
    sql: ([value, pattern, escapeCharacter]) =>
      `(${value} LIKE ${pattern}${escapeCharacter ? ` ESCAPE ${escapeCharacter}` : ""})`,
  },
  "~~": defineLike(false),
  "~~*": defineLike(true),
  similar_to: {
    isInternal: true,
    parameters: ["text", "literal", "literal"],
    optional: 1,
    bind: ([value, pattern, escapeLiteral]) =>
      call("regexp_matches", [
        value,
        createLiteral(translateSimilarPattern(getText(pattern), getEscapeCharacter(escapeLiteral))),
      ]),
  },
  "~": defineRegexTest(""),
  "~*": defineRegexTest("i"),
  regexp_matches: {
    aliases: ["regexp_like"],
    parameters: ["text", "literal", "literal"],
    optional: 1,
    bind: ([value, pattern, flags]) => call("regexp_matches", [value, bindRegex(pattern, flags, true)]),
    duckdb: renderNative("regexp_matches"),
    trino: ([value, pattern], { sql }) => `regexp_like(${value}, ${sql.text(toJoni(pattern).pattern)})`,
  },
  regexp_full_match: {
    parameters: ["text", "literal"],
    returns: BOOLEAN,
    duckdb: renderNative("regexp_full_match"),
    trino: ([value, pattern], { sql }) => `regexp_like(${value}, ${sql.text(`\\A(?:${toJoni(pattern).pattern})\\z`)})`,
  },
  regexp_extract: {
    parameters: ["text", "literal", "width"],
    optional: 1,
    bind(args) {
      const [value, pattern, group] = args;
      if (group?.kind === "call") checkCaptureGroups("regexp_extract", pattern, [getText(group.args[0])]);
      return call("regexp_extract", args, value.type);
    },
    duckdb: renderNative("regexp_extract"),
    trino([value, patternLiteral, group = "0"], { sql }) {
      const exists = Number(group.replace(/\D/g, "")) <= toJoni(patternLiteral).groupCount;
      const extracted = exists ? `coalesce(${sql.call("regexp_group", [value, patternLiteral, group])}, '')` : "''";
      return `CASE WHEN ${value} IS NOT NULL THEN ${extracted} END`;
    },
  },
  regexp_group: {
    isInternal: true,
    duckdb: (args) => `regexp_extract_all(${args.join(", ")})[1]`,
    trino: ([value, pattern, group], { sql }) =>
      `regexp_extract(${value}, ${sql.text(toJoni(pattern).pattern)}, ${group})`,
  },
  regexp_extract_all: {
    isInternal: true,
    duckdb: renderNative("regexp_extract_all"),
    trino: ([value, pattern, group], { sql }) =>
      `regexp_extract_all(${value}, ${sql.text(toJoni(pattern).pattern)}, ${group})`,
  },
  regexp_replace: {
    parameters: ["text", "literal", "literal", "literal"],
    optional: 1,
    bind([value, pattern, replacementLiteral, flagsLiteral]) {
      const flags = getText(flagsLiteral, "g");
      const replacement = getText(replacementLiteral).replace(/\\(.?)/gs, (text, escaped) =>
        escaped === "&" ? "\\0" : /[\d\\]/.test(escaped) ? text : `\\${text}`,
      );
      const groups = Array.from(replacement.matchAll(/\\(.)/gs), ([, escaped = ""]) => escaped);
      checkCaptureGroups(
        "regexp_replace",
        pattern,
        groups.filter((group) => group !== "\\"),
      );
      const args = [value, bindRegex(pattern, createLiteral(flags.replaceAll("g", ""))), createLiteral(replacement)];
      return call(flags.includes("g") ? "regexp_replace" : "regexp_first_replace", args, value.type);
    },
    duckdb: (args) => `regexp_replace(${args.join(", ")}, 'g')`,
    trino: renderJoniReplace(true),
  },
  regexp_first_replace: { isInternal: true, duckdb: renderNative("regexp_replace"), trino: renderJoniReplace(false) },
  substring_pattern: {
    isInternal: true,
    parameters: ["text", "literal", "literal"],
    optional: 1,
    bind([value, pattern, escapeLiteral]) {
      const regex = escapeLiteral
        ? createLiteral(translateSimilarPattern(getText(pattern), getEscapeCharacter(escapeLiteral)))
        : bindRegex(pattern);
      return buildGroupMatch(value, regex, Math.min(1, countCaptureGroups(getText(regex))));
    },
  },
  regexp_match: {
    parameters: ["text", "literal", "literal"],
    optional: 1,
    bind([value, pattern, flags], binder) {
      const regex = bindRegex(pattern, flags);
      const groupCount = countCaptureGroups(getText(regex));
      const groups = groupCount === 0 ? [0] : Array.from({ length: groupCount }, (_, index) => index + 1);
      const matches = binder.call("array", ...groups.map((group) => buildGroupMatch(value, regex, group)));
      return binder.expand("CASE WHEN $1 THEN $2 END", call("regexp_matches", [value, regex]), matches);
    },
  },
  regexp_count: {
    parameters: ["text", "literal", "integer", "literal"],
    optional: 2,
    bind: ([value, pattern, start, flags], binder) =>
      binder.call("cardinality", listMatches(skipToStart(value, start, binder), bindRegex(pattern, flags))),
  },
  regexp_substr: {
    parameters: ["text", "literal", "integer", "integer", "literal", "any"],
    optional: 4,
    bind([value, pattern, start, ordinal = createLiteral("1", INTEGER), flags, group], binder) {
      const groupText = group ? expectLiteral("regexp_substr", group, INTEGER, "group") : "0";
      checkCaptureGroups("regexp_substr", pattern, [groupText]);
      const matches = listMatches(skipToStart(value, start, binder), bindRegex(pattern, flags), Number(groupText));
      return binder.call("array_element", matches, ordinal);
    },
  },
  regexp_instr: {
    parameters: ["text", "literal"],
    bind([value, pattern], binder) {
      const prefix = buildGroupMatch(value, createLiteral(`\\A((?s:.*?))(?:${getText(bindRegex(pattern))})`), 1);
      return binder.expand("when_present(coalesce(length($2) + 1, 0), $1)", value, prefix);
    },
  },
  regexp_split_to_array: {
    parameters: ["text", "literal", "literal"],
    optional: 1,
    bind([value, pattern, flags], binder) {
      if (getText(pattern) === "") return listMatches(value, createLiteral("(?s)."));
      const regex = bindRegex(pattern, flags);
      if (translatePattern(getText(regex))?.canMatchEmpty)
        throw new RulesetError(
          "A pattern that splits a text must match at least one character. Use + in place of *.",
          getText(pattern),
        );
      return binder.call("split_text", call("regexp_replace", [value, regex, SPLIT_MARKER], TEXT), SPLIT_MARKER);
    },
  },
};
