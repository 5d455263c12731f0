// Parses template text into segments.
import { didYouMean } from "../lib/nearest-match.ts";
import { RulesetError } from "./diagnostics.ts";

export type Segment =
  | { form: "literal"; text: string }
  | { form: "integer" | "text" | "decimal"; width: number | null; decimals: number | null }
  | { form: "clock"; unit: ClockUnit; pattern: string; digits: number; expected: string }
  | { form: "name"; unit: "month" | "weekday"; names: string[] };

export type ClockUnit = "year" | "shortYear" | "month" | "day" | "hour" | "minute" | "second";

const MAX_SEGMENTS = 100;
const MAX_NESTING = 8;
const MAX_DECIMALS = 18;

const createClockSegment = (unit: ClockUnit, pattern: string, expected: string, digits = 2): Segment => ({
  form: "clock",
  unit,
  pattern,
  digits,
  expected,
});

const clockSegments: Record<string, Segment> = {
  Y: createClockSegment("year", "\\d{4}", "a year of four digits", 4),
  y: createClockSegment("shortYear", "\\d\\d", "a year of two digits"),
  m: createClockSegment("month", "0[1-9]|1[0-2]", "a month from 01 to 12"),
  d: createClockSegment("day", "0[1-9]|[12]\\d|3[01]", "a day from 01 to 31"),
  e: createClockSegment("day", "[ 0][1-9]|[12]\\d|3[01]", "a day from 1 to 31, two characters wide"),
  H: createClockSegment("hour", "[01]\\d|2[0-3]", "an hour from 00 to 23"),
  M: createClockSegment("minute", "[0-5]\\d", "minutes from 00 to 59"),
  S: createClockSegment("second", "[0-5]\\d", "seconds from 00 to 59"),
};

function createNameSegment(letter: string, locale: string): Segment {
  const unit = letter.toLowerCase() === "b" ? "month" : "weekday";
  const style = letter === letter.toLowerCase() ? "short" : "long";
  const tag = locale.replace(/\..*/, "").replace("_", "-");
  if (!/^[a-z]{2,3}(-[a-z]{4})?(-[a-z]{2})?$/i.test(tag) || Intl.DateTimeFormat.supportedLocalesOf(tag).length === 0) {
    throw new RulesetError(`Unknown locale "${locale}". Use a tag such as en, de or fr-CA.`);
  }
  const format = new Intl.DateTimeFormat(tag, { [unit]: style, timeZone: "UTC", calendar: "gregory" });
  // 2001 began on a Monday.
  const getSampleDate = (index: number): number =>
    unit === "month" ? Date.UTC(2001, index) : Date.UTC(2001, 0, index + 1);
  return {
    form: "name",
    unit,
    names: Array.from({ length: unit === "month" ? 12 : 7 }, (_, index) => format.format(getSampleDate(index))),
  };
}

function parseDirective(directive: string, locale: string): Segment {
  const letter = directive.slice(1);
  if (letter === "%") return { form: "literal", text: "%" };
  if (/^[abAB]$/.test(letter)) return createNameSegment(letter, locale);
  const [, width, decimals, type] = /^([1-9]\d{0,3})?(?:\.(\d\d?)(?=f))?([isf])$/.exec(letter) ?? [];
  if (Number(decimals) > MAX_DECIMALS) throw new RulesetError(`A part has at most ${MAX_DECIMALS} decimals.`);
  const form = type === "i" ? "integer" : type === "s" ? "text" : "decimal";
  if (type) return { form, width: width ? Number(width) : null, decimals: decimals ? Number(decimals) : null };
  const segment = clockSegments[letter];
  if (segment) return segment;
  const known = "%i %s %f (with a width: %3i, %7.2f), %Y %y %m %d %e %b %B %a %A %H %M %S, %{name} and %%";
  throw new RulesetError(`A template has no "${directive}". It can use ${known}.`, directive);
}

export interface TemplateLibrary {
  template(name: string): Promise<string | undefined>;
  names(): Promise<string[]>;
}

export async function parseTemplate(text: string, locale: string, library: TemplateLibrary): Promise<Segment[]> {
  const segments: Segment[] = [];
  const appendSegments = async (source: string, templateStack: string[]): Promise<void> => {
    for (const [token, name] of source.normalize("NFC").matchAll(/%\{([^}]*)\}|%[\d.]*.?|[^%]+/gsu)) {
      if (name !== undefined) {
        if (templateStack.includes(name)) throw new RulesetError(`The template "${name}" contains itself.`);
        if (templateStack.length >= MAX_NESTING) throw new RulesetError(`Templates nest at most ${MAX_NESTING} deep.`);
        const inner = await library.template(name);
        if (!inner)
          throw new RulesetError(`Unknown template "${name}".${didYouMean(name, await library.names())}`, name);
        await appendSegments(inner, [...templateStack, name]);
        continue;
      }
      const segment: Segment = token.startsWith("%") ? parseDirective(token, locale) : { form: "literal", text: token };
      const last = segments.at(-1);
      if (last && "width" in last && last.width === null && segment.form !== "literal") {
        throw new RulesetError(
          `A part without a width runs to the next literal, so "${token}" cannot follow it.`,
          token,
        );
      }
      if (last?.form === "literal" && segment.form === "literal") last.text += segment.text;
      else segments.push(segment);
      if (segments.length > MAX_SEGMENTS || (last?.form === "literal" && last.text.length > 10 * MAX_SEGMENTS)) {
        throw new RulesetError(
          `A template has at most ${MAX_SEGMENTS} parts and literals of ${10 * MAX_SEGMENTS} characters.`,
        );
      }
    }
  };
  await appendSegments(text, []);
  if (segments.length === 0) throw new RulesetError("The template is empty.");
  return segments;
}
