// Writers for typed formats. Input cells are written as text, because flagged values may not parse as their type.

import { duckdbDialect } from "../engine/backends/duckdb/dialect.ts";
import { TYPED } from "../engine/compile/sql/frame.ts";
import { asVarchar, type Branch, buildCaseSql } from "../engine/compile/sql/sql-builder.ts";
import { MAX_CELL_CHARACTERS } from "../formats/xlsx/workbook-xml.ts";
import { writeXlsx } from "../formats/xlsx/write.ts";
import { quoteIdentifier } from "../lib/quote.ts";
import { isNumber } from "../rules/value-type.ts";
import { type FlaggedRows, readInBlocks } from "./rows.ts";
import type { Column, Selection } from "./selection.ts";

const { text, typeName } = duckdbDialect;
const BARE_IN_JSON = text("true|false|-?(?:0|[1-9]\\d*)(?:\\.\\d+)?(?:[eE][+-]?\\d+)?");

/** Preserves the JSON type of a typed input's number, boolean, object or array, and a number's original digits. */
function buildJsonSql({ sql, type, cell }: Column): string {
  const branches: Branch[] = [[`${sql} IS NULL`, "'null'"]];
  const isBare = `regexp_full_match(${sql}, ${BARE_IN_JSON})`;
  if (type && (isNumber(type) || type.name === "boolean")) branches.push([isBare, sql]);
  if (cell !== undefined) {
    const kind = `substr(${TYPED}, ${cell + 1}, 1)`;
    branches.push([
      `${TYPED} IS NOT NULL AND (${kind} = '1' AND ${isBare} OR ${kind} = '2' AND json_valid(${sql}))`,
      sql,
    ]);
  }
  return buildCaseSql(branches, asVarchar(`to_json(${sql})`));
}

export async function writeNdjson(rows: FlaggedRows, { columns, where }: Selection) {
  const members = columns.flatMap((column, index) => [
    text(`${index === 0 ? "{" : ","}${JSON.stringify(column.name)}:`),
    buildJsonSql(column),
  ]);
  return readInBlocks(
    await rows.writeLines(`SELECT concat(${members}, '}') FROM ${rows.joinedRelation} WHERE ${where}`),
  );
}

export async function writeParquet(rows: FlaggedRows, { columns, where }: Selection) {
  const casts = columns.map(
    ({ sql, type }, index) => `CAST(${sql} AS ${type ? typeName(type) : "VARCHAR"}) AS out${index}`,
  );
  // Aliases are applied in an outer query, because an input column's name could collide with a stored column's.
  const names = columns.map(({ name }, index) => `cast_rows.out${index} AS ${quoteIdentifier(name)}`);
  const sql = `SELECT ${names} FROM (SELECT ${casts} FROM ${rows.joinedRelation} WHERE ${where}) cast_rows`;
  return readInBlocks(await rows.copy(sql, "FORMAT parquet"));
}

export async function writeWorkbook(rows: FlaggedRows, { title, columns, where }: Selection) {
  // A workbook counts UTF-16 units.
  const buildUtf16LengthSql = (sql: string): string =>
    `length(regexp_replace(${sql}, '[^\\x00-\\x{ffff}]', '..', 'g'))`;
  await rows.assertConstraints(
    title,
    columns.map(({ name, sql }) => ({
      test: `${where} AND CASE WHEN strlen(${sql}) > ${MAX_CELL_CHARACTERS} THEN ${buildUtf16LengthSql(sql)} > ${MAX_CELL_CHARACTERS} END`,
      problem: `${name} has more than the ${MAX_CELL_CHARACTERS} characters that a workbook's cell holds`,
    })),
  );
  const cells = columns.map(({ sql }) => `nullif(${sql}, '')`);
  const batches = rows.streamBatches(`SELECT ${cells} FROM ${rows.joinedRelation} WHERE ${where}`) as AsyncIterable<
    string[][]
  >;
  return writeXlsx([{ name: "Rows", columns: columns.map(({ name }) => name), batches }]);
}
