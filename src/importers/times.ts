// Converts other tools' date and time formats to strftime formats.
import { DIRECTIVE_PATTERNS, escapeRegex } from "../rules/date-format.ts";
import { addBoundCheck, addPatternCheck } from "./checks.ts";
import { getOwnEntry, type Scalar, UntranslatableError } from "./source-document.ts";
import type { RuleWriter } from "./translation.ts";

/** Maps the pattern letters of Java's DateTimeFormatter to strftime directives. */
const JAVA_DIRECTIVES: Record<string, string> = {
  yyyy: "Y",
  uuuu: "Y",
  yy: "y",
  MMMM: "B",
  MMM: "b",
  MM: "m",
  M: "-m",
  dd: "d",
  d: "-d",
  EEEE: "A",
  EEE: "a",
  HH: "H",
  H: "-H",
  hh: "I",
  h: "-I",
  mm: "M",
  ss: "S",
  a: "p",
};

export const convertJavaFormat = (format: string): string =>
  format.replace(/'([^']*)'|([A-Za-z])\2*|[[\]%]/g, (token, quoted?: string) => {
    if (quoted !== undefined || token === "%") return (quoted === "" ? "'" : (quoted ?? token)).replaceAll("%", "%%");
    const directive = /^S{1,6}$/.test(token) ? "f" : /^[XxZ]/.test(token) ? "z" : getOwnEntry(JAVA_DIRECTIVES, token);
    if (!directive) throw new UntranslatableError(`A \`format\` has nothing for the ${token} of ${format}.`);
    return `%${directive}`;
  });

/** Python's strptime accepts a month, day or hour without its leading zero. */
export const convertStrptimeFormat = (format: string): string =>
  format.replace(/%./g, (directive, index: number) => {
    const isAdjacent = format[index - 2] === "%" || format[index + 2] === "%";
    return /[mdHI]/.test(directive) && !isAdjacent ? `%-${directive[1]}` : directive;
  });

const TOKEN = /%(-?.)|[^%]+/gs;

const MONTH_NAMES = "january february march april may june july august september october november december".split(" ");

/** Returns `fields` in ISO 8601, or undefined if there is no such date or time. */
export function formatDateTime(fields: Temporal.DateTimeLikeObject): string | undefined {
  try {
    return Temporal.PlainDateTime.from(fields, { overflow: "reject" }).toString();
  } catch {
    return undefined;
  }
}

/** Returns the part of `text` that each directive of `format` matches, keyed by the directive's letter. */
function matchDirectives(text: string, format: string): Record<string, string> | undefined {
  const letters: string[] = [];
  const pattern = format.replace(TOKEN, (token, directive?: string) => {
    const directivePattern = directive && getOwnEntry(DIRECTIVE_PATTERNS, directive);
    if (!directivePattern) return RegExp.escape(token);
    letters.push(token.slice(-1));
    return `(${directivePattern})`;
  });
  const match = new RegExp(`^${pattern}$`, "i").exec(text);
  return match ? Object.fromEntries(letters.map((letter, index) => [letter, match[index + 1] as string])) : undefined;
}

/** Converts `value` from its column's strftime `format` to ISO 8601. A value in another format is returned as it is. */
export function toIsoTime(value: Scalar, type: string, format: string | undefined): Scalar {
  const parts = format && matchDirectives(String(value), format);
  if (!parts || parts.j) return value;
  const { Y, y, m = 1, b, B = b, e = 1, d = e, H = 0, I, p, M = 0, S = 0, f = "", z = "" } = parts;
  const fraction = f.padEnd(6, "0");
  const dateTime = formatDateTime({
    // POSIX puts 69 to 99 in the twentieth century.
    year: Number(Y ?? Number(y) + (Number(y) < 69 ? 2000 : 1900)),
    month: B ? MONTH_NAMES.findIndex((name) => name.startsWith(B.toLowerCase())) + 1 : Number(m),
    day: Number(d),
    hour: I ? (Number(I) % 12) + (p?.toLowerCase() === "pm" ? 12 : 0) : Number(H),
    minute: Number(M),
    second: Number(S),
    millisecond: Number(fraction.slice(0, 3)),
    microsecond: Number(fraction.slice(3)),
  });
  if (!dateTime) return value;
  if (type === "date") return dateTime.slice(0, 10);
  const offset = /[1-9]/.test(z) ? `${z.slice(0, 3)}:${z.length > 3 ? z.slice(-2) : "00"}` : z && "Z";
  return dateTime + offset;
}

const TIME_PATTERNS: Record<string, string> = {
  H: "([01]\\d|2[0-3])",
  "-H": "([01]?\\d|2[0-3])",
  I: "(0[1-9]|1[0-2])",
  "-I": "(0?[1-9]|1[0-2])",
  M: "[0-5]\\d",
  S: "[0-5]\\d",
  f: "\\d{1,6}",
  p: "[AaPp][Mm]",
  z: "(Z|[+-]\\d\\d(:?\\d\\d)?)",
};

const buildTimePattern = (format: string): string =>
  format.replace(TOKEN, (text, directive?: string) => {
    const pattern = directive === undefined ? escapeRegex(text) : getOwnEntry(TIME_PATTERNS, directive);
    if (!pattern) throw new UntranslatableError(`A time of day has no ${text}.`);
    return pattern;
  });

/** The rule language has no time-of-day type, so this checks the text against `format` (ISO 8601 by default). */
export function addTimeOfDayCheck(writer: RuleWriter, name: string, format: string | undefined): void {
  const iso = `${buildTimePattern("%H:%M:%S")}(\\.\\d+)?${TIME_PATTERNS.z}?`;
  addPatternCheck(writer, name, format === undefined ? iso : buildTimePattern(format));
}

/** Times of day are compared as text, which requires the zero-padded 24-hour format. */
export function addTimeOfDayBound(format: string | undefined, ...args: Parameters<typeof addBoundCheck>): void {
  const [writer, , , limit] = args;
  if (![undefined, "%H:%M:%S"].includes(format) || !/^\d\d:\d\d:\d\d$/.test(String(limit)))
    throw new UntranslatableError("Only times of day written as 14:30:00 can be compared.");
  if (format === undefined) writer.addCaveat("Times of day are compared as text, whatever their offsets.");
  addBoundCheck(...args);
}
