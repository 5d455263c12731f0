import type { AssayError } from "../../../lib/errors.ts";
import type { Part } from "../../../model/table.ts";
import { cellColumn, LINE, PARENT, POINTER, RAW, READ_ERROR, TYPED } from "../../compile/sql/frame.ts";
import { duckdbDialect } from "./dialect.ts";
import type { Database } from "./load.ts";
import { createParquetScanError } from "./parquet.ts";
import { buildPartsSql, COPY_LINES_OPTIONS } from "./parts.ts";

/** Implements `ReadContext.exportRecords`. */
export async function exportRecords(database: Database, part: Part, width: number, path: string): Promise<void> {
  if (part.kind === "memory" || part.kind === "known") throw new Error(`Cannot export a part of kind '${part.kind}'.`);
  const cells = Array.from({ length: width }, (_, index) => cellColumn(index));
  const isStaged = part.kind === "staged";
  const record = duckdbDialect.jsonArray([
    LINE,
    READ_ERROR,
    RAW,
    TYPED,
    ...(isStaged ? [PARENT, POINTER] : ["NULL", "NULL"]),
    ...cells,
  ]);
  const rows = `SELECT ${record} FROM (${buildPartsSql([part], { width })})`;
  try {
    await database.run(`COPY (${rows}) TO ${duckdbDialect.text(path)} (${COPY_LINES_OPTIONS})`);
  } catch (error) {
    if ((error as AssayError).code !== "internal" || isStaged) throw error;
    if (part.kind === "parquet") throw await createParquetScanError(database, part);
    await exportRecords(database, await part.restage(), width, path);
  }
}
