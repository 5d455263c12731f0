// Columns that are read in the same way are queried together, because in a wide table planning one query for each
// column costs far more than reading the cells.
import { cellColumn, READ_ERROR, ROW, TYPED } from "../engine/compile/sql/frame.ts";
import type { FormatSource } from "../rules/schema.ts";
import { LOADED } from "./profiled-table.ts";
import type { ColumnSample } from "./sample.ts";
import type { Guess } from "./type-inference.ts";

const MAX_COLUMNS_PER_BATCH = 200;
const MAX_CELLS_PER_BATCH = 200_000;

/** In a batch's relation, the index within the batch of the column that a cell belongs to. */
export const BATCH_INDEX = "batch_index";

/** A row for each cell of `columns`, with the cell as column 0. */
function buildUnpivotSql(columns: Column[]): string {
  const unpivot = (buildSql: (column: Column, batchIndex: number) => string): string =>
    columns.length === 1 ? columns.map(buildSql).join("") : `unnest([${columns.map(buildSql)}])`;
  return `(SELECT ${ROW}, ${READ_ERROR}, ${unpivot((_, batchIndex) => String(batchIndex))} AS ${BATCH_INDEX},
    ${unpivot(({ index }) => cellColumn(index))} AS ${cellColumn(0)},
    ${unpivot(({ index }) => `substr(${TYPED}, ${index + 1}, 1)`)} AS ${TYPED} FROM ${LOADED})`;
}

/** `processBatch` returns a result for each column of its batch. The results are in the order of `columns`. */
export async function mapInBatches<Result>(
  columns: Column[],
  rowCount: number,
  processBatch: (batch: [Column, ...Column[]], relation: string) => Promise<Result[]>,
): Promise<Result[]> {
  const batchSize = Math.max(1, Math.min(MAX_COLUMNS_PER_BATCH, Math.floor(MAX_CELLS_PER_BATCH / rowCount)));
  const results = new Map<Column, Result>();
  for (const group of Map.groupBy(columns, ({ reading, format }) => JSON.stringify([reading, format?.id])).values()) {
    for (let start = 0; start < group.length; start += batchSize) {
      const batch = group.slice(start, start + batchSize) as [Column, ...Column[]];
      const batchResults = await processBatch(batch, buildUnpivotSql(batch));
      for (const [batchIndex, column] of batch.entries()) results.set(column, batchResults[batchIndex] as Result);
    }
  }
  return columns.map((column) => results.get(column) as Result);
}

export interface Column extends Guess {
  index: number;
  name: string;
  named: boolean;
  sample: ColumnSample;
  format: (FormatSource & { id: string }) | undefined;
  isMarked: boolean;
}
