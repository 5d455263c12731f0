// The table being profiled, and SQL that reads its cells as a ruleset would.

import { fetchAllRows, type QueryBackend, type Row } from "../engine/backends/query-backend.ts";
import { type Cell, readCell } from "../engine/compile/sql/cells.ts";
import { cellColumn, Frame, NameGenerator, READ_ERROR, TYPED } from "../engine/compile/sql/frame.ts";
import { isTrue, SqlBuilder } from "../engine/compile/sql/sql-builder.ts";
import type { CellParseOptions, Field } from "../rules/plan.ts";
import { TEXT } from "../rules/value-type.ts";

export const LOADED = "profiled";
export const READABLE = `${READ_ERROR} IS NULL`;

/** The settings with which a column's cells are parsed. */
export interface ParseSettings extends Pick<Field, "type" | "format" | "missing"> {
  parseOptions: CellParseOptions;
}

export const buildIsTypedSql = (column: number): string => isTrue(`substr(${TYPED}, ${column + 1}, 1) = '1'`);

export class ProfiledTable {
  readonly backend: QueryBackend;
  readonly sql: SqlBuilder;
  readonly asText: ParseSettings;
  readonly #isPadded: boolean;

  constructor(backend: QueryBackend, parseOptions: CellParseOptions, isPadded: boolean) {
    this.backend = backend;
    this.sql = new SqlBuilder(backend.dialect, parseOptions.timezone);
    this.asText = { type: TEXT, format: null, missing: [], parseOptions };
    this.#isPadded = isPadded;
  }

  createFrame(relation = LOADED): Frame {
    return new Frame(relation, new NameGenerator(), false);
  }

  parseCell(frame: Frame, column: number, reading: ParseSettings): Cell {
    const rawCell = {
      raw: cellColumn(column),
      isTyped: buildIsTypedSql(column),
      parseOptions: reading.parseOptions,
      isPadded: this.#isPadded,
    };
    return readCell(this.sql, rawCell, reading, (sql) => frame.define(sql));
  }

  queryRows(sql: string): Promise<Row[]> {
    return fetchAllRows(this.backend, sql);
  }

  async queryRow(sql: string): Promise<Row> {
    return (await this.queryRows(sql))[0] ?? [];
  }
}
