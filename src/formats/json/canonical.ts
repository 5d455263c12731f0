// Serialises JSON records so that the order of properties, whitespace and escapes do not affect the text.
import type { Content } from "../../model/table.ts";
import { readContentChunks } from "../content.ts";
import { decodeChunks } from "../text.ts";
import { readJsonRecords, readNdjsonRecords } from "./records.ts";
import { isObject, isTyped, type JsonValue, jsonToCell } from "./values.ts";

/** Omits undefined properties, as `JSON.stringify` does. A number keeps its digits. */
export function serializeCanonicalJson(value: JsonValue | undefined): string {
  if (Array.isArray(value)) return `[${value.map(serializeCanonicalJson)}]`;
  if (!isObject(value)) return isTyped(value) ? (jsonToCell(value) as string) : JSON.stringify(value ?? null);
  const names = Object.keys(value).filter((name) => value[name] !== undefined);
  return `{${names.sort().map((name) => `${JSON.stringify(name)}:${serializeCanonicalJson(value[name])}`)}}`;
}

/** Yields one line for each record. It throws `AssayError` if `content` is not UTF-8 or not valid JSON. */
export async function* readCanonicalRecords(content: Content, format: "json" | "ndjson"): AsyncGenerator<string> {
  const readRecords = format === "json" ? readJsonRecords : readNdjsonRecords;
  for await (const batch of readRecords(decodeChunks(readContentChunks(content), "utf-8")))
    yield batch.map((record) => `${"value" in record ? serializeCanonicalJson(record.value) : record.raw}\n`).join("");
}
