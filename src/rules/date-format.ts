import { RulesetError } from "./diagnostics.ts";

const ONE_OR_TWO_DIGITS = "\\d\\d?";

/** The pattern for each strftime directive. The engines' parsers are too lenient: they accept `23` for `%Y`. */
export const DIRECTIVE_PATTERNS: Record<string, string> = {
  Y: "\\d{4}",
  y: "\\d\\d",
  m: "\\d\\d",
  d: "\\d\\d",
  e: "[ \\d]?\\d",
  j: "\\d{3}",
  H: "(?:[01]\\d|2[0-3])",
  I: "\\d\\d",
  M: "\\d\\d",
  S: "\\d\\d",
  f: "\\d{1,6}",
  "-m": ONE_OR_TWO_DIGITS,
  "-d": ONE_OR_TWO_DIGITS,
  "-H": "(?:[01]?\\d|2[0-3])",
  "-I": ONE_OR_TWO_DIGITS,
  b: "[A-Za-z]{3}",
  B: "[A-Za-z]{3,9}",
  a: "[A-Za-z]{3}",
  A: "[A-Za-z]{6,9}",
  p: "[AaPp][Mm]",
  z: "(?:Z|[+-](?:[01]\\d|2[0-3])(?::?[0-5]\\d)?)",
  "%": "%",
};

/** Escapes `text` for RE2, which rejects some of the escapes that `RegExp.escape` produces. */
export const escapeRegex = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|-]/g, "\\$&");

export const expandFormat = (format: string): string =>
  format.replace(/%./g, (directive) => ({ "%F": "%Y-%m-%d", "%T": "%H:%M:%S", "%R": "%H:%M" })[directive] ?? directive);

/** Builds a regular expression that matches a whole value in the strftime `format`. */
export function buildDateFormatPattern(format: string): string {
  if (!/%[Yy]/.test(format)) throw new RulesetError(`A format is strftime's and has a year, as in "%m/%d/%Y".`);
  if (/%-?I/.test(format) !== format.includes("%p"))
    throw new RulesetError("%I and %p go together; %H is the 24-hour clock.");
  return format.replace(/%(-?.?)|[^%]+/gs, (token, directive?: string) => {
    const pattern = directive === undefined ? escapeRegex(token) : DIRECTIVE_PATTERNS[directive];
    if (pattern) return pattern;
    throw new RulesetError(
      `A format has no "${token}". It can use %${Object.keys(DIRECTIVE_PATTERNS).join(" %")}.`,
      token,
    );
  });
}
