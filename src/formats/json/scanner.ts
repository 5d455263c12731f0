// Finds where the values of a JSON text begin and end, chunk by chunk. JSON.parse does the parsing.
import { AssayError } from "../../lib/errors.ts";
import { createTooLargeError, MAX_JSON_DEPTH } from "../limits.ts";

export const [OPEN_OBJECT, CLOSE_OBJECT, OPEN_ARRAY, CLOSE_ARRAY, COMMA, COLON] = [123, 125, 91, 93, 44, 58];
export const [QUOTE, BACKSLASH, LF] = [34, 92, 10];

export function createInvalidJsonError(line: number, cause: string): AssayError {
  return new AssayError("unreadable_input", `The input is not valid JSON: on line ${line}, ${cause}.`, { line });
}

/** `depth` is the number of brackets that enclose the token. A bracket does not enclose itself. */
type TokenHandler = (mark: number, index: number, depth: number) => void;

export class JsonScanner {
  line = 1;
  /** The number of keys scanned so far, at any depth. */
  keyCount = 0;
  /** Tokens deeper than this are not reported, and the nesting limit is counted from this depth. */
  reportedDepth = 0;
  #depth = 0;
  #inString = false;
  #escaped = false;

  get isBetweenValues(): boolean {
    return this.#depth === 0 && !this.#inString;
  }

  scan(text: string, onToken: TokenHandler): void {
    for (let index = this.#inString ? this.#findStringEnd(text, 0) + 1 : 0; index < text.length; index += 1) {
      const code = text.charCodeAt(index);
      if (code === QUOTE) index = this.#findStringEnd(text, index + 1);
      else if (code === COMMA || code === COLON) {
        if (code === COLON) this.keyCount += 1;
        if (this.#depth <= this.reportedDepth) onToken(code, index, this.#depth);
      } else if (code === OPEN_OBJECT || code === OPEN_ARRAY) {
        if (this.#depth <= this.reportedDepth) onToken(code, index, this.#depth);
        this.#depth += 1;
        if (this.#depth - this.reportedDepth > MAX_JSON_DEPTH)
          throw createTooLargeError(`The JSON on line ${this.line}`, MAX_JSON_DEPTH, "levels of nesting");
      } else if (code === CLOSE_OBJECT || code === CLOSE_ARRAY) {
        this.#depth -= 1;
        if (this.#depth <= this.reportedDepth) onToken(code, index, this.#depth);
      } else if (code === LF) this.line += 1;
    }
  }

  #findStringEnd(text: string, from: number): number {
    let index = this.#escaped ? from + 1 : from;
    for (; index < text.length; index += 1) {
      const code = text.charCodeAt(index);
      if (code === QUOTE) break;
      if (code === BACKSLASH) index += 1;
    }
    this.#inString = index >= text.length;
    this.#escaped = index > text.length;
    return index;
  }
}

/** Accumulates the text from a start offset up to a token, across chunks. */
export class Span {
  #text = "";
  #start = 0;
  #previousText = "";

  get length(): number {
    return this.#previousText.length + this.#text.length - this.#start;
  }

  moveTo(text: string): void {
    this.#previousText += this.#text.slice(this.#start);
    this.#text = text;
    this.#start = 0;
  }

  /** Returns the text before offset `end` of the current chunk, and starts the next span at `restart`. */
  take(end = this.#text.length, restart = end): string {
    const taken = this.#previousText + this.#text.slice(this.#start, end);
    this.#previousText = "";
    this.#start = restart;
    return taken;
  }
}
