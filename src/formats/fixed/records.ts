// Splits a fixed-width input into records, whose positions count characters or bytes.
import { AssayError } from "../../lib/errors.ts";
import { readContentChunks } from "../content.ts";
import { type ReadRequest, readDecodedText } from "../read-request.ts";
import { splitLineBatches, stripEndOfFileMark } from "../text.ts";

export const RECORD_LENGTH_ADVICE = "If its records have no line breaks, set input.record_length to the length of one.";

export const NON_ASCII = /[^\0-\x7f]/;

export interface FixedRecord {
  /** Under `widths: bytes`, each character is a byte. */
  text: string;
  /** One element for each position. */
  units: string | string[];
  isAscii: boolean;
  /** The record is what remains of a line after its whole records. */
  isRemainder: boolean;
}

function createRecord(text: string): FixedRecord {
  const isAscii = !NON_ASCII.test(text);
  // Positions count code points in NFC. Only text from U+0300 up can differ from its UTF-16 units.
  const units = !isAscii && /[\u0300-\uffff]/.test(text) ? [...text.normalize("NFC")] : text;
  return { text, units, isAscii, isRemainder: false };
}

export const joinUnits = (units: string | string[]): string => (Array.isArray(units) ? units.join("") : units);

/** Yields the bytes as Latin-1 text, once the whole input is known to be valid in its charset. */
async function* readByteText(reading: ReadRequest): AsyncGenerator<string> {
  if (/^(?:utf-?16|ucs|unicode)/i.test(reading.charset))
    throw new AssayError("unreadable_input", "input.widths cannot be bytes for UTF-16 text. Set it to characters.");
  for await (const _ of readDecodedText(reading));
  let isFirstChunk = true;
  for await (const chunk of readContentChunks(reading.content)) {
    reading.context.signal.throwIfAborted();
    const text = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length).toString("latin1");
    yield isFirstChunk ? text.replace(/^\xef\xbb\xbf/, "") : text;
    isFirstChunk = false;
  }
}

/** A record ends after `recordLength` units or at a line break. A line break after a whole record is skipped. */
async function* splitByLength(texts: AsyncIterable<string>, recordLength: number): AsyncGenerator<FixedRecord[]> {
  const pattern = new RegExp(`([^\\r\\n]{0,${recordLength}})(\\r\\n|\\n|\\r|)`, "uy");
  let rest = "";
  let isInsideLine = false;
  const takeRecords = (isLast: boolean): FixedRecord[] => {
    const records: FixedRecord[] = [];
    let start = 0;
    while (start < rest.length) {
      pattern.lastIndex = start;
      const [whole, text = "", lineBreak] = pattern.exec(rest) as RegExpExecArray;
      // The next chunk can continue the last record, or its line break.
      if (!isLast && start + whole.length === rest.length) break;
      const record = createRecord(text);
      record.isRemainder = isInsideLine && record.units.length < recordLength;
      records.push(record);
      isInsideLine = lineBreak === "";
      start += whole.length;
    }
    rest = rest.slice(start);
    return records;
  };
  for await (const text of texts) {
    rest = (rest + text).normalize("NFC");
    yield takeRecords(false);
  }
  yield takeRecords(true);
}

async function* splitByLines(texts: AsyncIterable<string>): AsyncGenerator<FixedRecord[]> {
  for await (const lines of splitLineBatches(texts, ` ${RECORD_LENGTH_ADVICE}`)) yield lines.map(createRecord);
}

export function readFixedRecords(reading: ReadRequest): AsyncGenerator<FixedRecord[]> {
  const { widths, recordLength } = reading.spec;
  const texts = widths === "bytes" ? stripEndOfFileMark(readByteText(reading)) : readDecodedText(reading);
  return recordLength === undefined ? splitByLines(texts) : splitByLength(texts, recordLength);
}
