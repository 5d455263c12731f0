// Splits JSON and NDJSON into records.
import { createTooLargeError, MAX_RECORD_BYTES } from "../limits.ts";
import { splitLineBatches } from "../text.ts";
import {
  CLOSE_ARRAY,
  CLOSE_OBJECT,
  COMMA,
  createInvalidJsonError,
  JsonScanner,
  OPEN_ARRAY,
  OPEN_OBJECT,
  QUOTE,
  Span,
} from "./scanner.ts";
import { countKeys, isObject, type JsonObject, type JsonValue, parseLosslessJson } from "./values.ts";

export type JsonRecord = { line: number; raw: string } & (
  | { value: JsonObject }
  | { readError: string; array?: JsonValue[] }
);

function toJsonRecord(line: number, raw: string, value: JsonValue | undefined, rawKeyCount: number): JsonRecord {
  if (value === undefined) return { line, raw, readError: "This record is not valid JSON." };
  if (!isObject(value)) {
    return { line, raw, readError: "This record is not a JSON object.", ...(Array.isArray(value) && { array: value }) };
  }
  // JSON.parse would keep the last and drop the other unchecked.
  if (countKeys(value) < rawKeyCount) return { line, raw, readError: "This record has the same key twice." };
  return { line, raw, value };
}

/** Parses the JSON in a cell. Returns undefined if it is invalid or has a key twice. */
export function parseJsonText(text: string): JsonValue | undefined {
  const scanner = new JsonScanner();
  scanner.scan(text, () => {});
  const value = parseLosslessJson(text);
  return countKeys(value) < scanner.keyCount ? undefined : value;
}

export async function* readNdjsonRecords(texts: AsyncIterable<string>): AsyncGenerator<JsonRecord[]> {
  let line = 0;
  for await (const lines of splitLineBatches(texts)) {
    const batch: JsonRecord[] = [];
    for (const text of lines) {
      line += 1;
      // Concatenated files keep their byte order marks.
      const raw = text.charCodeAt(0) === 0xfeff ? text.slice(1) : text;
      if (raw.trim() === "") continue;
      const scanner = new JsonScanner();
      scanner.line = line;
      scanner.scan(raw, () => {});
      batch.push(toJsonRecord(line, raw, parseLosslessJson(raw), scanner.keyCount));
    }
    yield batch;
  }
}

function describeParseError(raw: string, number: number): string {
  if (raw === "") return "there is a comma too many";
  if (/[:,[]\s*-?(NaN|Infinity)\s*[,}\]]/.test(raw)) return `record ${number} has NaN or Infinity, which JSON lacks`;
  return `record ${number} cannot be parsed`;
}

/** Yields the items of one top-level array, or a sequence of objects. A syntax error fails the whole input. */
export async function* readJsonRecords(texts: AsyncIterable<string> | string[]): AsyncGenerator<JsonRecord[]> {
  const scanner = new JsonScanner();
  const span = new Span();
  let shape: "unknown" | "objects" | "array" | "ended" = "unknown";
  let batch: JsonRecord[] = [];
  let count = 0;
  let startLine = 1;

  const emit = (rawText: string) => {
    const raw = rawText.trim();
    const value = parseLosslessJson(raw);
    if (value === undefined) {
      const line = startLine + rawText.slice(0, rawText.indexOf(raw)).split("\n").length - 1;
      throw createInvalidJsonError(line, describeParseError(raw, count + 1));
    }
    count += 1;
    batch.push(toJsonRecord(count, raw, value, scanner.keyCount));
    scanner.keyCount = 0;
    startLine = scanner.line;
  };
  const createStrayTextError = () => createInvalidJsonError(scanner.line, "there is text outside its array or objects");

  const onToken = (token: number, index: number, depth: number) => {
    if (shape === "array") {
      if (depth === 1 && token === COMMA) emit(span.take(index, index + 1));
      if (depth === 1) return;
      if (token !== CLOSE_ARRAY) throw createInvalidJsonError(scanner.line, "a bracket does not match");
      const last = span.take(index, index + 1);
      if (count > 0 || last.trim() !== "") emit(last);
      shape = "ended";
    } else if (shape === "unknown" && token === OPEN_ARRAY) {
      if (span.take(index, index + 1).trim() !== "") throw createStrayTextError();
      [shape, startLine] = ["array", scanner.line];
      scanner.reportedDepth = 1;
    } else if (shape !== "ended" && token === OPEN_OBJECT) shape = "objects";
    else if (shape === "objects" && token === CLOSE_OBJECT) emit(span.take(index + 1));
    else throw createStrayTextError();
  };

  for await (const text of texts) {
    batch = [];
    span.moveTo(text);
    scanner.scan(text, onToken);
    if (span.length > MAX_RECORD_BYTES) throw createTooLargeError(`Record ${count + 1}`, MAX_RECORD_BYTES, "bytes");
    yield batch;
  }
  if (!scanner.isBetweenValues)
    throw createInvalidJsonError(startLine, "a bracket or quote is still open when the text ends");
  if (span.take().trim() !== "") throw createStrayTextError();
}

/** Counts the colons that follow a quote or whitespace. Every key has one, and few strings do. */
function countPossibleKeys(text: string): number {
  let count = 0;
  for (let index = text.indexOf(":"); index !== -1; index = text.indexOf(":", index + 1))
    if (text.charCodeAt(index - 1) <= QUOTE) count += 1;
  return count;
}

/** Returns undefined unless `text` is an array of objects with no nested value and certainly no key twice. */
function parseFlatRecords(text: string): JsonRecord[] | undefined {
  const items = parseLosslessJson(text);
  if (!Array.isArray(items) || !items.every(isObject)) return undefined;
  let keyCount = 0;
  for (const item of items) {
    for (const key in item) {
      if (typeof item[key] === "object" && item[key] !== null) return undefined;
      keyCount += 1;
    }
  }
  if (keyCount !== countPossibleKeys(text)) return undefined;
  return items.map((value, index) => ({ line: index + 1, raw: "", value }));
}

/** Like `readJsonRecords`, but quicker, as the usual text is parsed in one call. A valid record may lack its `raw`. */
export async function* readSmallJsonRecords(texts: AsyncIterable<string>): AsyncGenerator<JsonRecord[]> {
  const text = (await Array.fromAsync(texts)).join("");
  const records = parseFlatRecords(text);
  yield* records ? [records] : readJsonRecords([text]);
}
