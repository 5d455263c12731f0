// Translates an RE2 pattern to the syntax of Joni, Trino's regex engine.
//
// The syntaxes are similar but differ silently: in Joni, `$` matches before a final line break, `\xE9` is a byte,
// `[a&&b]` is an intersection and a flag extends across `|`. Every atom is therefore expanded with its flags applied.

const WORD = "0-9A-Za-z_";
const PERL_CLASSES: Record<string, string> = { d: "0-9", w: WORD, s: "\\t\\n\\f\\r " };
const POSIX_CLASSES: Record<string, string> = {
  alnum: "0-9A-Za-z",
  alpha: "A-Za-z",
  ascii: "\\x00-\\x7F",
  blank: "\\t ",
  cntrl: "\\x00-\\x1F\\x7F",
  digit: "0-9",
  graph: "!-~",
  lower: "a-z",
  print: " -~",
  punct: "!-/:-@\\[-`{-~",
  space: "\\t-\\r ",
  upper: "A-Z",
  word: WORD,
  xdigit: "0-9A-Fa-f",
};
const CONTROLS: Record<string, string> = { a: "\x07", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };
const ANCHORS: Record<string, string> = {
  "\\A": "\\A",
  "\\z": "\\z",
  "\\b": `(?:(?<=[${WORD}])(?![${WORD}])|(?<![${WORD}])(?=[${WORD}]))`,
  "\\B": `(?:(?<=[${WORD}])(?=[${WORD}])|(?<![${WORD}])(?![${WORD}]))`,
};

const ESCAPE = String.raw`\\(?:[pPx]\{[^}]*\}|[pP].|x..|[0-7]{1,3}|.)`;
const NAMED = String.raw`\[:\^?[a-z]+:\]|\\[dDwWsS]|\\[pP](?:\{[^}]*\}|.)`;
const CLASS_ITEM = new RegExp(`(${NAMED})|(${ESCAPE}|.)(?:-(${ESCAPE}|.))?`, "gsu");
const TOKEN = new RegExp(
  [
    String.raw`\\Q(?<quoted>.*?)(?:\\E|$)`,
    String.raw`\[(?<negated>\^?)(?<items>\]?(?:${NAMED}|${ESCAPE}|[^\]])*)\]`,
    String.raw`\(\?(?<on>[imsU]*)(?:-(?<off>[imsU]*))?[:)]`,
    String.raw`\(\?P?<\w+>`,
    String.raw`(?<repeat>[*+?]|\{\d+(?:,\d*)?\})(?<lazy>\??)`,
    ESCAPE,
    ".",
  ].join("|"),
  "gsu",
);

export interface Translation {
  pattern: string;
  groupCount: number;
  /** Whether the pattern can match the empty string anywhere but at the start. */
  canMatchEmpty: boolean;
}

interface Group {
  flags: string;
  /** Whether an earlier alternative can be empty, and whether each atom of the current one can. */
  hadEmpty: boolean;
  atoms: boolean[];
}

const canBeEmpty = ({ hadEmpty, atoms }: Group): boolean => hadEmpty || atoms.every(Boolean);
const escapeCharacter = (character: string): string => character.replace(/[!-/:-@[-^`{-~]/, "\\$&");

function parseCharacter(token: string): string {
  const [, hex, octal, other = token] = /^\\(?:x\{?(\w+)\}?|([0-7]+)|(.))$/su.exec(token) ?? [];
  if (hex ?? octal) return String.fromCodePoint(Number.parseInt(hex ?? octal ?? "", hex ? 16 : 8));
  return other === token ? token : (CONTROLS[other] ?? other);
}

/** Returns the class in the form used inside brackets. */
function translateNamedClass(token: string): string {
  const [, not, posix = ""] = /^\[:(\^?)(\w+)/.exec(token) ?? [];
  const letter = token.charAt(1);
  const ranges = POSIX_CLASSES[posix] ?? PERL_CLASSES[letter.toLowerCase()];
  if (ranges) return not || /[DWS]/.test(letter) ? `[^${ranges}]` : ranges;
  return `\\${token.includes("^") === (letter === "P") ? "p" : "P"}{${token.slice(2).replace(/[{^}]/g, "")}}`;
}

function translateClass(items: string): string {
  return items.replace(CLASS_ITEM, (_, named?: string, ...ends: string[]) =>
    named
      ? translateNamedClass(named)
      : ends
          .slice(0, 2)
          .flatMap((end) => (end === undefined ? [] : escapeCharacter(parseCharacter(end))))
          .join("-"),
  );
}

function translateAnchor(token: string, flags: string): string | undefined {
  if (token === "^") return flags.includes("m") ? "(?<![^\\n])" : "\\A";
  if (token === "$") return flags.includes("m") ? "(?![^\\n])" : "\\z";
  return Object.hasOwn(ANCHORS, token) ? ANCHORS[token] : undefined;
}

function translateAtom(token: string, { negated, items }: Record<string, string | undefined>, flags: string): string {
  if (token === ".") return flags.includes("s") ? "(?s:.)" : "[^\\n]";
  const isNamed = /^\\[dwsp]/i.test(token);
  const members = items === undefined ? isNamed && translateNamedClass(token) : negated + translateClass(items);
  const atom = members ? `[${members}]` : escapeCharacter(parseCharacter(token));
  if (!flags.includes("i") || /^(?:\\.|[\d ]|\[0-9\])$/.test(atom)) return atom;
  return /^[a-jl-rt-z]$/i.test(atom) ? `[${atom.toLowerCase()}${atom.toUpperCase()}]` : `(?i:${atom})`;
}

/** `re2` must be valid. Returns undefined if it contains `\C` (a single byte), which Joni cannot match. */
export function translatePattern(re2: string): Translation | undefined {
  const outer: Group[] = [];
  let group: Group = { flags: "", hadEmpty: false, atoms: [] };
  let [pattern, groupCount] = ["", 0];
  const addAtom = (atom: string, isEmpty = false): void => {
    pattern += atom;
    group.atoms.push(isEmpty);
  };
  for (const { 0: token, groups: parts = {} } of re2.matchAll(TOKEN)) {
    const { quoted, on, off = "", repeat, lazy } = parts;
    const flags = [...group.flags, ...(on ?? "")].filter((flag) => !off.includes(flag)).join("");
    const anchor = translateAnchor(token, flags);
    if (token === "\\C") return undefined;
    if (quoted !== undefined)
      for (const character of quoted) addAtom(translateAtom(escapeCharacter(character), {}, flags));
    else if (anchor) addAtom(anchor, anchor !== "\\A");
    else if (repeat) {
      pattern += repeat + (Boolean(lazy) === flags.includes("U") ? "" : "?");
      if (/^(?:[*?]|\{0)/.test(repeat)) group.atoms.splice(-1, 1, true);
    } else if (on !== undefined && token.endsWith(")")) group.flags = flags;
    else if (token.startsWith("(")) {
      pattern += on === undefined ? "(" : "(?:";
      if (on === undefined) groupCount += 1;
      outer.push(group);
      group = { flags, hadEmpty: false, atoms: [] };
    } else if (token === "|") {
      pattern += token;
      group = { flags, hadEmpty: canBeEmpty(group), atoms: [] };
    } else if (token === ")") {
      const isEmpty = canBeEmpty(group);
      group = outer.pop() as Group;
      addAtom(token, isEmpty);
    } else addAtom(translateAtom(token, parts, flags));
  }
  return { pattern, groupCount, canMatchEmpty: canBeEmpty(group) };
}
