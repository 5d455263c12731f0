// Splits, merges and renumbers chunks of findings, without formatting or hashing them again.
import {
  BYTES_PER_CHUNK,
  FINDINGS_PER_CHUNK,
  type FindingChunk,
  packRecords,
  unpackRecords,
} from "../../../model/finding-chunks.ts";
import type { EncodedMember, FindingRecord } from "../../../model/finding-record.ts";

/** A chunk is a row in the store and repeats its templates, so those with fewer findings are merged. */
const MIN_FINDINGS_PER_CHUNK = 50;

/** The cells start with the row count, then the first member's row. */
const getFirstRow = ({ cells }: FindingRecord): number => Number.parseInt(cells.slice(cells.indexOf(",") + 2), 10);

/** Returns a chunk for each result of `getSegment` on the findings' first rows, in order. */
export function splitChunk<Segment>(
  chunk: FindingChunk,
  getSegment: (row: number) => Segment,
): [Segment, FindingChunk][] {
  const recordsBySegment = Map.groupBy(unpackRecords(chunk), (record) => getSegment(getFirstRow(record)));
  return Array.from(recordsBySegment, ([segment, records]) => [
    segment,
    recordsBySegment.size === 1 ? chunk : packRecords(records),
  ]);
}

export function renumberChunk(chunk: FindingChunk, mapRow: (row: number) => number): FindingChunk {
  const records = unpackRecords(chunk);
  for (const record of records) {
    const cells = JSON.parse(record.cells) as [count: number, ...EncodedMember[]];
    for (const member of cells.slice(1) as EncodedMember[]) member[0] = mapRow(member[0] as number);
    record.cells = JSON.stringify(cells);
  }
  return packRecords(records);
}

export class ChunkMerger {
  readonly #onChunk: (chunk: FindingChunk) => void;
  #records: FindingRecord[] = [];
  #cellsLength = 0;

  constructor(onChunk: (chunk: FindingChunk) => void) {
    this.#onChunk = onChunk;
  }

  add(chunk: FindingChunk): void {
    if (chunk.count >= MIN_FINDINGS_PER_CHUNK) {
      this.flush();
      this.#onChunk(chunk);
      return;
    }
    for (const record of unpackRecords(chunk)) {
      this.#cellsLength += record.cells.length;
      if (this.#records.push(record) === FINDINGS_PER_CHUNK || this.#cellsLength > BYTES_PER_CHUNK) this.flush();
    }
  }

  flush(): void {
    if (this.#records.length > 0) this.#onChunk(packRecords(this.#records));
    [this.#records, this.#cellsLength] = [[], 0];
  }
}
