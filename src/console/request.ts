// The request context of console handlers, and parsers for query strings and forms.
import type { Hono, Context as HonoContext } from "hono";
import type { z } from "zod";
import type { ApiEnv } from "../http/environment.ts";
import { createValidationError } from "../http/problem.ts";
import { readBodyText } from "../http/upload.ts";
import { AssayError } from "../lib/errors.ts";
import { CONSOLE } from "../services/links.ts";

export type ConsoleApp = Hono<ApiEnv>;
export type ConsoleContext = HonoContext<ApiEnv>;

const MAX_FORM_MEGABYTES = 0.25;

/** PostgreSQL cannot store NUL in a text value. */
export function assertNoNul(text: string): void {
  if (text.includes("\0")) throw new AssayError("invalid_request", "Text cannot hold the character NUL.");
}

export type FormFields = Record<string, string | string[]>;

/** Omits blank fields, and collects the values of a repeated field in an array. */
export function toFields(params: URLSearchParams): FormFields {
  const fields = new Map<string, string[]>();
  for (const [name, value] of params) {
    assertNoNul(value);
    if (!value.trim()) continue;
    fields.getOrInsert(name, []).push(value);
  }
  return Object.fromEntries([...fields].map(([name, values]) => [name, values.length > 1 ? values : String(values)]));
}

export function parseFields<Schema extends z.ZodType>(
  schema: Schema,
  fields: FormFields,
  location: string,
): z.output<Schema> {
  const result = schema.safeParse(fields);
  if (!result.success) throw createValidationError(result.error, location);
  return result.data;
}

export const getQueryFields = (c: ConsoleContext) => toFields(new URL(c.req.url).searchParams);

export const parseQuery = <Schema extends z.ZodType>(c: ConsoleContext, schema: Schema) =>
  parseFields(schema, getQueryFields(c), "address");

/** Parses a URL-encoded form. It does not support file uploads. */
export const parseForm = async <Schema extends z.ZodType>(c: ConsoleContext, schema: Schema) =>
  parseFields(schema, toFields(new URLSearchParams(await readBodyText(c.env.incoming, MAX_FORM_MEGABYTES))), "form");

/** Returns the path and query of a console URL. Any other `url` gives the console root, to prevent open redirects. */
export function toSafeConsolePath(url = ""): string {
  const base = "http://console.invalid";
  const { pathname, search } = new URL(URL.canParse(url, base) ? url : "/", base);
  return pathname.startsWith(`${CONSOLE}/`) ? pathname + search : CONSOLE;
}
