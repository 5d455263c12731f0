// Parses literals and parameter values. Data cells are parsed by the engine instead.
import { parseInterval, parseTimeOfDay, serializeInterval } from "./interval.ts";
import {
  BOOLEAN,
  createExactType,
  DATE,
  FLOAT,
  getScale,
  MAX_DIGITS,
  TEXT,
  TIMESTAMP,
  type ValueType,
} from "./value-type.ts";

export const trueWords = ["true", "yes", "y", "1"];
export const falseWords = ["false", "no", "n", "0"];

const NUMBER = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([+-]?\d{1,3}))?$/i;
const TIME =
  /^(\d{4}-\d\d-\d\d)(?:[T ]((?:[01]?\d|2[0-3]):[0-5]\d)(:[0-5]\d(?:\.\d{1,6})?)? ?(Z|UTC|[+-]\d\d(?::?\d\d)?)?)?$/;
const ARRAY_ELEMENT = /\s*(?:"((?:[^"\\]|\\.)*)"|([^{},"\s](?:[^{},"]*[^{},"\s])?))\s*(?:,(?!$)|$)/gsy;

interface Digits {
  sign: string;
  whole: string;
  fraction: string;
}

function parseDigits(text: string): Digits | undefined {
  const [match, sign, whole = "", fraction = "", exponent = "0"] = NUMBER.exec(text.trim()) ?? [];
  if (!match) return undefined;
  const point = whole.length + Number(exponent);
  const digits = "0".repeat(Math.max(0, -point)) + (whole + fraction).padEnd(point, "0");
  return {
    sign: sign === "-" ? "-" : "",
    whole: digits.slice(0, Math.max(0, point)).replace(/^0+/, ""),
    fraction: digits.slice(Math.max(0, point)).replace(/(?<!0)0+$/, ""),
  };
}

function readTime(text: string, type: ValueType): string | undefined {
  const [, day, minutes, seconds = ":00", offset = ""] = TIME.exec(text.trim()) ?? [];
  if (!day || new Date(day).toJSON()?.slice(0, 10) !== day) return undefined;
  if (type.name === "date") return minutes ? undefined : day;
  const canonicalOffset = offset
    .replace("UTC", "Z")
    .replace(/^(...):?(..)?$/, (_, hours, rest = "00") => `${hours}:${rest}`);
  return `${day} ${(minutes ?? "00:00").padStart(5, "0")}${seconds}${canonicalOffset}`;
}

/** Whether `text` is a timestamp with a UTC offset. */
export const hasOffset = (text: string): boolean => Boolean(TIME.exec(text.trim())?.[4]);

/** Returns the elements of `{a,"b c",NULL}`, or undefined if `text` is not an array of one dimension. */
export function parseArrayLiteral(text: string): (string | null)[] | undefined {
  const body = /^\{(.*)\}$/s.exec(text.trim())?.[1]?.trim();
  const matches = [...(body ?? "").matchAll(ARRAY_ELEMENT)];
  if (matches.map(([match]) => match).join("") !== body) return undefined;
  return matches.map(
    ([, quoted, bare = ""]) => quoted?.replace(/\\(.)/gs, "$1") ?? (/^null$/i.test(bare) ? null : bare),
  );
}

function isValidJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** Returns the canonical form of `text` as a value of `type`, or undefined if it is invalid. It never rounds. */
export function readScalar(text: string, type: ValueType): string | undefined {
  switch (type.name) {
    case "text":
      return text.normalize("NFC");
    case "boolean": {
      const word = text.trim().toLowerCase();
      return [...trueWords, "t", "on"].includes(word)
        ? "true"
        : [...falseWords, "f", "off"].includes(word)
          ? "false"
          : undefined;
    }
    case "date":
    case "timestamp":
      return readTime(text, type);
    case "time":
      return parseTimeOfDay(text) === undefined ? undefined : text.trim();
    case "interval": {
      const parts = parseInterval(text);
      return parts && serializeInterval(parts);
    }
    case "json":
      return isValidJson(text) ? text : undefined;
    case "array":
      return undefined;
    case "float":
      return parseDigits(text) && Number.isFinite(Number(text)) ? String(Number(text)) : undefined;
    default: {
      const digits = parseDigits(text);
      const scale = getScale(type);
      if (!digits || digits.fraction.length > scale || digits.whole.length > MAX_DIGITS - scale) return undefined;
      return `${digits.sign}${digits.whole || "0"}${digits.fraction && `.${digits.fraction}`}`;
    }
  }
}

/** Infers the type of a scalar whose context implies no type. */
export function inferLiteralType(text: string): ValueType {
  const digits = parseDigits(text);
  if (digits) {
    return digits.whole.length + digits.fraction.length > MAX_DIGITS ? FLOAT : createExactType(digits.fraction.length);
  }
  if (/^(true|false)$/i.test(text)) return BOOLEAN;
  return [DATE, TIMESTAMP].find((type) => readTime(text, type)) ?? TEXT;
}
