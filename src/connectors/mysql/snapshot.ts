import { matchHeader } from "../../formats/columns.ts";
import { readWithNestedData } from "../../formats/nested-cells.ts";
import { PartWriter } from "../../formats/part-writer.ts";
import { AssayError } from "../../lib/errors.ts";
import type { ParameterValues, ReadContext, ReadSpec, SourceReference, Table } from "../../model/table.ts";
import type { ReferenceInput, Snapshot } from "../connector.ts";
import { applyRowFilter, type FilteredSource } from "../row-filter.ts";
import { buildSourceQuery } from "../source-query.ts";
import { MysqlSession } from "./client.ts";
import { type ColumnType, getColumnType } from "./column-types.ts";
import { assertNotTruncated, translateMysqlError } from "./errors.ts";
import { mysqlFilterDialect } from "./filter-dialect.ts";
import { mysqlSyntax } from "./syntax.ts";

const TYPED_KINDS = ["integer", "number", "date", "timestamp", "time"];

interface Source {
  query: string;
  header: string[];
  types: ColumnType[];
}

const buildFrom = (query: string, header: string[]): string =>
  mysqlFilterDialect.buildSource(
    query,
    header.map((_, index) => `c${index}`),
  );

/** One read-only transaction, in which every table of a run is read. */
export class MysqlSnapshot implements Snapshot {
  readonly #url: string;
  readonly #context: ReadContext;
  #session: MysqlSession | undefined;
  #previous: Promise<unknown> = Promise.resolve();

  constructor(connectionUrl: string, context: ReadContext) {
    this.#url = connectionUrl;
    this.#context = context;
  }

  /** Reads are serialized, because the warnings of a statement last until the next one. */
  readTable({ reference }: ReferenceInput, spec: ReadSpec, params: ParameterValues): Promise<Table> {
    const table = this.#previous.then(async () => {
      try {
        const session = this.#session ?? (await this.#begin(params));
        const source = await this.#describe(session, reference, params);
        const read = (tableSpec: ReadSpec) => this.#read(session, source, tableSpec, reference.query !== undefined);
        return await readWithNestedData(spec, this.#context, read);
      } catch (error) {
        throw translateMysqlError(error, this.#context.signal);
      }
    });
    this.#previous = table;
    return table;
  }

  async close(): Promise<void> {
    this.#session?.close();
  }

  /**
   * Takes the metadata lock of every table before the snapshot. Otherwise a load could rename a table into place
   * between two reads, and the snapshot would see only the rows that it had while it was being filled.
   */
  async #begin(params: ParameterValues): Promise<MysqlSession> {
    const session = await MysqlSession.open(this.#url, this.#context.signal);
    this.#session = session;
    for (const input of this.#context.inputs ?? []) {
      if (input.kind !== "reference" || input.connectionUrl !== this.#url) continue;
      try {
        const { query, header } = await this.#describe(session, input.reference, params);
        await session.fetchRows(`SELECT 1 FROM ${buildFrom(query, header)} LIMIT 0`);
      } catch (error) {
        // The run may not need this table. If it does, its read reports the error.
        const translated = translateMysqlError(error, this.#context.signal);
        if (!(translated instanceof AssayError) || translated.code === "source_unavailable") throw translated;
      }
    }
    return session;
  }

  /** Parsing the query alone proves that it is one whole statement, so it cannot escape enclosing parentheses. */
  async #describe(session: MysqlSession, reference: SourceReference, params: ParameterValues): Promise<Source> {
    const table = reference.table?.replaceAll("`", '"') ?? "";
    const query = buildSourceQuery({ ...reference, table }, params, mysqlSyntax);
    try {
      const fields = await session.describeFields(query);
      if (fields.length === 0)
        throw new AssayError("source_refused", "A source's query must be a SELECT with columns.");
      const header = fields.map(({ name }) => name);
      // Only a SELECT parses as a derived table, and other statements can also return rows.
      await session.describeFields(`SELECT 1 FROM ${buildFrom(query, header)}`);
      return { query, header, types: fields.map(getColumnType) };
    } catch (error) {
      throw translateMysqlError(error, this.#context.signal, true);
    }
  }

  async #read(session: MysqlSession, { query, header, types }: Source, spec: ReadSpec, isQuery: boolean) {
    const columns = matchHeader(header, spec);
    const columnTypes = columns.map(({ position }) => types[position ?? -1]);
    for (const [index, column] of columns.entries()) column.sourceType = columnTypes[index]?.sourceType;
    const positions = columns.map(({ position }) => position ?? -1);
    /** `valueIndexes` has the index in `row` of each column. */
    const formatCells = (row: unknown[], valueIndexes: number[]) =>
      columnTypes.map((type, index) => {
        const value = row[valueIndexes[index] as number];
        return type && value !== null ? type.formatValue(value) : null;
      });
    const filteredSource: FilteredSource = {
      dialect: mysqlFilterDialect,
      query,
      columnCount: header.length,
      columns,
      fetchRow: async (sql) => (await session.fetchRows(sql))[0] as unknown[],
      async fetchCells(sql) {
        const cells: (string | null)[][] = [];
        await session.streamRows(sql, async (rows) => {
          for (const row of rows) cells.push(formatCells(row, positions));
        });
        return cells;
      },
    };
    const filtered = spec.rowFilter && (await applyRowFilter(filteredSource, spec.rowFilter));
    const rowsQuery = filtered?.query ?? query;

    // MariaDB ignores the ORDER BY of a derived table, so a caller's query is not wrapped.
    const isProjected = !isQuery && rowsQuery === query;
    const projection = positions.map((position) => (position < 0 ? "NULL" : `c${position}`)).join(", ") || "1";
    const valueIndexes = isProjected ? [...positions.keys()] : positions;
    const typed = columnTypes.map((type) => Number(TYPED_KINDS.includes(type?.sourceType.kind ?? ""))).join("");
    const writer = new PartWriter(this.#context);
    await session.streamRows(
      isProjected ? `SELECT ${projection} FROM ${buildFrom(query, header)}` : rowsQuery,
      (rows) => {
        for (const row of rows)
          writer.add([writer.count + 1, null, null, typed, null, null, ...formatCells(row, valueIndexes)]);
        return writer.flush();
      },
    );
    assertNotTruncated(await session.fetchRows("SHOW WARNINGS"));
    const headerTypes = types.map(({ sourceType }) => sourceType.name);
    const parts = [await writer.finish()];
    return { columns, header, headerTypes, parts, nested: {}, sourceMeasurements: filtered?.measurements };
  }
}
