// Sets of row indexes as bitmaps, so that counting the rows of a pair of values takes one pass over 32-bit words.

export type RowSet = Uint32Array;

export const createRowSet = (rowCount: number): RowSet => new Uint32Array(Math.ceil(rowCount / 32));

export function addRow(rows: RowSet, index: number): void {
  rows[index >> 5] = (rows[index >> 5] as number) | (1 << index);
}

export const intersectRows = (first: RowSet, second: RowSet): RowSet =>
  first.map((word, index) => word & (second[index] as number));

export const subtractRows = (rows: RowSet, removed: RowSet): RowSet =>
  rows.map((word, index) => word & ~(removed[index] as number));

/** Counts the rows that are in both sets. */
export function countSharedRows(first: RowSet, second: RowSet): number {
  let count = 0;
  for (let index = 0; index < first.length; index += 1) {
    let bits = (first[index] as number) & (second[index] as number);
    bits -= (bits >>> 1) & 0x5555_5555;
    bits = (bits & 0x3333_3333) + ((bits >>> 2) & 0x3333_3333);
    count += Math.imul((bits + (bits >>> 4)) & 0x0f0f_0f0f, 0x0101_0101) >>> 24;
  }
  return count;
}

export const countRows = (rows: RowSet): number => countSharedRows(rows, rows);
