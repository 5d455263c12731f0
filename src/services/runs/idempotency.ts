// An idempotency key belongs to the first run that is stored with it. A unique index resolves races, so no request
// waits for another that may have died.
import { createHash } from "node:crypto";
import { getContentSize, readContentChunks } from "../../formats/content.ts";
import { readCanonicalRecords, serializeCanonicalJson } from "../../formats/json/canonical.ts";
import type { JsonValue } from "../../formats/json/values.ts";
import { detectFormat } from "../../formats/registry.ts";
import { AssayError } from "../../lib/errors.ts";
import type { RunRequest, SubmittedInput } from "../../model/run-request.ts";
import type { Content } from "../../model/table.ts";
import { findRunByKey, type RunRow } from "../../store/runs.ts";
import type { Context } from "../context.ts";
import { keyedHash } from "../secret.ts";

/** Parsing is far slower than hashing, so larger JSON is compared byte by byte. */
const MAX_CANONICAL_BYTES = 16 * 2 ** 20;

async function hashChunks(chunks: Iterable<Uint8Array> | AsyncIterable<Uint8Array | string>): Promise<string> {
  const hash = createHash("sha256");
  for await (const chunk of chunks) hash.update(chunk);
  return hash.digest("hex");
}

/** A client may serialise the same JSON records differently when it retries. */
async function hashContent(content: Content): Promise<string> {
  const hashBytes = () => hashChunks(readContentChunks(content));
  const format = detectFormat(content, { columns: [] }, new Uint8Array());
  const isJson = format === "json" || format === "ndjson";
  if (!isJson || (await getContentSize(content)) > MAX_CANONICAL_BYTES) return hashBytes();
  return hashChunks(readCanonicalRecords(content, format)).catch((error) => {
    // It is compressed, in another charset or malformed, and the run decides whether it is readable.
    if (error instanceof AssayError) return hashBytes();
    throw error;
  });
}

async function hashInput(sent: SubmittedInput | undefined): Promise<unknown> {
  if (sent === undefined || sent.kind === "source") return sent;
  // An upload's idempotency key already identifies its parts.
  if (sent.kind === "parts") return sent.parts.length;
  return [await hashContent(sent), sent.format, sent.charset];
}

export async function hashRequest(context: Context, { data, tables = {}, ...options }: RunRequest): Promise<string> {
  const names = Object.keys(tables).sort();
  const digests = await Promise.all([data, ...names.map((name) => tables[name])].map(hashInput));
  return keyedHash(context.secret, "run request", serializeCanonicalJson([options, names, digests] as JsonValue));
}

/** The stored run that this one repeats, if any. */
export async function findRepeatedRun({ store }: Context, run: RunRow): Promise<RunRow | undefined> {
  const earlier =
    run.idempotencyKey === null ? undefined : await findRunByKey(store, run.submittedBy, run.idempotencyKey);
  if (earlier && earlier.requestHash !== run.requestHash) {
    const message = "This Idempotency-Key was used for other data or options. Use a new one for each request.";
    throw new AssayError("conflict", message, { runId: earlier.id });
  }
  return earlier;
}
