import { TextDecoder } from "node:util";
import { AssayError } from "../lib/errors.ts";
import { createTooLargeError, MAX_RECORD_BYTES } from "./limits.ts";

const ADVICE =
  'Set "charset" to the encoding that it was saved in (often windows-1252, or utf-16le), or save it as UTF-8.';

function createDecoder(charset: string): TextDecoder {
  try {
    return new TextDecoder(charset, { fatal: true });
  } catch {
    throw new AssayError("invalid_request", `"${charset}" is not a known charset. Try utf-8 or windows-1252.`);
  }
}

export function countLineFeeds(text: string, end = text.length): number {
  let count = 0;
  for (let index = text.indexOf("\n"); index !== -1 && index < end; index = text.indexOf("\n", index + 1)) count += 1;
  return count;
}

/** Yields the text of `chunks` without its byte order mark. Throws on bytes that are invalid in `charset`. */
export async function* decodeChunks(
  chunks: Iterable<Uint8Array> | AsyncIterable<Uint8Array>,
  charset: string,
): AsyncGenerator<string> {
  const decoder = createDecoder(charset);
  let line = 1;
  const createDecodeError = (lineOffset: number, description: string) => {
    const message = `The input is not ${decoder.encoding} text: line ${line + lineOffset} has ${description}. ${ADVICE}`;
    return new AssayError("unreadable_input", message, { line: line + lineOffset });
  };
  const decodeChunk = (chunk?: Uint8Array): string => {
    try {
      return decoder.decode(chunk, { stream: chunk !== undefined });
    } catch {
      const lenient = new TextDecoder(charset).decode(chunk);
      // A chunk can begin in the middle of a multi-byte character, which is not an error.
      throw createDecodeError(countLineFeeds(lenient, lenient.search(/[^\ufffd]\ufffd/) + 1), "other bytes");
    }
  };
  for await (const chunk of chunks) {
    const text = decodeChunk(chunk);
    if (text.includes("\0")) throw createDecodeError(countLineFeeds(text, text.indexOf("\0")), "a NUL byte");
    line += countLineFeeds(text);
    yield text;
  }
  decodeChunk();
}

/** DOS and mainframe transfers end a file with this byte, and can pad its last block with it. */
export const END_OF_FILE_MARK = 0x1a;

/** Removes the end-of-file marks from the end of the text, with any line break after them. */
export async function* stripEndOfFileMark(texts: AsyncIterable<string>): AsyncGenerator<string> {
  let heldText = "";
  for await (const text of texts) {
    let end = text.length;
    while (end > 0 && "\x1a\r\n".includes(text[end - 1] as string)) end -= 1;
    if (end === 0 && heldText !== "") {
      heldText += text;
      continue;
    }
    const markIndex = text.indexOf("\x1a", end);
    yield heldText + (markIndex === -1 ? text : text.slice(0, markIndex));
    heldText = markIndex === -1 ? "" : text.slice(markIndex);
  }
}

/** Yields batches of lines without their line endings, which may be mixed. */
export async function* splitLineBatches(texts: AsyncIterable<string>, longLineAdvice = ""): AsyncGenerator<string[]> {
  let rest = "";
  let count = 0;
  for await (const text of texts) {
    // A CR at the very end may be half of a CRLF.
    const lines = (rest + text).split(/\r\n|\n|\r(?!$)/);
    rest = lines.pop() ?? "";
    count += lines.length;
    yield lines;
    if (rest.length > MAX_RECORD_BYTES)
      throw createTooLargeError(`Line ${count + 1}`, MAX_RECORD_BYTES, "bytes", longLineAdvice);
  }
  if (rest !== "") yield [rest.replace(/\r$/, "")];
}

export function isBlank(cell: string | null | undefined): boolean {
  return !cell || /^[ \t\u00a0]+$/.test(cell);
}
