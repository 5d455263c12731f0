import { appendFile } from "node:fs/promises";
import { quoteCsvField } from "../lib/quote.ts";
import type { Part, ReadContext, StagedRecord } from "../model/table.ts";
import { createWorkPath } from "./content.ts";
import { createTooLargeError, MAX_CELL_CHARACTERS, MAX_RECORD_BYTES } from "./limits.ts";

export const FIRST_CELL = 6;

function formatStagedLine(record: StagedRecord): string {
  let line = String(record[0]);
  for (let index = 1; index < record.length; index += 1) {
    const field = record[index];
    if (typeof field !== "string") line += `,${field ?? ""}`;
    else line += `,${quoteCsvField(field)}`;
  }
  if (line.length * 3 > MAX_RECORD_BYTES && Buffer.byteLength(line) > MAX_RECORD_BYTES) {
    throw createTooLargeError(`The record on line ${record[0]}`, MAX_RECORD_BYTES, "bytes");
  }
  return `${line}\n`;
}

/** Writes records to a part: a file in the run's work directory, or an in-memory array if there is no directory. */
export class PartWriter {
  count = 0;
  readonly #path: string | undefined;
  readonly #records: StagedRecord[] = [];
  readonly #onRecord: (record: StagedRecord) => void;
  #pendingText = "";

  constructor(context: ReadContext) {
    this.#path = context.workDirectory === undefined ? undefined : createWorkPath(context);
    this.#onRecord = context.onRecord ?? ((record) => this.#records.push(record));
  }

  add(record: StagedRecord): void {
    for (let index = FIRST_CELL; index < record.length; index += 1) {
      const cell = record[index];
      if (typeof cell === "string" && cell.length > MAX_CELL_CHARACTERS) {
        throw createTooLargeError(`A cell on line ${record[0]}`, MAX_CELL_CHARACTERS, "characters");
      }
    }
    this.count += 1;
    if (this.#path === undefined) this.#onRecord(record);
    else this.#pendingText += formatStagedLine(record);
  }

  /** Call between batches to keep memory usage constant. */
  async flush(): Promise<void> {
    if (this.#path === undefined) return;
    const text = this.#pendingText;
    this.#pendingText = "";
    await appendFile(this.#path, text);
  }

  async finish(): Promise<Part> {
    if (this.#path === undefined) return { kind: "memory", records: this.#records };
    await this.flush();
    return { kind: "staged", path: this.#path };
  }
}

export function formatWidthError(cells: number, expected: number): string {
  return `This record has ${cells} ${cells === 1 ? "cell" : "cells"} instead of ${expected}.`;
}

export function createErrorRecord(line: number, errorMessage: string, raw: string, columnCount: number): StagedRecord {
  return [line, errorMessage, raw, null, null, null, ...new Array<null>(columnCount).fill(null)];
}
