// Samples each column's non-empty cells, for type inference and for counting shapes.
import { cellColumn, ROW, TYPED } from "../engine/compile/sql/frame.ts";
import { buildIfSql } from "../engine/compile/sql/sql-builder.ts";
import type { ColumnProfile } from "../engine/profile-job.ts";
import { findStrayPlaceholders, PLACEHOLDER } from "./placeholders.ts";
import { buildIsTypedSql, LOADED, type ProfiledTable } from "./profiled-table.ts";

const SAMPLE_CELLS = 5000;
const MAX_SHAPES = 5;
const MAX_SHAPE_CHARACTERS = 40;

/** A table of distinct cells, as column 0, each with its column index (`place`) and its row count (`weight`). */
export const SAMPLE = "sample_cells";

export interface ColumnSample {
  isWhole: boolean;
  /** The number of sampled cells, excluding placeholders. */
  size: number;
  placeholders: string[];
  /** The placeholders that differ from the table's convention for a missing value. */
  strayPlaceholders: string[];
  shapes: ColumnProfile["shapes"];
}

/** Returns the placeholders that a typed column reads as missing. Its stray ones are type errors. */
export const listMissingWords = ({ placeholders, strayPlaceholders }: ColumnSample): string[] =>
  placeholders.filter((word) => !strayPlaceholders.includes(word));

const buildPlaceholderSql = ({ sql }: ProfiledTable, raw: string): string =>
  sql.matches(sql.dialect.trimBlanks(raw), PLACEHOLDER);

function buildShapesSql({ sql, backend }: ProfiledTable, column: string): string {
  const classes = [
    ["[\\p{Ll}\\p{Lo}\\p{Lm}]", "a"],
    ["[\\p{Lu}\\p{Lt}]", "A"],
    ["\\pN", "9"],
  ] as const;
  const fullShape = classes.reduce(
    (text, [from, to]) => sql.replacePattern(text, from, to),
    backend.dialect.normalize(column),
  );
  const shape = `left(${fullShape}, ${MAX_SHAPE_CHARACTERS}) || CASE WHEN length(${column}) > ${MAX_SHAPE_CHARACTERS} THEN '…' ELSE '' END`;
  return `SELECT place, ${shape} AS shape, sum(weight) AS total, total / sum(total) OVER (PARTITION BY place) FROM ${SAMPLE}
    GROUP BY place, shape QUALIFY row_number() OVER (PARTITION BY place ORDER BY total DESC, shape) <= ${MAX_SHAPES}
    ORDER BY total DESC, shape`;
}

export async function takeSample(sheet: ProfiledTable, width: number): Promise<ColumnSample[]> {
  const { dialect } = sheet.sql;
  const raws = Array.from({ length: width }, (_, column) => cellColumn(column));
  const [rowCount, ...filled] = await sheet.queryRow(
    `SELECT count(*), ${raws.map((raw) => `count(nullif(${raw}, ''))`)} FROM ${LOADED}`,
  );
  const strides = filled.map((count) => Math.max(1, Math.ceil(Number(count) / SAMPLE_CELLS)));
  const picks = raws.map(
    (raw, column) =>
      `{place: ${column}, cell: ${buildIfSql(`pick % ${strides[column]} = 0`, raw)}, typed: ${buildIsTypedSql(column)}}`,
  );
  const isPicked = [...new Set(strides)].map((stride) => `pick % ${stride} = 0`).join(" OR ");
  const picked = `SELECT unnest([${picks}], recursive := true) FROM (SELECT *, hash(${ROW}) AS pick FROM ${LOADED}) WHERE ${isPicked}`;
  await sheet.backend.materialize(
    SAMPLE,
    `SELECT place, cell AS ${cellColumn(0)}, ${buildIfSql("typed", "'1'")} AS ${TYPED}, count(*) AS weight,
      ${buildPlaceholderSql(sheet, "cell")} AS is_placeholder
    FROM (${picked}) WHERE ${dialect.trimBlanks("cell")} <> '' GROUP BY place, cell, typed`,
  );

  const samples = strides.map(
    (stride): ColumnSample => ({ isWhole: stride === 1, size: 0, placeholders: [], strayPlaceholders: [], shapes: [] }),
  );
  const getSample = (columnIndex: unknown): ColumnSample => samples[Number(columnIndex)] as ColumnSample;
  const word = buildIfSql("is_placeholder", dialect.trimBlanks(cellColumn(0)));
  for (const [columnIndex, placeholder, weight] of await sheet.queryRows(
    `SELECT place, ${word} AS word, sum(weight) FROM ${SAMPLE} GROUP BY place, word ORDER BY word`,
  )) {
    if (placeholder === null) getSample(columnIndex).size = Number(weight);
    else getSample(columnIndex).placeholders.push(String(placeholder));
  }
  for (const [columnIndex, shape, , share] of await sheet.queryRows(buildShapesSql(sheet, cellColumn(0)))) {
    getSample(columnIndex).shapes.push({ shape: String(shape), share: Number(share) });
  }
  const blankColumnCount = filled.filter((count) => Number(count) > 0 && Number(count) < Number(rowCount)).length;
  const strays = findStrayPlaceholders(
    samples.map(({ placeholders }) => placeholders),
    blankColumnCount,
  );
  return samples.map((sample, column) => ({ ...sample, strayPlaceholders: strays[column] ?? [] }));
}
