// Converts a workbook's values to text losslessly. Only a cell's number format makes a number a date or a time.

type NumberKind = "number" | "date" | "time";

export interface NumberFormat {
  kind: NumberKind;
  /** How many decimals of a number it shows. Undefined where that varies, as in General. */
  decimals?: number | undefined;
}

const DAY_MS = 86_400_000;
const EPOCH_1900 = Date.UTC(1899, 11, 30);
const EPOCH_1904 = Date.UTC(1904, 0, 1);
const YEAR_10000 = Date.UTC(10_000, 0, 1);
const PLAIN = new Intl.NumberFormat("en-US", { useGrouping: false, maximumSignificantDigits: 15 });

/** The decimals of the built-in number, currency, percentage and accounting formats, by id. */
const BUILT_IN_DECIMALS = new Map([
  ...[1, 3, 5, 6, 37, 38, 41, 42].map((id) => [id, 0] as const),
  ...[2, 4, 7, 8, 9, 39, 40, 43, 44].map((id) => [id, 2] as const),
  [10, 4],
]);
/** General shows about ten digits, so it hides the residue of a number that has up to this many decimals. */
const GENERAL_DECIMALS = 4;
/** Residue starts at least this many digits after the last one that is shown. */
const RESIDUE_GAP_DIGITS = 5;
/** People do not type this many significant digits, so such a number was computed. */
const MIN_COMPUTED_DIGITS = 12;

const removeLiterals = (code: string): string =>
  code.replace(/"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]|general|standard/gi, "");

/** Formats below 164 are built in, and a workbook gives only their number. 27-36 and 50-58 are East Asian. */
function getNumberKind(id: number, code: string | undefined): NumberKind {
  if (code === undefined) {
    if ([18, 19, 20, 21, 32, 33, 45, 46, 47].includes(id)) return "time";
    return (id >= 14 && id <= 22) || (id >= 27 && id <= 36) || (id >= 50 && id <= 58) ? "date" : "number";
  }
  const letters = removeLiterals(code);
  if (/[yd]/i.test(letters)) return "date";
  if (/[hs]/i.test(letters)) return "time";
  return /m/i.test(letters) ? "date" : "number";
}

export function parseNumberFormat(id: number, code: string | undefined): NumberFormat {
  const kind = getNumberKind(id, code);
  if (code === undefined) return { kind, decimals: BUILT_IN_DECIMALS.get(id) };
  const [section = ""] = removeLiterals(code).split(";");
  if (!/[0#?]/.test(section) || /[e/]/i.test(section)) return { kind };
  return { kind, decimals: (/\.([0#?]*)/.exec(section)?.[1]?.length ?? 0) + (section.includes("%") ? 2 : 0) };
}

/** Removes the binary error that subtraction magnifies, as in 1250.10 − 1249.95, where the cell's format hides it. */
function removeResidue(value: number, { decimals }: NumberFormat): number {
  const shownDecimals = Math.min(decimals ?? GENERAL_DECIMALS, 15);
  const shown = Number(value.toFixed(shownDecimals));
  if (shown === value || Math.abs(shown - value) >= 10 ** -(shownDecimals + RESIDUE_GAP_DIGITS)) return value;
  // General shows a tiny number with an exponent, and not as zero.
  if (decimals === undefined && shown === 0) return value;
  return Number(value.toPrecision(MIN_COMPUTED_DIGITS - 1)) === value ? value : shown + 0;
}

export function unescapeText(text: string): string {
  return text.replace(/_x([\da-f]{4})_/gi, (_, code) => String.fromCharCode(Number.parseInt(code, 16)));
}

/** Removes the `T` separator, a zero fraction and a zero time of day from an ISO timestamp. */
export function normalizeTimestamp(iso: string): string {
  return iso
    .replace("T", " ")
    .replace(/(\.0+)?Z?$/, "")
    .replace(/ 00:00:00$/, "");
}

function formatTime(days: number): string {
  const milliseconds = Math.round(days * DAY_MS);
  const hours = String(Math.floor(milliseconds / 3_600_000)).padStart(2, "0");
  return hours + normalizeTimestamp(new Date(milliseconds % 3_600_000).toISOString().slice(13));
}

function formatDate(days: number, countsFrom1904: boolean): string | undefined {
  // The 1900 date system counts the nonexistent 29 February 1900 as day 60.
  if (!countsFrom1904 && Math.floor(days) === 60) return "1900-02-29";
  const epoch = countsFrom1904 ? EPOCH_1904 : EPOCH_1900 + (days >= 0 && days < 60 ? DAY_MS : 0);
  const instant = epoch + Math.round(days * DAY_MS);
  return Math.abs(instant) < YEAR_10000 && days > -693_594
    ? normalizeTimestamp(new Date(instant).toISOString())
    : undefined;
}

/** Returns undefined when `rawText` is not a number. */
export function formatNumericCell(rawText: string, format: NumberFormat, countsFrom1904: boolean): string | undefined {
  const { kind } = format;
  const value = Number(rawText);
  if (!Number.isFinite(value)) return undefined;
  if (kind === "time" && value >= 0 && value < 10_000) return formatTime(value);
  const date = kind === "number" ? undefined : formatDate(value, countsFrom1904);
  // A spreadsheet has 15 significant digits. Further digits, as in 1.1000000000000001, are floating-point error.
  return date ?? (/^-?\d+$/.test(rawText) ? rawText : PLAIN.format(removeResidue(value, format)));
}
