// Converts a file upload or a JSON body to a `RunRequest`.
import type { z } from "@hono/zod-openapi";
import { SMALL_INPUT_BYTES } from "../../engine/job.ts";
import { parseJsonWithStringNumbers } from "../../formats/json/values.ts";
import { splitEnvelope } from "../../http/envelope.ts";
import { createValidationError } from "../../http/problem.ts";
import type { ReceivedInput, Upload } from "../../http/upload.ts";
import { AssayError } from "../../lib/errors.ts";
import { type RunRequest, type SubmittedInput, toSubmittedSource } from "../../model/run-request.ts";
import { DEFAULT_PAGE_SIZE } from "../../services/paging.ts";
import type { UploadOptions } from "../../services/uploads/uploads.ts";
import {
  deletedKeysSchema,
  type parsePrefixedOptions,
  type runQuery,
  runRequestSchema,
  type uploadQuery,
  uploadRequestSchema,
} from "./options.ts";

type PrefixedOptions = ReturnType<typeof parsePrefixedOptions>;

/** The data of a request that has only `deletedKeys`. */
const NO_ROWS: SubmittedInput = { kind: "bytes", bytes: Buffer.from("[]"), format: "json", charset: "utf-8" };

export interface ReceivedRun {
  request: RunRequest;
  limit: number;
}

function toReceivedRun({ include, limit, ...request }: z.output<typeof runQuery> & RunRequest): ReceivedRun {
  return { request: { ...request, includeRows: include !== undefined }, limit: limit ?? DEFAULT_PAGE_SIZE };
}

function parseDeletedKeysPart(part: ReceivedInput): RunRequest["deletedKeys"] {
  if (part.kind !== "bytes")
    throw new AssayError("too_large", "The part deletedKeys is larger than the limit of 512 KB.");
  const parsed = deletedKeysSchema.safeParse(parseJsonWithStringNumbers(new TextDecoder().decode(part.bytes)));
  if (parsed.success) return parsed.data;
  throw createValidationError(parsed.error, "JSON part deletedKeys");
}

/** The body is the file itself, or multipart with a part `data` and one for each table. */
export async function receiveFiles(
  upload: Upload,
  ruleset: string,
  { format, charset, ...options }: z.output<typeof uploadQuery> & PrefixedOptions,
): Promise<ReceivedRun> {
  const { data, deletedKeys: keysPart, ...tables } = await upload.parts();
  if (!data) {
    const partNames = Object.keys(tables)
      .map((name) => `"${name}"`)
      .join(", ");
    throw new AssayError(
      "invalid_request",
      `A multipart body needs a part named "data". This one has ${partNames || "none"}.`,
    );
  }
  const deletedKeys = keysPart && parseDeletedKeysPart(keysPart);
  return toReceivedRun({ ...options, ruleset, data: { ...data, format, charset }, tables, deletedKeys });
}

async function parseEnvelope<Schema extends typeof runRequestSchema | typeof uploadRequestSchema>(
  upload: Upload,
  query: object,
  schema: Schema,
) {
  const envelope = await splitEnvelope(upload.body(), {
    aboveBytes: SMALL_INPUT_BYTES,
    newPath: () => upload.newPath(),
  });
  const parsed = schema.safeParse(envelope.rest);
  if (!parsed.success) throw createValidationError(parsed.error, "body");
  const duplicate = Object.keys(query).find((name) => name in parsed.data);
  if (duplicate)
    throw new AssayError("invalid_request", `"${duplicate}" is in both the query and the body. Give it once.`);

  const tables = envelope.tables as Record<string, SubmittedInput>;
  for (const [name, table] of Object.entries(parsed.data.tables ?? {}))
    if (!Array.isArray(table)) tables[name] = toSubmittedSource(table);
  return { body: parsed.data as z.output<Schema>, rows: envelope.rows as SubmittedInput | undefined, tables };
}

export async function receiveEnvelope(
  upload: Upload,
  query: z.output<typeof runQuery> & PrefixedOptions,
): Promise<ReceivedRun> {
  const { body, rows, tables } = await parseEnvelope(upload, query, runRequestSchema);
  const { rows: _rows, source, ...options } = body;
  if (source && rows) throw new AssayError("invalid_request", 'Send "rows" or a "source", not both.');
  const data = source ? toSubmittedSource(source) : (rows ?? (options.deletedKeys && NO_ROWS));
  return toReceivedRun({ ...query, ...options, data, tables });
}

export async function receiveUploadOptions(
  upload: Upload,
  query: z.output<typeof uploadQuery> & PrefixedOptions,
): Promise<UploadOptions> {
  const { body, rows, tables } = await parseEnvelope(upload, query, uploadRequestSchema);
  if (rows) throw new AssayError("invalid_request", 'An upload takes no "rows". Send them as its parts.');
  const { format, charset, ...options } = { ...query, ...body };
  return { ...toReceivedRun({ ...options, tables }), labels: { format, charset } };
}
