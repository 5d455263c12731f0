import { TextDecoder } from "node:util";
import { AssayError } from "../../lib/errors.ts";
import type { StagedRecord, Table } from "../../model/table.ts";
import { listPositionalColumns } from "../columns.ts";
import { createErrorRecord, PartWriter } from "../part-writer.ts";
import type { ReadRequest } from "../read-request.ts";
import { isBlank } from "../text.ts";
import { type FixedRecord, joinUnits, NON_ASCII, RECORD_LENGTH_ADVICE, readFixedRecords } from "./records.ts";

const BYTES_ADVICE = "If its layout counts bytes, set input.widths to bytes.";
/** This many lines of one length show that trailing blanks were not stripped. */
const MIN_UNIFORM_LINES = 3;

class RecordParser {
  /** The last position of the declared columns. */
  readonly layoutLength: number;
  readonly #spec: ReadRequest["spec"];
  readonly #lastColumnStart: number;
  /** Set under `widths: bytes`. */
  readonly #decoder: TextDecoder | undefined;
  readonly #isUtf8: boolean;
  /** The length of the ASCII lines so far, or NaN if they differ. */
  #asciiLength: number | undefined;
  #asciiLineCount = 0;

  constructor({ spec, charset }: ReadRequest) {
    // The unnamed column of flagged output spans the whole line.
    const ranges = spec.columns.flatMap(({ name, at }) => (at && name !== "" ? [at] : []));
    this.layoutLength = Math.max(0, ...ranges.map(([start, width]) => start - 1 + width));
    this.#lastColumnStart = Math.max(0, ...ranges.map(([start]) => start - 1));
    this.#spec = spec;
    this.#decoder = spec.widths === "bytes" ? new TextDecoder(charset, { fatal: true, ignoreBOM: true }) : undefined;
    this.#isUtf8 = /^utf-?8$/i.test(charset);
  }

  /** Returns undefined if the bytes start or end inside a character. */
  #decode(text: string): string | undefined {
    if (!this.#decoder) return text;
    try {
      return this.#decoder.decode(Buffer.from(text, "latin1"));
    } catch {
      return undefined;
    }
  }

  /** Detects a line that has the full length only in bytes, so that its columns are shifted. */
  #isPaddedInBytes({ text, units, isAscii }: FixedRecord): boolean {
    if (isAscii) {
      this.#asciiLength = (this.#asciiLength ?? units.length) === units.length ? units.length : Number.NaN;
      this.#asciiLineCount += 1;
      return false;
    }
    if (this.#spec.widths !== undefined || !this.#isUtf8) return false;
    const isUnstripped = text.endsWith(" ") || this.#asciiLineCount >= MIN_UNIFORM_LINES;
    const fullLength = this.#asciiLength ?? this.layoutLength;
    return text.search(NON_ASCII) < this.#lastColumnStart && isUnstripped && Buffer.byteLength(text) === fullLength;
  }

  #describeCut(length: number, problem: string): string {
    const [unit, advice] = this.#decoder ? ["byte", ""] : ["character", ` ${BYTES_ADVICE}`];
    return `This line ends at ${unit} ${length}, ${problem}. It may have been cut.${advice}`;
  }

  /** Appends the record's cells to `staged`. Returns an error message instead if the record is invalid. */
  #appendCells(record: FixedRecord, staged: StagedRecord): string | undefined {
    const { units, isAscii, isRemainder } = record;
    if (isRemainder) return this.#describeCut(units.length, `but input.record_length is ${this.#spec.recordLength}`);
    for (const { name, at, isNumeric } of this.#spec.columns) {
      const end = at ? at[0] - 1 + at[1] : 0;
      const slice = at ? joinUnits(units.slice(at[0] - 1, end)) : null;
      const cell = isAscii || slice === null ? slice : this.#decode(slice);
      if (cell === undefined)
        return `In this line, ${name} starts or ends inside a character. If its layout counts characters, remove input.widths.`;
      if (isNumeric && units.length < end && !isBlank(cell))
        return this.#describeCut(units.length, `inside the number ${name}, which ends at ${end}`);
      staged.push(cell);
    }
    if (!this.#isPaddedInBytes(record)) return undefined;
    return `This line has its full length in bytes, but not in characters. ${BYTES_ADVICE} Otherwise set it to characters.`;
  }

  parse(record: FixedRecord, line: number): StagedRecord {
    const staged: StagedRecord = [line, null, null, null, null, null];
    const errorMessage = this.#appendCells(record, staged);
    if (errorMessage === undefined) return staged;
    return createErrorRecord(line, errorMessage, this.#decode(record.text) ?? record.text, this.#spec.columns.length);
  }
}

/** Throws if the input's only line has data for a second record, which would go unchecked. */
function assertSingleRecord({ text, units }: FixedRecord, layoutLength: number): void {
  if (text.trimEnd().length <= layoutLength || units.length < 2 * layoutLength) return;
  const message = `The input is one line of length ${units.length}, but its columns end at ${layoutLength}. ${RECORD_LENGTH_ADVICE} If it is one record, set it to ${units.length}.`;
  throw new AssayError("unreadable_input", message);
}

/** Editors strip trailing blanks, so a short line is valid unless it ends inside a number. */
export async function readFixed(reading: ReadRequest): Promise<Table> {
  const { spec, context } = reading;
  const parser = new RecordParser(reading);
  const writer = new PartWriter(context);
  let line = 0;
  let firstRecord: FixedRecord | undefined;
  for await (const records of readFixedRecords(reading)) {
    for (const record of records) {
      line += 1;
      if (isBlank(record.text)) continue;
      firstRecord ??= record;
      writer.add(parser.parse(record, line));
    }
    await writer.flush();
  }
  if (firstRecord && writer.count === 1 && spec.recordLength === undefined && parser.layoutLength > 0)
    assertSingleRecord(firstRecord, parser.layoutLength);
  const columns = listPositionalColumns(spec).map((column, index) =>
    spec.columns[index]?.at ? column : { ...column, presence: "absent" as const, position: null },
  );
  const header = spec.columns.filter(({ at }) => at).map(({ name }) => name);
  return { columns, header, parts: [await writer.finish()], nested: {} };
}
