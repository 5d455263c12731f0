// JSON.parse, except that a number keeps the digits it was written with.
import { randomUUID } from "node:crypto";

export type JsonObject = { [key: string]: JsonValue };
export type JsonValue = string | number | boolean | null | JsonValue[] | JsonObject;

/** A number whose text would change as a double is parsed as a string with this random, unguessable prefix. */
const NUMBER_PREFIX = `\uf8ff${randomUUID().slice(-12)}`;
const MARKED_NUMBER = new RegExp(`"${NUMBER_PREFIX}([^"]+)"`, "g");
/** Sixteen digits, an exponent, a fraction that ends in zero, a tiny fraction, or minus zero. */
const LOSSY_NUMBER = /[:,[]\s*(?:-?\d(?:[\d.]{15}|[\d.]*[eE]|\d*\.\d*0(?!\d)|\.0{6})|-0(?![.\d]))/;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"?|-?\d[\d.eE+-]*(?:\s*:)?/g;
const NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/;

const prefixLossyNumber = (token: string) =>
  token.startsWith('"') || String(Number(token)) === token || !NUMBER.test(token)
    ? token
    : `"${NUMBER_PREFIX}${token}"`;

/** Returns undefined when `text` is not valid JSON. */
export function parseLosslessJson(text: string): JsonValue | undefined {
  try {
    return JSON.parse(LOSSY_NUMBER.test(text) ? text.replace(STRING_OR_NUMBER, prefixLossyNumber) : text);
  } catch {
    return undefined;
  }
}

/** Like `parseLosslessJson`, but returns lossy numbers as unprefixed strings, for callers that skip `jsonToCell`. */
export function parseJsonWithStringNumbers(text: string): JsonValue | undefined {
  const value = parseLosslessJson(text);
  return value && JSON.parse(JSON.stringify(value).replace(MARKED_NUMBER, '"$1"'));
}

export function isObject(value: JsonValue | undefined): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function isTyped(value: JsonValue | undefined): boolean {
  if (typeof value === "string") return value.charCodeAt(0) === 0xf8ff && value.startsWith(NUMBER_PREFIX);
  return typeof value === "number" || typeof value === "boolean";
}

/** Returns a string unchanged, and any other non-null value as JSON text. */
export function jsonToCell(value: JsonValue | undefined): string | null {
  if (typeof value === "string") return isTyped(value) ? value.slice(NUMBER_PREFIX.length) : value;
  if (value === null || value === undefined) return null;
  return typeof value === "object" ? JSON.stringify(value).replace(MARKED_NUMBER, "$1") : String(value);
}

export function countKeys(value: JsonValue | undefined): number {
  if (typeof value !== "object" || value === null) return 0;
  let count = 0;
  if (Array.isArray(value)) for (const item of value) count += countKeys(item);
  else for (const key in value) count += 1 + countKeys(value[key]);
  return count;
}
