// Splits the JSON body of a run request as it streams in. Arrays of rows are never parsed here, so their
// numbers keep every digit and their size does not matter.
import { appendFile } from "node:fs/promises";
import { COLON, COMMA, JsonScanner, OPEN_ARRAY, OPEN_OBJECT, Span } from "../formats/json/scanner.ts";
import { isObject, type JsonValue, parseJsonWithStringNumbers, parseLosslessJson } from "../formats/json/values.ts";
import { createTooLargeError } from "../formats/limits.ts";
import { decodeChunks } from "../formats/text.ts";
import { AssayError } from "../lib/errors.ts";
import type { Input } from "../model/table.ts";

const MAX_REST_CHARACTERS = 1024 * 1024;

const createMalformedError = () =>
  new AssayError("invalid_request", "The request is not one valid JSON object. Check its commas, quotes and brackets.");

export interface Envelope {
  /** From `rows`, when it is an array or one bare object. */
  rows: Input | undefined;
  /** From each `tables.NAME` that is an array. */
  tables: Record<string, Input>;
  /** All other properties. A number that a double would change, such as `1.10`, is a string. */
  rest: Record<string, unknown>;
}

export interface SpillOptions {
  /** Rows stay in memory while the whole body is within this size. */
  aboveBytes: number;
  /** Returns the path for a new file. The caller deletes the file, even if splitting fails. */
  newPath: () => string | Promise<string>;
}

/** Buffers the text of one array, and appends it to a file once the body is too large. */
class Capture {
  text = "";
  path: string | undefined;

  async spill({ newPath }: SpillOptions): Promise<void> {
    if (this.text === "") return;
    this.path ??= await newPath();
    await appendFile(this.path, this.text, { mode: 0o600 });
    this.text = "";
  }

  toInput(): Input {
    const labels = { format: "json", charset: "utf-8" } as const;
    if (this.path === undefined) return { kind: "bytes", bytes: Buffer.from(this.text), ...labels };
    return { kind: "file", path: this.path, ...labels };
  }
}

class Splitter {
  rows: Capture | undefined;
  readonly tables = new Map<string, Capture>();
  /** The body with `null` in place of each captured value. */
  rest = "";
  readonly #scanner = new JsonScanner();
  readonly #span = new Span();
  /** The latest key at depths 1 and 2. */
  readonly #keys: (JsonValue | undefined)[] = [];
  #open: { capture: Capture; depth: number } | undefined;
  #pending = "";

  get isComplete(): boolean {
    return this.#scanner.isBetweenValues;
  }

  push(text: string): void {
    this.#span.moveTo(text);
    this.#scanner.scan(text, (mark, index, depth) => this.#onMark(mark, index, depth));
    if (this.#open) this.#open.capture.text += this.#span.take();
    else this.#appendToRest(this.#span.take());
  }

  #appendToRest(text: string): void {
    this.rest += text;
    this.#pending += text;
    if (this.rest.length > MAX_REST_CHARACTERS) {
      throw createTooLargeError("Apart from its rows, the request", MAX_REST_CHARACTERS, "characters");
    }
  }

  #onMark(mark: number, index: number, depth: number): void {
    if (this.#open) {
      if (depth > this.#open.depth) return;
      this.#open.capture.text += this.#span.take(index + 1);
      this.#open = undefined;
      return;
    }
    if (depth < 0) throw createMalformedError();
    this.#scanner.reportedDepth = 2;
    this.#appendToRest(this.#span.take(index));
    if (mark === COLON) this.#keys[depth] = parseLosslessJson(this.#pending.slice(1));
    if (mark === COMMA || mark === COLON) this.#keys.length = mark === COLON ? depth + 1 : depth;
    this.#pending = "";
    const capture = mark === OPEN_ARRAY || mark === OPEN_OBJECT ? this.#startCapture(mark, depth) : undefined;
    if (!capture) return;
    this.#open = { capture, depth };
    this.#scanner.reportedDepth = depth + 1;
    this.rest += "null";
  }

  #startCapture(mark: number, depth: number): Capture | undefined {
    const [, key, name] = this.#keys;
    const createDuplicateError = (property: string) =>
      new AssayError("invalid_request", `The request has "${property}" twice.`);
    if (depth === 1 && key === "rows") {
      if (this.rows) throw createDuplicateError("rows");
      this.rows = new Capture();
      return this.rows;
    }
    if (depth !== 2 || key !== "tables" || typeof name !== "string" || mark !== OPEN_ARRAY) return undefined;
    if (this.tables.has(name)) throw createDuplicateError(`tables.${name}`);
    return this.tables.set(name, new Capture()).get(name);
  }
}

export async function splitEnvelope(
  body: Iterable<Uint8Array> | AsyncIterable<Uint8Array>,
  spill: SpillOptions,
): Promise<Envelope> {
  const splitter = new Splitter();
  let bytes = 0;
  for await (const text of decodeChunks(body, "utf-8")) {
    splitter.push(text);
    bytes += Buffer.byteLength(text);
    if (bytes <= spill.aboveBytes) continue;
    for (const capture of [splitter.rows, ...splitter.tables.values()]) await capture?.spill(spill);
  }
  const rest = splitter.isComplete ? parseJsonWithStringNumbers(splitter.rest) : undefined;
  if (!isObject(rest)) throw createMalformedError();
  if (splitter.rows) delete rest.rows;
  if (isObject(rest.tables)) for (const name of splitter.tables.keys()) delete rest.tables[name];
  const tables = Object.fromEntries([...splitter.tables].map(([name, capture]) => [name, capture.toInput()]));
  return { rows: splitter.rows?.toInput(), tables, rest };
}
