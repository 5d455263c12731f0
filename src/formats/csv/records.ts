import { CsvError, type Options, Parser } from "csv-parse";
import { AssayError } from "../../lib/errors.ts";
import { quoteCsvField } from "../../lib/quote.ts";
import { createTooLargeError, MAX_RECORD_BYTES } from "../limits.ts";

export interface CsvRecord {
  record: string[];
  raw: string;
}

export function getParserOptions(delimiter: string): Options {
  // When the delimiter is ", ", the space is optional, because hand-typed files sometimes omit it.
  const delimiters = /^\S $/.test(delimiter) ? [delimiter, delimiter.trim()] : delimiter;
  return {
    delimiter: delimiters,
    record_delimiter: ["\r\n", "\n", "\r"],
    relax_column_count: true,
    relax_quotes: true,
  };
}

function createUnclosedQuoteError(line: number): AssayError {
  return new AssayError(
    "unreadable_input",
    `A quote opens on line ${line} and is not closed, so the rest of the file cannot be trusted.`,
    { line },
  );
}

/** An unclosed quote extends to the next quote in the file, and would hide the records between them. */
function hasUnclosedQuote({ record, raw }: CsvRecord): boolean {
  return record.some((cell) => cell.startsWith('"') && /[\r\n]/.test(cell) && !raw.includes(quoteCsvField(cell)));
}

/** Yields every record of `texts` in batches, including empty ones. `firstLine` is used only in error messages. */
export async function* readCsvRecords(
  texts: AsyncIterable<string>,
  delimiter: string,
  firstLine: number,
): AsyncGenerator<CsvRecord[]> {
  const parser = new Parser({ ...getParserOptions(delimiter), raw: true, max_record_size: MAX_RECORD_BYTES });
  let batch: CsvRecord[] = [];
  let line = firstLine;
  // Overrides `push`, because reading the stream costs one promise per record and drops buffered records on an error.
  parser.push = (record: CsvRecord | null) => record === null || batch.push(record) > 0;
  parser.on("error", () => {});
  const parseChunk = async (text?: string): Promise<CsvRecord[]> => {
    batch = [];
    const error = await new Promise((done) => (text === undefined ? parser.end(done) : parser.write(text, done)));
    const unclosedIndex = batch.findIndex(hasUnclosedQuote);
    if (unclosedIndex !== -1) throw createUnclosedQuoteError(line + unclosedIndex);
    line += batch.length;
    if (!error) return batch;
    if (!(error instanceof CsvError)) throw error;
    if (error.code !== "CSV_MAX_RECORD_SIZE") throw createUnclosedQuoteError(line);
    throw createTooLargeError(
      `The record on line ${line}`,
      MAX_RECORD_BYTES,
      "bytes",
      " A quote in it may not be closed.",
    );
  };
  for await (const text of texts) yield await parseChunk(text);
  yield await parseChunk();
}
