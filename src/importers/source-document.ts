// Parses the source document, and validates its elements against schemas.
import type { Scalar as YamlScalar } from "yaml";
import { z } from "zod";
import { AssayError } from "../lib/errors.ts";
import { readDocument } from "../rules/document.ts";
import { joinWords } from "../rules/phrase.ts";

export type SourceObject = Record<string, unknown>;

export const isMapping = (value: unknown): value is SourceObject =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** Thrown when the rule language cannot express one element. The other elements are still imported. */
export class UntranslatableError extends Error {}

/** An integer outside the safe range of a double stays a bigint. */
export const numeric = z.union([z.number(), z.bigint()], "expected a number");
export const scalar = z.union([z.string(), numeric, z.boolean()], "expected text, a number, true or false");
export type Scalar = z.output<typeof scalar>;
/** YAML reads a name such as 2024 as a number. */
export const nameSchema = z.union([z.string(), numeric.transform(String)], "expected text");
export const namesSchema = z.union(
  [z.array(nameSchema), nameSchema.transform((name) => [name])],
  "expected a name or a list of names",
);

function convertScalar({ value, type }: YamlScalar): unknown {
  const isSafeBigInt = typeof value === "bigint" && Number.isSafeInteger(Number(value));
  // Python writes Infinity into JSON.
  return isSafeBigInt || (type === "PLAIN" && /^-?Infinity$/.test(String(value))) ? Number(value) : value;
}

/** A dbt manifest can have a hundred megabytes, far more than the YAML parser accepts. */
function parseManifest(text: string): SourceObject {
  try {
    return JSON.parse(text.trimStart());
  } catch (error) {
    throw new AssayError("invalid_request", `The manifest is not valid JSON: ${(error as Error).message}`);
  }
}

export function parseSourceDocument(text: string): SourceObject {
  if (/^\s*\{/.test(text) && /"dbt_schema_version"\s*:/.test(text)) return parseManifest(text);
  const { value, diagnostics } = readDocument(text, convertScalar);
  if (!diagnostics[0]) return isMapping(value) ? value : {};
  const { line, column, message } = diagnostics[0];
  throw new AssayError("invalid_request", `The document cannot be read, at line ${line}, column ${column}: ${message}`);
}

function formatZodError({ issues: [issue] }: z.ZodError): string {
  if (issue?.code === "unrecognized_keys") return `The importer does not know ${joinWords(issue.keys)}.`;
  const message = issue?.message.replace(/^Invalid (?:input|option): /, "").replace(/received undefined/, "found none");
  return `${issue?.path.length ? `${z.core.toDotPath(issue.path)}: ` : ""}${message}.`;
}

/** A key set to null counts as absent. */
export function parseElement<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
  const input = isMapping(value)
    ? Object.fromEntries(Object.entries(value).filter(([, entry]) => entry !== null))
    : value;
  const parsed = schema.safeParse(input);
  if (!parsed.success) throw new UntranslatableError(formatZodError(parsed.error));
  return parsed.data;
}

/** Parses an element that the whole import depends on. Throws `invalid_request` if it is invalid. */
export function parseRequiredElement<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
  try {
    return parseElement(schema, value);
  } catch (error) {
    throw new AssayError("invalid_request", `The document cannot be imported. ${(error as Error).message}`);
  }
}

export const getOwnEntry = <Value>(table: Record<string, Value>, key: string): Value | undefined =>
  Object.hasOwn(table, key) ? table[key] : undefined;
