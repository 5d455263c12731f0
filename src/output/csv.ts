// RFC 4180 in UTF-8, with a header, commas and LF.

import { buildCaseSql } from "../engine/compile/sql/sql-builder.ts";
import { buildIsFormulaSql, FORMULA } from "../engine/execute/flagged/formulas.ts";
import { quoteCsvField } from "../lib/quote.ts";
import { type FlaggedRows, readInBlocks } from "./rows.ts";
import type { Column, Selection } from "./selection.ts";
import { appendCsvColumns, countPassthroughColumns } from "./splice.ts";

const ROWS_ONLY = "FORMAT csv, HEADER false";

function formatHeader({ columns, exact }: Selection): Buffer {
  const names = columns
    .map(({ name }) => (!exact && FORMULA.test(name) ? `'${name}` : name))
    .map((name) => (/[",\r\n]/.test(name) ? quoteCsvField(name) : name));
  return Buffer.from(`${names.join(",")}\n`);
}

async function* prependHeader(selection: Selection, records: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  yield formatHeader(selection);
  yield* records;
}

/** Unless `exact` is set, text that a spreadsheet would evaluate as a formula gets a leading apostrophe. */
export async function writeCsv(rows: FlaggedRows, selection: Selection): Promise<AsyncIterable<Uint8Array>> {
  const { columns, where, exact } = selection;
  const buildCellSql = ({ sql }: Column): string =>
    `nullif(${exact ? sql : buildCaseSql([[buildIsFormulaSql(sql), `'''' || ${sql}`]], sql)}, '')`;
  const passthroughCount = countPassthroughColumns(rows.layout, selection);
  const { kept } = rows.layout;
  if (passthroughCount === 0 || kept?.kind !== "csv") {
    // Empty text is written in quotes. A single unquoted empty cell would be a blank line, which readers skip.
    const cells = columns.map((column) =>
      columns.length > 1 ? buildCellSql(column) : `coalesce(${buildCellSql(column)}, '')`,
    );
    const path = await rows.copy(`SELECT ${cells} FROM ${rows.joinedRelation} WHERE ${where}`, ROWS_ONLY);
    return prependHeader(selection, readInBlocks(path));
  }
  const added = [`CASE WHEN ${where} THEN 1 ELSE 0 END`, ...columns.slice(passthroughCount).map(buildCellSql)];
  const path = await rows.copy(`SELECT ${added} FROM ${rows.flagsRelation}`, ROWS_ONLY);
  return prependHeader(selection, appendCsvColumns(rows.cellsPath, kept.skipLines, path));
}

/** For PostgreSQL's COPY, to which an empty cell is NULL and `""` is empty text. */
export async function writeTableCsv(rows: FlaggedRows, selection: Selection): Promise<AsyncIterable<Uint8Array>> {
  const { columns, where } = selection;
  // Every value is quoted, because an unquoted `\.` is COPY's end-of-data marker.
  const sql = `SELECT ${columns.map((column) => column.sql)} FROM ${rows.joinedRelation} WHERE ${where}`;
  return prependHeader(selection, readInBlocks(await rows.copy(sql, `${ROWS_ONLY}, FORCE_QUOTE *`)));
}
