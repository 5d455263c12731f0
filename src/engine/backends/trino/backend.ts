// The backend for data in Trino. Each table is a query, and nothing is stored in the cluster.

import { TrinoClient } from "../../../connectors/trino/client.ts";
import { QueryFailure } from "../../../connectors/trino/errors.ts";
import { describeTrinoSource, type SourceDescription } from "../../../connectors/trino/read.ts";
import { AssayError } from "../../../lib/errors.ts";
import type { Reader, Table } from "../../../model/table.ts";
import type { Plan } from "../../../rules/plan.ts";
import { getRelationName, type NativeCells } from "../../compile/sql/context.ts";
import { cellColumn, READ_ERROR, ROW, TYPED } from "../../compile/sql/frame.ts";
import { RAISED_ERROR_PREFIX } from "../../compile/sql/query.ts";
import { NULL_TEXT } from "../../compile/sql/sql-builder.ts";
import type { ReportedRow, TableProgram } from "../../compile/table-program.ts";
import type { CheckJob } from "../../job.ts";
import {
  buildRowRanges,
  type ColumnTypes,
  createEvaluationError,
  fetchAllRows,
  type LoadOptions,
  type QueryBackend,
  type ResultListener,
  type Row,
  type RowCounts,
  type RowRange,
  readUncached,
  type StagedRows,
} from "../query-backend.ts";
import { countOutcomes, parseReportedRow } from "../results.ts";
import { trinoDialect } from "./dialect.ts";
import { buildNativeCells } from "./native.ts";
import { buildClusterRowsSql, buildInlineRowsSql } from "./relations.ts";
import { createUnsupportedRuleError, validateTrinoJob, validateTrinoRules } from "./validation.ts";

const ROWS_PER_BATCH = 10_000;
/** Detects a Trino release that avoids overflow by rounding decimal sums or products, as some engines do. */
const SMALLEST = "CAST(0.000000001 AS DECIMAL(38, 9))";
const KEEPS_DIGITS = `${SMALLEST} * ${SMALLEST} > 0 AND ${SMALLEST} + ${SMALLEST} = 0.000000002`;

function translateTrinoError(error: unknown): unknown {
  if (!(error instanceof QueryFailure)) return error;
  const { errorName } = error;
  const [, raised] =
    (errorName === "GENERIC_USER_ERROR" &&
      new RegExp(`^${RAISED_ERROR_PREFIX}(\\w+)$`).exec(error.getServerMessage())) ||
    [];
  const errorCode = raised ?? { SUBQUERY_MULTIPLE_ROWS: "several", NUMERIC_VALUE_OUT_OF_RANGE: "overflow" }[errorName];
  return errorCode ? createEvaluationError(errorCode) : error;
}

export class TrinoBackend implements QueryBackend {
  readonly dialect = trinoDialect;
  readonly isInMemory = false;
  readonly recall = readUncached;
  readonly validateRules = validateTrinoRules;
  /** Only describes the tables that are in the cluster, and delegates other inputs to the local reader. */
  readonly reader: Reader;
  readonly #job: CheckJob;
  readonly #client: TrinoClient;
  readonly #local: QueryBackend;
  readonly #clusterTables = new WeakMap<Table, SourceDescription>();
  readonly #relations = new Map<string, string>();
  #lastRow: { id: unknown; number: number } = { id: undefined, number: 0 };

