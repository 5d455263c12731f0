// Builds Trino queries that give a run's tables the columns of `frame.ts`.

import type { SourceDescription } from "../../../connectors/trino/read.ts";
import { buildCellTextSql, quoteStringLiteral } from "../../../connectors/trino/text-casts.ts";
import { AssayError } from "../../../lib/errors.ts";
import type { NativeCells } from "../../compile/sql/context.ts";
import { cellColumn, LINE, RAW, READ_ERROR, ROW, TYPED } from "../../compile/sql/frame.ts";
import { asVarchar, NULL_TEXT } from "../../compile/sql/sql-builder.ts";
import type { Row } from "../query-backend.ts";
import { trinoDialect } from "./dialect.ts";

/** Trino's default `query.max-length` is a million. */
const MAX_SENT_CHARACTERS = 800_000;

const buildSelectList = (metadataColumns: string[], cells: string[]): string =>
  [
    `CAST(NULL AS BIGINT) AS ${LINE}`,
    ...metadataColumns,
    ...cells.map((cell, index) => `${cell} AS ${cellColumn(index)}`),
  ].join(", ");

/**
 * A query may scan a table twice in different orders, so a row's number is derived from its content. Trino
 * prunes the numbering from queries that do not use it.
 */
export function buildClusterRowsSql(
  { from, cells: sourceCells, typed }: SourceDescription,
  native: NativeCells = {},
): string {
  const cells = sourceCells.map(({ name, type }, index) => (native[index] ? name : buildCellTextSql(name, type)));
  const metadataColumns = [
    `${NULL_TEXT} AS ${READ_ERROR}`,
    `${NULL_TEXT} AS ${RAW}`,
    `${quoteStringLiteral(typed)} AS ${TYPED}`,
  ];
  const content = trinoDialect.jsonArray(cells.map((_, index) => asVarchar(cellColumn(index))));
  const rows = `SELECT *, ${content} AS content FROM (SELECT ${buildSelectList(metadataColumns, cells)} FROM ${from})`;
  const hash = `from_big_endian_64(${trinoDialect.quickHash("content")})`;
  const number = `CAST(${hash} AS DECIMAL(19)) * 1000000000000 + row_number() OVER (PARTITION BY ${hash} ORDER BY content)`;
  return `SELECT *, ${number} AS ${ROW} FROM (${rows})`;
}

/** Each row of `batches` has its error, its `typed` flags and `width` cells. The rows are inlined in each query. */
export async function buildInlineRowsSql(batches: AsyncIterable<Row[]>, width: number, label: string): Promise<string> {
  const records: string[] = [];
  let size = 0;
  for await (const batch of batches) {
    for (const record of batch.map((row) => JSON.stringify(row))) {
      records.push(record);
      size += record.length + 1;
    }
    if (size <= MAX_SENT_CHARACTERS) continue;
    throw new AssayError(
      "limit_reached",
      `The table ${label} is too large to send to Trino, at over ${MAX_SENT_CHARACTERS} characters. Put it in the cluster, and name it as a source on the data's connection.`,
    );
  }
  const metadataColumns = [
    `position AS ${ROW}`,
    `record[1] AS ${READ_ERROR}`,
    `${NULL_TEXT} AS ${RAW}`,
    `record[2] AS ${TYPED}`,
  ];
  const cells = Array.from({ length: width }, (_, index) => `record[${index + 3}]`);
  const array = `CAST(json_parse(${quoteStringLiteral(`[${records.join(",")}]`)}) AS ARRAY(ARRAY(VARCHAR)))`;
  return `SELECT ${buildSelectList(metadataColumns, cells)} FROM UNNEST(${array}) WITH ORDINALITY AS sent (record, position)`;
}
