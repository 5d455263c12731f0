// Groups rows by the values of some columns, using dictionary-encoded integer codes.

/** A code for each row, at most the row count. Equal values share a code, and a missing value is 0. */
export type Codes = Int32Array;

/** Groups of two or more rows, stored consecutively in `rows`. `ends` has each group's exclusive end offset. */
export interface Groups {
  rows: Int32Array;
  ends: Int32Array;
}

/** Returns the number of rows that duplicate an earlier row. */
export const countDuplicateRows = ({ rows, ends }: Groups): number => rows.length - ends.length;

export const getGroup = ({ rows, ends }: Groups, index: number): Int32Array =>
  rows.subarray(ends[index - 1] ?? 0, ends[index]);

export class Grouper {
  readonly columns: Codes[];
  readonly rowCount: number;
  /** The groups of each single column. */
  readonly singles: Groups[];
  /** Rows visited so far. It limits searches before any timeout does, so that one input has one result. */
  steps = 0;
  /** Scratch arrays, indexed by code and by row. `counts` is all zeros between uses. */
  readonly counts: Int32Array;
  readonly #next: Int32Array;
  readonly #rows: Int32Array;
  readonly #ends: Int32Array;

  constructor(columns: Codes[], rowCount: number) {
    this.columns = columns;
    this.rowCount = rowCount;
    const createScratchArray = (): Int32Array => new Int32Array(rowCount + 1);
    [this.counts, this.#next, this.#rows, this.#ends] = [
      createScratchArray(),
      createScratchArray(),
      createScratchArray(),
      createScratchArray(),
    ];
    const all = { rows: new Int32Array(rowCount).map((_, row) => row), ends: Int32Array.of(rowCount) };
    this.singles = columns.map((_, column) => this.split(all, column));
  }

  /** Splits each group into subgroups whose rows also have the same value in `column`. */
  split({ rows, ends }: Groups, column: number): Groups {
    const codes = this.columns[column] as Codes;
    const [counts, next, outputRows, outputEnds] = [this.counts, this.#next, this.#rows, this.#ends];
    let [size, count, start] = [0, 0, 0];
    for (const end of ends) {
      for (let index = start; index < end; index++) (counts[codes[rows[index] as number] as number] as number)++;
      for (let index = start; index < end; index++) {
        const row = rows[index] as number;
        const code = codes[row] as number;
        const matchCount = counts[code] as number;
        counts[code] = 0;
        if (matchCount === 1) continue;
        if (matchCount > 1) {
          next[code] = size;
          size += matchCount;
          outputEnds[count++] = size;
        }
        outputRows[(next[code] as number)++] = row;
      }
      start = end;
    }
    this.steps += rows.length + 100;
    return { rows: outputRows.slice(0, size), ends: outputEnds.slice(0, count) };
  }

  /** Starts with the column that has the fewest duplicates, which minimizes the rows to visit. */
  groupBy(columns: number[]): Groups {
    const getDuplicateCount = (column: number): number => countDuplicateRows(this.singles[column] as Groups);
    const [first = 0, ...rest] = columns.toSorted((a, b) => getDuplicateCount(a) - getDuplicateCount(b));
    return rest.reduce((groups, column) => this.split(groups, column), this.singles[first] as Groups);
  }
}