  /** `local` reads the tables that are not on the data's connection. */
  constructor(job: CheckJob, connectionUrl: string, local: { reader: Reader; backend: QueryBackend }) {
    validateTrinoJob(job, connectionUrl);
    this.#job = job;
    this.#client = new TrinoClient(connectionUrl);
    this.#local = local.backend;
    this.reader = {
      close: local.reader.close,
      read: async (input, spec, params) => {
        if (input.kind !== "reference" || input.connectionUrl !== connectionUrl)
          return local.reader.read(input, spec, params);
        const described = await describeTrinoSource(this.#client, input.reference, spec, params);
        const { columns, header, headerTypes } = described;
        const table = {
          columns,
          header,
          headerTypes,
          parts: [],
          nested: {},
          sourceMeasurements: described.sourceMeasurements,
        };
        this.#clusterTables.set(table, described);
        return table;
      },
    };
  }

  getNativeCells(plan: Plan, data: Table): NativeCells {
    return buildNativeCells(plan, this.#clusterTables.get(data)?.cells.map(({ type }) => type) ?? []);
  }

  async #loadAsInlineRelation(name: string, table: Table, loadOptions: LoadOptions): Promise<RowRange[]> {
    const { plan } = this.#job;
    const rowRanges = await this.#local.load(name, table, loadOptions);
    const cells = table.columns.map((_, index) => cellColumn(index));
    const rows = this.#local.batches(`SELECT ${[READ_ERROR, TYPED, ...cells].join(", ")} FROM ${name} ORDER BY ${ROW}`);
    const label = plan.tables.find((candidate) => getRelationName(plan, candidate.name) === name)?.label ?? name;
    this.#relations.set(name, await buildInlineRowsSql(rows, cells.length, label));
    return rowRanges;
  }

  async load(name: string, table: Table, loadOptions: LoadOptions): Promise<RowRange[]> {
    const described = this.#clusterTables.get(table);
    if (!described) return this.#loadAsInlineRelation(name, table, loadOptions);
    const rows = buildClusterRowsSql(described, loadOptions.native);
    this.#relations.set(name, loadOptions.scan?.(rows, [ROW]) ?? rows);
    const [[count, keepsDigits] = []] = await fetchAllRows(
      this,
      `SELECT count(*), ${KEEPS_DIGITS} FROM ${described.from}`,
    );
    if (keepsDigits) return buildRowRanges([{ rowCount: Number(count) }]);
    throw new AssayError("source_refused", "This Trino rounds sums and products of decimals, which must be exact.");
  }

  /**
   * Runs the query once to verify that it completes. The counts simplify later queries: the relation is dropped if
   * it is empty, and the join by key is dropped if every row traces to a row of the data.
   */
  async materialize(name: string, sql: string, rule = name): Promise<void> {
    const aggregates = "count(*), count(source_row), checksum(ROW(known_by, shown))";
    const tracedRowsSql = `SELECT source_row, ${NULL_TEXT} AS source_key, error_code, known_by, shown FROM (${sql}) WHERE source_row IS NOT NULL`;
    try {
      const [[count, traced] = []] = await fetchAllRows(this, `SELECT ${aggregates} FROM (${sql})`);
      this.#relations.set(name, count === 0 ? `${tracedRowsSql} LIMIT 0` : count === traced ? tracedRowsSql : sql);
    } catch (error) {
      throw error instanceof QueryFailure && error.isStatementError
        ? createUnsupportedRuleError(rule, error.message)
        : error;
    }
  }

  async *batches(query: string): AsyncIterable<Row[]> {
    const definitions: string[] = [];
    for (const [name, sql] of [...this.#relations].reverse()) {
      const referencePattern = new RegExp(`FROM ${name}\\b`);
      if ([query, ...definitions].some((text) => referencePattern.test(text)))
        definitions.unshift(`${name} AS (${sql})`);
    }
    const sql = definitions.length > 0 ? `WITH ${definitions.join(", ")} ${query}` : query;
    try {
      for await (const { rows } of this.#client.fetchPages(sql)) if (rows.length > 0) yield rows;
    } catch (error) {
      throw translateTrinoError(error);
    }
  }

  /** Rows are numbered as they arrive. */
  getRowNumber(id: unknown): number {
    if (id === undefined || id !== this.#lastRow.id) this.#lastRow = { id, number: this.#lastRow.number + 1 };
    return this.#lastRow.number;
  }

  stageRows(columns: ColumnTypes): StagedRows {
    return this.#local.stageRows(columns);
  }

  /**
   * The cluster stores nothing between queries, so one returns both counts and rows. It groups rows by their whole
   * result. Unreported rows differ only in their outcome words, so a billion of them collapse to a few.
   */
  async readResults(program: TableProgram, counts: RowCounts, { onRows }: ResultListener): Promise<void> {
    const columns = ["head", "known_by", "evidence", ...program.words.map((_, index) => `word${index}`)].join(", ");
    const sql = `SELECT count(*), ${columns} FROM (${program.buildAllRowsSql()}) GROUP BY ${columns} ORDER BY known_by, head, evidence`;
    let rowCount = 0;
    for await (const batch of this.batches(sql)) {
      const rows: ReportedRow[] = [];
      for (const [copyCount, head, knownBy, evidence, ...words] of batch) {
        rowCount += Number(copyCount);
        countOutcomes(program, words, Number(copyCount), counts);
        for (let copy = 0; head !== null && copy < Number(copyCount); copy += 1) {
          const row = parseReportedRow(this.getRowNumber(undefined), [head, knownBy, evidence]);
          if (rows.push(row) === ROWS_PER_BATCH) onRows(rows.splice(0));
        }
      }
      onRows(rows);
    }
    if (rowCount === 0 && counts.rowCount > 0)
      throw new AssayError("source_unavailable", "The table was emptied while it was being checked.");
    // The table may have changed since `load` counted it.
    counts.rowCount = rowCount;
  }
}
